//! The library's settings as keyword arguments, in both directions.

use std::any::TypeId;

use clap::{Arg, ArgAction, Args, Command, FromArgMatches};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use rosenblatt::common::Mention;
use rosenblatt::{Setting, Settings, Validation};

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
        (Setting::Next, _) => "periods",
        (Setting::Recent, _) => "with_recent",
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

/// The library's table of options. A list comes as a list here, so a name may hold a comma.
fn table() -> Command {
    let table = Settings::augment_args(Command::new("").no_binary_name(true));
    table.mut_args(|option| {
        let has_values = option.get_action().takes_values();
        option.value_delimiter(None).ignore_case(has_values)
    })
}

fn keyword_of(option: &Arg) -> String {
    match option.get_long().unwrap_or_default() {
        "seed" => "random_state".into(),
        flag => flag.replace('-', "_"),
    }
}

/// Every keyword of that table.
pub fn all() -> Vec<String> {
    table().get_arguments().map(keyword_of).collect()
}

const COUNT: &str = "a whole number, 0 or more";

/// What `option` takes, in words.
fn expected(option: &Arg) -> String {
    let choices = option.get_possible_values();
    let kind = option.get_value_parser().type_id();
    match option.get_value_names() {
        _ if !option.get_action().takes_values() => "True or False".into(),
        _ if !choices.is_empty() => {
            format!("one of {:?}", Vec::from_iter(choices.iter().map(|choice| choice.get_name())))
        }
        _ if kind == TypeId::of::<f64>() => "a number".into(),
        Some([form]) if form.contains('|') => form.replace('|', " or "),
        _ if kind == TypeId::of::<usize>() || kind == TypeId::of::<u64>() => COUNT.into(),
        _ => format!("valid ({})", option.get_help().cloned().unwrap_or_default()),
    }
}

fn refusal(keyword: &str, expected: &str, value: &Bound<'_, PyAny>) -> PyErr {
    PyValueError::new_err(format!("`{keyword}` must be {expected}, not {value:?}"))
}

/// `value` as the words of a command line. `None` if it is not a truth value where one is needed.
fn words(option: &Arg, value: &Bound<'_, PyAny>) -> Option<Vec<String>> {
    let flag = format!("--{}", option.get_long()?);
    let items: Vec<String> = match value.try_iter() {
        Ok(items) if !value.is_instance_of::<PyString>() => {
            items.map(|item| Some(item.ok()?.to_string())).collect::<Option<_>>()?
        }
        _ => vec![value.to_string()],
    };
    Some(match option.get_action() {
        ArgAction::SetTrue => Vec::from_iter(value.extract::<bool>().ok()?.then_some(flag)),
        ArgAction::Append => items.iter().map(|item| format!("{flag}={item}")).collect(),
        _ => vec![format!("{flag}={}", items.join(","))],
    })
}

/// A keyword that is absent or `None` has its default.
pub fn settings(keywords: &Bound<'_, PyDict>) -> PyResult<Settings> {
    let given =
        |keyword: &str| PyResult::Ok(keywords.get_item(keyword)?.filter(|value| !value.is_none()));
    let mut parser = table();
    let mut line = Vec::new();
    for option in table().get_arguments() {
        let keyword = keyword_of(option);
        let Some(value) = given(&keyword)? else { continue };
        // Each is first parsed alone, so that an error names its keyword.
        let own = words(option, &value).filter(|own| parser.try_get_matches_from_mut(own).is_ok());
        line.extend(own.ok_or_else(|| refusal(&keyword, &expected(option), &value))?);
    }
    let parsed =
        parser.try_get_matches_from(line).and_then(|found| Settings::from_arg_matches(&found));
    let settings = parsed.map_err(|error| PyValueError::new_err(error.to_string()))?;
    let validation = match (given("validation")?, given("folds")?) {
        (None, None) => Validation::Auto,
        (None, Some(count)) => {
            Validation::Folds(count.extract().map_err(|_| refusal("folds", COUNT, &count))?)
        }
        (Some(share), None) => {
            match share.extract().map_err(|_| refusal("validation", "a number", &share))? {
                0.0 => Validation::None,
                share => Validation::Fraction(share),
            }
        }
        _ => return Err(PyValueError::new_err("give `validation` or `folds`, not both")),
    };
    Ok(Settings { validation, ..settings })
}
