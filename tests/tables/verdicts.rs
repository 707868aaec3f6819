//! Each verdict, on tables made to deserve it.

use std::sync::Arc;

use rosenblatt::{
    ColumnOptions, Curve, Diagnosis, Init, Loss, ModelChoice, Random, Schedule, Scores, Settings,
    Table, Validation, Verdict, fit,
};

use crate::{IRIS, assert_names, assert_near, csv, linear, normal, numbers, read, train};

/// Checks `verdict` on a table for each of a few seeds, and returns the lowest score.
#[track_caller]
fn assert_verdict(verdict: Verdict, settings: &Settings, table: fn(&mut Random) -> Table) -> f64 {
    let score = |seed| {
        let fit =
            fit(&table(&mut Random::new(seed)), &Settings { seed, ..settings.clone() }).unwrap();
        assert_eq!(fit.diagnosis.verdict, verdict, "seed {seed}: {}", fit.diagnosis);
        fit.scores.headline()
    };
    (0..3).map(score).fold(f64::INFINITY, f64::min)
}

fn line(random: &mut Random) -> Table {
    numbers((0..200).map(|_| {
        let x = normal(random);
        vec![x, normal(random), 2.0 * x + normal(random)]
    }))
}

#[test]
fn noise_with_more_columns_than_rows_overfits() {
    assert_verdict(Verdict::Overfitting, &Settings::default(), |random| {
        numbers(
            (0..60)
                .map(|row| (0..200).map(|_| normal(random)).chain([f64::from(row % 2)]).collect()),
        )
    });
}

#[test]
fn xor_underfits_until_it_has_a_hidden_layer() {
    let xor = |random: &mut Random| {
        numbers((0..400).map(|_| {
            let [a, b] = [0; 2].map(|_| random.uniform(-1.0, 1.0));
            vec![a, b, f64::from(a * b > 0.0)]
        }))
    };
    assert_verdict(Verdict::Underfitting, &linear(), xor);
    assert!(
        assert_verdict(
            Verdict::GoodFit,
            &Settings { hidden: vec![16], ..Settings::default() },
            xor
        ) > 0.95
    );
}

#[test]
fn a_line_is_a_good_fit_unless_the_rate_is_far_too_low() {
    assert_verdict(Verdict::GoodFit, &Settings::default(), line);
    assert_verdict(
        Verdict::StillLearning,
        &Settings { rates: vec![1e-6], ..Settings::default() },
        line,
    );
}

#[test]
fn a_run_that_diverges_has_no_model() {
    let settings = Settings {
        rates: vec![10.0],
        schedule: Some(Schedule::Constant),
        clip: Some(0.0),
        ..Settings::default()
    };
    assert_verdict(Verdict::Diverged, &settings, line);
    assert_names(
        fit(&line(&mut Random::new(0)), &settings).unwrap().model(),
        &["diverged", "`rates`"],
    );
}

/// The classic Iris run's training and validation files.
fn classic_iris() -> [String; 2] {
    let lines: Vec<&str> = IRIS.lines().collect();
    [[1..41, 51..91], [41..51, 91..101]]
        .map(|[a, b]| [&lines[..1], &lines[a], &lines[b]].concat().join("\n") + "\n")
}

#[test]
fn the_classic_iris_runs_never_overfit_and_the_fast_one_stalls() {
    let [training, held] = classic_iris();
    let settings = |rates: Vec<f64>, epochs| Settings {
        columns: ColumnOptions { positive: Some("setosa".into()), ..Default::default() },
        validation: Validation::Table(Arc::new(read(&held).unwrap())),
        loss: Some(Loss::Squared),
        init: Some(Init::Given(vec![0.1, 0.15, 0.2, 0.25, 0.3])),
        rates,
        epochs: Some(epochs),
        textbook: true,
        ..Settings::default()
    };
    let fit = train(&training, &settings(vec![0.1, 0.8], 60));
    for trial in &fit.trials {
        for epoch in 1..=60 {
            // No standard error is the stricter test.
            let until = |curve: &Curve| Curve {
                losses: curve.losses[..=epoch].to_vec(),
                ..Curve::against(curve.baseline)
            };
            let diagnosis = Diagnosis::of(
                &until(&trial.training),
                trial.validation.as_ref().map(until).as_ref(),
            );
            assert_ne!(
                diagnosis.verdict,
                Verdict::Overfitting,
                "rate {} at epoch {epoch}",
                trial.rate
            );
        }
    }
    assert_eq!(
        fit.trials.iter().map(|trial| trial.diagnosis.plateau).collect::<Vec<_>>(),
        [None, Some((1, 11))]
    );
    assert_eq!(train(&training, &settings(vec![0.8], 6)).diagnosis.verdict, Verdict::Stalled);
}

/// 400 rows of two normal features, and the target that `y` makes of them and of some noise.
fn table_of(random: &mut Random, y: fn([f64; 3]) -> f64) -> Table {
    numbers((0..400).map(|_| {
        let [a, b, noise] = [0; 3].map(|_| normal(random));
        vec![a, b, y([a, b, noise])]
    }))
}

#[test]
fn a_line_through_a_parabola_underfits_and_the_advice_works() {
    let parabola =
        |random: &mut Random| table_of(random, |[a, _, noise]| (a + 2.0).powi(2) + 0.1 * noise);
    let line = assert_verdict(Verdict::Underfitting, &linear(), parabola);
    let hidden = assert_verdict(
        Verdict::GoodFit,
        &Settings { hidden: vec![16], ..Settings::default() },
        parabola,
    );
    assert!(line > 0.8 && hidden > 0.98, "{line} {hidden}");
}

