//! The default chooses between the single layer and the network, and is honest about both.

use std::sync::Arc;

use rosenblatt::{
    Activation, Backend, Fit, Init, Loss, Model, ModelChoice, ModelKind, Optimizer, Prediction,
    Random, Role, Schedule, Scores, Settings, Table, Validation, Verdict, fit,
};

use crate::{
    IRIS, assert_names, assert_near, assert_notice, csv, linear, normal, numbers, read, train,
};

fn table(seed: u64, rows: usize, y: fn([f64; 3]) -> f64) -> Table {
    let mut random = Random::new(seed);
    numbers((0..rows).map(|_| {
        let [a, b, other, noise] = [0; 4].map(|_| normal(&mut random));
        vec![a, b, other, y([a, b, noise])]
    }))
}

/// Its noise alone gives an RMSE of 0.1, and no line explains any of it.
fn saddle([a, b, noise]: [f64; 3]) -> f64 {
    a.tanh() * b.tanh() + 0.1 * noise
}

fn network() -> Settings {
    Settings { model: ModelChoice::Network, ..Settings::default() }
}

fn rmse(scores: &Scores) -> f64 {
    let Scores::Numbers(scores) = scores else { panic!("{scores:?}") };
    scores.rmse
}

fn saved(fit: &Fit) -> Vec<u8> {
    let mut bytes = Vec::new();
    fit.model().unwrap().write(&mut bytes).unwrap();
    bytes
}

fn number(model: &Model, row: &[&str]) -> f64 {
    let Prediction::Number(value) = model.predictor().predict(row).unwrap() else { panic!() };
    value
}

#[test]
fn the_network_is_kept_where_it_wins_and_its_score_holds_on_new_rows() {
    let fit = fit(&table(1, 600, saddle), &Settings::default()).unwrap();
    let (comparison, model) = (fit.comparison.unwrap(), fit.model().unwrap());
    assert_eq!(
        (fit.kind, model.kind(), fit.diagnosis.verdict),
        (ModelKind::Network, ModelKind::Network, Verdict::GoodFit)
    );
    assert!(comparison.network < 0.5 * comparison.linear, "{comparison:?}");

    let new = table(2, 2000, saddle);
    let test = rmse(&model.evaluate(&new).unwrap().scores);
    assert!(test < 0.125, "{test}");
    // Two standard errors of an RMSE of 0.1 on 600 rows.
    assert_near(rmse(&fit.scores), test, 0.006);
    let loaded = Model::from_reader("m.json", &saved(&fit)[..]).unwrap();
    assert_eq!(loaded.predict(&new).unwrap(), model.predict(&new).unwrap());
    let strengths: Vec<f64> = model.effects().iter().map(|effect| effect.strength).collect();
    assert!(
        strengths[2] < 0.5 * strengths[0].min(strengths[1]),
        "the unused column is far weaker: {strengths:?}"
    );
}

#[test]
fn a_line_and_pure_noise_keep_the_single_layer() {
    let line = fit(&table(1, 300, |[a, b, noise]| a - b + noise), &Settings::default()).unwrap();
    assert_eq!((line.kind, line.comparison.is_some()), (ModelKind::Linear, true));
    for seed in 0..3 {
        let noise = fit(&table(seed, 300, |[_, _, noise]| noise), &Settings::default()).unwrap();
        assert_near(noise.scores.headline(), 0.0, 0.03);
        assert_eq!(noise.diagnosis.verdict, Verdict::Underfitting);
    }
}

#[test]
fn the_same_seed_gives_the_same_network_on_any_number_of_threads() {
    let table = table(1, 100, saddle);
    let on = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| saved(&fit(&table, &Settings { seed, ..network() }).unwrap()))
    };
    let first = on(1, 0);
    assert!(first == on(3, 0) && first != on(3, 1));
}

#[test]
fn the_network_learns_on_any_backend() {
    let (table, validation) =
        (table(1, 100, |[a, _, noise]| a.abs() + 0.05 * noise), Validation::Folds(2));
    let mut backends = vec![Backend::native(), Backend::ndarray(), Backend::flex()];
    backends.extend(cfg!(feature = "wgpu").then(|| Backend::wgpu().unwrap()));
    let scores = backends.into_iter().map(|backend| {
        fit(&table, &Settings { backend, validation: validation.clone(), ..network() })
            .unwrap()
            .scores
            .headline()
    });
    let scores: Vec<f64> = scores.collect();
    assert!(scores[0] > 0.8, "{scores:?}");
    scores.iter().for_each(|&score| assert_near(score, scores[0], 0.02));
}

