//! Which dates exist, and how many days after 1970 began they are.

use jiff::SignedDuration;
use jiff::civil::{self, ISOWeekDate, Weekday};
use serde::{Deserialize, Serialize};

/// Which dates exist, and what they mean. Part of the model file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Calendar {
    #[default]
    Iso,
    /// That of models from a file of version 2. Every month runs on to a 31st day, weeks count from
    /// 1 January, and an offset's digits are more fields of the time.
    Lenient,
}

const EPOCH: civil::Date = civil::date(1970, 1, 1);

pub(crate) const SECONDS_PER_DAY: f64 = 86_400.0;

fn days_since_1970(date: civil::Date) -> f64 {
    date.duration_since(EPOCH).as_secs_f64() / SECONDS_PER_DAY
}

impl Calendar {
    pub(crate) fn day(self, year: u32, month: u32, day: u32) -> Option<f64> {
        let first = civil::Date::new(year.try_into().ok()?, month.try_into().ok()?, 1).ok()?;
        let last = if self == Self::Lenient { 31 } else { first.days_in_month() };
        (1..=last as u32).contains(&day).then(|| days_since_1970(first) + f64::from(day - 1))
    }

    /// Weekdays count from 1 for Monday.
    pub(super) fn day_of_week(self, year: u32, week: u32, weekday: u32) -> Option<f64> {
        if self == Self::Lenient {
            return Some(self.day(year, 1, 1)? + f64::from(7 * (week - 1)));
        }
        let weekday = Weekday::from_monday_one_offset(weekday as i8).ok()?;
        Some(days_since_1970(ISOWeekDate::new(year as i16, week as i8, weekday).ok()?.date()))
    }
}

/// The date so many `days` after 1970 began.
pub(crate) fn civil_date(days: f64) -> Option<civil::Date> {
    EPOCH.checked_add(SignedDuration::try_from_secs_f64(days.floor() * SECONDS_PER_DAY).ok()?).ok()
}

/// That date, as in 2024-02-29.
pub(crate) fn date_text(days: f64) -> String {
    civil_date(days).map_or_default(|date| date.to_string())
}