#[test]
fn a_rate_that_is_too_high_is_named_with_one_that_works() {
    let table = table_of(&mut Random::new(1), |[a, b, _]| f64::from(a * b > 0.0));
    let at = |rate| {
        fit(&table, &Settings { hidden: vec![16], rates: vec![rate], ..Settings::default() })
            .unwrap()
    };
    let diagnosis = at(10.0).diagnosis;
    assert!(diagnosis.explanation.contains("too high"), "{diagnosis}");
    let advised =
        diagnosis.advice.mentions().find_map(|mention| mention.value.as_ref()?.parse().ok());
    assert!(at(advised.unwrap()).scores.headline() > 0.9);
}

#[test]
fn a_rule_that_changes_with_time_is_drift() {
    let mut random = Random::new(1);
    let text = csv("date,x,y", 300, |day| {
        let (x, slope) = (normal(&mut random), if day < 240 { 2.0 } else { -2.0 });
        format!("{},{x},{}", 44_000 + day, slope * x + normal(&mut random))
    });
    assert_eq!(train(&text, &linear()).diagnosis.verdict, Verdict::Drift);
}

#[test]
fn a_rare_class_that_is_seldom_caught_gets_advice_that_catches_it() {
    let table = table_of(&mut Random::new(1), |[a, _, noise]| f64::from(a + 1.2 * noise > 2.4));
    for (positive, rare) in [("1", 1), ("0", 0)] {
        let mut settings = linear();
        settings.columns.positive = Some(positive.into());
        let plain = fit(&table, &settings).unwrap().diagnosis;
        assert!(plain.explanation.contains("catches few"), "{plain}");
        let advised = plain.advice.mentions().next().unwrap().value.as_ref().unwrap();
        settings.threshold = advised.parse().ok();
        let Scores::Classes(scores) = fit(&table, &settings).unwrap().scores else { panic!() };
        let recall = scores.per_class[rare].recall.unwrap();
        assert!(recall >= 0.5 && plain.advice.contains(&format!("catches {:.1}%", 100.0 * recall)));
    }
}

#[test]
fn a_regressions_errors_are_in_the_targets_units() {
    let fit =
        fit(&table_of(&mut Random::new(1), |[a, _, noise]| 1e3 * (3.0 * a + noise)), &linear())
            .unwrap();
    let words = fit.diagnosis.explanation.split(' ');
    let figures: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
    assert_near(figures[1], 1000.0, 100.0);
}

#[test]
fn a_score_that_may_be_luck_is_inconclusive_and_so_is_none() {
    let mut random = Random::new(3);
    let table = numbers((0..60).map(|_| {
        let x = normal(&mut random);
        vec![x, 0.4 * x + normal(&mut random)]
    }));
    let few = fit(&table, &linear()).unwrap();
    let Scores::Numbers(scores) = &few.scores else { panic!() };
    assert!(scores.r2_interval.is_some_and(|[low, high]| low < 0.0 && high > 0.1), "{scores:?}");
    assert_eq!(few.diagnosis.verdict, Verdict::Inconclusive);
    assert_verdict(
        Verdict::Inconclusive,
        &Settings { validation: Validation::None, ..linear() },
        line,
    );
}

#[test]
fn a_good_fit_has_no_advice() {
    let fit = fit(&line(&mut Random::new(1)), &Settings::default()).unwrap();
    assert!(fit.diagnosis.explanation.ends_with("Use it."));
    assert!(serde_json::json!(fit)["advice"].is_null());
}

#[test]
fn a_truth_table_is_a_good_fit_only_with_every_row_right() {
    let mut outcomes = Vec::new();
    for (hidden, seed) in (0..6).flat_map(|seed| [(2, seed), (16, seed)]) {
        let fit = train(
            "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n",
            &Settings { hidden: vec![hidden], seed, ..Settings::default() },
        );
        outcomes.push(fit.scores.headline() == 1.0);
        assert_eq!(
            fit.diagnosis.verdict == Verdict::GoodFit,
            fit.scores.headline() == 1.0,
            "{}",
            fit.diagnosis
        );
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn a_rare_class_that_is_ranked_well_is_not_underfitting() {
    let mut random = Random::new(1);
    let text = csv("x,kind", 3000, |_| {
        let is_bad = random.below(40) == 0;
        // The ROC AUC is then 0.78.
        format!(
            "{:.3},{}",
            normal(&mut random) + 1.1 * f64::from(is_bad),
            if is_bad { "bad" } else { "good" }
        )
    });
    let diagnosis = train(&text, &linear()).diagnosis;
    assert_eq!(diagnosis.verdict, Verdict::GoodFit, "{diagnosis}");
    assert!(
        diagnosis.advice.contains("probability of \"good\"")
            && diagnosis.advice.contains("rows of \"bad\"")
    );
}

#[test]
fn a_heavy_tail_in_the_sampled_training_rows_is_no_stall() {
    for seed in 0..4 {
        let mut random = Random::new(seed);
        let table = numbers((0..1500).map(|_| {
            let x = normal(&mut random);
            vec![x, x + if random.below(150) == 0 { 15.0 * normal(&mut random) } else { 0.0 }]
        }));
        let fit =
            fit(&table, &Settings { model: ModelChoice::Network, seed, ..Settings::default() })
                .unwrap();
        assert!(
            ![Verdict::Stalled, Verdict::Diverged, Verdict::Underfitting]
                .contains(&fit.diagnosis.verdict),
            "{}",
            fit.diagnosis
        );
    }
}
