//! From raw columns to a model's inputs and terms, as `data` encodes them.

use super::builder::{Builder, Value};
use super::dates;
use super::proto::DataType;
use crate::data::{Basis, Categorical, Column, Convention, Feature, Kind, Numeric, Range};

/// The inputs that `features` make, of which none is text or sparse.
pub(super) fn encoded<'a>(
    builder: &'a Builder,
    features: &[Feature],
    columns: &[Column],
) -> Value<'a> {
    let (mut parts, mut numbers, mut first) = (Vec::new(), Vec::new(), 0);
    for feature in features {
        let (name, end) = (&columns[feature.position].name, first + feature.width());
        match &feature.kind {
            Kind::Numeric(numeric) => {
                let value =
                    without_codes(builder.input(name, DataType::Float).number(), &feature.cells);
                numbers.push(Number { value, numeric, input: first });
            }
            Kind::Categorical(categorical) => {
                let value =
                    flags(builder.input(name, DataType::String), categorical, &feature.cells);
                parts.push(Part { value, inputs: (first..end).collect() });
            }
            Kind::Date(date) => {
                let days = dates::days(
                    builder.input(name, DataType::String),
                    name,
                    date.format,
                    &feature.cells,
                );
                numbers.push(Number { value: days, numeric: &date.trend, input: first });
                for ((cycle, place), input) in date.waves().zip(first + date.trend.width()..) {
                    parts
                        .push(Part { value: dates::wave(cycle, place, days), inputs: vec![input] });
                }
            }
            Kind::Text(_) | Kind::Sparse(_) => unreachable!("lists were refused"),
        }
        first = end;
    }
    parts.extend(scaled(builder, &numbers));
    let mut places = vec![0; first];
    parts
        .iter()
        .flat_map(|part| &part.inputs)
        .zip(0..)
        .for_each(|(&input, place)| places[input] = place);
    builder.joined(&Vec::from_iter(parts.iter().map(|part| part.value))).columns(places)
}

/// Some inputs, and their places among all.
struct Part<'a> {
    value: Value<'a>,
    inputs: Vec<usize>,
}

/// A column of numbers, with NaN where it is missing, and its first input.
struct Number<'a, 'n> {
    value: Value<'a>,
    numeric: &'n Numeric,
    input: usize,
}

/// A code arrives as a float, which may have rounded it.
fn without_codes<'a>(value: Value<'a>, convention: &Convention) -> Value<'a> {
    let codes = convention.missing_numbers.iter().map(|&code| f64::from(code as f32));
    codes.fold(value, |value, code| value.binary("Equal", code).choose(f64::NAN, value))
}

/// All `numbers` at once, since a runtime spends most of its time between operators.
fn scaled<'a>(builder: &'a Builder, numbers: &[Number<'a, '_>]) -> Vec<Part<'a>> {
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
        vec![Part { value, inputs: numbers.iter().map(|number| number.input).collect() }];
    let flagged =
        numbers.iter().enumerate().filter(|(_, number)| number.numeric.missing_share.is_some());
    let (places, inputs): (Vec<_>, Vec<_>) =
        flagged.map(|(place, number)| (place, number.input + 1)).unzip();
    parts.extend(
        (!places.is_empty()).then(|| Part { value: all.columns(places).is_nan().number(), inputs }),
    );
    parts
}

fn flags<'a>(strings: Value<'a>, categorical: &Categorical, convention: &Convention) -> Value<'a> {
    let code = |input: Option<usize>| input.map_or(-1, |input| input as i64);
    let spellings = categorical.spellings(convention);
    let known = spellings.known.into_iter().map(|(text, input)| (text, code(input)));
    let inputs = strings.builder.integers(0..categorical.width());
    strings.looked_up(known, code(spellings.other)).binary("Equal", inputs).number()
}

/// What [`Basis::expand`] makes of `inputs`.
pub(super) fn terms<'a>(inputs: Value<'a>, basis: &Basis) -> Value<'a> {
    let (builder, first_ramp) = (inputs.builder, basis.width() - basis.ramp_means.len());
    let started = |terms: std::ops::Range<usize>| {
        let row = |all: &[f64]| builder.row(all[terms.clone()].to_vec());
        (inputs.columns(basis.sources[terms.clone()].to_vec()) - row(&basis.origins))
            * row(&basis.slopes)
    };
    let z = started(0..first_ramp);
    let mut parts = vec![z / (z * z / Basis::FARTHEST.powi(2) + 1.0).unary("Sqrt")];
    if first_ramp < basis.width() {
        parts.push(
            started(first_ramp..basis.width()).clamp(0.0, 1.0)
                - builder.row(basis.ramp_means.clone()),
        );
    }
    builder.joined(&parts) * basis.gain
}
