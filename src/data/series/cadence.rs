//! The regular steps of a table's time. Periods are numbered along them, from an arbitrary 0.

use std::collections::BTreeMap;

use jiff::civil;
use serde::{Deserialize, Serialize};

use crate::common::counted;
use crate::data::table::{Calendar, SECONDS_PER_DAY, civil_date, date_text};

/// The share of a table's moments that must lie on a step. A holiday moves the others.
const LEAST_REGULAR_SHARE: f64 = 0.95;

const DAYS_PER_MONTH: f64 = 30.44;

/// 1970 began on a Thursday.
const FIRST_MONDAY: f64 = 4.0;

/// The day that stands for the end of every month.
const LAST_DAY: i8 = 31;

/// A moment further than this many periods from 0 is in none, so that no sum of periods overflows.
const FARTHEST: f64 = 1e12;

/// Part of the model file. Moments are days since 1970, unless periods are only numbered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Cadence {
    Numbered {
        zero: f64,
        step: f64,
    },
    /// Steps of one length, such as half-hours or weeks.
    Even {
        zero: f64,
        seconds: f64,
    },
    /// Only some days of the week, from Monday, at one `time` of day.
    OpenDays {
        open: [bool; 7],
        time: f64,
    },
    /// Months count from the year 0. A month that lacks the `day` has its last instead.
    Monthly {
        zero: i64,
        months: i64,
        day: i8,
        time: f64,
    },
}

fn commonest(values: impl Iterator<Item = i64>) -> Option<i64> {
    let mut counts = BTreeMap::<i64, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().rev().max_by_key(|&(_, count)| count).map(|(value, _)| value)
}

fn seconds(days: f64) -> i64 {
    (days * SECONDS_PER_DAY).round() as i64
}

fn month_count(date: civil::Date) -> i64 {
    12 * i64::from(date.year()) + i64::from(date.month()) - 1
}

/// The weeks since the first Monday of 1970, and the day of the week from 0.
fn week_and_day(moment: f64) -> (f64, usize) {
    let days = moment.floor() - FIRST_MONDAY;
    (days.div_euclid(7.0), days.rem_euclid(7.0) as usize)
}

fn mostly<T>(items: &[T], holds: impl Fn(&T) -> bool) -> bool {
    items.iter().filter(|item| holds(item)).count() as f64
        >= LEAST_REGULAR_SHARE * items.len() as f64
}

/// The commonest step between rising `ticks`, and a tick of the steps that nearly all lie on.
fn even_steps(ticks: &[i64]) -> Option<(i64, i64)> {
    let step = commonest(ticks.array_windows().map(|[a, b]| b.saturating_sub(*a)))
        .filter(|&step| step > 0)?;
    let zero = commonest(ticks.iter().map(|tick| tick.rem_euclid(step)))?;
    mostly(ticks, |tick| tick.rem_euclid(step) == zero).then_some((step, zero))
}

impl Cadence {
    /// That of distinct, rising `numbers`, if they are whole and regular.
    pub(super) fn of_numbers(numbers: &[f64]) -> Option<Self> {
        let whole = |&number: &f64| {
            (number.fract() == 0.0 && number.abs() < FARTHEST).then_some(number as i64)
        };
        let (step, zero) = even_steps(&numbers.iter().map(whole).collect::<Option<Vec<_>>>()?)?;
        Some(Self::Numbered { zero: zero as f64, step: step as f64 })
    }

    /// That of distinct, rising `moments`, if they are regular.
    pub(super) fn of_dates(moments: &[f64]) -> Option<Self> {
        let Some((step, zero)) = even_steps(&Vec::from_iter(moments.iter().copied().map(seconds)))
        else {
            return Self::of_months(moments);
        };
        let zero = zero as f64 / SECONDS_PER_DAY;
        let mut counts = [0; 7];
        moments.iter().for_each(|&moment| counts[week_and_day(moment).1] += 1);
        let open = counts.map(|count| 70 * count > moments.len());
        Some(match step as f64 {
            SECONDS_PER_DAY if open.contains(&false) => Self::OpenDays { open, time: zero },
            seconds => Self::Even { zero, seconds },
        })
    }

    /// Any day may stand for its month, as its last working day does.
    fn of_months(moments: &[f64]) -> Option<Self> {
        let dates: Vec<civil::Date> =
            moments.iter().map(|&moment| civil_date(moment)).collect::<Option<_>>()?;
        let counts = Vec::from_iter(dates.iter().copied().map(month_count));
        let (months, zero) = even_steps(&counts)?;
        let gaps = Vec::from_iter(moments.array_windows().map(|[a, b]| b - a));
        if !mostly(&gaps, |&gap| gap > 0.8 * DAYS_PER_MONTH) {
            return None;
        }
        let is_at_the_end = mostly(&dates, |date| date.day() == date.days_in_month());
        let day = if is_at_the_end {
            LAST_DAY
        } else {
            commonest(dates.iter().map(|date| date.day().into()))? as i8
        };
        Some(Self::Monthly { zero, months, day, time: moments.last()?.rem_euclid(1.0) })
    }

