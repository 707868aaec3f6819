//! Reading, training and predicting, through the library.

mod amounts;
mod blend;
mod calibration;
mod columns;
mod cuts;
mod dates;
mod declarations;
mod drivers;
mod family;
mod folds;
mod forecasts;
mod formats;
mod generator;
mod groups;
mod honesty;
mod intervals;
mod lasso;
mod leaks;
mod model_file;
mod networks;
mod notation;
mod prediction;
mod reading;
mod series;
mod solver;
mod sparse;
mod spellings;
#[path = "../support/mod.rs"]
mod support;
mod text;
mod time;
mod values;
mod verdicts;
mod weights;
mod workbooks;

use rosenblatt::{
    Fit, Model, ModelChoice, Notice, Prediction, Random, ReadOptions, Result, Settings, Table,
    Validation, fit,
};
use support::assert_names;

const IRIS: &str = include_str!("../../datasets/iris.csv");

fn read(text: impl AsRef<[u8]>) -> Result<Table> {
    Table::from_reader("t.csv", text.as_ref(), ReadOptions::default())
}

fn train(text: &str, settings: &Settings) -> Fit {
    fit(&read(text).unwrap(), settings).unwrap()
}

/// The single layer, with its default settings.
fn linear() -> Settings {
    Settings { model: ModelChoice::Linear, ..Settings::default() }
}

/// The same `settings`, for a table with a regular date that is not to be forecast.
fn row_by_row(mut settings: Settings) -> Settings {
    settings.columns.series = vec![rosenblatt::Pick::None];
    settings
}

/// For tests of what is read rather than what is learned.
fn briefly() -> Settings {
    Settings { epochs: Some(1), validation: Validation::None, ..Settings::default() }
}

/// A header, and `count` lines that `line` writes.
fn csv(header: &str, count: usize, line: impl FnMut(usize) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..count).map(line)).map(|line| line + "\n").collect()
}

/// Features `x0`, `x1`, … and a target `y`, from rows of numbers.
fn numbers(rows: impl IntoIterator<Item = Vec<f64>>) -> Table {
    let rows: Vec<Vec<f64>> = rows.into_iter().collect();
    let names = (0..rows[0].len() - 1).map(|index| format!("x{index}")).chain(["y".into()]);
    Table::from_rows(names, rows).unwrap()
}

/// What a regression answers for one row.
fn number_for(model: &Model, row: &[&str]) -> f64 {
    match model.predictor().predict(row).unwrap() {
        Prediction::Number(number) => number,
        class => panic!("{class} is no number"),
    }
}

/// The date so many `days` after 2020 began.
fn date(days: usize) -> jiff::civil::Date {
    jiff::civil::date(2020, 1, 1) + jiff::Span::new().days(days as i64)
}

/// The accuracy or R² of the model of `fit`, once saved and opened again, on other rows.
fn score_on(fit: &Fit, text: &str) -> f64 {
    let mut bytes = Vec::new();
    fit.model().unwrap().write(&mut bytes).unwrap();
    let model = Model::from_reader("m.json", &bytes[..]).unwrap();
    model.evaluate(&read(text).unwrap()).unwrap().scores.headline()
}

/// A standard normal number, by Box and Muller's method.
fn normal(random: &mut Random) -> f64 {
    (-2.0 * random.uniform(1e-12, 1.0).ln()).sqrt()
        * random.uniform(0.0, std::f64::consts::TAU).cos()
}

#[track_caller]
fn assert_notice(notices: &[Notice], words: &[&str]) {
    assert!(
        notices.iter().any(|notice| words.iter().all(|word| notice.contains(word))),
        "no {words:?} in {notices:#?}"
    );
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}
