//! Finds a column, or a sum of columns, that gives the target away.

use foldhash::HashMap;

use super::Schema;
use crate::common::listed;
use crate::data::table::{Role, Table};
use crate::numeric::{Moments, Range, add_scaled, dot, odd_stride};

/// Cells that are looked at, and the fewest and the most rows.
const CELLS: usize = 1 << 17;
const ROWS: (usize, usize) = (100, 1000);

/// The most columns in a sum.
const TERMS: usize = 8;

/// The share of the target's variance that rounding may leave of an exact sum.
const ROUNDING: f64 = 1e-5;

/// With fewer rows than this in each class or category, a perfect match can be luck.
const FEWEST: usize = 8;

/// Columns from which the target follows exactly.
pub(crate) struct Leak(Vec<String>);

impl Leak {
    pub(crate) fn names(&self) -> String {
        listed(&self.0)
    }

    pub(crate) fn argument(&self) -> String {
        self.0.join(",")
    }

    pub(crate) fn description(&self) -> String {
        match self.0.len() {
            1 => format!("{} alone gives the target away", self.names()),
            _ => format!("A weighted sum of {} gives the target away", self.names()),
        }
    }
}

pub(crate) fn find_leak(table: &Table, schema: &Schema) -> Option<Leak> {
    let wanted = (CELLS / schema.columns.len()).clamp(ROWS.0, ROWS.1);

    let rows = (0..table.rows()).step_by(odd_stride(table.rows() / wanted));
    let rows: Vec<usize> = rows.filter(|&row| !schema.answers.at(row).is_nan()).collect();
    let answers: Vec<f64> = rows.iter().map(|&row| schema.answers.at(row)).collect();
    let sample = table.select(&rows);
    let classes = schema.target.classes.len();
    let block = sample.blocks.first()?;
    let first = answers[0];
    if answers.iter().filter(|&&answer| answer != first).count() < FEWEST
        || classes > 0 && answers.iter().filter(|&&answer| answer == first).count() < FEWEST
    {
        return None;
    }
    let leak = |columns: &[usize]| {
        Leak(columns.iter().map(|&column| schema.columns[column].name.clone()).collect())
    };

    let mut complete = Vec::new();
    for (position, column, facts) in schema
        .features()
        .filter(|(_, column, _)| matches!(column.role, Role::Numeric | Role::Categorical))
    {
        if column.role == Role::Categorical {
            if decides(block.levels(position).codes.into_iter(), &answers) {
                return Some(leak(&[position]));
            }
            continue;
        }
        let values = block.values(position, &facts.convention);
        let is_complete = !values.iter().any(|value| value.is_nan());
        let gives_it_away = match classes {
            _ if !is_complete => {
                decides(values.iter().map(|value| value.is_nan().into()), &answers)
            }
            0 => is_in_step(&values, &answers),
            _ => separates(&values, &answers, classes),
        };
        if gives_it_away {
            return Some(leak(&[position]));
        }
        complete.extend((is_complete && classes == 0).then(|| (position, centered(&values))));
    }
    exact_sum(complete, &centered(&answers)).map(|columns| leak(&columns))
}

/// Whether rows of one category always have one answer.
fn decides(categories: impl Iterator<Item = u32>, answers: &[f64]) -> bool {
    let mut seen = HashMap::default();
    categories
        .zip(answers)
        .all(|(category, answer)| *seen.entry(category).or_insert(answer) == answer)
        && seen.len() * FEWEST <= answers.len()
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

/// Whether each class has a range of the values to itself.
fn separates(values: &[f64], answers: &[f64], classes: usize) -> bool {
    let mut ranges = vec![Range::EMPTY; classes];
    for (&value, &class) in values.iter().zip(answers) {
        let Range { low, high } = ranges[class as usize];
        ranges[class as usize] = Range { low: low.min(value), high: high.max(value) };
    }
    ranges.retain(|range| range.low <= range.high);
    ranges.sort_by(|a, b| a.low.total_cmp(&b.low));
    ranges.len() * FEWEST <= values.len() && ranges.array_windows().all(|[a, b]| a.high < b.low)
}

fn centered(values: &[f64]) -> Vec<f64> {
    let mean = Moments::of(values).mean();
    values.iter().map(|value| value - mean).collect()
}

/// The positions of the fewest `columns` that add up to `target`, with any weights.
fn exact_sum(columns: Vec<(usize, Vec<f64>)>, target: &[f64]) -> Option<Vec<usize>> {
    let mut chosen = explaining(columns.clone(), target)?;
    // An early choice may have stood in for columns that were then chosen too.
    for spare in chosen.clone() {
        let others =
            columns.iter().filter(|(position, _)| *position != spare && chosen.contains(position));
        chosen = explaining(others.cloned().collect(), target).unwrap_or(chosen);
    }
    chosen.sort_unstable();
    Some(chosen)
}

/// Picks the column that explains most of what is left of `target`, until nothing is left.
fn explaining(mut columns: Vec<(usize, Vec<f64>)>, target: &[f64]) -> Option<Vec<usize>> {
    let mut left = target.to_vec();
    let mut chosen = Vec::new();
    while dot(&left, &left) > ROUNDING * dot(target, target) {
        if chosen.len() == TERMS.min(target.len() / FEWEST) {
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
