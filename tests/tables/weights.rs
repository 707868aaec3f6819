//! Rows that count more, or less.

use rosenblatt::score::ClassScores;
use rosenblatt::{ColumnOptions, ModelChoice, Random, Role, Scores, Settings, Validation, fit};

use crate::{assert_names, assert_near, csv, normal, read, train};

fn weighed(settings: Settings) -> Settings {
    Settings {
        columns: ColumnOptions { weight: Some("w".into()), ..Default::default() },
        ..settings
    }
}

/// A bent line, so that the best straight one depends on which rows count.
fn rows(label: fn(f64) -> String) -> Vec<(usize, String)> {
    let mut random = Random::new(1);
    let row = |_| {
        let x = normal(&mut random);
        let y = x + 0.5 * x * x + 0.5 * normal(&mut random);
        (if x > 0.5 { 4 } else { random.below(2) }, format!("{x:.4},{}", label(y)))
    };
    (0..400).map(row).collect()
}

#[test]
fn a_weight_counts_as_that_many_copies() {
    let labels: [fn(f64) -> String; 2] = [|y| format!("{y:.4}"), |y| (y > 0.5).to_string()];
    for rows in labels.map(rows) {
        let settings =
            Settings { l2: vec![0.0], validation: Validation::None, ..Settings::default() };
        let copies = rows.iter().map(|(weight, row)| format!("{row}\n").repeat(*weight));
        let copied = train(&format!("x,y\n{}", String::from_iter(copies)), &settings);
        let text = csv("w,x,y", rows.len(), |row| format!("{},{}", rows[row].0, rows[row].1));
        let own = train(&text, &weighed(settings));
        assert_eq!(own.columns[0].role, Role::Weight);
        let [a, b] = [&own, &copied].map(|fit| fit.model().unwrap());
        assert_near(a.effects()[0].weights[0], b.effects()[0].weights[0], 0.01);
        assert_near(a.intercepts()[0], b.intercepts()[0], 0.01);
        let evaluated = a.evaluate(&read(&text).unwrap()).unwrap().scores;
        for scores in [&own.scores, &evaluated] {
            assert_near(scores.headline(), copied.scores.headline(), 1e-4);
            if let (Scores::Classes(a), Scores::Classes(b)) = (scores, &copied.scores) {
                assert_near(a.log_loss.unwrap(), b.log_loss.unwrap(), 1e-4);
                assert_near(a.baseline, b.baseline, 1e-9);
                let shares = |scores: &ClassScores| {
                    let by_class =
                        scores.per_class.iter().flat_map(|class| [class.precision, class.recall]);
                    let by_cut = scores
                        .thresholds
                        .iter()
                        .filter(|cut| [0.3, 0.5, 0.7].contains(&cut.threshold));
                    let whole =
                        [scores.roc_auc, scores.average_precision, Some(scores.balanced_accuracy)];
                    Vec::from_iter(
                        by_class.chain(whole).chain(by_cut.map(|cut| cut.precision)).flatten(),
                    )
                };
                assert_eq!([shares(a).len(), shares(b).len()], [10; 2]);
                shares(a).into_iter().zip(shares(b)).for_each(|(a, b)| assert_near(a, b, 0.003));
                let missed =
                    |scores: &ClassScores| scores.confusion[1][0] as f64 / scores.rows as f64;
                assert_near(missed(a), missed(b), 0.003);
            }
        }
    }
}

#[test]
fn every_kind_of_model_follows_the_heavier_rows() {
    let mut random = Random::new(2);
    let text = csv("w,x,y", 600, |row| {
        let (x, (weight, sign)) = (normal(&mut random), [(9, 1.0), (1, -1.0)][row % 2]);
        format!("{weight},{x:.4},{:.4}", sign * x)
    });
    for settings in [
        Settings { model: ModelChoice::Linear, ..Settings::default() },
        Settings { model: ModelChoice::Network, ..Settings::default() },
        Settings { hidden: vec![8], ..Settings::default() },
        Settings { epochs: Some(20), ..Settings::default() },
    ] {
        let fit = train(&text, &weighed(settings));
        let answer = fit.model().unwrap().predictor().predict(&[1.0]).unwrap().to_string();
        // Nine parts of x, and one of -x.
        assert_near(answer.parse().unwrap(), 0.8, 0.15);
        assert_near(fit.scores.headline(), 0.64, 0.1);
    }
}

#[test]
fn weights_that_cannot_be_used_are_refused_by_place() {
    let refused = |rows: &str| {
        fit(&read(format!("w,x,y\n{rows}")).unwrap(), &weighed(Settings::default())).map(drop)
    };
    for bad in ["-1", "", "heavy"] {
        assert_names(
            refused(&format!("1,1,a\n{bad},2,b\n1,3,b\n")),
            &["line 3", "\"w\"", "0 or more"],
        );
    }
    assert_names(refused("0,1,a\n0,2,b\n"), &["every weight is zero"]);
    assert_names(refused("0,1,a\n1,2,b\n2,3,b\n"), &["the same class"]);
    let alone = fit(&read("w,y\n1,a\n2,b\n").unwrap(), &weighed(Settings::default()));
    assert_names(alone.map(drop), &["no column is left"]);
}
