//! Series over time: how well they are forecast, how honestly that is scored, and what the model then answers.

use std::f64::consts::TAU;
use std::ops::Range;

use rosenblatt::report::{self, Colour};
use rosenblatt::train::{Forecast, ForecastMethod};
use rosenblatt::{Fit, Model, PredictOptions, Prediction, Random, Settings, Verdict};

use crate::{
    assert_names, assert_near, assert_notice, csv, linear, normal, read, row_by_row, train,
};

const STORES: usize = 6;

pub fn ahead(horizon: usize) -> Settings {
    Settings { horizon: Some(horizon), ..Settings::default() }
}

pub fn forecast(fit: &Fit) -> &Forecast {
    fit.forecast.as_ref().expect("the table is a forecast")
}

/// The lines of the next so many periods, without the header.
pub fn next(model: &Model, count: usize) -> Vec<String> {
    let mut text = Vec::new();
    model.forecast_csv(count, &PredictOptions::default(), &mut text).unwrap();
    String::from_utf8(text).unwrap().lines().skip(1).map(String::from).collect()
}

/// Of one store. Its level wanders and grows, and its season multiplies that.
fn sales(store: usize, month: usize, seed: u64) -> f64 {
    let mut random = Random::new(seed * 1000 + store as u64);
    let steps = Vec::from_fn(month + 1, |_| [0; 2].map(|_| normal(&mut random)));
    let level: f64 = steps.iter().map(|[step, _]| 0.01 + 0.02 * step).sum();
    let season = 0.3 * (TAU * (month + store) as f64 / 12.0).sin();
    100.0 * (store + 1) as f64 * (level + season + 0.02 * steps[month][1]).exp()
}

fn stores_with(months: Range<usize>, value: impl Fn(usize, usize) -> f64) -> String {
    csv("month,store,sales", months.len() * STORES, |row| {
        let (month, store) = (months.start + row / STORES, row % STORES);
        format!(
            "{}-{:02}-01,store {store},{:.2}",
            2010 + month / 12,
            1 + month % 12,
            value(store, month)
        )
    })
}

fn stores(months: Range<usize>, seed: u64) -> String {
    stores_with(months, |store, month| sales(store, month, seed))
}

fn last_cells(text: &str) -> Vec<f64> {
    text.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().unwrap()).collect()
}

fn answers(model: &Model, text: &str) -> Vec<f64> {
    model.predict_all(&read(text).unwrap()).unwrap().answers
}

fn mae(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f64>() / a.len() as f64
}

#[test]
fn stores_by_month_are_forecast_unasked_and_better_than_last_year() {
    let fit = train(&stores(0..96, 1), &Settings::default());
    let found = forecast(&fit);
    assert_notice(&fit.notices, &["forecast of 6 series", "store", "month"]);
    assert_eq!((found.series, found.period.as_str(), found.horizon), (STORES, "month", 12));
    assert_eq!(
        (found.method, fit.diagnosis.verdict),
        (ForecastMethod::PastValues, Verdict::GoodFit)
    );

    let future = stores(96..108, 1);
    let actual = last_cells(&future);
    let own = mae(&answers(fit.model().unwrap(), &future), &actual);
    assert!(own < 0.7 * mae(&last_cells(&stores(84..96, 1)), &actual), "{own}");

    // The scores are those of the forecasts that it lists, beside last year's values.
    let held = fit.held_out().unwrap();
    let all = last_cells(&stores(0..96, 1));
    let last_year = Vec::from_iter(held.rows.iter().map(|row| all[row - 12 * STORES]));
    assert_near(found.mae, mae(&held.predictions.answers, &held.targets), 1e-9);
    assert_near(found.naive_mae, mae(&last_year, &held.targets), 1e-9);
    assert!(found.by_step[0].mae < found.by_step[11].mae);

    let page = report::html(&fit, None).unwrap();
    assert!(
        (0..STORES).all(|store| page.contains(&format!("<h3>store {store}</h3>")))
            && page.contains("Error by step")
    );
    assert!(report::summary(&fit, Colour::Never).contains("naive forecast"));
}

