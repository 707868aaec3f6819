//! The cycles that a series may repeat: the calendar's own or, where periods are only numbered, the one that its values show.

use serde::{Deserialize, Serialize};

use super::cadence::Cadence;
use super::history::Series;
use crate::data::encode::DAYS_PER_YEAR;
use crate::numeric::{Moments, odd_stride};

/// A table must span so many of a season to show it.
const FEWEST_TURNS: f64 = 1.2;

/// Bounds on the search among numbered periods: the series that are looked at, their latest values, and the longest season.
const SERIES_LOOKED_AT: usize = 30;
const VALUES_LOOKED_AT: usize = 3_000;
const LONGEST_FOUND: usize = 400;

/// Values a season apart differ by at most this share of what values at some shorter distance do.
const MOST_DIFFERENCE: f64 = 0.75;

/// Part of the model file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Season {
    pub(crate) kind: SeasonKind,
    /// In periods. A year is no whole number of weeks.
    pub(crate) length: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum SeasonKind {
    Day,
    Week,
    Year,
    Cycle,
}

impl Season {
    pub(crate) fn is_valid(&self) -> bool {
        (1.0..1e9).contains(&self.length)
    }

    /// So many `turns` of it, in whole periods.
    pub(super) fn lag(self, turns: i64) -> i64 {
        (turns as f64 * self.length).round() as i64
    }

    /// The fewest turns back from `step` periods ahead that reach the past.
    pub(super) fn turns_behind(self, step: i64) -> i64 {
        let turns = (step as f64 / self.length).floor() as i64;
        turns + i64::from(self.lag(turns) < step)
    }
}

/// Those that so many `periods` can show, from the shortest.
pub(super) fn seasons(cadence: Cadence, periods: usize, all: &[Series]) -> Vec<Season> {
    let lengths = match (cadence, cadence.days()) {
        (_, None) => {
            Vec::from_iter(found_length(all).map(|length| (SeasonKind::Cycle, length as f64)))
        }
        (Cadence::Monthly { months, .. }, _) => vec![(SeasonKind::Year, 12.0 / months as f64)],
        (_, Some(days @ 7.0..)) => vec![(SeasonKind::Year, DAYS_PER_YEAR / days)],
        // A year of whole weeks keeps Mondays beside Mondays.
        (_, Some(days)) => vec![
            (SeasonKind::Day, 1.0 / days),
            (SeasonKind::Week, 7.0 / days),
            (SeasonKind::Year, 364.0 / days),
        ],
    };
    let shown = lengths
        .into_iter()
        .filter(|&(_, length)| length > 1.9 && FEWEST_TURNS * length <= periods as f64);
    shown.map(|(kind, length)| Season { kind, length }).collect()
}

/// The distance at which values are clearly more alike than at a shorter one.
fn found_length(all: &[Series]) -> Option<usize> {
    let sample = all.iter().step_by(odd_stride(all.len() / SERIES_LOOKED_AT));
    let sample = Vec::from_iter(sample.map(|series| {
        (series.unit, &series.values[series.values.len().saturating_sub(VALUES_LOOKED_AT)..])
    }));
    let longest = (sample.iter().map(|(_, values)| values.len()).max()? / 3).min(LONGEST_FOUND);
    // A deviation is blind to a steady trend.
    let difference = |lag: usize| {
        let of_series =
            sample.iter().filter(|(_, values)| values.len() >= 2 * lag).map(|(unit, values)| {
                let changes = values[lag..]
                    .iter()
                    .zip(*values)
                    .map(|(later, earlier)| (later - earlier) / unit);
                Moments::of_all(changes).variance().sqrt()
            });
        Moments::of_all(of_series).mean()
    };
    let differences = Vec::from_iter((1..=longest).map(difference));
    let dips = (2..=longest).map(|lag| (lag, differences[lag - 1]));
    let dips = dips.filter(|&(lag, own)| {
        differences[..lag].iter().any(|&shorter| own < MOST_DIFFERENCE * shorter)
    });
    let (best, lowest) = dips.clone().min_by(|a, b| a.1.total_cmp(&b.1))?;
    // Two turns are as alike as one.
    dips.filter(|&(lag, own)| best % lag == 0 && own <= 1.15 * lowest).map(|(lag, _)| lag).next()
}