#[test]
fn the_network_takes_any_validation_or_none() {
    let (training, new) = (table(1, 400, saddle), Arc::new(table(2, 400, saddle)));
    for validation in [Validation::None, Validation::Fraction(0.25), Validation::Table(new.clone())]
    {
        let fit = fit(&training, &Settings { validation, ..network() }).unwrap();
        assert!(rmse(&fit.model().unwrap().evaluate(&new).unwrap().scores) < 0.15);
    }
}

#[test]
fn after_a_split_by_time_the_network_learns_the_latest_rows_too() {
    // The kind `new` appears only in the last fifth.
    let line = |day: usize| {
        let (x, is_new) = ((day * 7 % 19) as f64 / 9.0 - 1.0, day >= 320 && day.is_multiple_of(4));
        format!(
            "{},{x},{},{}",
            44_000 + day,
            if is_new { "new" } else { ["a", "b"][day % 2] },
            4.0 * x * x + f64::from(is_new)
        )
    };
    let fit = train(&csv("date,x,kind,y", 400, line), &network());
    assert_eq!(fit.time.as_deref(), Some("date"));
    let [old, new] = ["a", "new"].map(|kind| number(fit.model().unwrap(), &["44390", "0", kind]));
    assert_near(new - old, 1.0, 0.3);
}

#[test]
fn a_hand_set_run_trains_only_what_it_names() {
    let table = table(1, 100, saddle);
    let kind = |settings: Settings| {
        let fit = fit(&table, &settings).unwrap();
        assert!(fit.comparison.is_none());
        fit.kind
    };
    assert_eq!(kind(Settings { l2: vec![0.1], ..Settings::default() }), ModelKind::Linear);
    assert_eq!(
        kind(Settings { validation: Validation::None, ..Settings::default() }),
        ModelKind::Linear
    );
    assert_eq!(kind(Settings { hidden: vec![4], ..Settings::default() }), ModelKind::Hidden);
    assert_eq!(kind(Settings { epochs: Some(3), ..network() }), ModelKind::Network);
    assert_names(Settings { hidden: vec![4], ..linear() }.check(), &["`model: linear`"]);
}

#[test]
fn hidden_layers_keep_their_best_epoch_unless_the_epochs_are_given() {
    let table = table(1, 80, |[a, _, noise]| a + 2.0 * noise);
    let with = |epochs| {
        fit(&table, &Settings { hidden: vec![64], l2: vec![0.0], epochs, ..Settings::default() })
            .unwrap()
    };
    let (best, last) = (with(None), with(Some(600)));
    assert_eq!(last.trials[0].median_epochs(), 600);
    assert!(
        best.trials[0].median_epochs() < 200
            && best.scores.headline() > last.scores.headline() + 0.1
    );
}

#[test]
fn the_single_layer_picks_a_large_penalty_for_many_weak_columns() {
    let mut random = Random::new(1);
    let table = numbers((0..80).map(|_| {
        let x: Vec<f64> = (0..60).map(|_| normal(&mut random)).collect();
        [&x[..], &[x.iter().sum::<f64>() + 8.0 * normal(&mut random)]].concat()
    }));
    let [picked, usual] =
        [vec![], vec![1.0 / 64.0]].map(|l2| fit(&table, &Settings { l2, ..linear() }).unwrap());
    assert!(picked.trials[0].l2 > 0.3 && picked.is_selected);
    assert!(picked.scores.headline() > usual.scores.headline() + 0.2);
}

#[test]
fn a_target_that_is_never_negative_gets_no_negative_prediction() {
    let lowest = |shift: f64| {
        let text = csv("x,y", 100, |x| format!("{},{}", x as f64 / 2.0, (x * x) as f64 + shift));
        number(train(&text, &linear()).model().unwrap(), &["0"])
    };
    assert_eq!(lowest(0.5), 0.0);
    assert!(lowest(-0.5) < -1000.0);
}

