//! Decides which spellings of one value, such as `3.1` and `3.10`, are values of their own.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::contrast::separation;
use super::profile::Profile;
use super::subject::Subject;
use crate::data::limits::TINY;
use crate::data::table::{Cell, Convention};

/// A spelling needs so many rows to show anything.
const FEWEST_ROWS: usize = 5;
/// A column with more values, which mostly differ, holds no categories.
const MOST_DISTINCT: usize = 100;
/// How far apart the rows of two labels must lie. To split a category costs a model little, so any
/// difference will do there.
const LABEL_SEPARATION: f64 = 0.5;

/// One way to write a value.
struct Variant {
    text: String,
    rows: Vec<usize>,
}

/// What it takes for a spelling to stay apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SpellingGrounds {
    /// The user or the file says that every spelling does.
    Declared,
    /// The rest of the table tells its rows from those of the commonest spelling.
    Observed,
}

/// The spellings that `convention` would merge with a commoner one, and should not, in order.
pub(super) fn apart(
    subject: Subject<'_>,
    convention: &Convention,
    profile: &Profile,
    grounds: SpellingGrounds,
) -> Vec<String> {
    let is_too_varied = grounds == SpellingGrounds::Observed
        && profile.is_mostly_distinct()
        && profile.distinct() > MOST_DISTINCT;
    if is_too_varied || !may_have_variants(subject, convention, profile) {
        return Vec::new();
    }
    // A model file has every label, but no category of a single row.
    let may_store_any = subject.answers.is_none() || profile.rows < TINY;
    let mut apart = Vec::new();
    for mut variants in by_key(subject, convention) {
        variants.sort_by_key(|variant| std::cmp::Reverse(variant.rows.len()));
        let [commonest, others @ ..] = &variants[..] else { continue };
        let is_apart = |other: &&Variant| match grounds {
            SpellingGrounds::Declared => other.rows.len() > 1 || may_store_any,
            SpellingGrounds::Observed => differs(subject, commonest, other),
        };
        apart.extend(others.iter().filter(is_apart).map(|other| other.text.clone()));
    }
    apart.sort();
    apart
}

/// Most columns can be cleared without a pass over their rows.
fn may_have_variants(subject: Subject<'_>, convention: &Convention, profile: &Profile) -> bool {
    let columns = subject.table.blocks.iter().map(|block| &block.columns[subject.index]);
    let rules: HashSet<_> = columns
        .filter(|cells| cells.numbers.count > 0)
        .map(|cells| cells.numerals.rule())
        .collect();
    let mut keys = HashSet::default();
    let have_own_keys = profile.spellings.as_ref().is_some_and(|spellings| {
        let own = spellings.keys().map(|word| convention.key(Cell::Word(word)));
        own.filter(|key| !key.is_empty()).all(|key| keys.insert(key))
    });
    rules.len() > 1 || rules.contains(&None) || !have_own_keys
}

/// The spellings of each value.
fn by_key(Subject { table, index, .. }: Subject<'_>, convention: &Convention) -> Vec<Vec<Variant>> {
    let mut places: HashMap<String, usize> = HashMap::default();
    let mut variants: Vec<(String, Variant)> = Vec::new();
    for (first, block) in table.numbered_blocks() {
        let levels = block.levels(index);
        let place = |&(_, row): &(Cell<'_>, usize)| {
            let written = block.spelled(row, index);
            *places.entry(written.text().into_owned()).or_insert_with_key(|text| {
                variants.push((
                    convention.key(written).into_owned(),
                    Variant { text: text.clone(), rows: Vec::new() },
                ));
                variants.len() - 1
            })
        };
        let own = Vec::from_iter(levels.cells.iter().map(place));
        for (row, code) in (first..).zip(levels.codes) {
            variants[own[code as usize]].1.rows.push(row);
        }
    }
    let mut by_key: BTreeMap<String, Vec<Variant>> = BTreeMap::new();
    for (key, variant) in variants.into_iter().filter(|(key, _)| !key.is_empty()) {
        by_key.entry(key).or_default().push(variant);
    }
    by_key.into_values().collect()
}

fn differs(subject: Subject<'_>, commonest: &Variant, other: &Variant) -> bool {
    if other.rows.len() < FEWEST_ROWS || are_from_two_files(&commonest.rows, &other.rows) {
        return false;
    }
    let least = if subject.answers.is_some() { 0.0 } else { LABEL_SEPARATION };
    separation(subject, [&commonest.rows, &other.rows], |_| false) > least
}

/// Whether one spelling takes over from the other for good, as where two files were joined. In a
/// file that is sorted by them, each has its rows in one run instead.
fn are_from_two_files(a: &[usize], b: &[usize]) -> bool {
    let is_one_run = |rows: &[usize]| rows[rows.len() - 1] - rows[0] + 1 == rows.len();
    let take_turns = a[0] < b[b.len() - 1] && b[0] < a[a.len() - 1];
    !(take_turns || is_one_run(a) && is_one_run(b))
}
