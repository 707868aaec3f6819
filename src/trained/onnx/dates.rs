//! Dates, from their strings, as `data` reads them.

use std::f64::consts::TAU;

use super::builder::OnnxValue;
use super::date_fields::DateFields;
use crate::common::quoted;
use crate::data::{
    Calendar, Convention, Cycle, DAYS_PER_YEAR, Date, SECONDS_PER_DAY, abbreviations,
};

/// The days since 1970, or NaN where it is missing. A string that `predict` would read otherwise, or
/// refuse, stops the runtime.
pub(super) fn days<'a>(
    strings: OnnxValue<'a>,
    column: &str,
    date: &Date,
    convention: &Convention,
) -> OnnxValue<'a> {
    let builder = strings.builder;
    let is_iso = date.calendar == Calendar::Iso;
    let is_listed =
        strings.looked_up(convention.missing_spellings().map(|text| (text, 1)), 0).number();
    let is_missing = is_listed.binary("Equal", 1.0).binary("Or", strings.matches(r"\D*"));
    let DateFields { year, month, day, hour, minute, second, has_other_words, is_doubtful } =
        DateFields::of(strings, date.format);

    let faults = is_doubtful.number() + has_unseen_offset(strings, &date.offsets);
    let faults = is_missing.choose(0.0, faults);

    let name = format!(
        "{} needs dates as training had them, with no offset that training lacked",
        quoted(column)
    );
    let zero = faults.assert_zero(name);

    // Of a date such as 2021-W07-3, the month is its week and the day is its weekday.
    let is_a_week = strings.matches(r"[\d -]*W\d.*");
    let one = builder.scalar(1.0);
    let first_monday = |year: OnnxValue<'a>| {
        let fourth = civil(year, one, builder.scalar(4.0));
        fourth - weekday(fourth)
    };
    let first_week = if is_iso { first_monday(year) } else { civil(year, one, one) };
    let weeks =
        if is_iso { (first_monday(year + 1.0) - first_week) / 7.0 } else { builder.scalar(53.0) };
    let month_length = if is_iso {
        civil(year, month + 1.0, one) - civil(year, month, one)
    } else {
        builder.scalar(31.0)
    };
    let ranges = [
        (year, 1000.0, builder.scalar(2999.0)),
        (month, 1.0, is_a_week.choose(weeks, 12.0)),
        (day, 1.0, is_a_week.choose(7.0, month_length)),
        (hour, 0.0, builder.scalar(24.0)),
        (minute, 0.0, builder.scalar(59.0)),
        (second, 0.0, builder.scalar(60.0)),
    ];
    let is_read = is_missing.binary("Or", has_other_words).unary("Not");
    let is_known = ranges.into_iter().fold(is_read, |is_known, (field, low, high)| {
        is_known.binary("And", field.binary("Equal", field.clamp(low, high)))
    });
    let midnight =
        is_a_week.choose(first_week + (month - 1.0) * 7.0 + day - 1.0, civil(year, month, day));
    let time = (hour * 3600.0 + minute * 60.0 + second) / SECONDS_PER_DAY;
    is_known.choose(midnight + time, f64::NAN) + zero
}

/// 1 for each string whose offset or zone `predict` would convert, since it is not `known`.
fn has_unseen_offset<'a>(strings: OnnxValue<'a>, known: &[i32]) -> OnnxValue<'a> {
    if known.is_empty() {
        return strings.builder.scalar(0.0);
    }
    let has_any = strings.matches(&format!("{TIME}(Z|[+-][\\d:]+){AFTER_AN_OFFSET}"));
    let is_unseen = has_any.binary("And", strings.matches(&any_of_offsets(known)).unary("Not"));
    let unseen_zones = Vec::from_iter(
        abbreviations().filter(|(_, offset)| !known.contains(offset)).map(|(name, _)| name),
    );
    let has_unseen_zone =
        strings.matches(&format!(r"{TIME}({})( \d{{4}})?", unseen_zones.join("|")));
    is_unseen.binary("Or", has_unseen_zone).number()
}

/// Patterns for all up to the end of a time, and for the zone's name or year that may end a string.
const TIME: &str = r"(.*:[\d.]+|\d{8}[T _]\d+) ?([AaPp][Mm] ?)?";
const AFTER_AN_OFFSET: &str = r"([ \[\]].*)?";

/// A pattern for a time that ends with one of `offsets`, which are in seconds.
fn any_of_offsets(offsets: &[i32]) -> String {
    let spellings = |&seconds: &i32| {
        let sign = if seconds < 0 { '-' } else { '+' };
        match [seconds.abs() / 3600, seconds.abs() / 60 % 60] {
            [0, 0] => "Z|[+-]00(:?00)?".to_owned(),
            [hours, 0] => format!("[{sign}]{hours:02}(:?00)?"),
            [hours, minutes] => format!("[{sign}]{hours:02}:?{minutes:02}"),
        }
    };
    format!("{TIME}({}){AFTER_AN_OFFSET}", Vec::from_iter(offsets.iter().map(spellings)).join("|"))
}

/// Years start in March here, so leap days come last.
fn civil<'a>(year: OnnxValue<'a>, month: OnnxValue<'a>, day: OnnxValue<'a>) -> OnnxValue<'a> {
    let is_early = month.binary("Less", 3.0).number();
    let year = year - is_early;
    let from_march = month - 3.0 + is_early * 12.0;
    let leap_days = (year / 4.0).floor() - (year / 100.0).floor() + (year / 400.0).floor();
    year * 365.0 + leap_days + ((from_march * 153.0 + 2.0) / 5.0).floor() + day - 719_469.0
}

/// From 0 for Monday.
fn weekday(days: OnnxValue<'_>) -> OnnxValue<'_> {
    let since_a_monday = days.floor() + 3.0;
    since_a_monday - (since_a_monday / 7.0).floor() * 7.0
}

/// What [`Cycle::value`] gives.
pub(super) fn wave(cycle: Cycle, input: usize, days: OnnxValue<'_>) -> OnnxValue<'_> {
    let turns = match cycle {
        Cycle::Week => return weekday(days).binary("Equal", input as f64).number(),
        Cycle::Year { .. } => days / DAYS_PER_YEAR,
        Cycle::Day { .. } => days,
    };
    // A cosine is a sine that is a quarter of a turn ahead.
    let turns = turns * (input / 2 + 1) as f64 + (input % 2) as f64 / 4.0;
    days.is_nan().choose(0.0, ((turns - turns.floor()) * TAU).unary("Sin"))
}
