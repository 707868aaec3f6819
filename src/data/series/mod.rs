//! Tables of series over time: how to recognise one, and the step from it to a table of past values.
//!
//! `docs/forecasts.md` describes the method.

mod cadence;
mod find;
mod history;
mod keys;
mod lags;
mod layout;
mod panel;
mod seasons;
mod track;

pub(crate) use find::{FoundPanel, find_panel};
pub(crate) use history::{SeriesPeriod, SeriesScale};
pub(crate) use lags::{LagRows, Lags, Query};
pub(crate) use layout::SeriesNumbers;
pub(crate) use panel::Panel;
pub(crate) use seasons::Season;
