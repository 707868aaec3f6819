//! A table in memory: its cells, how they are packed, and what they mean.

mod binding;
mod block;
mod calendar;
mod cell;
mod codes;
mod column;
mod convention;
mod date_words;
mod dates;
mod heading;
mod notation;
mod numbers;
mod numerals;
mod pairs;
mod rows;
mod skipped;
mod spelled;
mod spreading;
mod typed;
mod words;
mod zones;

pub(crate) use binding::{Binding, Bound};
pub(crate) use block::{Block, Cells};
pub(crate) use calendar::{Calendar, SECONDS_PER_DAY, civil_date, date_text};
#[cfg(test)]
pub(crate) use cell::MISSING_AMONG_NUMBERS;
pub use cell::{Cell, Decimal, Matching};
pub(crate) use cell::{
    Fraction, MISSING, POWERS_OF_TEN, among_numbers, is_padded_code, is_usual_mark, leading_number,
    number, trimmed,
};
pub use column::{Column, ColumnOptions, Pick, Role, Task};
pub(crate) use convention::{
    Convention, Digits, FALSE, Marks, Strays, TRUE, has_digit, id_prefix, truth,
};
pub(crate) use date_words::{CJK_MARKS, MONTHS, WEEKDAYS, is_time_of_day, month_number};
pub use dates::DateOrder;
pub(crate) use dates::{DateFormat, unsettled_order};
pub(crate) use heading::{Declared, Heading, name_key};
pub(crate) use notation::{Notation, Unit, split_unit, strip_bound};
pub(crate) use numbers::{Keep, Numbers};
pub(crate) use numerals::{Numerals, note_numeral};
pub(crate) use pairs::{ByIndex, PairList, Pairs, column_of, indexed};
pub use rows::Table;
pub(crate) use rows::check_size;
pub(crate) use skipped::Skipped;
pub use spelled::Spelled;
pub(crate) use spreading::{Spreading, index_name};
pub use typed::Values;
pub(crate) use words::Words;
pub(crate) use zones::abbreviations;
