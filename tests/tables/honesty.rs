//! No default flatters a score or biases a model.

use std::sync::Arc;

use rosenblatt::{Random, Scores, Settings, Split, Table, Validation, fit};

use crate::{IRIS, assert_near, assert_notice, csv, linear, normal, numbers, read, train};

#[test]
fn repeated_noise_scores_near_chance() {
    let mut random = Random::new(1);
    let distinct: Vec<Vec<f64>> = (0..100)
        .map(|row| (0..100).map(|_| normal(&mut random)).chain([f64::from(row % 2)]).collect())
        .collect();
    let mut rows = [&distinct[..]; 3].concat();
    random.shuffle(&mut rows);
    let fit = fit(&numbers(rows), &Settings::default()).unwrap();
    assert_near(fit.scores.headline(), 0.5, 0.13);
    assert_notice(&fit.notices, &["200 repeated rows"]);
}

#[test]
fn repeats_that_are_the_datas_nature_are_left_alone() {
    let fit = train(
        &csv("kind,noise,y", 200, |row| format!("k{},{},{}", row % 10, row / 10 % 2, row % 10 % 3)),
        &Settings::default(),
    );
    assert_eq!(fit.scores.headline(), 1.0);
}

#[test]
fn unrelated_random_walks_with_dates_get_no_credit() {
    let walks = |seed: u64| {
        let (mut random, mut at) = (Random::new(seed), [0.0; 5]);
        csv("day,a,b,c,d,y", 300, |row| {
            at = at.map(|value| value + normal(&mut random));
            format!(
                "{}/{}/2020,{}",
                1 + row % 28,
                1 + row / 28,
                at.map(|value| format!("{value:.3}")).join(",")
            )
        })
    };
    let median = |settings: &Settings| {
        let mut scores: Vec<f64> =
            (0..20).map(|seed| train(&walks(seed), settings).scores.headline()).collect();
        scores.sort_by(f64::total_cmp);
        scores[10]
    };
    assert!(median(&crate::row_by_row(Settings::default())) < 0.0);
    // As a forecast, a walk's R² is that of its last value, so it is naive that must not be beaten.
    let mut errors = Vec::from_iter(
        (0..7).map(|seed| train(&walks(seed), &Settings::default()).forecast.unwrap().relative_mae),
    );
    errors.sort_by(f64::total_cmp);
    assert!(errors[3] > 0.95, "{errors:?}");
    assert!(
        median(&Settings {
            split: Some(Split::Random),
            validation: Validation::Fraction(0.2),
            ..Settings::default()
        }) > 0.3
    );
    assert_notice(
        &train(&walks(0), &crate::row_by_row(Settings::default())).notices,
        &["\"day\"", "latest rows", "`time: none`"],
    );
}

/// Ordinary least squares by Gauss-Jordan elimination. The last coefficient is the intercept.
fn least_squares(rows: &[Vec<f64>]) -> Vec<f64> {
    let size = rows[0].len();
    let term = |row: &[f64], i: usize| if i + 1 == size { 1.0 } else { row[i.min(size - 1)] };
    let equation =
        |i| (0..=size).map(|j| rows.iter().map(|row| term(row, i) * term(row, j)).sum()).collect();
    let mut system: Vec<Vec<f64>> = (0..size).map(equation).collect();
    for i in 0..size {
        let pivot: Vec<f64> = system[i].iter().map(|value| value / system[i][i]).collect();
        for equation in &mut system {
            *equation =
                equation.iter().zip(&pivot).map(|(value, p)| value - equation[i] * p).collect();
        }
        system[i] = pivot;
    }
    system.iter().map(|equation| equation[size]).collect()
}

