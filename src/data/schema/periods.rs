//! Cuts a stretch of time into days or months.

use super::time::Timeline;
use crate::data::table::civil_date;
use crate::numeric::Range;

/// Each period costs an input. Fewer than 3 say no more than a trend does.
const PERIODS: std::ops::RangeInclusive<usize> = 3..=200;
/// A period's flag needs so many rows, on average, to mean anything.
const ROWS_PER_PERIOD: usize = 4;

/// The edges of its days, and those of its months, wherever the rows of a `timeline` of dates suit them.
pub(crate) fn period_edges(timeline: &Timeline) -> Vec<Vec<f64>> {
    let span = Range::EMPTY.including(&timeline.moments);
    let first_day = span.low.floor();
    let day_of_month = civil_date(first_day).map_or(1, |date| date.day());
    let days_from = |first: f64| (0..).map(move |day| first + f64::from(day));
    let starts_a_month = |day: &f64| civil_date(*day).is_none_or(|date| date.day() == 1);
    let until_past = |starts: &mut dyn Iterator<Item = f64>| {
        let mut edges = Vec::new();
        while edges.len() <= *PERIODS.end() + 1
            && edges.last().is_none_or(|&last| last <= span.high)
        {
            edges.extend(starts.next());
        }
        edges
    };
    let mut all = vec![
        until_past(&mut days_from(first_day)),
        until_past(
            &mut days_from(first_day + 1.0 - f64::from(day_of_month)).filter(starts_a_month),
        ),
    ];
    all.retain(|edges| {
        PERIODS.contains(&(edges.len() - 1))
            && edges.len() * ROWS_PER_PERIOD <= timeline.moments.len()
    });
    all
}
