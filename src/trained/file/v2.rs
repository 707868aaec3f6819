//! Reads version 2 of the model file. It is released, so its types and constants must never change.
//!
//! A type marked `remote` spells out how version 2 wrote one of today's, and is read straight into that.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::data::{
    Affine, Basis, Calendar, Categorical, Column, Convention, Cycle, Date, DateFormat, Decimal,
    Digits, Feature, Indexed, Kind, Letter, Marks, Matching, Metadata, Notation, Numeric, Output,
    Role, Strays, Target, TermRules, Text, Units,
};
use crate::model::{Activation, Decision, Layer, Loss};
use crate::numeric::{Matrix, Range};
use crate::score::Importance;
use crate::trained::ensemble::{Ensemble, Member};
use crate::trained::expert::Expert;
use crate::trained::intervals::{ConformalIntervals, Covariate, ErrorFactor};
use crate::trained::parts::{Flaw, Parts, Provenance, stored_objective};

// What version 2 relied on, and did not store.
const FARTHEST_DISTANCE: f64 = 3.0;
const TERM_RULES: TermRules = TermRules {
    lengths: [1.1, 0.9],
    longest_run: 4,
    longest_word_bytes: 60,
    letter: Letter::CodePoint,
};
const YEAR: Cycle = Cycle::Year { harmonics: 2 };
const DAY: Cycle = Cycle::Day { harmonics: 3 };

#[derive(Deserialize)]
pub(super) struct FileV2 {
    reading: ReadingV2,
    columns: Vec<ColumnV2>,
    #[serde(with = "TargetV2")]
    target: Target,
    target_scaling: UnitsV2,
    features: Vec<FeatureV2>,
    #[serde(with = "LossV2")]
    loss: Loss,
    #[serde(with = "DecisionV2")]
    decision: Decision,
    #[serde(with = "ProvenanceV2")]
    training: Provenance,
    typical: Vec<f64>,
    spread: Option<SpreadV2>,
    importance: Vec<ImportanceV2>,
    body: BodyV2,
}

