//! LIBSVM's rows: a label, and then `index:value` for each number that is not 0.

use crate::common::quoted;
use crate::data::limits;
use crate::data::table::{POWERS_OF_TEN, PairList, column_of, indexed};

/// Those of its columns. Only a file for ranking has the last.
const NAMES: [&str; 3] = ["features", "label", "qid"];

/// Lines that tell whether a file is one.
const SAMPLE: usize = 20;

/// `line` without its comment and padding.
pub(super) fn statement(line: &str) -> &str {
    line[..memchr::memchr(b'#', line.as_bytes()).unwrap_or(line.len())].trim_ascii()
}

/// The label, which rows to predict may lack, and the pairs.
pub(super) fn split(statement: &str) -> (&str, &str) {
    let (label, pairs) = statement.split_at(statement.find([' ', '\t']).unwrap_or(statement.len()));
    if label.contains(':') { ("", statement) } else { (label, pairs) }
}

/// The query that a row's `pairs` lead with, or else nothing.
pub(super) fn query(pairs: &str) -> &str {
    pairs
        .trim_ascii_start()
        .strip_prefix("qid:")
        .and_then(|rest| rest.split([' ', '\t']).next())
        .unwrap_or_default()
}

/// Those of the columns of a file with this `start`.
pub(super) fn names(start: &str) -> Vec<String> {
    let first = start.split(['\n', '\r']).map(statement).find(|line| !line.is_empty());
    let has_queries = first.is_some_and(|line| !query(split(line).1).is_empty());
    NAMES[..2 + usize::from(has_queries)].iter().map(|&name| name.into()).collect()
}

/// Whether most rows at the `start` of a file are pairs, or lead with two. The rest are then its faults.
pub(super) fn is_libsvm(start: &str) -> bool {
    let lines = start.split(['\n', '\r']).map(statement).filter(|line| !line.is_empty());
    let rows: Vec<(&str, &str)> =
        lines.take(SAMPLE).map(split).filter(|(_, pairs)| !pairs.is_empty()).collect();
    let is_a_row = |(label, pairs): &&(&str, &str)| {
        let words = pairs.split_ascii_whitespace().take(2);
        // Several labels are whole numbers with commas between. Other cells before a pair are a table's.
        let are_labels =
            !label.contains(',') || label.split(',').all(|label| label.parse::<u32>().is_ok());
        are_labels && !label.contains([';', '|']) && words.map(pair).all(|pair| pair.is_ok())
    };
    // A table can have times of day, but those have leading zeros, or a header.
    let is_a_time = |word: &str| word.starts_with('0') && word.find(':') == Some(2);
    let has_times = rows.iter().any(|(_, pairs)| pairs.split_ascii_whitespace().any(is_a_time));
    let has_no_header = rows.first().is_some_and(|(_, pairs)| pairs.contains(':'));
    has_no_header && !has_times && 2 * rows.iter().filter(is_a_row).count() >= rows.len()
}

/// The number that up to 8 digits at the start of `bytes` make, and how many they are. All 8 bytes
/// are worked on at once, since a loop's end could not be foreseen.
#[inline(always)]
fn leading_digits(bytes: &[u8]) -> Option<(u64, usize)> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let digits = u64::from_le_bytes(*bytes.first_chunk()?) ^ (u64::from(b'0') * EACH);
    let others = (digits | digits.wrapping_add(0x76 * EACH)) & (0x80 * EACH);
    let count = others.trailing_zeros() / 8;
    let ones = digits.unbounded_shl(64 - 8 * count);
    let twos = ones.wrapping_mul(10).wrapping_add(ones >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = twos.wrapping_mul(100).wrapping_add(twos >> 16) & 0x0000_FFFF_0000_FFFF;
    Some((fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xFFFF_FFFF, count as usize))
}

/// A plain pair and a space at the start of `bytes`, as nearly all are, and its length.
#[inline(always)]
fn leading_pair(bytes: &[u8]) -> Option<(u32, f64, usize)> {
    let (index, colon) = leading_digits(bytes).filter(|&(_, count)| count > 0)?;
    let (value, length) = match bytes[colon..].strip_prefix(b":")? {
        [whole @ b'0'..=b'9', b'.', rest @ ..]
            if let Some((fraction, count @ ..8)) = leading_digits(rest)
                && rest[count] == b' ' =>
        {
            // Both sides are exact, so the division rounds correctly.
            let scale = POWERS_OF_TEN[count];
            ((f64::from(whole - b'0') * scale + f64::from(fraction as u32)) / scale, count + 2)
        }
        [whole @ b'0'..=b'9', b' ', ..] => (f64::from(whole - b'0'), 1),
        rest => fast_float2::parse_partial::<f64, _>(rest).ok().filter(|&(value, length)| {
            value.abs() <= limits::MAGNITUDE && rest.get(length).is_none_or(|&next| next == b' ')
        })?,
    };
    Some((index as u32, value, colon + 1 + length))
}

/// Any other word. `None` for the `qid` of a file for ranking.
fn pair(word: &str) -> Result<Option<(u32, f64)>, String> {
    let refuse = |why: &str| format!("{} {why}", quoted(word));
    let (index, value) =
        word.split_once(':').ok_or_else(|| refuse("is not a pair of the form index:value"))?;
    if index == "qid" {
        return Ok(None);
    }
    let index = index
        .parse()
        .map_err(|_| refuse("needs an index that is a whole number from 0 to 4294967295"))?;
    let value =
        fast_float2::parse::<f64, _>(value).ok().filter(|value| value.abs() <= limits::MAGNITUDE);
    Ok(Some((
        index,
        value
            .ok_or_else(|| refuse("needs a value that is a finite number, with a decimal point"))?,
    )))
}

/// Adds the pairs of `text` to `list` as a row, or says what is wrong with them.
pub(in crate::data) fn read(text: &str, list: &mut PairList) -> Result<(), String> {
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut last = None;
    let mut is_in_order = true;
    while at < bytes.len() {
        if bytes[at].is_ascii_whitespace() {
            at += 1;
            continue;
        }
        let (found, length) = match leading_pair(&bytes[at..]) {
            Some((index, value, length)) => (Some((index, value)), length),
            None => {
                let word = text[at..].split_ascii_whitespace().next().unwrap_or_default();
                (pair(word)?, word.len())
            }
        };
        if let Some((index, value)) = found {
            (is_in_order, last) = (is_in_order & (last < Some(index)), Some(index));
            list.push(column_of(index), value);
        }
        at += length + 1;
    }
    if !is_in_order {
        let mut sorted = Vec::from_iter(list.row(list.rows()).map(|pair| indexed(pair).0));
        sorted.sort_unstable();
        if let Some([twice, _]) = sorted.array_windows().find(|[a, b]| a == b) {
            return Err(format!("this row has the index {twice} twice"));
        }
    }
    list.end_row();
    Ok(())
}