#[test]
fn dates_give_the_weekday_season_and_trend_and_times_the_hour() {
    // Day 44,002 of a spreadsheet is Saturday, 20 June 2020.
    let visitors = |day: usize| {
        let season = 20.0 * (day as f64 / 365.25 * std::f64::consts::TAU).sin();
        100.0 + season + day as f64 / 50.0 + if day % 7 < 2 { 30.0 } else { 0.0 }
    };
    let text = csv("date,y", 1000, |day| format!("{},{}", 44_002 + day, visitors(day)));
    let fit = train(&text, &crate::row_by_row(linear()));
    let model = fit.model().unwrap();
    assert_eq!(fit.columns[0].role, Role::Date);
    for (date, day) in [("2023-03-25", 1008), ("2023-03-28", 1011)] {
        assert_near(number(model, &[date]), visitors(day), 1.0);
    }
    assert_notice(
        &model.evaluate(&read("date,y\n2023-01-01,1\nsoon,2\n").unwrap()).unwrap().notices,
        &["not dates"],
    );

    let dated = csv("date,y", 30, |day| format!("2020-01-{:02},{day}.5", day + 1));
    assert!(
        train(&dated, &Settings { textbook: true, ..Settings::default() }).scores.headline() > 0.99
    );

    let line = |row: usize| {
        let (hour, minute) = (row * 7 % 24, row * 11 % 60);
        format!(
            "{hour:02}:{minute:02},{}",
            ((hour * 60 + minute) as f64 / 1440.0 * std::f64::consts::TAU).cos()
        )
    };
    assert!(train(&csv("start,y", 120, line), &linear()).scores.headline() > 0.99);
}

fn two_folds() -> Settings {
    Settings {
        model: ModelChoice::Network,
        validation: Validation::Folds(2),
        ..Settings::default()
    }
}

fn history_rows(fit: &Fit) -> usize {
    let mut history = Vec::new();
    fit.write_history(&mut history).unwrap();
    history.iter().filter(|&&byte| byte == b'\n').count() - 1
}

#[test]
fn the_network_takes_each_setting_for_its_steps() {
    let short = || Settings { epochs: Some(5), ..two_folds() };
    let usual = train(IRIS, &short());
    assert_eq!(history_rows(&usual), 2 * 5);
    let weights = |fit: &Fit| {
        Vec::from_iter(fit.model().unwrap().layers().iter().flat_map(|layer| layer.weights.iter()))
    };
    for settings in [
        Settings { rates: vec![0.01], ..short() },
        Settings { batch: Some(8), ..short() },
        Settings { clip: Some(0.01), ..short() },
        Settings { schedule: Some(Schedule::Constant), ..short() },
        Settings { loss: Some(Loss::Hinge), ..short() },
        Settings { loss: Some(Loss::Rmse), ..short() },
    ] {
        let fit = train(IRIS, &settings);
        assert_eq!(fit.kind, ModelKind::Network);
        assert_ne!(weights(&fit), weights(&usual), "{settings:?}");
    }
    let decayed = train(IRIS, &Settings { l2: vec![10.0], ..short() });
    let size = |fit| weights(fit).iter().map(|weight| weight.abs()).fold(0.0, f64::max);
    assert!(size(&decayed) < size(&usual) / 2.0);
    let stopped = train(IRIS, &Settings { until: Some(0.5), epochs: Some(100), ..two_folds() });
    assert!(history_rows(&stopped) < 100);
}

#[test]
fn the_network_tries_each_rate_and_shows_its_members() {
    let fit = train(IRIS, &Settings { rates: vec![1e-6, 0.06], hidden: vec![7, 5], ..two_folds() });
    assert_eq!((fit.trials.len(), fit.chosen), (2, 1));
    assert!(fit.scores.headline() > 0.9);
    let model = fit.model().unwrap();
    let units = Vec::from_iter(model.layers().iter().map(|layer| layer.bias.shape().columns));
    assert_eq!(units, [7, 5, 3]);
    assert_near(model.members().iter().map(|member| member.share).sum(), 1.0, 1e-12);
}

#[test]
fn a_setting_that_leaves_the_network_out_or_does_not_suit_it_is_named() {
    for (settings, name) in [
        (Settings { l1: vec![0.1], ..two_folds() }, "`l1`"),
        (Settings { init: Some(Init::Glorot), ..two_folds() }, "`init`"),
        (Settings { activation: Some(Activation::Tanh), ..two_folds() }, "`activation`"),
        (Settings { optimizer: Some(Optimizer::Sgd), ..two_folds() }, "`optimizer`"),
        (Settings { loss: Some(Loss::Perceptron), ..two_folds() }, "`loss`"),
        (Settings { textbook: true, ..two_folds() }, "`textbook`"),
        (Settings { record_steps: true, ..two_folds() }, "`record_steps`"),
    ] {
        assert_names(settings.check(), &["`model: network` does not take", name]);
    }
    let by_hand = train(IRIS, &Settings { epochs: Some(3), ..Settings::default() });
    assert_eq!(by_hand.kind, ModelKind::Linear);
    assert_notice(&by_hand.notices, &["`epochs`", "only the single layer", "`model: network`"]);
}
