//! Deals rows into validation folds, in ways that do not flatter.

use rayon::prelude::*;

use super::block::Block;
use super::column::Role;
use super::schema::Schema;
use super::table::Table;
use crate::message::{Notice, Topic};
use crate::random::Random;
use crate::text::{counted, quoted};

/// Which fold validates on each row.
pub(crate) struct Folds {
    parts: Vec<u8>,
    pub(crate) count: usize,
    /// Whether a fold trains only on the folds before it.
    ordered: bool,
}

/// What a fold does with a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Training,
    Validation,
    Neither,
}

/// How much to validate on.
#[derive(Clone, Copy)]
pub(crate) enum Share {
    Folds(usize),
    HoldOut(f64),
}

pub(crate) const MOST_FOLDS: usize = 250;
const ALWAYS_TRAINING: u8 = 254;
const UNLABELLED: u8 = 255;

impl Folds {
    /// No validation rows.
    pub(crate) fn none(answers: impl Iterator<Item = f64>) -> Self {
        let parts =
            answers.map(|answer| if answer.is_nan() { UNLABELLED } else { ALWAYS_TRAINING });
        Self { parts: parts.collect(), count: 0, ordered: false }
    }

    /// Adds rows that are only ever validated on.
    pub(crate) fn with_validation(mut self, answers: impl Iterator<Item = f64>) -> Self {
        self.parts.extend(answers.map(|answer| if answer.is_nan() { UNLABELLED } else { 0 }));
        Self { count: 1, ..self }
    }

    /// The folds whose scores are reported. Without validation there is one, `None`, of all rows.
    pub(crate) fn judged(&self) -> Vec<Option<usize>> {
        match self.count {
            0 => vec![None],
            count => (0..count).map(Some).collect(),
        }
    }

    /// What `fold` does with `row`. Without a fold, every labelled row is trained on.
    #[inline]
    pub(crate) fn use_of(&self, row: usize, fold: Option<usize>) -> Use {
        match (self.parts[row], fold) {
            (UNLABELLED, _) => Use::Neither,
            (ALWAYS_TRAINING, _) | (_, None) => Use::Training,
            (part, Some(fold)) if usize::from(part) == fold => Use::Validation,
            (part, Some(fold)) if self.ordered && usize::from(part) > fold => Use::Neither,
            _ => Use::Training,
        }
    }

    /// The rows that `fold` uses so, in order.
    pub(crate) fn rows(
        &self,
        fold: Option<usize>,
        wanted: Use,
    ) -> impl Iterator<Item = usize> + Clone {
        (0..self.parts.len()).filter(move |&row| self.use_of(row, fold) == wanted)
    }

    /// Validates on the last rows, or the first if `reversed`. Each fold trains on the past only.
    pub(crate) fn ordered(schema: &Schema, share: Share, reversed: bool) -> Self {
        let mut folds = Self::none(schema.answers.iter());
        let rows = folds.rows(None, Use::Training).count();
        let (count, each) = match share {
            Share::Folds(count) => (count, rows / (count + 1)),
            Share::HoldOut(fraction) => {
                (1, ((rows as f64 * fraction).round() as usize).clamp(1, rows - 1))
            }
        };
        let mut labelled: Vec<&mut u8> = Vec::new();
        let parts = folds.parts.iter_mut().filter(|part| **part != UNLABELLED);
        if reversed {
            labelled.extend(parts.take(count * each))
        } else {
            labelled.extend(parts.rev().take(count * each))
        }
        for (from_end, part) in labelled.into_iter().enumerate() {
            *part = (count - 1 - from_end / each) as u8;
        }
        Self { count, ordered: true, ..folds }
    }

    /// Gives each fold its share of every class, and keeps identical rows together.
    pub(crate) fn stratified(
        table: &Table,
        schema: &Schema,
        share: Share,
        seed: u64,
        notices: &mut Vec<Notice>,
    ) -> Self {
        let mut folds = Self::none(schema.answers.iter());
        let (count, fewest) = match share {
            Share::Folds(count) => (count, count),
            Share::HoldOut(_) => (1, 2),
        };
        let mut rows = Entry::all(table, schema);
        let together = shuffle_groups(&mut rows, schema, fewest, seed);
        if together > 0 {
            let rows = counted(together, "repeated row");
            notices.push(
                Topic::Validation
                    .notice(format!("Kept {rows} in the same fold as an identical row")),
            );
        }

        let mut totals = vec![0; count];
        let (mut dealt, mut held) = (0.0, 0.0);
        for stratum in rows.chunk_by(|a, b| a.stratum == b.stratum) {
            let groups = || stratum.chunk_by(|a, b| a.hash == b.hash);
            if let Some(class) = schema.target.classes.get(usize::from(stratum[0].stratum))
                && groups().take(fewest).count() < fewest
            {
                let (class, rows) = (quoted(class), counted(groups().count(), "distinct row"));
                notices.push(Topic::Validation.notice(format!("The class {class} has only {rows}, too few to validate on, so it is always trained on")));
                continue;
            }
            let mut sizes = vec![0; count];
            for (index, group) in groups().enumerate() {
                let fold = match share {
                    Share::Folds(_) => (0..count).min_by_key(|&fold| (sizes[fold], totals[fold])),
                    Share::HoldOut(fraction) => {
                        let size = group.len() as f64;
                        dealt += size;
                        // Every class keeps a row to train on.
                        (index > 0 && held + size / 2.0 <= fraction * dealt)
                            .then(|| held += size)
                            .map(|()| 0)
                    }
                };
                let Some(fold) = fold else { continue };
                (sizes[fold], totals[fold]) =
                    (sizes[fold] + group.len(), totals[fold] + group.len());
                group.iter().for_each(|row| folds.parts[row.row as usize] = fold as u8);
            }
        }
        Self { count: totals.iter().take_while(|&&rows| rows > 0).count(), ..folds }
    }
}

