//! Trains a model of series over time. `docs/forecasts.md` gives the reasons.
//!
//! Past values become a table, which goes through the same steps as any other. So do the table's own columns.

mod backtest;
mod columns;
mod errors;
mod lagged;
mod methods;
mod origins;
mod recognition;
mod selection;

pub(super) use recognition::any_panel;
pub(super) use selection::fit_forecast;
