//! Leaks from which a number can be worked out: a copy of it, or the parts of a sum, product or ratio.

use super::cells::VARIANCE_LEFT;
use super::relation::{Dependence, Relation};
use super::sample::{FEWEST_ROWS, LeakSample, SampledColumn};
use crate::data::table::Role;
use crate::numeric::{Moments, add_scaled, dot};

/// The most columns in a formula.
const TERMS: usize = 8;
/// The share of the target's variance that rounding may leave of an exact one.
const ROUNDING: f64 = 2e-4;

/// A column's position, and its values less their mean.
type CenteredColumn = (usize, Vec<f64>);

/// How `column` gives a number away on its own, if it does.
pub(super) fn alone(sample: &LeakSample, column: &SampledColumn) -> Option<Relation> {
    let numbers = sample.numbers.as_ref().filter(|_| column.role == Role::Numeric)?;
    let pairs = column.values.iter().copied().zip(numbers.iter().copied());
    let (values, filled): (Vec<f64>, Vec<f64>) = pairs.filter(|(value, _)| !value.is_nan()).unzip();
    match 1.0 - squared_correlation(&centered(&values), &centered(&filled)) {
        _ if 2 * filled.len() < numbers.len() => None,
        left if left <= VARIANCE_LEFT => Some(Relation::Alone),
        left if left < 0.9 && is_in_step(&values, &filled) => Some(Relation::Curve),
        _ => None,
    }
}

/// The positions of the columns of an exact formula for the target.
pub(super) fn together(sample: &LeakSample) -> Option<(Vec<usize>, Relation)> {
    let numbers = sample.numbers.as_ref()?;
    let on_scale = |rows: &[usize], scale: fn(f64) -> f64| {
        let scaled =
            |values: &[f64]| centered(&Vec::from_iter(rows.iter().map(|&row| scale(values[row]))));
        let numeric = sample.columns.iter().filter(|column| column.role == Role::Numeric);
        let mut columns =
            Vec::from_iter(numeric.map(|column| (column.position, scaled(&column.values))));
        columns.retain(|(_, values)| values.iter().all(|value| value.is_finite()));
        let target = scaled(numbers);
        let chosen = exact_sum(&columns, &target).filter(|chosen| !chosen.is_empty())?;
        columns.retain(|(position, _)| chosen.contains(position));
        Some((chosen, is_total(&columns, &target), dependence(&columns)))
    };
    if let Some((chosen, is_total, dependence)) =
        on_scale(&Vec::from_iter(0..numbers.len()), |value| value)
    {
        return Some((
            chosen,
            if is_total { Relation::Total } else { Relation::WeightedSum(dependence) },
        ));
    }
    // A product is a sum of logarithms.
    let not_zero = Vec::from_iter((0..numbers.len()).filter(|&row| numbers[row] != 0.0));
    let (chosen, _, dependence) = on_scale(&not_zero, |value| value.abs().ln())?;
    Some((chosen, Relation::Product(dependence)))
}

fn is_total(columns: &[CenteredColumn], target: &[f64]) -> bool {
    let mut left = target.to_vec();
    columns.iter().for_each(|(_, values)| add_scaled(&mut left, -1.0, values));
    dot(&left, &left) <= ROUNDING * dot(target, target)
}

fn dependence(columns: &[CenteredColumn]) -> Dependence {
    // Four standard errors of a correlation.
    let are_related = |a: &[f64], b: &[f64]| squared_correlation(a, b) > 16.0 / a.len() as f64;
    let has_a_relative = |(place, (_, own)): (usize, &CenteredColumn)| {
        columns[..place].iter().any(|(_, other)| are_related(own, other))
    };
    if columns.iter().enumerate().any(has_a_relative) {
        Dependence::Related
    } else {
        Dependence::Independent
    }
}

/// Of centered values.
fn squared_correlation(a: &[f64], b: &[f64]) -> f64 {
    dot(a, b).powi(2) / (dot(a, a) * dot(b, b))
}

/// Whether the answers only rise, or only fall, as the values rise.
fn is_in_step(values: &[f64], answers: &[f64]) -> bool {
    let mut pairs: Vec<(f64, f64)> = values.iter().copied().zip(answers.iter().copied()).collect();
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let steps = || pairs.array_windows().map(|[a, b]| (b.0 - a.0, b.1 - a.1));
    let is_always =
        |sign: f64| steps().all(|(across, up)| up == 0.0 || across > 0.0 && sign * up > 0.0);
    is_always(1.0) || is_always(-1.0)
}

fn centered(values: &[f64]) -> Vec<f64> {
    let mean = Moments::of(values).mean();
    values.iter().map(|value| value - mean).collect()
}

/// The positions of the fewest `columns` that add up to `target`, with any weights.
fn exact_sum(columns: &[CenteredColumn], target: &[f64]) -> Option<Vec<usize>> {
    let mut chosen = explaining(columns.to_vec(), target)?;
    // An early choice may have stood in for columns that were then chosen too.
    for spare in chosen.clone() {
        let others =
            columns.iter().filter(|(position, _)| *position != spare && chosen.contains(position));
        chosen = explaining(others.cloned().collect(), target).unwrap_or(chosen);
    }
    Some(chosen)
}

/// Picks the column that explains most of what is left of `target`, until nothing is left.
fn explaining(mut columns: Vec<CenteredColumn>, target: &[f64]) -> Option<Vec<usize>> {
    let mut left = target.to_vec();
    let mut chosen = Vec::new();
    while dot(&left, &left) > ROUNDING * dot(target, target) {
        if chosen.len() == TERMS.min(target.len() / FEWEST_ROWS) {
            return None;
        }
        let gains =
            columns.iter().map(|(_, values)| dot(values, &left).powi(2) / dot(values, values));
        let (best, _) = gains
            .enumerate()
            .filter(|(_, gain)| gain.is_finite())
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        let (position, taken) = columns.swap_remove(best);
        let size = dot(&taken, &taken);
        for values in columns.iter_mut().map(|(_, values)| values).chain([&mut left]) {
            let share = dot(values, &taken) / size;
            add_scaled(values, -share, &taken);
        }
        chosen.push(position);
    }
    Some(chosen)
}
