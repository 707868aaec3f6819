//! Nominates the columns that look like ids from their rows alone, whatever they are called. A trial then decides.

use super::Schema;
use super::group_effect::{GroupEffect, GroupSums, MOST_INDICATORS, indicate};
use super::groups::Groups;
use super::related::RowPairs;
use crate::data::table::{Role, Table, has_digit};

use foldhash::HashSet;
use rayon::prelude::*;

/// Cells that are looked at, bounds on the rows that those make, and the stretches of the table that they come from.
const CELLS: usize = 1 << 18;
const ROWS: (usize, usize) = (500, 50_000);
const STRETCHES: usize = 8;
const MOST_NOMINEES: usize = 3;
/// The fewest values of an id that the layout of the table shows, of any other code, and of plain words.
const FEWEST_LAID_OUT: usize = 8;
const FEWEST_CODES: usize = 20;
const FEWEST_WORDS: usize = 50;
/// The standard errors by which the target must differ between its values, unless the layout speaks for it.
const LEAST_SIGNIFICANCE: f64 = 3.0;

pub(crate) struct Nominee {
    pub(crate) column: usize,
    /// Whether the table is laid out by it: its rows come in runs, or other columns are fixed within them.
    pub(crate) is_laid_out: bool,
    /// Whether it may be an amount instead, which the target would follow smoothly.
    pub(crate) may_be_an_amount: bool,
}

/// The likeliest first.
pub(crate) fn nominees(table: &Table, schema: &Schema) -> Vec<Nominee> {
    let has_enough = |&&column: &&usize| schema.facts[column].distinct >= FEWEST_LAID_OUT;
    let columns = Vec::from_iter(schema.structure.may_be_ids.iter().filter(has_enough));
    if columns.is_empty() {
        return Vec::new();
    }
    // Whole stretches, so that rows that follow one another still do.
    let wanted = (CELLS / schema.columns.len()).clamp(ROWS.0, ROWS.1);
    let period = table.rows().div_ceil(STRETCHES);
    let rows = (0..table.rows())
        .filter(|row| row % period <= wanted / STRETCHES && !schema.answers.at(*row).is_nan());
    let rows = Vec::from_iter(rows);
    let sample = IdSample { table: table.select(&rows), rows, schema };
    let mut all = Vec::from_iter(
        columns.par_iter().filter_map(|&&column| sample.nominee(column)).collect::<Vec<_>>(),
    );
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    all.into_iter().take(MOST_NOMINEES).map(|(nominee, _)| nominee).collect()
}

/// For each of `groups`, its place in the order of their numbers in `table`.
pub(crate) fn ranks_by_value(groups: &Groups, table: &Table) -> Vec<usize> {
    let mut values = vec![f64::NAN; groups.count];
    let all = table.blocks.iter().flat_map(|block| block.numbers(groups.column));
    groups.of_row.iter().zip(all).for_each(|(&group, value)| values[group as usize] = value);
    let mut order = Vec::from_iter(0..groups.count);
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let mut ranks = vec![0; groups.count];
    order.into_iter().enumerate().for_each(|(rank, group)| ranks[group] = rank);
    ranks
}

impl GroupEffect {
    /// Whether the target has nothing to do with the order of the groups.
    pub(crate) fn is_erratic(self) -> bool {
        self.erratic >= 0.4 * self.variance
    }
}

struct IdSample<'a> {
    table: Table,
    /// In the whole table.
    rows: Vec<usize>,
    schema: &'a Schema,
}