    pub(super) fn is_valid(self) -> bool {
        match self {
            Self::Numbered { step, .. } | Self::Even { seconds: step, .. } => step >= 1.0,
            Self::OpenDays { open, .. } => open.contains(&true),
            Self::Monthly { zero, months, day, .. } => {
                (1..=1200).contains(&months)
                    && (0..months).contains(&zero)
                    && (1..=LAST_DAY).contains(&day)
            }
        }
    }

    /// The period nearest to `moment`. A closed day counts as the next open one.
    pub(crate) fn period(self, moment: f64) -> Option<i64> {
        let periods = match self {
            Self::Numbered { zero, step } => (moment - zero) / step,
            Self::Even { zero, seconds } => (moment - zero) * SECONDS_PER_DAY / seconds,
            Self::OpenDays { open, .. } => {
                let (week, day) = week_and_day(moment);
                week * count_of(&open) + count_of(&open[..day])
            }
            Self::Monthly { zero, months, .. } => {
                (month_count(civil_date(moment)?) - zero) as f64 / months as f64
            }
        };
        (periods.abs() < FARTHEST).then_some(periods.round() as i64)
    }

    /// That of a `period`, or NaN if it is past the calendar's end.
    pub(crate) fn moment(self, period: i64) -> f64 {
        match self {
            Self::Numbered { zero, step } => zero + period as f64 * step,
            Self::Even { zero, seconds } => zero + period as f64 * seconds / SECONDS_PER_DAY,
            Self::OpenDays { open, time } => {
                let days = Vec::from_iter((0..7).filter(|&day| open[day]));
                let count = days.len() as i64;
                let day = days[period.rem_euclid(count) as usize];
                FIRST_MONDAY + 7.0 * period.div_euclid(count) as f64 + day as f64 + time
            }
            Self::Monthly { zero, months, day, time } => {
                let count = zero + period * months;
                let (year, month) = (count.div_euclid(12) as u32, count.rem_euclid(12) as u32 + 1);
                let found =
                    (1..=day as u32).rev().find_map(|day| Calendar::Iso.day(year, month, day));
                found.unwrap_or(f64::NAN) + time
            }
        }
    }

    /// A `period` as a cell: its number, or its date as ISO writes it, with any time of day.
    pub(crate) fn text(self, period: i64) -> String {
        let moment = self.moment(period);
        let is_within_days = match self {
            Self::Numbered { .. } => return moment.to_string(),
            Self::Even { seconds, .. } => seconds % SECONDS_PER_DAY != 0.0,
            _ => false,
        };
        let (days, time) = days_and_seconds(moment);
        match time {
            0 if !is_within_days => date_text(days),
            _ => format!(
                "{} {:02}:{:02}:{:02}",
                date_text(days),
                time / 3600,
                time / 60 % 60,
                time % 60
            ),
        }
    }

    /// The length of a step in days, if it has one.
    pub(super) fn days(self) -> Option<f64> {
        match self {
            Self::Numbered { .. } => None,
            Self::Even { seconds, .. } => Some(seconds / SECONDS_PER_DAY),
            Self::OpenDays { open, .. } => Some(7.0 / count_of(&open)),
            Self::Monthly { months, .. } => Some(months as f64 * DAYS_PER_MONTH),
        }
    }

    /// A step in words: `month`, or `30 minutes`.
    pub(crate) fn name(self) -> String {
        let (length, units): (i64, &[(i64, &str)]) = match self {
            Self::Numbered { .. } => return "period".into(),
            Self::OpenDays { .. } => return "business day".into(),
            Self::Monthly { months, .. } => (months, &[(12, "year"), (3, "quarter"), (1, "month")]),
            Self::Even { seconds, .. } => (
                seconds as i64,
                &[
                    (604_800, "week"),
                    (86_400, "day"),
                    (3600, "hour"),
                    (60, "minute"),
                    (1, "second"),
                ],
            ),
        };
        let &(size, unit) =
            units.iter().find(|(size, _)| length % size == 0).expect("1 divides every length");
        if length == size { unit.into() } else { counted((length / size) as usize, unit) }
    }

    /// How far the share of Mondays to Fridays in a `period` is from the usual, if periods are months.
    pub(super) fn working_days(self, period: i64) -> Option<f64> {
        let Self::Monthly { months: 1, .. } = self else { return None };
        let share = civil_date(self.moment(period)).map(|date| {
            let first = date.first_of_month().weekday().to_monday_zero_offset();
            let working = (0..date.days_in_month()).filter(|day| (first + day) % 7 < 5).count();
            working as f64 / f64::from(date.days_in_month())
        });
        Some(share.map_or(0.0, |share| share - 5.0 / 7.0))
    }
}

/// The day of a `moment`, and the seconds into that.
pub(super) fn days_and_seconds(moment: f64) -> (f64, i64) {
    let per_day = SECONDS_PER_DAY as i64;
    let days = if moment.is_nan() { moment } else { seconds(moment).div_euclid(per_day) as f64 };
    (days, seconds(moment).rem_euclid(per_day))
}

fn count_of(open: &[bool]) -> f64 {
    open.iter().filter(|&&is_open| is_open).count() as f64
}
