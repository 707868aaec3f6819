//! Tells text that can be learned from by its words, from names, codes and categories.

use foldhash::HashSet;

use super::evidence::Evidence;
use crate::data::limits::TINY;
use crate::data::table::Table;
use crate::data::text::{is_emoji, is_letter, is_unspaced};
use crate::numeric::odd_stride;

/// Distinct cells that are looked at.
const SAMPLE: usize = 500;

/// The words that cells need on average, if most of them differ and if not.
const WORDS_IF_DISTINCT: f64 = 2.5;
const WORDS_IF_REPEATED: f64 = 4.0;

/// With no more values than this, and most of them repeated, sentences are categories.
const MOST_ANSWERS: usize = 200;

/// Those between spaces that are mostly letters. An unspaced script has about one for every two letters.
fn word_count(text: &str) -> f64 {
    let is_a_word = |stretch: &&str| {
        let letters = stretch.chars().filter(|&c| is_letter(c) && !c.is_numeric()).count();
        letters >= 2 && 2 * letters > stretch.chars().count() || stretch.starts_with(is_emoji)
    };
    let spaced = text.split_whitespace().filter(is_a_word).count() as f64;
    spaced.max(text.chars().filter(|&c| is_unspaced(c)).count() as f64 / 2.0)
}

/// That of the distinct cells of the column at `index`, from all over the table. It is 0 if they are few.
pub(super) fn mean_word_count(table: &Table, index: usize) -> f64 {
    let cells = || table.blocks.iter().flat_map(|block| block.words(index)).map(|(text, _)| text);
    let count: usize = table.blocks.iter().map(|block| block.columns[index].spellings.len()).sum();
    let sample: HashSet<&str> = cells().step_by(odd_stride(count / SAMPLE)).collect();
    if sample.len() <= TINY / 2 {
        return 0.0;
    }
    sample.iter().map(|text| word_count(text)).sum::<f64>() / sample.len() as f64
}

pub(super) fn has_sentences(table: &Table, index: usize) -> bool {
    mean_word_count(table, index) >= WORDS_IF_DISTINCT
}

pub(super) fn is_text(column: &Evidence<'_>) -> bool {
    let profile = column.profile;
    let needed = match profile.is_mostly_distinct() {
        true => WORDS_IF_DISTINCT,
        false if profile.distinct() > MOST_ANSWERS => WORDS_IF_REPEATED,
        false => return false,
    };
    profile.words > profile.numbers && mean_word_count(column.table, column.index) >= needed
}
