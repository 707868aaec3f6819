//! What a column is for, and what a user may say of that.

use serde::{Deserialize, Serialize};

use super::cell::Matching;

use super::dates::DateOrder;

/// Overrules what would be inferred about the columns. Each is a name or a position from 1.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Columns"))]
pub struct ColumnOptions {
    /// What to predict [default: the last column]
    #[cfg_attr(feature = "cli", arg(short, long, value_name = "COLUMN"))]
    pub target: Option<String>,
    /// What kind of answer [default: classes for text, and for a few whole numbers that look like labels]
    #[cfg_attr(feature = "cli", arg(long))]
    pub task: Option<Task>,
    /// The class that is 1, of two [default: the later in sorted order]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LABEL", allow_hyphen_values = true))]
    pub positive: Option<String>,
    /// Leave these out
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    pub ignore: Vec<String>,
    /// Use these, though they look like ids, free text or the target, and neither pool nor cap their
    /// values. The target keeps every label apart
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    pub keep: Vec<String>,
    /// Use these as categories
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    pub categorical: Vec<String>,
    /// Use these as numbers, with any words as missing values
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    pub numeric: Vec<String>,
    /// Learn from these columns' words [default: those that hold sentences]
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    pub text: Vec<String>,
    /// The cells that mean "missing", beside blank ones [default: NA and the like, words among
    /// numbers, and codes such as -999]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "CODES|none", value_delimiter = ',', allow_hyphen_values = true)
    )]
    pub missing: Option<Vec<String>>,
    /// How to read the likes of 1/5/2023 [default: as the cells show, or else an error]
    #[cfg_attr(feature = "cli", arg(long, value_name = "ORDER"))]
    pub date_order: Option<DateOrder>,
    /// How much each row counts, in training and in its scores [default: all alike]
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMN"))]
    pub weight: Option<String>,
    /// The target is proportional to this column, such as the years insured. Predictions are multiplied by it
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMN"))]
    pub exposure: Option<String>,
    /// Whether labels and categories are told apart by letter case, spacing or a final full stop
    #[cfg_attr(feature = "cli", arg(long = "exact-text", action = clap::ArgAction::SetTrue, value_parser = exact_if_set()))]
    pub matching: Matching,
    /// The id of groups of rows. Both known and new groups are then served and scored [default: a repeating id]
    #[cfg_attr(
        feature = "cli",
        arg(
            long,
            value_name = "COLUMN|none",
            default_value = "",
            hide_default_value = true,
            help_heading = "Validation"
        )
    )]
    pub group: Pick,
    /// Validate on the latest values of this column [default: a date]
    #[cfg_attr(
        feature = "cli",
        arg(
            long,
            value_name = "COLUMN|none",
            default_value = "",
            hide_default_value = true,
            help_heading = "Validation"
        )
    )]
    pub time: Pick,
    /// With a regular time, the columns that tell one series from another. none turns forecasting off [default: inferred]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "COLUMNS|none", value_delimiter = ',', help_heading = "Forecasts")
    )]
    pub series: Vec<Pick>,
}

#[cfg(feature = "cli")]
fn exact_if_set() -> impl clap::builder::TypedValueParser<Value = Matching> {
    use clap::builder::{BoolValueParser, TypedValueParser};
    BoolValueParser::new().map(|is_set| if is_set { Matching::Exact } else { Matching::Loose })
}

/// Which column has a part to play.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Pick {
    /// Whichever seems to, if any. A notice says which.
    #[default]
    Infer,
    /// No column.
    None,
    /// By name, or position from 1.
    Column(String),
}

/// A column, `none`, or nothing to infer one.
impl From<&str> for Pick {
    fn from(word: &str) -> Self {
        match word {
            "" => Self::Infer,
            "none" => Self::None,
            column => Self::Column(column.into()),
        }
    }
}

/// What a column is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// A feature that is a number.
    Numeric,
    /// A feature with one input for each of its values.
    Categorical,
    /// A feature that gives a trend and, where they show, the weekday, season and hour.
    Date,
    /// A feature with inputs for its words, pairs of words and runs of letters.
    Text,
    /// The features of a LIBSVM file, with an input for each index.
    Sparse,
    /// What is predicted.
    Target,
    /// It is the id of groups of rows. A model may use it for the groups that it knows, and needs it for none.
    Group,
    /// It says how much each row counts, and is not a feature.
    Weight,
    /// The target is proportional to it, as claims are to the years that were insured.
    Exposure,
    /// Left out.
    Ignored,
}

impl Role {
    /// Whether one cell sets any number of inputs.
    pub(crate) fn is_a_list(self) -> bool {
        matches!(self, Self::Text | Self::Sparse)
    }
}

/// A column of the training table.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Column {
    /// From the header, or `column 1` and so on.
    pub name: String,
    /// What it is used for.
    pub role: Role,
    /// Why it is left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Column {
    pub(crate) fn new(name: &str, role: Role) -> Self {
        Self { name: name.to_owned(), role, reason: None }
    }

    pub(crate) fn is_feature(&self) -> bool {
        matches!(
            self.role,
            Role::Numeric
                | Role::Categorical
                | Role::Date
                | Role::Text
                | Role::Sparse
                | Role::Exposure
        )
    }
}

/// What kind of answer a model gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// One of several labels.
    Classification,
    /// A number.
    Regression,
}