#[derive(Deserialize)]
struct ReadingV2 {
    had_header: bool,
    decimal: Option<DecimalV2>,
    ignores_formats: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum DecimalV2 {
    Point,
    Comma,
}

#[derive(Deserialize)]
pub(super) struct ColumnV2 {
    name: String,
    #[serde(with = "RoleV2")]
    role: Role,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(remote = "Role", rename_all = "lowercase")]
enum RoleV2 {
    Numeric,
    Categorical,
    Date,
    Text,
    Sparse,
    Target,
    Group,
    Weight,
    Ignored,
}

#[derive(Deserialize)]
#[serde(remote = "Target")]
struct TargetV2 {
    name: String,
    position: usize,
    #[serde(with = "ConventionV2")]
    cells: Convention,
    classes: Vec<String>,
    keys: Vec<String>,
}

#[derive(Deserialize)]
#[serde(remote = "Convention")]
struct ConventionV2 {
    #[serde(skip)]
    is_prefix: bool,
    #[serde(with = "MatchingV2")]
    matching: Matching,
    #[serde(with = "MarksV2")]
    marks: Marks,
    #[serde(with = "StraysV2")]
    strays: Strays,
    #[serde(default)]
    missing_words: Vec<String>,
    #[serde(default)]
    missing_numbers: Vec<f64>,
    #[serde(default)]
    is_truth: bool,
    #[serde(skip)]
    apart: Vec<String>,
    #[serde(skip)]
    notation: Option<Notation>,
    #[serde(skip, default = "digits")]
    digits: Digits,
}

#[derive(Deserialize)]
#[serde(remote = "Matching", rename_all = "lowercase")]
pub(super) enum MatchingV2 {
    Loose,
    Exact,
}

#[derive(Deserialize)]
#[serde(remote = "Marks", rename_all = "kebab-case")]
enum MarksV2 {
    All,
    AllButNa,
    None,
}

#[derive(Deserialize)]
#[serde(remote = "Strays", rename_all = "kebab-case")]
enum StraysV2 {
    Refused,
    MissingWithoutDigits,
    Missing,
}

#[derive(Deserialize)]
struct UnitsV2 {
    center: f64,
    scale: f64,
    is_never_negative: bool,
}

#[derive(Deserialize)]
struct FeatureV2 {
    position: usize,
    #[serde(with = "ConventionV2")]
    cells: Convention,
    #[serde(flatten)]
    kind: KindV2,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum KindV2 {
    Numeric(NumericV2),
    Categorical {
        categories: Vec<String>,
        keys: Vec<String>,
        rare: Vec<String>,
    },
    Date {
        #[serde(with = "DateFormatV2")]
        format: DateFormat,
        trend: NumericV2,
        cycles: Vec<CycleV2>,
    },
    Text {
        words: Vec<String>,
        letters: Vec<String>,
        texts: u32,
        counts: Vec<u32>,
    },
    Sparse {
        indices: Vec<u32>,
        scales: Vec<f64>,
    },
}

#[derive(Deserialize)]
struct NumericV2 {
    fill: f64,
    center: f64,
    scale: f64,
    bounds: Option<RangeV2>,
    missing_share: Option<f64>,
}

#[derive(Deserialize)]
struct RangeV2 {
    low: f64,
    high: f64,
}

#[derive(Deserialize)]
#[serde(remote = "DateFormat", rename_all = "kebab-case")]
enum DateFormatV2 {
    DayFirst,
    MonthFirst,
    Compact,
    Serial,
    UnixSeconds,
    UnixMilliseconds,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum CycleV2 {
    Week,
    Year,
    Day,
}

#[derive(Deserialize)]
#[serde(remote = "Loss", rename_all = "kebab-case")]
pub(super) enum LossV2 {
    CrossEntropy,
    Squared,
    Rmse,
    Cosine,
    Hinge,
    Perceptron,
}

#[derive(Deserialize)]
#[serde(remote = "Decision", rename_all = "lowercase")]
enum DecisionV2 {
    Likeliest,
    Threshold(f64),
    #[serde(rename = "handicaps")]
    LogitOffsets(Vec<f64>),
}

#[derive(Deserialize)]
#[serde(remote = "Provenance")]
struct ProvenanceV2 {
    rows: usize,
    rate: f64,
    l2: f64,
    settings: Map<String, Value>,
}

#[derive(Deserialize)]
struct SpreadV2 {
    factors: Vec<FactorV2>,
    errors: Vec<f64>,
    rows: usize,
}

#[derive(Deserialize)]
struct FactorV2 {
    #[serde(with = "CovariateV2")]
    of: Covariate,
    points: Vec<(f64, f64)>,
}

#[derive(Deserialize)]
#[serde(remote = "Covariate", rename_all = "lowercase")]
enum CovariateV2 {
    Prediction,
    Input(usize),
}

#[derive(Deserialize)]
struct ImportanceV2 {
    column: String,
    loss_increase: f64,
    standard_error: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum BodyV2 {
    Perceptron {
        hidden: Vec<usize>,
        #[serde(with = "ActivationV2")]
        activation: Activation,
        tensors: Vec<TensorV2>,
    },
    Ensemble {
        #[serde(with = "BasisV2")]
        basis: Basis,
        members: Vec<MemberV2>,
    },
}

#[derive(Deserialize)]
#[serde(remote = "Activation", rename_all = "lowercase")]
pub(super) enum ActivationV2 {
    Relu,
    Tanh,
    Sigmoid,
}

#[derive(Deserialize)]
#[serde(remote = "Basis")]
struct BasisV2 {
    sources: Vec<usize>,
    origins: Vec<f64>,
    slopes: Vec<f64>,
    ramp_means: Vec<f64>,
    gain: f64,
    variances: Vec<f64>,
    #[serde(skip, default = "farthest_distance")]
    farthest: f64,
}

fn farthest_distance() -> f64 {
    FARTHEST_DISTANCE
}

#[derive(Deserialize)]
struct MemberV2 {
    share: f64,
    tensors: Vec<TensorV2>,
}

#[derive(Deserialize)]
pub(super) struct TensorV2 {
    pub(super) name: String,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) values: ValuesV2,
}

/// Row by row, in the precision that they were trained in.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ValuesV2 {
    F32(Vec<f32>),
    F64(Vec<f64>),
}

const MISFIT: Flaw = "its weights do not fit their shapes";

/// The layers that `tensors` make, if none is left over.
pub(super) fn restored(tensors: &[TensorV2]) -> Result<Vec<Layer>, Flaw> {
    let matrix = |name: String| {
        let TensorV2 { rows, columns, values, .. } =
            tensors.iter().find(|tensor| tensor.name == name)?;
        match values {
            ValuesV2::F32(values) => Matrix::new(*rows, *columns, values).ok(),
            ValuesV2::F64(values) => Matrix::new(*rows, *columns, values).ok(),
        }
    };
    let layer = |depth| {
        let weights = matrix(format!("layers.{depth}.weight"))?;
        Some(Layer { weights, bias: matrix(format!("layers.{depth}.bias"))? })
    };
    (0..tensors.len().div_ceil(2)).map(layer).collect::<Option<_>>().ok_or(MISFIT)
}

/// A single perceptron, if its `layers` have the `hidden` sizes that its file also states.
pub(super) fn perceptron(
    hidden: &[usize],
    activation: Activation,
    layers: Vec<Layer>,
) -> Result<Ensemble, Flaw> {
    let sizes = layers.iter().skip(1).map(|layer| layer.weights.shape().rows);
    sizes.eq(hidden.iter().copied()).ok_or(MISFIT)?;
    Ok(Ensemble::of_one(activation, layers))
}

impl TryFrom<FileV2> for Parts {
    type Error = Flaw;

