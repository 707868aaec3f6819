//! Decides whether a column is numbers, categories, or better left out.

use foldhash::HashMap;

use super::profile::Profile;
use super::{Role, dates, name_words};
use crate::data::cell::{Cell, Matching};
use crate::data::table::Table;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::text::quoted;

/// Below this many rows, a table is too small to judge columns by or to validate on.
pub(crate) const TINY: usize = 20;

/// One column, and what it is compared with.
pub(super) struct Candidate<'a> {
    pub(super) table: &'a Table,
    pub(super) index: usize,
    pub(super) profile: &'a Profile,
    pub(super) answers: &'a Matrix,
    /// 0 for regression.
    pub(super) classes: usize,
    pub(super) matching: Matching,
}

/// Why a column is left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    RowNumber,
    Target,
    Id,
    Date,
    FreeText,
    Constant,
    Empty,
    Asked,
}

impl Reason {
    pub(super) fn text(self) -> &'static str {
        match self {
            Self::RowNumber => "it numbers the rows",
            Self::Target => "it only re-spells the target",
            Self::Id => "it looks like an id",
            Self::Date => "it holds dates or times",
            Self::FreeText => "it is free text or an id: most of its values differ",
            Self::Constant => "it is the same in every row",
            Self::Empty => "it is empty",
            Self::Asked => "--ignore says so",
        }
    }
}

