//! Finds the column that says when each row happened.

use super::evidence::Evidence;
use super::flow::{FEWEST_MOMENTS, Flow};
use super::name::Name;
use super::words;
use super::words::WordList;
use crate::data::table::{Calendar, Cell, Convention, is_time_of_day, month_number};

/// Each part of a date counts this many times as much as the next, which is more than that one ever is.
pub(crate) const PART_RADIX: f64 = 100.0;

/// When each row happened.
pub(crate) struct Timeline {
    /// Its column or, from the year down, the columns that make up a date.
    pub(crate) parts: Vec<usize>,
    /// In any unit that keeps their order, with NaN where it is not known.
    pub(crate) moments: Vec<f64>,
    /// Whether that unit is days since 1970.
    pub(crate) is_in_days: bool,
}

/// Whether a column of dates has only times of day.
pub(super) fn is_clock(column: &Evidence<'_>) -> bool {
    let words = column.table.blocks.iter().flat_map(|block| block.words(column.index));
    words.take(10).any(|(word, _)| is_time_of_day(word))
}

fn is_in_order(moments: &[f64]) -> bool {
    Flow::of(moments.iter().copied()).is_in_order()
}

/// The timeline of `columns`, if they have one: the first that the rows follow, or else the first.
pub(super) fn infer(columns: &[Evidence<'_>]) -> Option<Timeline> {
    let mut unordered = None;
    for column in columns.iter().filter(|column| !is_birth(column)) {
        let Some(certainty) = certainty(column, columns) else { continue };
        let timeline = of(column, columns);
        if !is_usable(&timeline.moments) {
            continue;
        }
        if is_in_order(&timeline.moments) {
            return Some(timeline);
        }
        if certainty == Certainty::InAnyOrder {
            unordered.get_or_insert(timeline);
        }
    }
    unordered
}

#[derive(PartialEq)]
enum Certainty {
    InAnyOrder,
    /// A `time` or an `hour` may be a duration, unless the rows follow it.
    IfInOrder,
}

fn certainty(column: &Evidence<'_>, all: &[Evidence<'_>]) -> Option<Certainty> {
    let name = Name::new(column.name());
    let profile = column.profile;
    if column.date_format.is_some() {
        return Some(if is_clock(column) { Certainty::IfInOrder } else { Certainty::InAnyOrder });
    }
    if profile.strays > 0 || profile.numbers == 0 {
        return None;
    }
    // A year with many rows is a feature.
    let is_yearly =
        name.words().eq(["year"]) && profile.is_mostly_distinct() && profile.low >= 1000.0;
    if name.has(words::DATES) && profile.low >= 1000.0
        || is_yearly
        || part(column, all, words::MONTH).is_some()
    {
        return Some(Certainty::InAnyOrder);
    }
    let is_counted =
        (name.has(words::PERIODS) || name.has(words::TIMESTAMPS)) && profile.is_mostly_distinct();
    (is_counted || name.has(words::DATES)).then_some(Certainty::IfInOrder)
}

/// Whether a column with this `name` may number the periods of some series.
pub(crate) fn is_named_as_a_period(name: &str) -> bool {
    let name = Name::new(name);
    name.has(words::PERIODS) || name.has(words::TIMESTAMPS) || name.has(words::DATES)
}

fn is_birth(column: &Evidence<'_>) -> bool {
    let name = column.name().to_lowercase();
    words::BIRTH_STEMS.iter().any(|word| name.contains(word))
        || Name::new(column.name()).has(words::BIRTHS)
}

/// A date that few rows have, such as that of a cancellation, cannot order them.
fn is_usable(moments: &[f64]) -> bool {
    let known = || moments.iter().filter(|moment| !moment.is_nan());
    let mut distinct = foldhash::HashSet::default();
    let has_enough =
        known().any(|moment| distinct.insert(moment.to_bits()) && distinct.len() >= FEWEST_MOMENTS);
    has_enough && 5 * known().count() >= 4 * moments.len()
}

/// The column that is named as `year` is, but for the `unit`: `order_month` for `order_year`.
fn part<'a>(
    year: &Evidence<'_>,
    all: &'a [Evidence<'a>],
    unit: WordList,
) -> Option<&'a Evidence<'a>> {
    let names = Name::new(year.name()).replacing(words::YEAR, unit);
    let is_named = |column: &&Evidence<'_>| names.contains(&Name::new(column.name()));
    (!names.is_empty()).then(|| all.iter().find(is_named)).flatten()
}

/// The timeline that `column` gives, with the help of any others that hold the rest of its date.
pub(super) fn of(column: &Evidence<'_>, all: &[Evidence<'_>]) -> Timeline {
    let read = |column: &Evidence<'_>| {
        // All go by the clock of the first, so that moments at different offsets fall in their true order.
        let words = column.table.blocks.iter().flat_map(|block| block.words(column.index));
        let moment = |cell: Cell<'_>| column.date_format?.moment(cell, Calendar::Iso);
        let offset = words.take(10).find_map(|(word, _)| moment(Cell::Word(word))?.offset);
        column.table.map_cells(column.index, |cell| {
            match (column.convention.cell(cell), column.date_format) {
                (cell, Some(_)) => moment(cell).map_or(f64::NAN, |moment| moment.days_at(offset)),
                (Cell::Number(value), None) => value,
                (Cell::Word(word), None) => part_value(word, column.convention).unwrap_or(f64::NAN),
                (Cell::Missing, None) => f64::NAN,
            }
        })
    };
    let mut moments = read(column);
    let mut parts = vec![column.index];
    let finer = [words::MONTH, words::DAY, words::HOUR]
        .into_iter()
        .map_while(|unit| part(column, all, unit));
    for part in finer.filter(|_| column.date_format.is_none()) {
        let values = read(part);
        // A day of the week, say, is no part of a date.
        if !is_mostly_known(&values) {
            break;
        }
        moments
            .iter_mut()
            .zip(values)
            .for_each(|(moment, value)| *moment = *moment * PART_RADIX + value);
        parts.push(part.index);
    }
    Timeline { parts, moments, is_in_days: column.date_format.is_some() }
}

/// The number that a `word` stands for, as a part of a date.
pub(crate) fn part_value(word: &str, convention: &Convention) -> Option<f64> {
    month_number(word).map(f64::from).or(convention.known_number(word))
}

fn is_mostly_known(values: &[f64]) -> bool {
    2 * values.iter().filter(|value| value.is_nan()).count() < values.len()
}
