//! The report of series over time: each one's past and forecast, and the errors by step and by series.

use maud::{Markup, html};

use super::parts::{chart, table};
use crate::common::{Result, figure, shown};
use crate::report::svg::{self, BLUE, GREY, Plot, Point, RED};
use crate::report::{columns, forecast, words};
use crate::train::{Fit, Forecast, ForecastMethod, SeriesScore};
use crate::trained::{Interval, Model};

/// Series that are drawn, and the most past periods of each.
const MOST_SERIES: usize = 24;
const MOST_PERIODS: usize = 600;

/// The levels of the band, each if there are too few errors for the one before.
const LEVELS: [f64; 3] = [0.9, 0.5, 0.3];

pub(super) fn card(fit: &Fit, own: &Forecast) -> Markup {
    html! {
        .card {
            strong { (forecast::headline(own)) }
            p { "That is " (forecast::context(own)) "." }
            @if let Some(inputs) = forecast::inputs(own) { p { (inputs) "." } }
            p { (words::source(fit)) ". An origin is a past period, from which the next ones are forecast by a model that has not seen them." }
            @for sentence in words::by_question(fit) { p { (sentence) "." } }
        }
    }
}

pub(super) fn section(fit: &Fit, own: &Forecast, model: &Model) -> Result<Markup> {
    let next = model.next_periods(own.horizon)?;
    let answers = model.predict_all(&next)?.answers;
    let (level, intervals) = LEVELS
        .into_iter()
        .find_map(|level| Some((level, model.intervals(&next, level).ok()?)))
        .unwrap_or_default();
    let drawn = drawn_series(own);
    let weights = fit
        .lagged
        .as_ref()
        .filter(|_| own.method == ForecastMethod::PastValues)
        .and_then(|lagged| lagged.model().ok());
    Ok(html! {
        h2 { "Forecasts" }
        p.note {
            (format!("The band should hold {:.0}% of the values to come.", 100.0 * level))
            @if !own.inputs.is_empty() { " These forecasts are made without the other columns, whose future is not known here." }
            @if own.series > 1 { " The series with the largest errors take turns with the largest series. " (drawn.len()) " of " (own.series) " are drawn." }
        }
        .pair {
            @for series in drawn {
                @let rows = series.number * own.horizon..(series.number + 1) * own.horizon;
                (history(model, series, &answers[rows.clone()], intervals.get(rows).unwrap_or_default()))
            }
        }
        h2 { "Where it is right and wrong" }
        .pair {
            (by_step(own))
            @if let Some(series) = forecast::by_series(own, 50) { div { h3 { "Error by series" } (table(&series)) } }
        }
        @if let Some(weights) = weights {
            h2 { "Weights" }
            p.note { "A series' level is the mean of its latest values. The first guess is that level plus the season's usual change, and these weights correct it." }
            (table(&columns::weights(weights, 12, 1)))
        }
    })
}

/// The worst and the largest, in turn.
fn drawn_series(forecast: &Forecast) -> Vec<&SeriesScore> {
    let mut largest = Vec::from_iter(&forecast.by_series);
    largest.sort_by(|a, b| b.size.total_cmp(&a.size));
    let mut seen = foldhash::HashSet::default();
    let in_turn = forecast.by_series.iter().zip(largest).flat_map(<[_; 2]>::from);
    in_turn.filter(|series| seen.insert(series.number)).take(MOST_SERIES).collect()
}

fn history(
    model: &Model,
    score: &SeriesScore,
    forecasts: &[f64],
    intervals: &[Interval],
) -> Markup {
    let panel = &model.parts.forecaster.as_ref().expect("a forecast has a forecaster").panel;
    let series = &panel.series[score.number];
    let end = panel.end();
    let season = panel.seasons.last().map_or(0, |season| 2 * season.length as usize);
    let periods = (5 * panel.horizon).max(season).min(MOST_PERIODS.max(panel.horizon)) as i64;
    let first = series.start.max(series.end() - periods);
    let past: Vec<Point> = (first..=series.end())
        .filter_map(|period| Some((period as f64, series.at(period)?)))
        .collect();
    let ahead = || (end + 1..).map(|period| period as f64);

    let bounds = intervals.iter().flat_map(|interval| [interval.lower, interval.upper]);
    let range = svg::padded_range(
        past.iter().map(|point| point.1).chain(forecasts.iter().copied()).chain(bounds),
    );
    let time = &model.columns()[panel.clock.columns()[0].position].name;
    let mut plot = Plot::new(
        (time, (first as f64, (end + forecasts.len() as i64) as f64 + 0.5)),
        (model.target(), range),
    );
    // Seconds would only crowd the ticks.
    let spell = |period: f64| {
        if period.fract() == 0.0 {
            panel.cadence.text(period as i64).chars().take(16).collect()
        } else {
            String::new()
        }
    };
    plot.spell_x = Some(&spell);
    plot.areas = ahead()
        .zip(intervals)
        .map(|(at, interval)| {
            ([(at - 0.5, interval.lower), (at + 0.5, interval.upper)], svg::pale(BLUE))
        })
        .collect();
    let future: Vec<Point> = ahead().zip(forecasts.iter().copied()).collect();
    plot.dots =
        future.iter().take_while(|_| future.len() == 1).map(|&point| (point, BLUE)).collect();
    plot.lines = vec![(Some("so far"), GREY, past), (Some("forecast"), BLUE, future)];
    let name = if score.names.is_empty() {
        shown(model.target(), 40)
    } else {
        forecast::series_name(score)
    };
    chart(
        &name,
        plot.to_svg(),
        html! { "It was off by " (figure(score.mae)) " on average, and the naive forecast by " (figure(score.naive_mae)) "." },
    )
}

fn by_step(forecast: &Forecast) -> Markup {
    let steps = &forecast.by_step;
    let own: Vec<Point> = steps.iter().map(|score| (score.step as f64, score.mae)).collect();
    let naive: Vec<Point> =
        steps.iter().map(|score| (score.step as f64, score.naive_mae)).collect();
    let (_, top) = svg::padded_range(own.iter().chain(&naive).map(|point| point.1).chain([0.0]));
    let mut plot = Plot::new(
        ("periods ahead", (0.0, forecast.horizon as f64 + 1.0)),
        ("mean absolute error", (0.0, top)),
    );
    plot.dots = [(&own, BLUE), (&naive, RED)]
        .into_iter()
        .flat_map(|(points, colour)| {
            points.iter().take_while(|_| steps.len() < 30).map(move |&point| (point, colour))
        })
        .collect();
    plot.lines = vec![(Some("model"), BLUE, own), (Some("naive"), RED, naive)];
    chart(
        "Error by step",
        plot.to_svg(),
        html! { "The naive forecast repeats " (forecast.naive) "." },
    )
}
