//! The words and tables of a forecast, which the terminal and the report share.

use super::grid::{Grid, GridCell, entries, names};
use super::words;
use crate::common::{counted, figure, listed, percent, shown};
use crate::train::{Fit, Forecast, ForecastMethod, SeriesScore, StepScore};
use crate::trained::Model;

/// "Forecasts 45 series by week, up to 13 periods ahead", if it forecasts.
pub(super) fn scope(model: &Model) -> Option<String> {
    let panel = &model.parts.forecaster.as_ref()?.panel;
    let (series, period, horizon) =
        (panel.series.len(), panel.cadence.name(), counted(panel.horizon, "period"));
    Some(format!(
        "Forecasts {series} series, by {period}, up to {horizon} after {}",
        panel.cadence.text(panel.end())
    ))
}

/// What the forecasts come from.
pub(super) fn method(fit: &Fit, forecast: &Forecast) -> String {
    match (forecast.method, &fit.lagged) {
        (ForecastMethod::Columns, _) => format!(
            "From the date and the other columns, since past values added nothing. {}",
            words::method(fit)
        ),
        (ForecastMethod::Naive, _) => {
            format!("It repeats {}, since no model did better", forecast.naive)
        }
        (_, Some(lagged)) => format!("From past values. {}", words::method(lagged)),
        (_, None) => "From the level and the seasons of past values".to_owned(),
    }
}

pub(super) fn headline(forecast: &Forecast) -> String {
    format!("Mean absolute error {}", figure(forecast.mae))
}

pub(super) fn context(Forecast { relative_mae, naive_mae, .. }: &Forecast) -> String {
    format!("{} of the naive forecast's {}", percent(*relative_mae), figure(*naive_mae))
}

/// Says which other columns it needs, if any.
pub(super) fn inputs(forecast: &Forecast) -> Option<String> {
    let mae = figure(forecast.mae_without_inputs?);
    Some(format!(
        "That is with {} given for the future. Without, it is {mae}",
        listed(&forecast.inputs)
    ))
}

fn errors(label: String, mae: f64, naive_mae: f64) -> Vec<GridCell> {
    let mut row = entries([label, figure(mae), figure(naive_mae)]);
    let ratio = mae / naive_mae;
    row.push(if ratio.is_finite() {
        GridCell { text: percent(ratio), heat: (ratio - 1.0).clamp(-1.0, 1.0) }
    } else {
        String::new().into()
    });
    row
}

/// About the `most` steps, from the first to the last.
pub(super) fn by_step(forecast: &Forecast, most: usize) -> Grid {
    let all = &forecast.by_step;
    let count = most.min(all.len());
    let row = |place: usize| {
        let StepScore { step, mae, naive_mae } = all[place * (all.len() - 1) / (count - 1).max(1)];
        errors(step.to_string(), mae, naive_mae)
    };
    Grid {
        caption: String::new(),
        header: names(&["periods ahead", "error", "naive", "of naive"]),
        rows: Vec::from_fn(count, row),
        text_columns: 0,
    }
}

pub(super) fn series_name(series: &SeriesScore) -> String {
    shown(&series.names.join(", "), 40)
}

/// The `most` series with the largest errors, if there are several.
pub(super) fn by_series(forecast: &Forecast, most: usize) -> Option<Grid> {
    let all = &forecast.by_series;
    let caption = if all.len() > most {
        format!("The {most} largest errors, of {} series", all.len())
    } else {
        String::new()
    };
    let rows = all
        .iter()
        .take(most)
        .map(|series| errors(series_name(series), series.mae, series.naive_mae));
    let header =
        names(&[&shown(&forecast.series_columns.join(", "), 40), "error", "naive", "of naive"]);
    (all.len() > 1).then(|| Grid { caption, header, rows: rows.collect(), text_columns: 1 })
}