#[test]
fn no_value_after_an_origin_moves_its_forecasts() {
    let from_origins_up_to = |last: usize, fit: &Fit| {
        let held = fit.held_out().unwrap();
        let all = held.rows.iter().zip(&held.steps).zip(held.predictions.answers);
        Vec::from_iter(
            all.filter(|((row, step), _)| *row / STORES - **step <= last).map(|(_, answer)| answer),
        )
    };
    let usual = train(&stores(0..96, 2), &ahead(6));
    for last in [78, 86] {
        let changed = |store, month| {
            sales(store, month, 2)
                * if month > last { 1.0 + 0.01 * (month - last) as f64 } else { 1.0 }
        };
        let changed = train(&stores_with(0..96, changed), &ahead(6));
        assert!(!from_origins_up_to(last, &usual).is_empty());
        assert_eq!(from_origins_up_to(last, &usual), from_origins_up_to(last, &changed));
        assert_ne!(from_origins_up_to(last + 2, &usual), from_origins_up_to(last + 2, &changed));
    }
}

#[test]
fn random_walks_are_not_approved_and_cost_no_more_than_their_last_values() {
    for seed in 0..3 {
        let mut random = Random::new(seed);
        let mut at = [0.0; 20];
        let mut walk = |periods: Range<usize>| {
            csv("period,walk,y", periods.len() * 20, |row| {
                at[row % 20] += normal(&mut random);
                format!("{},w{},{:.3}", periods.start + row / 20, row % 20, at[row % 20])
            })
        };
        let (past, future) = (walk(0..150), walk(150..160));
        let fit = train(&past, &Settings::default());
        assert_near(forecast(&fit).relative_mae, 0.985, 0.016);
        assert!(
            fit.diagnosis.verdict != Verdict::GoodFit
                && fit.diagnosis.explanation.contains("naive")
        );
        let last = last_cells(&past)[149 * 20..].repeat(10);
        let actual = last_cells(&future);
        assert!(mae(&answers(fit.model().unwrap(), &future), &actual) < 1.03 * mae(&last, &actual));
    }
}

#[test]
fn noise_beats_its_last_value_and_is_still_not_approved() {
    for seed in 0..4 {
        let mut random = Random::new(seed);
        let fit = train(
            &csv("day,y", 300, |day| format!("{day},{:.3}", normal(&mut random))),
            &Settings::default(),
        );
        assert!(forecast(&fit).relative_mae < 0.9);
        assert_ne!(fit.diagnosis.verdict, Verdict::GoodFit);
    }
}

#[test]
fn what_nothing_beats_is_repeated_exactly() {
    let pattern = |week: usize| [3.5, 0.0, 7.25, 1.0, 9.5][week % 5];
    let fit = train(&csv("week,y", 60, |week| format!("{week},{}", pattern(week))), &ahead(5));
    assert_eq!(forecast(&fit).method, ForecastMethod::Naive);
    assert_ne!(fit.diagnosis.verdict, Verdict::GoodFit);
    for (answer, week) in
        answers(fit.model().unwrap(), "week\n60\n61\n62\n73\n").into_iter().zip([60, 61, 62, 73])
    {
        assert_near(answer, pattern(week), 1e-12);
    }
}

#[test]
fn intervals_widen_with_the_step_and_cover_the_future() {
    let mut covered = Vec::new();
    for seed in 3..8 {
        let fit = train(&stores(0..96, seed), &ahead(12));
        let future = stores(96..121, seed);
        let intervals = fit.model().unwrap().intervals(&read(&future).unwrap(), 0.9).unwrap();
        let spread = |step: usize| {
            intervals[(step - 1) * STORES].upper / intervals[(step - 1) * STORES].lower
        };
        assert!(spread(1) < spread(13) && spread(13) < spread(25));
        let within = intervals.iter().zip(last_cells(&future)).take(12 * STORES);
        covered.extend(within.map(|(interval, actual)| {
            f64::from((interval.lower..=interval.upper).contains(&actual))
        }));
    }
    assert_near(covered.iter().sum::<f64>() / covered.len() as f64, 0.89, 0.08);
}