#[test]
fn a_mostly_zero_heavy_tailed_target_is_not_biased() {
    let mut random = Random::new(2);
    let claim = |_| {
        let [a, b, c] = [0; 3].map(|_| normal(&mut random));
        let has_claim = random.uniform(0.0, 1.0) < 1.0 / (1.0 + (2.5 - a).exp());
        vec![
            a,
            10.0 * b + 50.0,
            c + a,
            f64::from(has_claim) * (6.0 + 0.5 * b + 1.3 * normal(&mut random)).exp(),
        ]
    };
    let rows: Vec<Vec<f64>> = (0..8000).map(claim).collect();
    let (exact, table) = (least_squares(&rows), numbers(rows.clone()));
    let fit =
        fit(&table, &Settings { validation: Validation::None, ..Settings::default() }).unwrap();
    let model = fit.model().unwrap();
    for (effect, slope) in model.effects().iter().zip(&exact).take(2) {
        assert_near(effect.weights[0] / slope, 1.0, 0.03);
    }
    // Of the line itself: predictions below 0 are raised to it.
    let (effects, intercept) = (model.effects(), model.intercepts()[0]);
    let on_the_line = |row: &Vec<f64>| {
        intercept + effects.iter().zip(row).map(|(effect, x)| effect.weights[0] * x).sum::<f64>()
    };
    let predicted: f64 = rows.iter().map(on_the_line).sum();
    assert_near(predicted / rows.iter().map(|row| row[3]).sum::<f64>(), 1.0, 0.03);
}

#[test]
fn regression_survives_rare_and_collinear_columns() {
    let mut random = Random::new(3);
    let row = |index: usize| {
        let (common, rare) = (normal(&mut random), f64::from(index % 5000 == 7));
        let copies: Vec<f64> = (0..6).map(|_| common + 0.01 * normal(&mut random)).collect();
        [copies, vec![rare, 2.0 * common + 9.0 * rare + 0.1 * normal(&mut random)]].concat()
    };
    let fit = fit(
        &numbers((0..20_000).map(row)),
        &Settings { validation: Validation::None, ..Settings::default() },
    )
    .unwrap();
    assert!(fit.scores.headline() > 0.99);
    assert_near(fit.model().unwrap().effects()[6].weights[0], 9.0, 0.2);
}

#[test]
fn nothing_from_validation_rows_reaches_training() {
    // The last rows are validated on. Changing them must leave the training curve as it was.
    let table = |last: &str| {
        csv("x,colour,y", 100, |row| match row {
            ..80 => format!(
                "{},{},{}.5",
                ["1", "", "4", "9"][row % 4],
                ["red", "blue", "green"][row % 3],
                row % 11
            ),
            _ => last.to_owned(),
        })
    };
    let settings = Settings { split: Some(Split::Ordered), epochs: Some(5), ..Settings::default() };
    let [mild, wild] =
        ["2,red,3.5", "1000,violet,-900.5"].map(|last| train(&table(last), &settings));
    assert_eq!(mild.trials[0].training.losses, wild.trials[0].training.losses);
    assert_eq!(mild.scores.rows(), 20);

    let file = Arc::new(read("y,colour,x\n-900.5,violet,1000\n2.5,red,1\n").unwrap());
    let models = [Validation::Table(file), Validation::None].map(|validation| {
        let fit = train(
            &table("2,red,3.5"),
            &Settings { validation, batch: Some(usize::MAX), ..Settings::default() },
        );
        fit.model().unwrap().layers().to_vec()
    });
    assert_eq!(models[0], models[1]);
}

#[test]
fn splits_are_stratified_and_a_rare_class_is_always_trained_on() {
    let text = format!("{IRIS}5,5,5,5,odd\n5,5,5,6,odd\n");
    let rows = |settings: &Settings| match train(&text, settings).scores {
        Scores::Classes(scores) => {
            scores.per_class.iter().map(|class| class.rows).collect::<Vec<_>>()
        }
        other => panic!("{other:?}"),
    };
    let settings = Settings { epochs: Some(1), ..Settings::default() };
    assert_eq!(rows(&settings), [0, 50, 50, 50]);
    assert_eq!(
        rows(&Settings { validation: Validation::Fraction(0.2), ..settings.clone() }),
        [0, 10, 10, 10]
    );
    assert_notice(&train(&text, &settings).notices, &["\"odd\"", "2 distinct rows"]);
}

