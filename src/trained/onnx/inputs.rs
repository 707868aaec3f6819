//! From raw columns to a model's inputs and terms, as `data` encodes them.

use foldhash::{HashMap, HashSet};

use super::builder::{GraphBuilder, OnnxValue};
use super::dates;
use super::proto::DataType;
use crate::common::{Shape, quoted};
use crate::data::{Basis, Column, Convention, Feature, Kind, Numeric, Transform};
use crate::numeric::{Matrix, Range};

/// A model's inputs. Those of categories are written out only as needed, since they may be many.
pub(super) struct Inputs<'a> {
    builder: &'a GraphBuilder,
    parts: Vec<InputGroup<'a>>,
    choices: Vec<CategoryInput<'a>>,
}

/// Some inputs, and their places among all.
struct InputGroup<'a> {
    value: OnnxValue<'a>,
    inputs: Vec<usize>,
}

/// A column of categories: the place among all inputs of the one that is 1, or [`NO_INPUT`].
struct CategoryInput<'a> {
    place: OnnxValue<'a>,
    inputs: std::ops::Range<usize>,
}

/// As an index, it counts from the end.
const NO_INPUT: i64 = -1;

/// The graph's inputs. Each is declared and read once, however many experts use it.
pub(super) struct RawColumns<'a> {
    builder: &'a GraphBuilder,
    columns: &'a [Column],
    /// By position in the table.
    read: HashMap<usize, OnnxValue<'a>>,
}

impl<'a> RawColumns<'a> {
    pub(super) fn new(builder: &'a GraphBuilder, columns: &'a [Column]) -> Self {
        Self { builder, columns, read: HashMap::default() }
    }

    /// The numbers, days or strings of a `feature`.
    fn of(&mut self, Feature { position, cells, kind }: &Feature) -> OnnxValue<'a> {
        let builder = self.builder;
        let name = &self.columns[*position].name;
        *self.read.entry(*position).or_insert_with(|| match kind {
            Kind::Numeric(numeric) => {
                transformed(number_input(builder, name, numeric, cells), name, numeric.transform)
            }
            Kind::Date(date) => {
                dates::days(builder.input(name, DataType::String), name, date, cells)
            }
            _ => builder.input(name, DataType::String),
        })
    }
}

impl<'a> Inputs<'a> {
    /// Those that `features` make, of which none is text or sparse.
    pub(super) fn new(columns: &mut RawColumns<'a>, features: &[Feature]) -> Self {
        let builder = columns.builder;
        let mut parts = Vec::new();
        let mut choices = Vec::new();
        let mut numbers = Vec::new();
        let mut first = 0;
        for feature in features {
            let value = columns.of(feature);
            match &feature.kind {
                Kind::Numeric(numeric) => {
                    numbers.push(NumberInput { value, numeric, input: first });
                }
                Kind::Categorical(categorical) => {
                    let spellings = categorical.spellings(&feature.cells);
                    let place = |input: Option<usize>| {
                        input.map_or(NO_INPUT, |input| (first + input) as i64)
                    };
                    let known =
                        spellings.known.into_iter().map(|(text, input)| (text, place(input)));
                    let place = value.looked_up(known, place(spellings.other));
                    choices.push(CategoryInput { place, inputs: first..first + feature.width() });
                }
                Kind::Date(date) => {
                    let days = value;
                    numbers.push(NumberInput { value: days, numeric: &date.trend, input: first });
                    for ((cycle, place), input) in date.waves().zip(first + date.trend.width()..) {
                        parts.push(InputGroup {
                            value: dates::wave(cycle, place, days),
                            inputs: vec![input],
                        });
                    }
                    if let [starts @ .., _] = &date.periods[..] {
                        let has_begun =
                            days.binary("GreaterOrEqual", builder.row(starts.iter().copied()));
                        let goes_on =
                            days.binary("Less", builder.row(date.periods[1..].iter().copied()));
                        let end = first + feature.width();
                        parts.push(InputGroup {
                            value: has_begun.binary("And", goes_on).number(),
                            inputs: Vec::from_iter(end - starts.len()..end),
                        });
                    }
                }
                Kind::Text(_) | Kind::Sparse(_) => unreachable!("lists were refused"),
            }
            first += feature.width();
        }
        parts.extend(scaled(builder, &numbers));
        Self { builder, parts, choices }
    }