#[test]
fn every_way_to_ask_gives_the_same_forecast_and_so_does_a_saved_model() {
    let fit = train(&stores(0..72, 1), &ahead(3));
    let mut file = Vec::new();
    fit.model().unwrap().write(&mut file).unwrap();
    let model = Model::from_reader("m.json", &file[..]).unwrap();

    let rows = "store,month,sales\nSTORE 1,2016-02-01,0\nstore 0,2016-01-01,1e9\n";
    let by_rows = answers(&model, rows);
    assert_eq!(
        by_rows,
        answers(fit.model().unwrap(), "store,month\nstore 1,2016-02-01\nstore 0,2016-01-01\n")
    );
    let lines = next(&model, 2);
    assert_eq!(lines.len(), 2 * STORES);
    for (line, start, answer) in [
        (&lines[3], "2016-02-01,store 1,", by_rows[0]),
        (&lines[0], "2016-01-01,store 0,", by_rows[1]),
    ] {
        assert_near(line.strip_prefix(start).unwrap().parse().unwrap(), answer, 1e-9);
    }
    let Prediction::Number(alone) = model.predictor().predict(&["2016-02-01", "store 1"]).unwrap()
    else {
        panic!()
    };
    assert_near(alone, by_rows[0], 1e-9);
    let why = &model.explain(&read(rows).unwrap()).unwrap()[0];
    assert_near(why.typical + why.effects.iter().sum::<f64>(), by_rows[0], 1e-6);

    assert_names(model.to_onnx(), &["past values", "series"]);
    assert_names(model.next_periods(0), &["next"]);
    assert_names(model.next_periods(20_000), &["calendar"]);
    let damaged = String::from_utf8(file).unwrap().replacen("\"horizon\": 3", "\"horizon\": 0", 1);
    assert_names(Model::from_reader("m.json", damaged.as_bytes()), &["series"]);
}

#[test]
fn recent_rows_move_the_origin_and_add_series() {
    let fit = train(&stores(0..84, 1), &ahead(6));
    let model = fit.model().unwrap();
    let doubled = |store, month| 2.0 * sales(store, month, 1);
    let moved = model.with_recent(&read(stores_with(60..96, doubled)).unwrap()).unwrap();
    assert!(next(&moved, 1)[0].starts_with("2018-01-01,store 0,"));
    let future = stores_with(96..99, doubled);
    let actual = last_cells(&future);
    assert!(
        mae(&answers(&moved, &future), &actual) < 0.15 * mae(&answers(model, &future), &actual)
    );

    let newcomer =
        read("month,store\n2017-01-01,new 5\n2019-06-01,store 1\nsoon,store 1\n").unwrap();
    let unknown = model.predict_all(&newcomer).unwrap();
    assert_notice(&unknown.notices, &["1 row of a new series"]);
    assert_notice(&unknown.notices, &["1 row past the horizon"]);
    assert_notice(&unknown.notices, &["1 row without a time"]);
    assert!(unknown.answers.iter().all(|answer| (100.0..2000.0).contains(answer)));
    let known =
        model.with_recent(&read(stores(50..84, 1).replace("store ", "new ")).unwrap()).unwrap();
    assert_near(known.predict_all(&newcomer).unwrap().answers[0] / sales(5, 84, 1), 1.0, 0.15);

    let recent = |text: &str| model.with_recent(&read(text).unwrap());
    assert_names(recent("month,store\n2017-01-01,store 1\n"), &["sales"]);
    assert_names(recent("month,store,sales\nsoon,store 1,5\n"), &["time"]);
    assert_names(recent("month,store,sales\n2917-01-01,store 1,5\n"), &["too far"]);
    let plain = train(&stores(0..40, 1), &row_by_row(linear()));
    assert!(plain.forecast.is_none());
    assert_names(plain.model().unwrap().next_periods(1), &["next", "horizon"]);
}