impl IdSample<'_> {
    /// The nominee at `column`, if it is one, and how strong its case is.
    fn nominee(&self, column: usize) -> Option<(Nominee, f64)> {
        let block = self.table.blocks.first()?;
        let is_numeric = self.schema.columns[column].role == Role::Numeric;
        if is_numeric && !is_numbered_like_ids(block.numbers(column)) {
            return None;
        }
        let groups = Groups::in_table(&self.table, column, &self.schema.facts[column].convention);
        let rows = self.rows.len();
        // A sample of a large table has fewer repeats than the whole.
        let share_sampled = rows as f64 / self.schema.answers.shape().rows as f64;
        if !groups.are_plausible(FEWEST_LAID_OUT)
            || ((rows - groups.count) as f64) < 0.25 * share_sampled * rows as f64
        {
            return None;
        }
        let changes = groups.of_row.array_windows().filter(|[a, b]| a != b).count();
        let is_in_runs = changes < groups.count + STRETCHES + (rows - groups.count) / 10;
        let fixed = self.fixed_columns(&groups);
        let is_laid_out = is_in_runs || fixed > 0 || self.is_a_panel(&groups);
        if is_numeric && !is_laid_out && is_heaped(&block.numbers(column)) {
            return None;
        }
        let is_code = is_numeric || block.words(column).all(|(word, _)| has_digit(word));
        // Categories such as jobs or makes have a few common values, and ids have none.
        let is_even = groups.sizes().into_iter().all(|size| 20 * size <= rows);
        let has_enough = match is_code {
            true => is_laid_out || groups.count >= FEWEST_CODES,
            false => {
                groups.count >= FEWEST_CODES && (is_in_runs || fixed > 1)
                    || groups.count >= FEWEST_WORDS && is_even
                    || self.is_a_panel(&groups)
            }
        };
        let may_be_an_amount = is_numeric && !(is_in_runs && fixed > 1);
        let effect = self.effect(&groups);
        let differs = effect.significance >= LEAST_SIGNIFICANCE;
        let is_smooth = may_be_an_amount && differs && !effect.is_erratic();
        let strength = effect.variance / effect.total + f64::from(is_in_runs) + 0.1 * fixed as f64;
        (has_enough && !is_smooth && (differs || is_laid_out))
            .then_some((Nominee { column, is_laid_out, may_be_an_amount }, strength))
    }

    fn effect(&self, groups: &Groups) -> GroupEffect {
        let classes = self.schema.target.classes.len();
        let ranks = ranks_by_value(groups, &self.table);
        let mut sums = GroupSums::new(groups.count, classes.clamp(1, MOST_INDICATORS));
        let origin = if classes == 0 { self.schema.answers.at(self.rows[0]) } else { 0.0 };
        let mut values = Vec::new();
        for (&group, &row) in groups.of_row.iter().zip(&self.rows) {
            indicate(self.schema.answers.at(row) - origin, classes, &mut values);
            sums.add(ranks[group as usize], &values);
        }
        sums.effect()
    }

    /// Whether each group has at most one row at each moment, and one at most of them, as stores by week have.
    fn is_a_panel(&self, groups: &Groups) -> bool {
        let Some(timeline) = &self.schema.structure.timeline else { return false };
        let moments = self.rows.iter().map(|&row| timeline.moments[row].to_bits());
        let mut seen = HashSet::default();
        groups.of_row.iter().zip(moments.clone()).all(|pair| seen.insert(pair))
            && HashSet::from_iter(moments).len() * groups.count <= 2 * self.rows.len()
    }

    /// How many other features stay the same within each of `groups`, and differ between them.
    fn fixed_columns(&self, groups: &Groups) -> usize {
        let pairs = RowPairs::of(groups);
        self.schema
            .features()
            .filter(|&(column, ..)| {
                column != groups.column && pairs.fix(&self.table.blocks[0], column)
            })
            .count()
    }
}

/// Whether the rows pile up on the least value or on round ones, as days of illness and loans do, and ids do not.
fn is_heaped(values: &[f64]) -> bool {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let at_the_least = values.iter().filter(|&&value| value == least).count();
    let round = values.iter().filter(|&&value| value % 25.0 == 0.0).count();
    4 * at_the_least > values.len() || 2 * round > values.len()
}

/// Ids are long, or else spread evenly over their range. Amounts crowd at one end, or in the middle.
fn is_numbered_like_ids(mut values: Vec<f64>) -> bool {
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    let [low, .., high] = values[..] else { return false };
    let count = values.len() as f64;
    let strays = |(place, value): (usize, &f64)| {
        ((value - low) / (high - low) - place as f64 / (count - 1.0)).abs()
    };
    let is_even = values.iter().enumerate().map(strays).all(|gap| gap <= 0.1 + 1.5 / count.sqrt());
    low >= 0.0 && (is_even || low >= 1e4 && high < 10.0 * low)
}