impl Candidate<'_> {
    fn name(&self) -> &str {
        &self.table.heading.names[self.index]
    }

    /// Numbers or categories, with a notice where that is a guess.
    pub(super) fn kind(&self) -> Result<(Role, Option<String>)> {
        let (profile, name) = (self.profile, quoted(self.name()));
        let guess = |why: String| {
            Ok((
                Role::Categorical,
                Some(format!("Took {name} as categories, since {why} (--numeric overrules)")),
            ))
        };
        let Some((place, word)) = &profile.first_stray else {
            return match profile.codes {
                // One value or a blank is a flag.
                0 if profile.low == profile.high && profile.numbers < profile.rows => {
                    Ok((Role::Categorical, None))
                }
                0 if profile.numbers == 0 && profile.words > 0 => Ok((Role::Categorical, None)),
                0 => Ok((Role::Numeric, None)),
                _ => guess("it has codes with leading zeros".into()),
            };
        };
        let word = quoted(word);
        if 2 * profile.foreign_numbers > profile.strays && profile.distinct() > 10 {
            let (here, other) =
                (self.table.heading.decimal.name(), self.table.heading.decimal.other().name());
            return Err(place.clone().error(format!(
                "{word} has a decimal {other}, but the file is read with a decimal {here}. Mend the cell, or use --decimal {other}, --categorical or --ignore"
            )));
        }
        let has_few_numbers = profile.distinct_numbers <= 10;
        let is_mostly_words = profile.strays >= profile.numbers + profile.codes;
        // Levels such as 0, 1, 2, 3+, or codes such as tickets, of which some happen to be digits.
        let is_levels = has_few_numbers
            && profile.rarest_stray >= 3
            && 100 * profile.rarest_stray >= profile.rows;
        let is_codes = profile.distinct_words >= 20
            && profile.is_whole
            && 10 * profile.strays > profile.filled();
        if is_mostly_words
            && (has_few_numbers || profile.distinct_words > 2)
            && 2 * profile.numbers < profile.strays
        {
            return Ok((Role::Categorical, None));
        }
        if is_levels || is_codes || profile.codes > 0 || is_mostly_words && has_few_numbers {
            return guess(format!(
                "it has words among its numbers, such as {word} on line {}",
                place.line.unwrap_or(1)
            ));
        }
        let is_under_header =
            self.table.heading.has_header && place.line == Some(self.table.blocks[0].line(0));
        let mend = if is_under_header {
            "Mend the cell (if the line is the real header, use --skip; if it is units, delete it)"
        } else {
            "Mend the cell"
        };
        Err(place.clone().error(format!(
            "{word} is not a number, though the column's other values are. {mend}, or name the column in --numeric (words become missing values), --categorical or --ignore"
        )))
    }

    /// Why to leave it out whatever its cells are, so that a stray word in it stops nothing.
    pub(super) fn useless(&self) -> Option<Reason> {
        let (profile, heading) = (self.profile, &self.table.heading);
        let words = name_words(self.name());
        let is = |word: Option<&String>, any: &[&str]| {
            word.is_some_and(|word| any.contains(&word.as_str()))
        };
        let says_id =
            [words.first(), words.last()].into_iter().any(|word| is(word, &["id", "uuid", "guid"]));
        let is_unnamed = heading.has_header
            && (words.is_empty() || self.name() == super::Heading::default_name(self.index));
        let says_row = is_unnamed
            || is(words.first(), &["unnamed"])
            || is(words.last(), &["index", "idx", "key", "row", "no", "nr", "num", "number"]);
        let is_unique = profile.distinct_share() > 0.9 && profile.is_whole;
        let is_tiny = profile.rows < TINY;
        let has_long_numbers = profile.low >= 1000.0 && profile.high >= 1e5;
        if profile.filled() == 0 {
            Some(Reason::Empty)
        } else if profile.distinct() == 1 && profile.filled() == profile.rows {
            Some(Reason::Constant)
        } else if profile.counts_rows()
            && profile.rows > 2
            && (says_id || says_row || !is_tiny && !self.predicts_a_number())
        {
            Some(Reason::RowNumber)
        } else if says_id && profile.is_whole && (is_unique || profile.distinct() > TINY)
            || !is_tiny
                && is_unique
                && (says_row && profile.distinct_share() > 0.99
                    || !heading.has_header && self.index == 0 && has_long_numbers)
        {
            Some(Reason::Id)
        } else if !is_tiny
            && dates::is_dates(self.table, self.index, profile)
            && profile.distinct() > 4
        {
            Some(Reason::Date)
        } else {
            None
        }
    }

    /// Why to leave out a column of this `kind`.
    pub(super) fn misleading(&self, kind: Role) -> Option<Reason> {
        if self.profile.rows < TINY {
            None
        } else if self.respells_target() {
            Some(Reason::Target)
        } else {
            let is_free = kind == Role::Categorical
                && self.profile.is_mostly_distinct()
                && self.profile.distinct() > TINY / 2;
            is_free.then_some(Reason::FreeText)
        }
    }

    /// Whether a count such as x = 1…100 is a real feature: it follows a numeric target that the
    /// rows were not simply sorted by.
    fn predicts_a_number(&self) -> bool {
        let pairs = || {
            self.answers.iter().enumerate().filter(|(_, y)| !y.is_nan()).map(|(x, y)| (x as f64, y))
        };
        let values = || pairs().map(|(_, y)| y);
        if self.classes > 0 || values().is_sorted() || values().map(|y| -y).is_sorted() {
            return false;
        }
        let count = pairs().count() as f64;
        let (x0, y0) = pairs().fold((0.0, 0.0), |(a, b), (x, y)| (a + x / count, b + y / count));
        let [xy, xx, yy] = pairs()
            .map(|(x, y)| (x - x0, y - y0))
            .fold([0.0; 3], |[xy, xx, yy], (x, y)| [xy + x * y, xx + x * x, yy + y * y]);
        xy * xy / (xx * yy) > (16.0 / count).max(0.1)
    }

    /// Whether its values and the classes pair off one to one, or it copies a numeric target.
    fn respells_target(&self) -> bool {
        if self.classes > 0 && self.profile.distinct() > self.classes
            || 2 * self.profile.filled() < self.profile.rows
        {
            return false;
        }
        let mut answers = self.answers.iter();
        if self.classes == 0 {
            let is_same = |value: f64| {
                answers.next().is_some_and(|y| y == value || y.is_nan() || value.is_nan())
            };
            return self.profile.numbers > self.profile.words
                && self
                    .table
                    .blocks
                    .iter()
                    .flat_map(|block| block.numbers(self.index))
                    .all(is_same);
        }
        let mut class_of: HashMap<String, usize> = HashMap::default();
        for block in &self.table.blocks {
            let levels = block.levels(self.index);
            let mut seen = vec![f64::NAN; levels.cells.len()];
            for (&code, answer) in levels.codes.iter().zip(&mut answers) {
                let cell = levels.cells[code as usize].0;
                if cell == Cell::Missing || answer.is_nan() || seen[code as usize] == answer {
                    continue;
                }
                seen[code as usize] = answer;
                if *class_of.entry(self.matching.key(cell).into_owned()).or_insert(answer as usize)
                    != answer as usize
                {
                    return false;
                }
            }
        }
        let covered: foldhash::HashSet<usize> = class_of.values().copied().collect();
        class_of.len() == self.classes && covered.len() == self.classes
    }
}
