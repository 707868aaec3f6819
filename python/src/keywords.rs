//! The library's settings as keyword arguments, in both directions.

use clap::ValueEnum;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rosenblatt::{ColumnOptions, Init, Matching, Mention, Pick, Setting, Settings, Validation};

/// How a message names a setting.
pub fn keyword(mention: &Mention) -> String {
    let name = match (mention.setting, mention.value.as_deref()) {
        (Setting::Matching, _) => return "`exact_text=True`".into(),
        (Setting::Task, Some("regression")) => return "`Regressor`".into(),
        (Setting::Task, Some(_)) => return "`Classifier`".into(),
        (Setting::Task, None) => return "the estimator's class".into(),
        (Setting::Decimal, _) => return "the `decimal` of whatever read the table".into(),
        (Setting::Target, _) => "y",
        (Setting::Weight, _) => "sample_weight",
        (Setting::Folds, _) => "folds",
        (Setting::Rates, _) => "rate",
        (Setting::Interval, _) => "level",
        (same, _) => same.name(),
    };
    let is_a_number = |text: &str| text.parse::<f64>().is_ok_and(f64::is_finite);
    match mention.value.as_deref() {
        None => format!("`{name}`"),
        Some(value) if is_a_number(value) || value.starts_with('"') => format!("`{name}={value}`"),
        Some(list) if list.split(',').all(is_a_number) => {
            format!("`{name}=[{}]`", list.replace(',', ", "))
        }
        Some(word) => format!("`{name}={word:?}`"),
    }
}

/// One that is absent or `None` has its default.
struct Keywords<'a, 'py>(&'a Bound<'py, PyDict>);

impl<'py> Keywords<'_, 'py> {
    /// What `read` makes of the one with this `name`, which must be as `expected`.
    fn read<T>(
        &self,
        name: &str,
        expected: &str,
        read: impl Fn(&Bound<'py, PyAny>) -> Option<T>,
    ) -> PyResult<Option<T>> {
        let refuse = |value: &Bound<'_, PyAny>| {
            PyValueError::new_err(format!("`{name}` must be {expected}, not {value:?}"))
        };
        let given = self.0.get_item(name)?.filter(|value| !value.is_none());
        given.map(|value| read(&value).ok_or_else(|| refuse(&value))).transpose()
    }

    fn one<T: FromPyObjectOwned<'py>>(&self, name: &str, expected: &str) -> PyResult<Option<T>> {
        self.read(name, expected, |value| value.extract().ok())
    }

    fn list<T: FromPyObjectOwned<'py>>(&self, name: &str, each: &str) -> PyResult<Vec<T>> {
        let read = |value: &Bound<'py, PyAny>| {
            value.extract().ok().or_else(|| Some(vec![value.extract().ok()?]))
        };
        Ok(self.read(name, &format!("{each}, or a list of those"), read)?.unwrap_or_default())
    }

    fn flag(&self, name: &str) -> PyResult<bool> {
        Ok(self.one(name, "True or False")?.unwrap_or(false))
    }

    fn choice<T: ValueEnum>(&self, name: &str) -> PyResult<Option<T>> {
        let choices = T::value_variants().iter().filter_map(T::to_possible_value);
        let expected = format!(
            "one of {:?}",
            Vec::from_iter(choices.map(|choice| choice.get_name().to_owned()))
        );
        self.read(name, &expected, |value| T::from_str(value.extract().ok()?, true).ok())
    }

    fn pick(&self, name: &str) -> PyResult<Pick> {
        Ok(match self.one::<String>(name, COLUMN)? {
            None => Pick::Infer,
            Some(column) if column == "none" => Pick::None,
            Some(column) => Pick::Column(column),
        })
    }
}

const COLUMN: &str = "a column's name or position";
const NUMBER: &str = "a number";
const COUNT: &str = "a whole number, 0 or more";

pub fn settings(keywords: &Bound<'_, PyDict>) -> PyResult<Settings> {
    let given = Keywords(keywords);
    Ok(Settings {
        columns: columns(&given)?,
        validation: match (given.one("validation", NUMBER)?, given.one("folds", COUNT)?) {
            (Some(_), Some(_)) => {
                return Err(PyValueError::new_err("give `validation` or `folds`, not both"));
            }
            (Some(0.0), _) => Validation::None,
            (Some(share), _) => Validation::Fraction(share),
            (_, Some(count)) => Validation::Folds(count),
            _ => Validation::Auto,
        },
        split: given.choice("split")?,
        model: given.choice("model")?.unwrap_or_default(),
        loss: given.choice("loss")?,
        hidden: given.list("hidden", COUNT)?,
        activation: given.choice("activation")?,
        optimizer: given.choice("optimizer")?,
        rates: given.list("rate", NUMBER)?,
        l2: given.list("l2", NUMBER)?,
        l1: given.list("l1", NUMBER)?,
        epochs: given.one("epochs", COUNT)?,
        batch: given.read("batch", r#"a number of rows, or "all""#, |value| {
            match value.extract::<&str>() {
                Ok("all") => Some(usize::MAX),
                _ => value.extract().ok(),
            }
        })?,
        schedule: given.choice("schedule")?,
        clip: given.one("clip", NUMBER)?,
        init: given.read(
            "init",
            r#""zeros", "glorot" or a list of weights"#,
            |value| match value.extract::<&str>() {
                Ok("zeros") => Some(Init::Zeros),
                Ok("glorot") => Some(Init::Glorot),
                _ => value.extract().ok().map(Init::Given),
            },
        )?,
        until: given.one("until", NUMBER)?,
        patience: given.one("patience", COUNT)?,
        balance: given.flag("balance")?,
        threshold: given.one("threshold", NUMBER)?,
        textbook: given.flag("textbook")?,
        backend: given
            .read("backend", r#""native", "ndarray" or "flex""#, |value| {
                value.extract::<&str>().ok()?.parse().ok()
            })?
            .unwrap_or_default(),
        precision: given.choice("precision")?,
        seed: given.one("random_state", COUNT)?.unwrap_or(0),
        ..Settings::default()
    })
}

fn columns(given: &Keywords<'_, '_>) -> PyResult<ColumnOptions> {
    Ok(ColumnOptions {
        target: given.one("target", COLUMN)?,
        task: given.choice("task")?,
        positive: given.one("positive", "a label")?,
        ignore: given.list("ignore", COLUMN)?,
        keep: given.list("keep", COLUMN)?,
        categorical: given.list("categorical", COLUMN)?,
        numeric: given.list("numeric", COLUMN)?,
        text: given.list("text", COLUMN)?,
        missing: given.one("missing", "a list of cells")?,
        group: given.pick("group")?,
        time: given.pick("time")?,
        weight: given.one("weight", COLUMN)?,
        matching: if given.flag("exact_text")? { Matching::Exact } else { Matching::Loose },
    })
}
