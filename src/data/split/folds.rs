//! Which fold validates on each row: by class, by group, or in order of time.

use rayon::prelude::*;

use super::repeats;
use super::repeats::{RowHash, Strata};
use crate::common::{Notice, Topic, counted, quoted};
use crate::data::limits::TINY;
use crate::data::schema::{Groups, Schema};
use crate::data::table::Table;
use crate::numeric::Random;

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
/// The share of the rows that may go unscored for having a rare class. Past it, the score would not be the table's.
const MOST_UNSCORED: f64 = 0.05;
/// In time order, a row that comes after every fold, so that only a refit trains on it.
const ONLY_REFIT: u8 = 253;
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

    /// The first `count` folds of only these `rows`.
    pub(crate) fn select(&self, rows: &[usize], count: usize) -> Self {
        Self {
            parts: rows.iter().map(|&row| self.parts[row]).collect(),
            count,
            ordered: self.ordered,
        }
    }

    /// The same, but validating only on rows whose group the fold also trains on.
    pub(crate) fn of_known_groups(mut self, groups: &Groups) -> Self {
        for fold in 0..self.count {
            let mut is_known = vec![false; groups.count];
            self.rows(Some(fold), Use::Training)
                .for_each(|row| is_known[groups.of_row[row] as usize] = true);
            let unscored = if self.ordered { ONLY_REFIT } else { ALWAYS_TRAINING };
            let rows = self.parts.iter_mut().zip(&groups.of_row);
            rows.filter(|(part, group)| usize::from(**part) == fold && !is_known[**group as usize])
                .for_each(|(part, _)| *part = unscored);
        }
        self
    }

    /// The same, with all rows of a group in the earliest fold that has any.
    pub(crate) fn of_new_groups(mut self, groups: &Groups) -> Self {
        let mut firsts = vec![u8::MAX; groups.count];
        // Adding 2 puts the rows that are always trained on first.
        for (part, &group) in
            self.parts.iter().zip(&groups.of_row).filter(|&(&part, _)| part != UNLABELLED)
        {
            firsts[group as usize] = firsts[group as usize].min(part.wrapping_add(2));
        }
        for (part, &group) in
            self.parts.iter_mut().zip(&groups.of_row).filter(|(part, _)| **part != UNLABELLED)
        {
            *part = firsts[group as usize].wrapping_sub(2);
        }
        self
    }

    /// The same, with no use for the rows that are not wanted.
    pub(crate) fn only(mut self, is_wanted: impl Fn(usize) -> bool) -> Self {
        self.parts
            .iter_mut()
            .enumerate()
            .filter(|&(row, _)| !is_wanted(row))
            .for_each(|(_, part)| *part = UNLABELLED);
        self
    }

    /// The rows that any fold validates on, in order.
    pub(crate) fn validated(&self) -> impl Iterator<Item = usize> {
        (0..self.parts.len()).filter(|&row| usize::from(self.parts[row]) < self.count)
    }

    /// The folds whose scores are reported. Without validation there is one, `None`, of all rows.
    pub(crate) fn scored(&self) -> Vec<Option<usize>> {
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

    /// Validates on the rows with the latest `moments`, or on the last rows without any. Each fold
    /// trains on the past only.
    pub(crate) fn ordered(schema: &Schema, share: Share, moments: Option<&[f64]>) -> Self {
        let mut folds = Self::none(schema.answers.iter());
        let moment = |row: u32| moments.map_or(f64::from(row), |moments| moments[row as usize]);
        let rows = folds.rows(None, Use::Training).map(|row| row as u32);
        let mut sorted = Vec::from_iter(rows.filter(|&row| !moment(row).is_nan()));
        sorted.par_sort_by(|&a, &b| moment(a).total_cmp(&moment(b)));
        let rows = sorted.len();
        let (count, each) = match share {
            Share::Folds(count) => (count, rows / (count + 1)),
            Share::HoldOut(fraction) => {
                (1, ((rows as f64 * fraction).round() as usize).max(1).min(rows.saturating_sub(1)))
            }
        };
        // Rows of one moment stay together, unless a fold would then be far from its size.
        let start = |wanted: usize| {
            let tie = moment(sorted[wanted]);
            let before = sorted.partition_point(|&row| moment(row) < tie);
            let after = sorted.partition_point(|&row| moment(row) <= tie);
            let is_near = |&edge: &usize| {
                edge > 0
                    && (wanted.saturating_sub(3 * each / 4)..=wanted + each / 2).contains(&edge)
            };
            [before, after]
                .into_iter()
                .filter(is_near)
                .min_by_key(|edge| edge.abs_diff(wanted))
                .unwrap_or(wanted)
        };
        let mut starts = Vec::from_iter(
            (1..=count).rev().filter(|_| each > 0).map(|folds| start(rows - folds * each)),
        );
        starts.sort_unstable();
        starts.dedup();
        for (fold, &start) in starts.iter().enumerate() {
            sorted[start..].iter().for_each(|&row| folds.parts[row as usize] = fold as u8);
        }
        Self { count: starts.len(), ordered: true, ..folds }
    }

    /// Gives each fold its share of every class, and keeps identical rows together.
    pub(crate) fn stratified(
        table: &Table,
        schema: &Schema,
        share: Share,
        seed: u64,
        notices: &mut Vec<Notice>,
    ) -> Self {
        let fewest = match share {
            Share::Folds(count) => count,
            Share::HoldOut(_) => 2,
        };
        let mut entries = repeats::entries(table, schema);
        let together = repeats::shuffle(&mut entries, schema, fewest, seed);
        if together > 0 {
            let rows = counted(together, "repeated row");
            notices.push(
                Topic::Validation
                    .notice(format!("Kept {rows} in the same fold as an identical row")),
            );
        }
        let strata = || entries.chunk_by(|a, b| a.stratum == b.stratum);
        let distinct =
            |stratum: &[RowHash]| stratum.chunk_by(|a, b| a.hash == b.hash).take(fewest).count();
        let rare_rows: usize =
            strata().filter(|stratum| distinct(stratum) < fewest).map(<[_]>::len).sum();
        let may_spare_them =
            rare_rows as f64 <= MOST_UNSCORED * entries.len() as f64 || entries.len() < TINY;
        let has_enough = |stratum: &&[RowHash]| {
            let distinct = distinct(stratum);
            let rare = schema
                .target
                .classes
                .get(usize::from(stratum[0].stratum))
                .filter(|_| distinct < fewest && may_spare_them);
            notices.extend(rare.map(|class| {
                let rows = counted(distinct, "distinct row");
                let text = format!("The class {} has only {rows}, too few to validate on, so it is always trained on", quoted(class));
let after = " have too few rows to validate on, so they are always trained on";
                Topic::Validation.notice(text).or_among("The classes ", class, after)
            }));
            rare.is_none()
        };
        Self::dealt(schema, share, strata().filter(has_enough))
    }

    /// Keeps each group's rows together, and gives each fold its share of each kind of group.
    pub(crate) fn grouped(schema: &Schema, groups: &Groups, share: Share, seed: u64) -> Self {
        let strata = Strata::new(schema);
        let mut random = Random::stream(seed, 1);
        let mut places: Vec<u64> = (0..groups.count as u64).collect();
        random.shuffle(&mut places);
        // A group is of the kind of its first labelled row.
        let mut kinds = vec![None; groups.count];
        let entry = |(row, (&group, answer)): (usize, (&u32, f64))| {
            let stratum = *kinds[group as usize].get_or_insert_with(|| strata.of(answer));
            RowHash { stratum, hash: places[group as usize], row: row as u32 }
        };
        let rows = groups.of_row.iter().zip(schema.answers.iter()).enumerate();
        let mut entries: Vec<RowHash> =
            rows.filter(|(_, (_, answer))| !answer.is_nan()).map(entry).collect();
        entries.par_sort_unstable();
        // With few groups, each could be the only one of its kind, and none be held out.
        let is_alike =
            |a: &RowHash, b: &RowHash| a.stratum == b.stratum || groups.count < 2 * strata.count();
        Self::dealt(schema, share, entries.chunk_by(is_alike))
    }

    /// Deals out each of `strata` in turn, keeping together the entries that share a hash.
    fn dealt<'a>(
        schema: &Schema,
        share: Share,
        strata: impl Iterator<Item = &'a [RowHash]>,
    ) -> Self {
        let mut folds = Self::none(schema.answers.iter());
        let count = match share {
            Share::Folds(count) => count,
            Share::HoldOut(_) => 1,
        };
        let mut totals = vec![0; count];
        let mut dealt = 0.0;
        let mut held = 0.0;
        for stratum in strata {
            let mut sizes = vec![0; count];
            for (index, group) in stratum.chunk_by(|a, b| a.hash == b.hash).enumerate() {
                let fold = match share {
                    Share::Folds(_) => (0..count).min_by_key(|&fold| (sizes[fold], totals[fold])),
                    Share::HoldOut(fraction) => {
                        let size = group.len() as f64;
                        dealt += size;
                        // A class of several rows keeps one to train on.
                        ((index > 0 || stratum.len() == 1) && held + size / 2.0 <= fraction * dealt)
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