    /// Their product with `weights`, in which each category picks its row.
    pub(super) fn times(&self, weights: &Matrix) -> OnnxValue<'a> {
        let builder = self.builder;
        let Shape { rows, columns } = weights.shape();
        let padded = weights.iter().chain(std::iter::repeat_n(0.0, columns));
        let weights = builder.doubles(&[rows + 1, columns], padded.collect());
        let products = self.parts.iter().map(|part| {
            part.value
                .binary("MatMul", weights.binary("Gather", builder.integers(part.inputs.clone())))
        });
        let picks = self
            .choices
            .iter()
            .map(|choice| weights.binary("Gather", choice.place).unary("Flatten"));
        products.chain(picks).reduce(|sum, more| sum + more).expect("a model has inputs")
    }

    /// Those at the places `wanted`, side by side.
    fn at(&self, wanted: &[usize]) -> OnnxValue<'a> {
        let is_wanted: HashSet<usize> = wanted.iter().copied().collect();
        let flags = self.choices.iter().filter_map(|choice| {
            let inputs =
                Vec::from_iter(choice.inputs.clone().filter(|input| is_wanted.contains(input)));
            let flags =
                || choice.place.binary("Equal", self.builder.integers(inputs.clone())).number();
            Some(InputGroup { value: (!inputs.is_empty()).then(flags)?, inputs })
        });
        let flags = Vec::from_iter(flags);
        let all = || self.parts.iter().chain(&flags);
        let places: HashMap<&usize, usize> = all().flat_map(|part| &part.inputs).zip(0..).collect();
        let joined = self.builder.joined(&Vec::from_iter(all().map(|part| part.value)));
        joined.columns(wanted.iter().map(|input| places[input]))
    }

    /// What [`Basis::expand`] makes of them.
    pub(super) fn terms(&self, basis: &Basis) -> OnnxValue<'a> {
        let builder = self.builder;
        let first_ramp = basis.width() - basis.ramp_means.len();
        let started = (self.at(&basis.sources) - builder.row(basis.origins.clone()))
            * builder.row(basis.slopes.clone());
        let mut parts = Vec::new();
        if first_ramp > 0 {
            let z = started.columns(0..first_ramp);
            parts.push(z / (z * z / basis.farthest.powi(2) + 1.0).unary("Sqrt"));
        }
        if first_ramp < basis.width() {
            let ramps = started.columns(first_ramp..basis.width()).clamp(0.0, 1.0);
            parts.push(ramps - builder.row(basis.ramp_means.clone()));
        }
        builder.joined(&parts) * basis.gain
    }
}

/// A column of numbers, with NaN where it is missing, and its first input.
struct NumberInput<'a, 'n> {
    value: OnnxValue<'a>,
    numeric: &'n Numeric,
    input: usize,
}

/// A float, unless that would lose digits that matter, and NaN for each code for "missing".
fn number_input<'a>(
    builder: &'a GraphBuilder,
    name: &str,
    numeric: &Numeric,
    convention: &Convention,
) -> OnnxValue<'a> {
    const LARGEST_EXACT: f64 = (1 << f32::MANTISSA_DIGITS) as f64;
    let size = numeric.fill.abs();
    let rounding = size / LARGEST_EXACT / numeric.affine.scale;
    let needs_doubles = rounding > if size > LARGEST_EXACT { 1e-6 } else { 1e-3 }
        || size + numeric.affine.scale > 1e30
        || matches!(numeric.transform, Transform::Log { unit } if unit < 1e-30 || numeric.value(3.0) > 1e30);
    let value = builder
        .input(name, if needs_doubles { DataType::Double } else { DataType::Float })
        .number();
    let codes = convention
        .missing_numbers
        .iter()
        .map(|&code| if needs_doubles { code } else { f64::from(code as f32) });
    codes.fold(value, |value, code| value.binary("Equal", code).choose(f64::NAN, value))
}

/// As [`Transform::apply`] does it, to the column with this `name`.
fn transformed<'a>(value: OnnxValue<'a>, name: &str, transform: Transform) -> OnnxValue<'a> {
    match transform {
        Transform::None => value,
        Transform::Log { unit } => {
            let size = (value.unary("Abs") / unit + 1.0).unary("Log");
            value.binary("Less", 0.0).choose(size * -1.0, size)
        }
        Transform::Exposure { typical } => {
            let faults = value.binary("Greater", 0.0).unary("Not");
            (value / typical).unary("Log")
                + faults.assert_zero(format!("{} needs exposures above 0", quoted(name)))
        }
    }
}

/// All `numbers` at once, since a runtime spends most of its time between operators.
fn scaled<'a>(builder: &'a GraphBuilder, numbers: &[NumberInput<'a, '_>]) -> Vec<InputGroup<'a>> {
    if numbers.is_empty() {
        return Vec::new();
    }
    let all = builder.joined(&Vec::from_iter(numbers.iter().map(|number| number.value)));
    let row =
        |pick: fn(&Numeric) -> f64| builder.row(numbers.iter().map(|number| pick(number.numeric)));
    let held = all.clamp(
        row(|numeric| numeric.bounds.unwrap_or(Range::ALL).low),
        row(|numeric| numeric.bounds.unwrap_or(Range::ALL).high),
    );
    let filled = all.is_nan().choose(row(|numeric| numeric.fill), held);
    let value =
        (filled - row(|numeric| numeric.affine.center)) / row(|numeric| numeric.affine.scale);
    let mut parts =
        vec![InputGroup { value, inputs: numbers.iter().map(|number| number.input).collect() }];
    let flagged =
        numbers.iter().enumerate().filter(|(_, number)| number.numeric.missing_share.is_some());
    let (places, inputs): (Vec<_>, Vec<_>) =
        flagged.map(|(place, number)| (place, number.input + 1)).unzip();
    parts.extend(
        (!places.is_empty())
            .then(|| InputGroup { value: all.columns(places).is_nan().number(), inputs }),
    );
    parts
}
