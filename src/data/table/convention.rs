//! How the cells of one column are understood: which are missing, and which are the same.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::cell::{Cell, Matching, among_numbers, is_usual_mark};
use super::notation::Notation;
use super::spelled::Spelled;
use crate::data::limits;

/// Part of the model file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Convention {
    pub(crate) matching: Matching,
    pub(crate) marks: Marks,
    pub(crate) strays: Strays,
    /// The loose keys of other words that mean "missing".
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) missing_words: Vec<String>,
    /// Codes such as -999.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) missing_numbers: Vec<f64>,
    /// Whether it holds truth values, so that `True`, `yes` and 1 are the same.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_truth: bool,
    /// Spellings that are categories of their own, though `matching` would merge them with another. In order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) apart: Vec<String>,
    pub(crate) digits: Digits,
    /// Whether only the start of an id such as `309_1` counts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_prefix: bool,
    /// How its numbers are written, if with more than digits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) notation: Option<Notation>,
}

/// What a category that is all digits is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Digits {
    /// Every digit counts, however many there are, and a spreadsheet may have stripped leading zeros.
    #[default]
    Code,
    /// The nearest `f64`, unless it has leading zeros. Models from files before version 3 have this.
    Number,
}

/// Which of the usual marks, such as `NA` and `?`, are missing values among words. Among numbers
/// they can be nothing else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Marks {
    #[default]
    All,
    /// `NA` is North America, or Namibia.
    AllButNa,
    /// They, and any other word with no digit: those of a target whose labels are numbers.
    AllAndWords,
    None,
}

/// What any other word among numbers is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Strays {
    #[default]
    Refused,
    /// One with a digit may be a mistyped number, and is refused.
    MissingWithoutDigits,
    Missing,
}

pub(crate) fn has_digit(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit())
}

/// `309` of `309_1`.
pub(crate) fn id_prefix(word: &str) -> Option<&str> {
    let (prefix, count) = word.rsplit_once(['_', '-', '/', '#'])?;
    let is_count =
        (1..=3).contains(&count.len()) && count.bytes().all(|byte| byte.is_ascii_digit());
    (is_count && has_digit(prefix)).then_some(prefix)
}

pub(crate) const TRUE: [&str; 4] = ["true", "t", "yes", "y"];
pub(crate) const FALSE: [&str; 4] = ["false", "f", "no", "n"];

/// What `cell` says, if it is a way to write true or false.
pub(crate) fn truth(cell: Cell<'_>) -> Option<bool> {
    let is = |word: &str, any: [&str; 4]| any.iter().any(|known| word.eq_ignore_ascii_case(known));
    match cell {
        Cell::Number(1.0) => Some(true),
        Cell::Number(0.0) => Some(false),
        Cell::Word(word) if is(word.trim_end_matches('.'), TRUE) => Some(true),
        Cell::Word(word) if is(word.trim_end_matches('.'), FALSE) => Some(false),
        _ => None,
    }
}

impl Convention {
    /// The same, with `cell` as one more way to write a missing value.
    pub(crate) fn with_missing(mut self, cell: Cell<'_>) -> Self {
        match cell {
            Cell::Number(code) => self.missing_numbers.push(code),
            Cell::Word(_) => self.missing_words.push(Matching::Loose.key(cell).into_owned()),
            Cell::Missing => {}
        }
        self
    }

    /// `written`, or `Cell::Missing` if that is what it means.
    #[inline]
    pub(crate) fn cell<'a>(&self, written: Cell<'a>) -> Cell<'a> {
        let is_missing = match written {
            Cell::Number(value) => self.missing_numbers.contains(&value),
            Cell::Word(word) => self.is_missing_word(word),
            Cell::Missing => true,
        };
        if is_missing { Cell::Missing } else { written }
    }

    fn is_missing_word(&self, word: &str) -> bool {
        let is_mark = match self.marks {
            Marks::All => is_usual_mark(word),
            Marks::AllButNa => is_usual_mark(word) && !word.eq_ignore_ascii_case("NA"),
            Marks::AllAndWords => !has_digit(word),
            Marks::None => false,
        };
        is_mark
            || self.missing_words.iter().any(|key| *key == Matching::Loose.key(Cell::Word(word)))
    }

    /// The text that cells of the same category share. That of a missing cell is empty.
    pub(crate) fn key<'a>(&self, written: impl Into<Spelled<'a>>) -> Cow<'a, str> {
        let written = written.into();
        let cell = self.cell(written.cell);
        if let (true, Cell::Word(word)) = (self.is_prefix, cell)
            && let Some(prefix) = id_prefix(word)
        {
            return self.matching.key(Cell::Word(prefix));
        }
        if let Some(truth) = truth(cell).filter(|_| self.is_truth) {
            return if truth { "true" } else { "false" }.into();
        }
        if cell != Cell::Missing && !self.apart.is_empty() {
            let text = written.text();
            if self.apart.binary_search_by(|own| own.as_str().cmp(&text)).is_ok() {
                return format!("{text} (as written)").into();
            }
        }
        let digits =
            written.long_digits().filter(|_| self.digits == Digits::Code && cell != Cell::Missing);
        digits.map_or_else(|| self.matching.key(cell), Cow::from)
    }

    /// A cell of a column of text. A missing one is empty.
    pub(crate) fn text<'a>(&self, written: Cell<'a>) -> Cow<'a, str> {
        match self.cell(written) {
            Cell::Word(text) => text.into(),
            other => Matching::Exact.key(other),
        }
    }

    /// What `word` stands for among numbers, with NaN for a missing value, if it is not stray.
    pub(crate) fn known_number(&self, word: &str) -> Option<f64> {
        if self.is_missing_word(word) {
            return Some(f64::NAN);
        }
        let truth = truth(Cell::Word(word)).filter(|_| self.is_truth);
        let noted = || {
            self.noted_number(word)
                .map(|value| if self.missing_numbers.contains(&value) { f64::NAN } else { value })
        };
        truth.map(f64::from).or_else(|| among_numbers(word)).or_else(noted)
    }

    /// What `word` stands for in its notation.
    pub(crate) fn noted_number(&self, word: &str) -> Option<f64> {
        self.notation.as_ref()?.value(word).filter(|value| value.abs() <= limits::MAGNITUDE)
    }

    /// Whether a stray `word` is a missing value, rather than an error.
    pub(crate) fn forgives(&self, word: &str) -> bool {
        match self.strays {
            Strays::Refused => false,
            Strays::MissingWithoutDigits => !has_digit(word),
            Strays::Missing => true,
        }
    }
}
