//! Counts and amounts: their losses, exposures, totals and relativities.

use rosenblatt::{Loss, Model, ModelChoice, Random, Scores, Settings, Task, fit};

use crate::{
    assert_names, assert_near, assert_notice, csv, linear, normal, number_for, read, score_on,
    train,
};

/// By Knuth's method.
fn poisson(mean: f64, random: &mut Random) -> f64 {
    let mut product = 1.0;
    let is_within = |_: &usize| {
        product *= random.uniform(0.0, 1.0);
        product > (-mean).exp()
    };
    (0..).take_while(is_within).count() as f64
}

/// Claims come at this `rate` a year in the commonest zone at 40, twice that in `b` and half in `c`.
fn policies(
    rows: usize,
    rate: f64,
    seed: u64,
    target: impl Fn(f64, f64, &mut Random) -> f64,
) -> String {
    let mut random = Random::new(seed);
    csv("zone,age,years,y", rows, |_| {
        let (zone, factor) =
            [("a", 1.0), ("a", 1.0), ("b", 2.0), ("c", 0.5)][random.uniform(0.0, 4.0) as usize];
        let age = random.uniform(20.0, 60.0).round();
        let years = (random.uniform(10.0, 200.0)).round() / 100.0;
        let mean = years * rate * factor * (0.02 * (40.0 - age)).exp();
        format!("{zone},{age},{years},{}", target(mean, years, &mut random))
    })
}

fn claims(rows: usize, seed: u64) -> String {
    policies(rows, 2.0, seed, |mean, _, random| poisson(mean, random))
}

fn exposed(mut settings: Settings) -> Settings {
    settings.columns.exposure = Some("years".into());
    settings
}

fn targets(text: &str) -> Vec<f64> {
    text.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().unwrap()).collect()
}

fn answers(model: &Model, text: &str) -> Vec<f64> {
    model.predict_all(&read(text).unwrap()).unwrap().answers
}

#[test]
fn every_model_is_proportional_to_the_exposure_and_finds_the_relativities() {
    let text = claims(2500, 1);
    let with = |model, loss| Settings { model, loss, ..Settings::default() };
    for settings in [
        Settings::default(),
        with(ModelChoice::Network, None),
        with(ModelChoice::Linear, Some(Loss::Tweedie)),
        with(ModelChoice::Linear, Some(Loss::Squared)),
        Settings { hidden: vec![8], epochs: Some(20), ..Settings::default() },
        Settings { epochs: Some(30), ..Settings::default() },
    ] {
        let fit = train(&text, &exposed(settings));
        let model = fit.model().unwrap();
        let [one, fifty] = ["1", "50"].map(|years| number_for(model, &["a", "40", years]));
        assert_near(one, 2.0, 0.2);
        assert_near(fifty / one, 50.0, 1e-6);
        let zones = Vec::from_iter(fit.relativities.iter().filter(|own| own.column == "zone"));
        assert!(zones[0].is_base && zones[0].value == "a" && zones[0].relativity == 1.0);
        for own in &zones[1..] {
            assert_near(own.relativity / if own.value == "b" { 2.0 } else { 0.5 }, 1.0, 0.12);
        }
        assert!(zones.len() == 3 && score_on(&fit, &claims(1000, 2)) > 0.6);
    }
}

/// Those are the likelihood's own equations, which any solver of a Poisson regression meets.
#[test]
fn an_unpenalised_poisson_layer_gives_each_category_its_own_total() {
    let text = claims(800, 3);
    let fit =
        train(&text, &exposed(Settings { loss: Some(Loss::Poisson), l2: vec![0.0], ..linear() }));
    let predicted = answers(fit.model().unwrap(), &text);
    for zone in ["a", "b", "c"] {
        let total = |values: &[f64]| -> f64 {
            text.lines()
                .skip(1)
                .zip(values)
                .filter(|(line, _)| line.starts_with(zone))
                .map(|(_, value)| value)
                .sum()
        };
        assert_near(total(&predicted) / total(&targets(&text)), 1.0, 3e-3);
    }
}

#[test]
fn rare_claims_add_up_unasked() {
    let text = policies(4000, 0.04, 4, |mean, years, random| poisson(mean, random) / years);
    let fit = train(&text, &Settings::default());
    let predicted = answers(fit.model().unwrap(), &text);
    assert_near(predicted.iter().sum::<f64>() / targets(&text).iter().sum::<f64>(), 1.0, 0.03);
    assert!(predicted.iter().all(|&answer| answer > 0.0));
    assert_notice(&fit.notices, &["tweedie deviance"]);
}