/// Sorting by a hash of the content brings copies together.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    stratum: u16,
    hash: u64,
    row: u32,
}

fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash ^ value) * 0x9E37_79B9_7F4A_7C15;
    (product as u64 ^ (product >> 64) as u64).wrapping_add(0x2545_F491_4F6C_DD1D)
}

impl Entry {
    /// The labelled rows, sorted.
    fn all(table: &Table, schema: &Schema) -> Vec<Self> {
        // A number's stratum is its tenth of the range of values.
        let step = (table.rows() / 1000).max(1);
        let mut sample: Vec<f64> =
            schema.answers.iter().step_by(step).filter(|y| !y.is_nan()).collect();
        sample.sort_by(f64::total_cmp);
        let cuts: Vec<f64> =
            (1..10).filter_map(|tenth| sample.get(tenth * sample.len() / 10).copied()).collect();
        let stratum = |answer: f64| match schema.target.classes.len() {
            _ if answer.is_nan() => u16::MAX,
            0 => cuts.partition_point(|&cut| cut < answer) as u16,
            _ => answer as u16,
        };

        let mut rows = vec![Self::default(); table.rows()];
        let blocks: Vec<_> = table.numbered_blocks().zip(table.split_by_block(&mut rows)).collect();
        blocks.into_par_iter().for_each(|((first, block), rows)| {
            for ((slot, hash), row) in rows.iter_mut().zip(hashes(block, schema)).zip(first..) {
                let answer = schema.answers.at(row);
                *slot = Self {
                    stratum: stratum(answer),
                    hash: mix(hash, answer.to_bits()),
                    row: row as u32,
                };
            }
        });
        rows.retain(|row| row.stratum != u16::MAX);
        rows.par_sort_unstable();
        rows
    }
}

/// A hash of each row's features.
fn hashes(block: &Block, schema: &Schema) -> Vec<u64> {
    let mut hashes = vec![1; block.rows];
    let mut numbers = vec![0.0; block.rows];
    for (index, column) in schema.columns.iter().enumerate() {
        match column.role {
            Role::Numeric => {
                block.read_numbers(index, 0, &mut numbers);
                // A large table may hold one copy of a number in `f32` and another in `f64`.
                let bits = numbers.iter().map(|&value| {
                    if value == value as i64 as f64 {
                        value.to_bits()
                    } else {
                        (value as f32).to_bits().into()
                    }
                });
                hashes.iter_mut().zip(bits).for_each(|(hash, bits)| *hash = mix(*hash, bits));
            }
            Role::Categorical => {
                let levels = block.levels(index);
                let of_key = |&(cell, _): &(_, _)| {
                    schema.matching.key(cell).bytes().fold(1, |hash, byte| mix(hash, byte.into()))
                };
                let keys: Vec<u64> = levels.cells.iter().map(of_key).collect();
                hashes
                    .iter_mut()
                    .zip(levels.codes)
                    .for_each(|(hash, code)| *hash = mix(*hash, keys[code as usize]));
            }
            Role::Target | Role::Ignored => {}
        }
    }
    hashes
}

/// Shuffles the groups of identical rows by where they start, so that a split does not depend on how
/// values are spelled. Repeats part where they are the data's nature: there are few possible rows,
/// or one row is far commoner than the rest. Returns how many repeats stay together.
fn shuffle_groups(rows: &mut [Entry], schema: &Schema, folds: usize, seed: u64) -> usize {
    let (total, distinct) = (rows.len(), rows.chunk_by(|a, b| a.hash == b.hash).count());
    let possible =
        schema.cardinalities.iter().fold(1usize, |all, &values| all.saturating_mul(values.max(1)));
    let has_few_values = schema.cardinalities.iter().all(|&values| values <= 20);
    let all_natural =
        distinct < 2 * folds || possible <= total / 2 || has_few_values && total >= 10 * distinct;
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
