//! How a model of series did, from rolling origins.

use serde::Serialize;

/// What a table of series over time was found to be, and how well it is forecast.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// How many series there are.
    pub series: usize,
    /// The columns that tell them apart.
    pub series_columns: Vec<String>,
    /// The step from one period to the next, such as `month` or `30 minutes`.
    pub period: String,
    /// How many periods ahead it was trained and scored.
    pub horizon: usize,
    /// How many origins it was scored from.
    pub origins: usize,
    /// The mean absolute error over all origins, series and steps ahead.
    pub mae: f64,
    /// That of the best naive forecast: the last value, or that of a season before.
    pub naive_mae: f64,
    /// The first over the second. Under 1, the model beats naive.
    pub relative_mae: f64,
    /// What that naive forecast repeats, in words.
    pub naive: String,
    /// What the saved model forecasts from.
    pub method: ForecastMethod,
    /// The other columns that it uses, where they are given for the future.
    pub inputs: Vec<String>,
    /// If there are any, the error where they are not given.
    pub mae_without_inputs: Option<f64>,
    /// From one period ahead up to the horizon.
    pub by_step: Vec<StepScore>,
    /// From the largest error down. Its summary as JSON has only the first 100.
    #[serde(serialize_with = "the_first")]
    pub by_series: Vec<SeriesScore>,
}

fn the_first<S: serde::Serializer>(all: &[SeriesScore], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(all.iter().take(100))
}

/// What a model of series forecasts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ForecastMethod {
    /// A model of each series' past values.
    PastValues,
    /// The date and the other columns, since they did as well.
    Columns,
    /// The naive forecast, since nothing beat it.
    Naive,
}

/// The errors of the forecasts for one number of periods ahead.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct StepScore {
    /// That number, from 1.
    pub step: usize,
    /// The model's mean absolute error.
    pub mae: f64,
    /// The naive forecast's.
    pub naive_mae: f64,
}

/// The errors of one series' forecasts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SeriesScore {
    /// Its cell in each of [`Forecast::series_columns`].
    pub names: Vec<String>,
    /// The mean size of the values that were forecast.
    pub size: f64,
    /// The model's mean absolute error.
    pub mae: f64,
    /// The naive forecast's.
    pub naive_mae: f64,
    /// Its place among the model's series.
    #[serde(skip)]
    #[cfg_attr(not(feature = "report"), allow(dead_code))]
    pub(crate) number: usize,
}