    fn try_from(file: FileV2) -> Result<Self, Flaw> {
        let UnitsV2 { center, scale, is_never_negative } = file.target_scaling;
        let factor = |FactorV2 { of, points }| ErrorFactor { of, points };
        let importance = |ImportanceV2 { column, loss_increase, standard_error }| Importance {
            column,
            loss_increase,
            standard_error,
            with: Vec::new(),
        };
        let features = file.features.into_iter().map(FeatureV2::feature).collect();
        let spread = file.spread.map(|SpreadV2 { factors, errors, rows }| ConformalIntervals {
            factors: factors.into_iter().map(factor).collect(),
            errors,
            rows,
            blanks: Vec::new(),
        });
        Ok(Self {
            columns: file.columns.into_iter().map(ColumnV2::column).collect(),
            had_header: file.reading.had_header,
            decimal: file.reading.decimal.map(|decimal| match decimal {
                DecimalV2::Point => Decimal::Point,
                DecimalV2::Comma => Decimal::Comma,
            }),
            metadata: if file.reading.ignores_formats {
                Metadata::None
            } else {
                Metadata::CellFormats
            },

            objective: stored_objective(file.loss, &file.target.classes)?,
            target: file.target,
            units: Units {
                affine: Affine { center, scale },
                output: if is_never_negative { Output::NeverNegative } else { Output::Plain },
            },
            decision: file.decision,
            experts: vec![Expert {
                spread,
                ..Expert::plain(features, file.body.ensemble()?, file.typical)
            }],
            main: 0,
            forecaster: None,
            importance: file.importance.into_iter().map(importance).collect(),
            provenance: file.training,
        })
    }
}

impl ColumnV2 {
    pub(super) fn column(self) -> Column {
        Column { name: self.name, role: self.role, reason: self.reason }
    }
}

pub(super) fn digits() -> Digits {
    Digits::Number
}

/// Its rare values had an input only if it lists some.
pub(super) fn categorical(categories: Vec<String>, keys: Vec<String>, rare: Vec<String>) -> Kind {
    let rare = (!rare.is_empty()).then_some(rare);
    Kind::Categorical(Categorical { categories, keys, rare, pooled: 0, shares: Vec::new() })
}

impl FeatureV2 {
    fn feature(self) -> Feature {
        let numeric = |NumericV2 { fill, center, scale, bounds, missing_share }| {
            let bounds = bounds.map(|RangeV2 { low, high }| Range { low, high });
            Numeric { bounds, missing_share, ..Numeric::plain(fill, Affine { center, scale }) }
        };
        let cycle = |cycle| match cycle {
            CycleV2::Week => Cycle::Week,
            CycleV2::Year => YEAR,
            CycleV2::Day => DAY,
        };
        let kind = match self.kind {
            KindV2::Numeric(stored) => Kind::Numeric(numeric(stored)),
            KindV2::Categorical { categories, keys, rare } => categorical(categories, keys, rare),
            KindV2::Date { format, trend, cycles } => Kind::Date(Date {
                periods: Vec::new(),
                format,
                calendar: Calendar::Lenient,
                offsets: Vec::new(),
                trend: numeric(trend),
                cycles: cycles.into_iter().map(cycle).collect(),
            }),
            KindV2::Text { words, letters, texts, counts } => {
                Kind::Text(Text { rules: TERM_RULES, words, letters, texts, counts })
            }
            KindV2::Sparse { indices, scales } => {
                Kind::Sparse(Indexed { indices, scales, mean_squares: Vec::new() })
            }
        };
        Feature { position: self.position, cells: self.cells, kind }
    }
}

impl BodyV2 {
    fn ensemble(self) -> Result<Ensemble, Flaw> {
        let member = |MemberV2 { share, tensors }| {
            Ok(Member { share, activation: Activation::SmoothRelu, layers: restored(&tensors)? })
        };
        match self {
            Self::Perceptron { hidden, activation, tensors } => {
                perceptron(&hidden, activation, restored(&tensors)?)
            }
            Self::Ensemble { basis, members } => {
                let members = members.into_iter().map(member).collect::<Result<_, Flaw>>()?;
                Ok(Ensemble::new(Some(basis), members))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::data::{FALSE, MISSING, MISSING_AMONG_NUMBERS, TRUE};

    /// A `Convention` only names these lists. To change one, store it there, and give the old one here.
    #[test]
    fn the_words_that_version_2_relied_on_are_unchanged() {
        assert_eq!(MISSING.join(" "), r"? na n/a nan null #n/a <na> \n");
        assert_eq!(MISSING_AMONG_NUMBERS.join(" "), "- -- --- – — . none nil missing n.a.");
        assert_eq!([TRUE, FALSE].concat().join(" "), "true t yes y false f no n");
    }
}