#[test]
fn the_loss_follows_how_the_errors_grow() {
    let loss =
        |text: String| serde_json::json!(train(&text, &linear()))["settings"]["loss"].clone();
    assert_eq!(loss(claims(600, 5)), "poisson");
    assert_eq!(
        loss(policies(600, 900.0, 6, |mean, _, random| mean * (0.3 * normal(random)).exp())),
        "gamma"
    );
    assert_eq!(
        loss(policies(600, 1.0, 7, |_, years, random| 5.0 + 20.0 * years + normal(random))),
        "squared"
    );
}

#[test]
fn a_few_steeply_falling_counts_are_a_number() {
    let with_rows = |rows: [usize; 4]| {
        let values = Vec::from_iter(
            [0, 1, 2, 4].into_iter().zip(rows).flat_map(|(value, rows)| vec![value; rows]),
        );
        train(&csv("x,y", values.len(), |row| format!("{},{}", row % 7, values[row])), &linear())
            .task
    };
    assert_eq!(with_rows([400, 30, 4, 1]), Task::Regression);
    assert_eq!(with_rows([100, 60, 30, 15]), Task::Classification);
}

#[test]
fn absolute_error_finds_the_median() {
    let mut random = Random::new(8);
    let text = csv("x,y", 1500, |_| {
        let x = random.uniform(0.0, 10.0);
        format!(
            "{x},{}",
            2.0 * x + if random.uniform(0.0, 1.0) < 0.2 { 50.0 } else { 0.3 * normal(&mut random) }
        )
    });
    for model in [ModelChoice::Linear, ModelChoice::Network] {
        let fit =
            train(&text, &Settings { model, loss: Some(Loss::Absolute), ..Settings::default() });
        // The mean is 20.
        assert_near(number_for(fit.model().unwrap(), &["5"]), 10.1, 0.5);
    }
}

#[test]
fn intervals_reasons_and_the_deviance_work_under_a_log_link() {
    let amounts =
        |seed| policies(1200, 900.0, seed, |mean, _, random| mean * (0.4 * normal(random)).exp());
    let fit = train(&amounts(9), &exposed(Settings::default()));
    let model = fit.model().unwrap();
    let new = amounts(10);
    let table = read(&new).unwrap();
    let [actual, predicted] = [targets(&new), answers(model, &new)];
    let intervals = model.intervals(&table, 0.9).unwrap();
    let held = intervals.iter().zip(&actual).filter(|(own, y)| (own.lower..=own.upper).contains(y));
    assert_near(held.count() as f64 / 1200.0, 0.9, 0.04);
    for (why, answer) in model.explain(&table).unwrap().iter().zip(&predicted) {
        assert_near((why.typical + why.effects.iter().sum::<f64>()) / answer, 1.0, 1e-6);
    }
    let Scores::Numbers(scores) = model.evaluate(&table).unwrap().scores else { unreachable!() };
    let deviances =
        actual.iter().zip(&predicted).map(|(y, mean)| 2.0 * ((mean / y).ln() + y / mean - 1.0));
    assert_near(scores.deviance.unwrap(), deviances.sum::<f64>() / 1200.0, 1e-9);
}

#[test]
fn exposure_alone_is_no_skill() {
    let text = policies(1500, 1.0, 11, |_, years, random| poisson(20.0 * years, random));
    assert_ne!(train(&text, &exposed(linear())).diagnosis.verdict, rosenblatt::Verdict::GoodFit);
}

#[test]
fn a_bad_exposure_is_refused_by_its_place() {
    let text = claims(200, 12);
    let settings = exposed(linear());
    let trained = train(&text, &settings);
    let model = trained.model().unwrap();
    for years in ["0", "-1", ""] {
        let table = read(format!("{text}a,30,{years},1\n")).unwrap();
        let words = ["line 202", "years", "above 0"];
        assert_names(fit(&table, &settings), &words);
        assert_names(model.predict(&table), &words);
        assert_names(model.predictor().predict(&["a", "30", years]), &words[1..]);
    }
    assert_names(model.predict(&read("zone,age\na,30\n").unwrap()), &["needs", "years"]);
}

#[test]
fn a_target_or_a_power_that_the_loss_does_not_allow_is_refused() {
    let refusal = |last: &str, loss, power| {
        let table = read(format!("x,y\n1,2.5\n2,3\n3,{last}\n")).unwrap();
        fit(&table, &Settings { loss: Some(loss), power, ..Settings::default() })
    };
    assert_names(refusal("-1", Loss::Poisson, None), &["line 4", "negative"]);
    assert_names(refusal("0", Loss::Gamma, None), &["line 4", "tweedie"]);
    assert_names(refusal("1", Loss::Tweedie, Some(2.5)), &["power", "from 1 to 2"]);
    assert_names(refusal("1", Loss::Gamma, Some(1.5)), &["power", "tweedie"]);
}
