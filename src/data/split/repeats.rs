//! Finds identical rows, so that a model is not scored on a row that it has seen.

use rayon::prelude::*;

use crate::data::schema::Schema;
use crate::data::table::{Block, Role, Table};
use crate::numeric::Random;

/// Sorting by a hash of the content brings copies together.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RowHash {
    pub(super) stratum: u16,
    pub(super) hash: u64,
    pub(super) row: u32,
}

/// Sorts answers into the kinds that every fold should have: classes, or tenths of a number's values.
pub(super) enum Strata {
    Classes(usize),
    Tenths(Vec<f64>),
}

impl Strata {
    pub(super) fn new(schema: &Schema) -> Self {
        if !schema.target.classes.is_empty() {
            return Self::Classes(schema.target.classes.len());
        }
        let step = (schema.answers.shape().rows / 1000).max(1);
        let mut sample: Vec<f64> =
            schema.answers.iter().step_by(step).filter(|y| !y.is_nan()).collect();
        sample.sort_by(f64::total_cmp);
        Self::Tenths(
            (1..10).filter_map(|tenth| sample.get(tenth * sample.len() / 10).copied()).collect(),
        )
    }

    pub(super) fn count(&self) -> usize {
        match self {
            Self::Classes(count) => *count,
            Self::Tenths(cuts) => cuts.len() + 1,
        }
    }

    pub(super) fn of(&self, answer: f64) -> u16 {
        match self {
            _ if answer.is_nan() => u16::MAX,
            Self::Classes(_) => answer as u16,
            Self::Tenths(cuts) => cuts.partition_point(|&cut| cut < answer) as u16,
        }
    }
}

fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash ^ value) * 0x9E37_79B9_7F4A_7C15;
    (product as u64 ^ (product >> 64) as u64).wrapping_add(0x2545_F491_4F6C_DD1D)
}

/// The labelled rows, sorted.
pub(super) fn entries(table: &Table, schema: &Schema) -> Vec<RowHash> {
    let strata = Strata::new(schema);
    let mut rows = vec![RowHash::default(); table.rows()];
    let blocks: Vec<_> = table.numbered_blocks().zip(table.split_by_block(&mut rows)).collect();
    blocks.into_par_iter().for_each(|((first, block), rows)| {
        for ((slot, hash), row) in rows.iter_mut().zip(hashes(block, schema)).zip(first..) {
            let answer = schema.answers.at(row);
            *slot = RowHash {
                stratum: strata.of(answer),
                hash: mix(hash, answer.to_bits()),
                row: row as u32,
            };
        }
    });
    rows.retain(|row| row.stratum != u16::MAX);
    rows.par_sort_unstable();
    rows
}

/// Whether the table has classes, and a row for every way to combine its features' few values, with one answer each.
pub(crate) fn is_truth_table(table: &Table, schema: &Schema) -> bool {
    let possible = possible_rows(schema);
    let has_few_values = schema.features().all(|(_, _, facts)| facts.distinct <= 4);
    if schema.target.classes.is_empty() || !has_few_values || possible > table.rows() {
        return false;
    }
    let rows =
        table.blocks.iter().flat_map(|block| hashes(block, schema)).zip(schema.answers.iter());
    let mut answers = foldhash::HashMap::default();
    let agree = rows
        .filter(|(_, answer)| !answer.is_nan())
        .all(|(row, answer)| *answers.entry(row).or_insert(answer) == answer);
    agree && answers.len() == possible
}

/// How many distinct rows the features' values could make.
fn possible_rows(schema: &Schema) -> usize {
    schema.features().fold(1, |all, (_, _, facts)| all.saturating_mul(facts.distinct.max(1)))
}

/// A large table may hold one copy of a fraction in `f32` and another in `f64`. Numbers that `f32`
/// cannot hold are never packed so.
fn bits(value: f64) -> u64 {
    let may_be_rounded = value != value as i64 as f64 && (1e-30..1e30).contains(&value.abs());
    if may_be_rounded || value.is_nan() { (value as f32).to_bits().into() } else { value.to_bits() }
}

/// A hash of each row's features.
fn hashes(block: &Block, schema: &Schema) -> Vec<u64> {
    let mut hashes = vec![1; block.rows];
    let mut numbers = vec![0.0; block.rows];
    for (index, column, facts) in schema.features() {
        if matches!(column.role, Role::Numeric | Role::Exposure) {
            block.read_numbers(index, &facts.convention, 0, &mut numbers);
            hashes
                .iter_mut()
                .zip(&numbers)
                .for_each(|(hash, &value)| *hash = mix(*hash, bits(value)));
            continue;
        }
        if let Some(pairs) = &block.columns[index].pairs {
            // A sum does not depend on the order of the pairs.
            let of_pair = |(index, value): (u32, f64)| {
                mix(mix(1, index.into()), (value as f32).to_bits().into())
            };
            for (row, hash) in hashes.iter_mut().enumerate() {
                *hash = mix(*hash, pairs.row(row).map(of_pair).fold(0, u64::wrapping_add));
            }
            continue;
        }
        let levels = block.levels(index);
        let of_key = |&(cell, _): &(_, _)| {
            facts.convention.key(cell).bytes().fold(1, |hash, byte| mix(hash, byte.into()))
        };
        let keys: Vec<u64> = levels.cells.iter().map(of_key).collect();
        hashes
            .iter_mut()
            .zip(levels.codes)
            .for_each(|(hash, code)| *hash = mix(*hash, keys[code as usize]));
    }
    hashes
}

/// Shuffles the groups of identical rows by where they start, so that a split does not depend on how
/// values are spelled. Repeats part where they are the data's nature: there are few possible rows,
/// or one row is far commoner than the rest. Returns how many repeats stay together.
pub(super) fn shuffle(rows: &mut [RowHash], schema: &Schema, folds: usize, seed: u64) -> usize {
    let total = rows.len();
    let distinct = rows.chunk_by(|a, b| a.hash == b.hash).count();
    let has_few_values = schema.features().all(|(_, _, facts)| facts.distinct <= 20);
    let all_natural = distinct < 2 * folds
        || possible_rows(schema) <= total / 2
        || has_few_values && total >= 10 * distinct;
    let large = (total / 200).max(10 * total / distinct).min(total / 20).max(10);
    let salt = Random::stream(seed, 1).below(usize::MAX) as u64;
    let mut together = 0;
    for group in rows.chunk_by_mut(|a, b| a.hash == b.hash) {
        let first = (!all_natural && group.len() <= large).then_some(group[0].row);
        together += first.map_or(0, |_| group.len() - 1);
        group
            .iter_mut()
            .for_each(|row| row.hash = mix(mix(salt, first.unwrap_or(row.row).into()), salt));
    }
    rows.par_sort_unstable();
    together
}