#[test]
fn a_seed_gives_the_same_model_on_any_number_of_threads() {
    // Wide enough for threads to share the products.
    let mut random = Random::new(4);
    let rows = (0..400).map(|row| {
        (0..150)
            .map(|_| (100.0 * normal(&mut random)).round())
            .chain([f64::from(row % 3)])
            .collect()
    });
    let table: Table = numbers(rows);
    let file = |threads: usize, seed: u64| {
        let settings = Settings {
            hidden: vec![210],
            batch: Some(131),
            epochs: Some(2),
            validation: Validation::None,
            seed,
            ..Settings::default()
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut bytes = Vec::new();
        pool.install(|| fit(&table, &settings))
            .unwrap()
            .model()
            .unwrap()
            .write(&mut bytes)
            .unwrap();
        bytes
    };
    let alone = file(1, 7);
    assert!(alone == file(2, 7) && alone == file(3, 7));
    assert!(alone != file(1, 8));
}

#[test]
fn scores_match_a_count_by_hand() {
    let model = rosenblatt::Model::load("tests/fixtures/model-v1.json").unwrap();
    // Scores are (weight - 10) / 2 + 0.5 for red, so from the top: 2.5, 1.5, 1.5, -0.5, -1.5.
    let table = read("weight,colour,fruit\n14,red,plum\n12,red,plum\n12,red,Apple\n8,red,plum\n6,red,Apple\n7,red,\n").unwrap();
    let evaluation = model.evaluate(&table).unwrap();
    let Scores::Classes(scores) = evaluation.scores else { panic!() };
    assert_eq!((scores.rows, scores.accuracy, scores.baseline), (5, 0.6, 0.6));
    assert_eq!(scores.confusion, [[1, 1], [1, 2]]);
    assert_near(scores.balanced_accuracy, (0.5 + 2.0 / 3.0) / 2.0, 1e-12);
    assert_near(scores.roc_auc.unwrap(), 4.5 / 6.0, 1e-12);
    // The precisions at the three plums.
    assert_near(scores.average_precision.unwrap(), (1.0 + 2.0 / 3.0 + 3.0 / 4.0) / 3.0, 1e-12);
    // The probabilities are 0.92, 0.82, 0.82, 0.38 and 0.18.
    let cuts: Vec<_> =
        scores.thresholds.iter().map(|cut| (cut.threshold, cut.caught, cut.false_alarms)).collect();
    assert_eq!(
        cuts,
        [
            (0.3, 3, 1),
            (0.4, 2, 1),
            (0.5, 2, 1),
            (0.6, 2, 1),
            (0.7, 2, 1),
            (0.8, 2, 1),
            (0.85, 1, 0)
        ]
    );
    let loss =
        [2.5f64, 1.5, -1.5, -0.5, 1.5].map(|margin| (-margin).exp().ln_1p()).iter().sum::<f64>()
            / 5.0;
    assert_near(scores.log_loss.unwrap(), loss, 1e-12);
    // Wilson's interval for 3 of 5.
    assert_near(scores.accuracy_interval[0], 0.2307, 1e-4);
    assert_near(scores.accuracy_interval[1], 0.8824, 1e-4);
    assert_notice(&evaluation.notices, &["1 row with no label"]);
}

/// Neighbouring columns are nearly the same, and the target is in their small differences.
#[test]
fn the_single_layer_reaches_least_squares_on_correlated_columns() {
    let mut random = Random::new(1);
    let row = |_| {
        let common = normal(&mut random);
        let x: Vec<f64> = (0..8).map(|_| common + 0.01 * normal(&mut random)).collect();
        [&x[..], &[100.0 * (x[2] - x[5]) + 0.1 * normal(&mut random)]].concat()
    };
    let rows: Vec<Vec<f64>> = (0..500).map(row).collect();
    let fit =
        fit(&numbers(rows.clone()), &Settings { l2: vec![0.0], ..Settings::default() }).unwrap();
    for (effect, exact) in fit.model().unwrap().effects().iter().zip(least_squares(&rows)) {
        assert_near(effect.weights[0], exact, 0.1);
    }
}

#[test]
fn an_unseen_category_is_scored_as_the_saved_model_predicts_it() {
    let rows = csv("shop,y", 100, |row| {
        let (shop, level) = if row % 10 == 0 { ("small", 0.5) } else { ("large", 10.5) };
        format!("{shop},{}", level + f64::from(row as u32 % 23) / 10.0)
    });
    let file = Arc::new(read("shop,y\nnew,1.5\nnew,2.5\nsmall,0.5\n").unwrap());
    let fit = train(&rows, &Settings { validation: Validation::Table(file.clone()), ..linear() });
    let saved = fit.model().unwrap().evaluate(&file).unwrap().scores;
    assert_near(fit.scores.headline(), saved.headline(), 1e-4);
}
