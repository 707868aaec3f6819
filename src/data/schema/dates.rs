//! Notices columns of dates or times, and whether they run in order.

use smallvec::SmallVec;

use super::name::Name;
use super::profile::Profile;
use crate::data::cell::Cell;
use crate::data::table::Table;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Rows that are in the order of time.
#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    pub(crate) column: String,
    pub(crate) newest_first: bool,
}

/// A moment's fields from the largest unit down, once with the day first and once with the month
/// first. Only their order matters, so an ambiguous date needs no guess.
type Readings = [SmallVec<[u32; 8]>; 2];

fn moment(text: &str) -> Option<Readings> {
    let text = text.to_ascii_lowercase();
    let (mut fields, mut month, mut half_day) = (SmallVec::<[(u32, usize); 8]>::new(), None, None);
    let mut rest = text.as_str();
    while let Some(first) = rest.chars().next() {
        let is_alike =
            |c: char| c.is_ascii_alphanumeric() && c.is_ascii_digit() == first.is_ascii_digit();
        let (token, after) = match first {
            '-' | '/' | '.' | ':' | ',' | ' ' | '+' => rest.split_at(1),
            _ if first.is_ascii_alphanumeric() => {
                rest.split_at(rest.find(|c| !is_alike(c)).unwrap_or(rest.len()))
            }
            _ => return None,
        };
        let abbreviates = |name: &&str| token.len() >= 3 && name.starts_with(token);
        match token {
            _ if first.is_ascii_digit() => fields.push((token.parse().ok()?, token.len())),
            "am" | "pm" => half_day = Some(if token == "pm" { 12 } else { 0 }),
            "t" | "z" | "q" | "w" | "utc" | "gmt" | "st" | "nd" | "rd" | "th" => {}
            _ if !first.is_ascii_alphabetic() || WEEKDAYS.iter().any(abbreviates) => {}
            _ => month = Some(MONTHS.iter().position(abbreviates)? as u32 + 1),
        }
        rest = after;
    }

    let year = |(value, digits): (u32, usize)| match digits {
        2 => Some(value + if value < 69 { 2000 } else { 1900 }),
        4 => Some(value).filter(|year| (1000..3000).contains(year)),
        _ => None,
    };
    let before_time = text.split(':').next().unwrap_or_default();
    let is_time = text.contains(':') && before_time.bytes().all(|byte| byte.is_ascii_digit());
    let (dates, used) = match (month, &fields[..]) {
        (None, _) if is_time && fields.len() >= 2 => ([[1, 1, 1]; 2], 0),
        (None, &[y @ (_, 4), (m, ..=2), (d, ..=2), ..]) => ([[year(y)?, m, d]; 2], 3),
        (None, &[(a, ..=2), (b, ..=2), y, ..]) => ([[year(y)?, b, a], [year(y)?, a, b]], 3),
        (None, &[y @ (_, 4), (part, ..=2)] | &[(part, ..=2), y @ (_, 4)]) if part <= 53 => {
            ([[year(y)?, 1, part]; 2], 2)
        }
        (Some(m), &[y @ (_, 4), (d, ..=2), ..] | &[(d, ..=2), y, ..]) => ([[year(y)?, m, d]; 2], 2),
        (Some(m), &[y]) => ([[year(y)?, m, 1]; 2], 1),
        _ => return None,
    };
    let mut time: SmallVec<[u32; 8]> = fields[used..].iter().map(|&(value, _)| value).collect();
    if let (Some(hour), Some(half_day)) = (time.first_mut(), half_day) {
        *hour = *hour % 12 + half_day;
    }
    let is_date = |[_, month, day]: &[u32; 3]| (1..=12).contains(month) && (1..=53).contains(day);
    dates
        .iter()
        .any(is_date)
        .then(|| dates.map(|date| date.into_iter().chain(time.iter().copied()).collect()))
}

/// Whether nearly all of a column's first words are dates or times.
pub(super) fn is_dates(table: &Table, column: usize, profile: &Profile) -> bool {
    let words = table.blocks.iter().flat_map(|block| &block.columns[column].spellings);
    let parsed: Vec<bool> = words.take(100).map(|word| moment(&word.text).is_some()).collect();
    profile.words > 10 * profile.numbers
        && 10 * parsed.iter().filter(|&&is| is).count() >= 9 * parsed.len()
}

/// Whether a column of numbers is named or written as a time. A year with many rows is a feature.
pub(super) fn is_numeric_time(name: &str, profile: &Profile) -> bool {
    let name = Name::new(name);
    let says = |any: &[&str]| name.has(any);
    let is_compact_date = |value: f64| {
        (1900.0..2100.0).contains(&(value / 10_000.0))
            && (1.0..=12.0).contains(&(value / 100.0 % 100.0).floor())
            && (1.0..=31.0).contains(&(value % 100.0))
    };
    says(&["date", "datetime", "timestamp"])
        || says(&["time", "year", "month", "week", "day", "hour", "period", "t", "ts"])
            && profile.is_mostly_distinct()
        || profile.is_whole && is_compact_date(profile.low) && is_compact_date(profile.high)
}

/// The column as a timeline, if it runs forwards or backwards. Real logs have a few rows out of
/// place, and shuffled dates go against the flow half of the time.
pub(super) fn timeline(table: &Table, column: usize) -> Option<Timeline> {
    let mut steps = [(0usize, 0usize); 2];
    let mut count = |reading: usize, order: Option<std::cmp::Ordering>| {
        steps[reading].0 += usize::from(order == Some(std::cmp::Ordering::Less));
        steps[reading].1 += usize::from(order == Some(std::cmp::Ordering::Greater));
    };
    let (mut last_moment, mut last_number) = (None::<Readings>, f64::NAN);
    table.each_cell(column, |cell| match cell {
        Cell::Number(number) => {
            count(0, std::mem::replace(&mut last_number, number).partial_cmp(&number))
        }
        Cell::Word(word) => {
            let Some(now) = moment(word) else { return };
            if let Some(last) = &last_moment {
                (0..2).for_each(|reading| count(reading, last[reading].partial_cmp(&now[reading])));
            }
            last_moment = Some(now);
        }
        Cell::Missing => {}
    });
    steps.into_iter().find_map(|(forwards, backwards)| {
        let (with, against) = (forwards.max(backwards), forwards.min(backwards));
        (with >= 4 && 50 * against <= with).then(|| Timeline {
            column: table.heading.names[column].clone(),
            newest_first: backwards > forwards,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::moment;

    #[test]
    fn dates_in_common_spellings_keep_their_order() {
        for [earlier, later] in [
            ["2020-12-31", "2021-01-01"],
            ["2021-01-01T09:59:00Z", "2021-01-01T10:00:00Z"],
            ["31.12.2020", "01.01.2021"],
            ["31/12/99", "1/1/00"],
            ["Dec 31, 2020", "Jan 1, 2021"],
            ["Thu 31-Dec-20", "Fri 01-Jan-21"],
            ["2020-12", "2021-01"],
            ["2020Q4", "2021Q1"],
            ["9:59", "10:00"],
            ["1/1/2021 11:00 AM", "1/1/2021 1:00 PM"],
        ] {
            assert!(moment(earlier).unwrap()[0] < moment(later).unwrap()[0], "{earlier}");
        }
        for word in ["may", "30-39", "A/5 21171", "192.168.0.1", "1st", "C85"] {
            assert_eq!(moment(word), None, "{word}");
        }
    }
}
