//! Leaks that sort the rows into cells, in each of which the answer is all but fixed: by a category,
//! a blank, a range of a number, or a few flags.

use super::relation::Relation;
use super::sample::{LeakSample, SampledColumn};
use crate::data::table::{Role, Task};
use foldhash::HashMap;

/// The share of the target's spread that a leak may leave. For two classes, 0.08 is 2% of the rows wrong.
const CLASSES_LEFT: f64 = 0.08;
pub(super) const VARIANCE_LEFT: f64 = 0.02;
/// The most columns that decide the cells together, and the share of what is left that each must explain.
const MOST_FLAGS: usize = 6;
const LEAST_GAIN: f64 = 0.1;
/// A number with more values than this counts among flags only by whether it has its commonest.
const MOST_LEVELS: usize = 10;

/// How `column` gives the target away on its own, if it does.
pub(super) fn alone(sample: &LeakSample, column: &SampledColumn) -> Option<Relation> {
    let spread = AnswerSpread::of(sample);
    let values = &column.values;
    let allowed = if sample.task == Task::Regression { VARIANCE_LEFT } else { CLASSES_LEFT };
    if spread.left_by(&Vec::from_iter(values.iter().map(|value| usize::from(value.is_nan()))))
        <= allowed
    {
        return Some(Relation::Blanks);
    }
    let left = match (column.role, sample.task) {
        (Role::Categorical, _) => spread.left_by(&levels(column)),
        (Role::Numeric, Task::Classification) => spread.left_by_order(values),
        _ => 1.0,
    };
    (left <= allowed).then_some(Relation::Alone)
}

/// The positions of a few columns that give the class away together, as a flag for each cause of a failure does.
pub(super) fn together(sample: &LeakSample) -> Option<Vec<usize>> {
    if sample.task == Task::Regression {
        return None;
    }
    let spread = AnswerSpread::of(sample);
    let levels = Vec::from_iter(sample.columns.iter().map(levels));
    let one_cell = || vec![0; sample.answers.len()];
    let mut chosen = Vec::new();
    let mut cells = one_cell();
    let mut left = 1.0;
    while chosen.len() < MOST_FLAGS {
        let tried =
            levels.iter().map(|levels| spread.left_by(&crossed(&cells, levels))).enumerate();
        let (best, less) = tried.min_by(|a, b| a.1.total_cmp(&b.1))?;
        if less >= (1.0 - LEAST_GAIN) * left {
            break;
        }
        cells = crossed(&cells, &levels[best]);
        left = less;
        chosen.push(best);
    }
    // An early choice may have been an honest predictor, which the later ones make needless.
    for spare in chosen.clone() {
        let others = Vec::from_iter(chosen.iter().copied().filter(|&other| other != spare));
        let cells = others.iter().fold(one_cell(), |cells, &other| crossed(&cells, &levels[other]));
        if spread.left_by(&cells) <= left + LEAST_GAIN * CLASSES_LEFT {
            chosen = others;
        }
    }
    (left <= CLASSES_LEFT)
        .then(|| chosen.iter().map(|&place| sample.columns[place].position).collect())
}

/// For each row, a small number that stands for its value.
fn levels(column: &SampledColumn) -> Vec<usize> {
    let mut numbers = HashMap::default();
    let mut counts = Vec::new();
    let level = |value: &f64| {
        let level = *numbers.entry(value.to_bits()).or_insert(counts.len());
        counts.resize(numbers.len(), 0);
        counts[level] += 1;
        level
    };
    let levels = Vec::from_iter(column.values.iter().map(level));
    if column.role == Role::Categorical || counts.len() <= MOST_LEVELS {
        return levels;
    }
    let commonest = (0..counts.len()).max_by_key(|&level| counts[level]);
    let coarse = |(value, level): (&f64, usize)| {
        if value.is_nan() { 2 } else { usize::from(Some(level) == commonest) }
    };
    column.values.iter().zip(levels).map(coarse).collect()
}

/// A cell for each pair of a cell and a level that occurs.
fn crossed(cells: &[usize], levels: &[usize]) -> Vec<usize> {
    let mut numbers = HashMap::default();
    let cell = |(&cell, &level): (&usize, &usize)| {
        let next = numbers.len();
        *numbers.entry((cell, level)).or_insert(next)
    };
    cells.iter().zip(levels).map(cell).collect()
}

/// How far apart the answers of a sample lie.
struct AnswerSpread<'a> {
    sample: &'a LeakSample,
    /// The mean distance between two rows at random.
    by_chance: f64,
}

impl<'a> AnswerSpread<'a> {
    fn of(sample: &'a LeakSample) -> Self {
        let mut spread = Self { sample, by_chance: 1.0 };
        spread.by_chance = spread.left_by(&vec![0; sample.answers.len()]);
        spread
    }

    fn distance(&self, rows: [usize; 2]) -> f64 {
        let [a, b] = rows.map(|row| self.sample.answers[row]);
        if self.sample.task == Task::Regression { (a - b).powi(2) } else { f64::from(a != b) }
    }

    /// The share of the spread that is left between rows of the same one of `cells`. The first row
    /// of each counts as a guess, so that many small cells explain nothing.
    fn left_by(&self, cells: &[usize]) -> f64 {
        let mut last = vec![None; cells.len().max(3)];
        let left = |(row, &cell): (usize, &usize)| {
            last[cell]
                .replace(row)
                .map_or(1.0, |before| self.distance([before, row]) / self.by_chance)
        };
        let mut all = cells.iter().enumerate().map(left);
        // Nothing can foretell the very first row.
        all.next();
        all.sum::<f64>() / (cells.len() - 1) as f64
    }

    /// The same, between neighbours in the order of `values`.
    fn left_by_order(&self, values: &[f64]) -> f64 {
        let mut order = Vec::from_iter(0..values.len());
        order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let total: f64 = order.array_windows().map(|&rows| self.distance(rows)).sum();
        total / (values.len() - 1) as f64 / self.by_chance
    }
}
