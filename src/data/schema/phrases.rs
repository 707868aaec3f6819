//! Finds the columns of short phrases whose values are often rare, and which their words might explain.

use super::Schema;
use super::groups::Groups;
use super::prose::mean_word_count;
use super::roles::Reason;
use crate::data::table::{ColumnOptions, Role, Table};

/// A smaller table could not show that words help.
const FEWEST_ROWS: usize = 200;

/// A code such as `Sample 12` has only one.
const FEWEST_WORDS: f64 = 1.2;

/// A value is rare in fewer rows than this, and this share of the rows must have a rare one.
const ROWS_OF_A_COMMON_VALUE: usize = 5;
const LEAST_RARE_SHARE: f64 = 0.03;

/// Their names. A column that the `options` call categorical, or keep, is none of them.
pub(crate) fn phrase_columns(
    table: &Table,
    schema: &Schema,
    options: &ColumnOptions,
) -> Vec<String> {
    let is_named = |position: usize| {
        let names = options.categorical.iter().chain(&options.keep);
        names.filter_map(|name| table.heading.find(name).ok()).any(|named| named == position)
    };
    let is_open = |position: usize| {
        let column = &schema.columns[position];
        let is_short_text = column.reason == Some(Reason::FreeText.to_string());
        (column.role == Role::Categorical || is_short_text) && !is_named(position)
    };
    let has_rare_values = |position: usize| {
        let values = Groups::in_table(table, position, &schema.facts[position].convention);
        let mut counts = vec![0; values.count];
        values.of_row.iter().for_each(|&value| counts[value as usize] += 1);
        let rare: usize = counts.into_iter().filter(|&count| count < ROWS_OF_A_COMMON_VALUE).sum();
        rare as f64 >= LEAST_RARE_SHARE * table.rows() as f64
    };
    (0..schema.columns.len())
        .filter(|&position| table.rows() >= FEWEST_ROWS && is_open(position))
        .filter(|&position| {
            mean_word_count(table, position) >= FEWEST_WORDS && has_rare_values(position)
        })
        .map(|position| schema.columns[position].name.clone())
        .collect()
}
