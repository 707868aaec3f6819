//! Each verdict, on tables made to deserve it.

use std::sync::Arc;

use rosenblatt::{
    ColumnOptions, Curve, Diagnosis, Init, Loss, Random, Schedule, Settings, Table, Validation,
    Verdict, fit,
};

use crate::{IRIS, assert_names, normal, numbers, read, train};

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
    assert_verdict(Verdict::Underfitting, &Settings::default(), xor);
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