#[test]
fn a_promotion_is_an_input_where_it_is_given() {
    let is_on =
        |store: usize, month: usize| Random::new((1000 * store + month) as u64).below(4) == 0;
    let table = |months: Range<usize>| {
        let text = stores_with(months.clone(), |store, month| {
            sales(store, month, 1) * if is_on(store, month) { 1.5 } else { 1.0 }
        });
        let flag = |(row, line): (usize, &str)| {
            format!(
                "{},{line}\n",
                ["no", "yes"][usize::from(is_on(row % STORES, months.start + row / STORES))]
            )
        };
        "offer,month,store,sales\n".to_owned()
            + &text.lines().skip(1).enumerate().map(flag).collect::<String>()
    };
    let fit = train(&table(0..96), &ahead(6));
    let found = forecast(&fit);
    assert_eq!(found.inputs, ["offer"]);
    assert!(found.mae < 0.6 * found.mae_without_inputs.unwrap());

    let (model, future) = (fit.model().unwrap(), table(96..102));
    let actual = last_cells(&future);
    let without = future.replace("offer,", "other,");
    assert!(mae(&answers(model, &future), &actual) < 0.6 * mae(&answers(model, &without), &actual));
    assert_notice(
        &model.evaluate(&read(&without).unwrap()).unwrap().notices,
        &["without", "offer"],
    );
}

#[test]
fn gaps_late_starts_stops_zeros_and_negative_values_are_forecast() {
    let shifts: [fn(f64) -> f64; 2] = [|value| value - 700.0, |value| (value - 300.0).max(0.0)];
    for shifted in shifts {
        let value = |store, month| shifted(sales(store, month, 4));
        let mut random = Random::new(1);
        let whole = stores_with(0..96, value);
        let is_kept = |&(line, _): &(usize, &str)| match (line + STORES - 1) % STORES {
            _ if line == 0 => true,
            0 => line > 60 * STORES,
            1 => line < 50 * STORES,
            _ => random.below(10) > 0,
        };
        let ragged: String = whole
            .lines()
            .enumerate()
            .filter(is_kept)
            .map(|(_, line)| format!("{line}\n"))
            .collect();
        let fit = train(&ragged, &Settings::default());
        assert!(forecast(&fit).series == STORES && forecast(&fit).relative_mae < 0.9);

        let future = stores_with(96..102, value);
        let all = fit.model().unwrap().predict_all(&read(&future).unwrap()).unwrap();
        assert_notice(&all.notices, &["6 rows of a series that had stopped"]);
        let going_on = |values: &[f64]| {
            Vec::from_iter((0..36).filter(|row| row % STORES != 1).map(|row| values[row]))
        };
        let actual = going_on(&last_cells(&future));
        assert!(
            mae(&going_on(&all.answers), &actual)
                < mae(&going_on(&last_cells(&stores_with(84..90, value))), &actual)
        );
        assert_eq!(all.answers.iter().any(|&answer| answer < 0.0), shifted(0.0) < 0.0);
    }
}

#[test]
fn a_line_with_noise_is_left_to_its_columns_and_can_be_exported() {
    let mut random = Random::new(1);
    let line = |day: usize| 0.2 * day as f64;
    let text = csv("day,y", 300, |day| format!("{day},{:.2}", line(day) + normal(&mut random)));
    let fit = train(&text, &Settings::default());
    assert_eq!(forecast(&fit).method, ForecastMethod::Columns);
    let model = fit.model().unwrap();
    assert_near(answers(model, "day\n340\n")[0], line(340), 0.5);
    assert!(model.to_onnx().is_ok());
}
