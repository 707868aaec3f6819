//! Finds rows that belong together, as a patient's do. A model that met one of them in training
//! would know the others, and its score would say nothing of a new patient.

use foldhash::HashMap;
use std::borrow::Cow;

use super::evidence::Evidence;
use super::name::Name;
use super::words;
use super::words::WordList;
use crate::data::table::{Cell, Convention, Table, id_prefix};

#[derive(Clone)]
pub(crate) struct Groups {
    pub(crate) column: usize,
    /// Each row's group, numbered from 0 as they come. A row without a value is alone in its own.
    pub(crate) of_row: Vec<u32>,
    pub(crate) count: usize,
    /// Whether rows share the start of an id, as `309_1` and `309_2` do, rather than all of it.
    pub(crate) by_prefix: bool,
    /// Whether a model may learn from the id too.
    pub(crate) is_a_feature: bool,
}

/// What a column's name says of it. The surest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameHint {
    Individuals,
    Bodies,
    Id,
    /// Only its values can tell.
    Nothing,
    Kind,
}

impl NameHint {
    fn of(name: &str) -> Self {
        let name = Name::new(name);
        let mut things = name.words().filter(|word| !words::IDENTIFIERS.contains(word));
        let thing = things.next().unwrap_or_default();
        let is_only = things.next().is_none();
        let names = |any: WordList| {
            is_only
                && (any.contains(thing)
                    || thing.strip_suffix("id").is_some_and(|stem| any.contains(stem)))
        };
        match () {
            _ if names(words::INDIVIDUALS) => Self::Individuals,
            _ if names(words::BODIES) && name.says_id() => Self::Id,
            _ if names(words::BODIES) => Self::Bodies,
            _ if name.has(words::KINDS) => Self::Kind,
            _ if name.says_id() || name.is(words::SHORT_IDS) => Self::Id,
            _ => Self::Nothing,
        }
    }

    fn fewest_groups(self) -> usize {
        match self {
            Self::Individuals => 8,
            Self::Id => 10,
            Self::Nothing => 20,
            Self::Bodies | Self::Kind => 30,
        }
    }
}

/// Whether a column's name says that its values only tell things apart, and measure nothing.
pub(super) fn is_named_as_id(column: &Evidence<'_>) -> bool {
    Name::new(column.name()).says_id() || NameHint::of(column.name()) == NameHint::Individuals
}

/// The groups of the column whose name, or whose shared starts, say most surely that it has some.
pub(super) fn by_name<'a>(columns: impl Iterator<Item = &'a Evidence<'a>>) -> Option<Groups> {
    let mut candidates: Vec<(NameHint, &Evidence<'_>)> =
        columns.map(|column| (NameHint::of(column.name()), column)).collect();
    candidates.sort_by_key(|&(hint, _)| hint);
    candidates.into_iter().find_map(|(hint, column)| {
        let fewest = if column.table.heading.has_queries { 2 } else { hint.fewest_groups() };
        let is_eligible = hint != NameHint::Kind
            && may_be_an_id(column)
            && (hint != NameHint::Nothing || has_prefixes(column));
        is_eligible.then(|| Groups::of(column)).filter(|groups| groups.are_plausible(fewest))
    })
}

pub(super) fn may_be_an_id(column: &Evidence<'_>) -> bool {
    let profile = column.profile;
    profile.is_whole && column.date_format.is_none() && 10 * profile.filled() >= 9 * profile.rows
}

fn first_words<'a>(column: &Evidence<'a>) -> impl Iterator<Item = &'a str> {
    let words = column.table.blocks.iter().flat_map(|block| block.words(column.index));
    words
        .map(|(word, _)| word)
        .filter(|&word| column.convention.cell(Cell::Word(word)) != Cell::Missing)
        .take(200)
}

fn has_prefixes(column: &Evidence<'_>) -> bool {
    let profile = column.profile;
    profile.numbers == 0
        && profile.distinct_share() > 0.9
        && first_words(column).all(|word| id_prefix(word).is_some())
}

impl Groups {
    /// By whole values or, where those hardly repeat but their starts do, by those.
    pub(super) fn of(column: &Evidence<'_>) -> Self {
        let convention =
            Convention { is_prefix: has_prefixes(column), ..column.convention.clone() };
        Self::in_table(column.table, column.index, &convention)
    }

    pub(crate) fn in_table(table: &Table, column: usize, convention: &Convention) -> Self {
        let mut numbers = HashMap::<Cow<'_, str>, u32>::default();
        let mut of_row = Vec::new();
        let mut count = 0;
        for block in &table.blocks {
            let levels = block.levels(column);
            let keys = Vec::from_iter(
                levels.cells.iter().map(|&(_, row)| convention.key(block.spelled(row, column))),
            );
            let mut known = vec![None; keys.len()];
            for code in levels.codes.into_iter().map(|code| code as usize) {
                let group = match &keys[code] {
                    key if key.is_empty() => count,
                    key => *known[code]
                        .get_or_insert_with(|| *numbers.entry(key.clone()).or_insert(count)),
                };
                count = count.max(group + 1);
                of_row.push(group);
            }
        }
        Self {
            column,
            of_row,
            count: count as usize,
            by_prefix: convention.is_prefix,
            is_a_feature: true,
        }
    }

    /// How many rows each has.
    pub(crate) fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.count];
        self.of_row.iter().for_each(|&group| sizes[group as usize] += 1);
        sizes
    }

    /// Whether there are the `fewest` that are needed, some rows repeat another's, and no group has nearly all.
    pub(super) fn are_plausible(&self, fewest: usize) -> bool {
        let rows = self.of_row.len();
        self.count >= fewest
            && 50 * (rows - self.count) >= rows
            && self.sizes().into_iter().all(|size| 3 * size <= 2 * rows)
    }
}
