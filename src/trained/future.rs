//! What only a model of series can do: name its next periods, and move its origin.

use std::sync::Arc;

use super::forecaster::Forecaster;
use super::model::Model;
use super::parts::Parts;
use crate::common::{Error, Result, Setting, counted, listed, message};
use crate::data::{Labels, Table, Values, limits};

/// Recent rows may leave a series this many times as long as all that is known of it. A date further off is a slip.
const MOST_SLOTS_PER_VALUE: f64 = 20.0;

impl Model {
    /// How many periods ahead it was validated, if it [forecasts](Model::next_periods).
    pub fn horizon(&self) -> Option<usize> {
        Some(self.parts.forecaster.as_ref()?.panel.horizon)
    }

    fn forecaster(&self, setting: Setting) -> Result<&Forecaster> {
        let problem = || {
            message![
                setting,
                " is for a model of series over time, which this is not. To ask for one, train with ",
                Setting::Horizon
            ]
        };
        self.parts.forecaster.as_deref().ok_or_else(|| Error::Settings(problem()))
    }

    /// The next `count` periods of every series, as a table to predict. It has the columns of the time and
    /// of the series, and its rows go series by series.
    ///
    /// ```
    /// use rosenblatt::{Settings, Table, Values, fit};
    ///
    /// let months = (0..60).map(|month| Some(format!("{}-{:02}-01", 2020 + month / 12, 1 + month % 12)));
    /// let sales = (0..60).map(|month| 100 + month + 30 * (month % 12 / 11));
    /// let table = Table::from_columns([("month", Values::text(months)), ("sales", Values::numbers(sales))])?;
    /// let fit = fit(&table, &Settings::default())?;
    /// let model = fit.model()?;
    /// let next_year = model.predict_all(&model.next_periods(12)?)?.answers;
    /// assert!(next_year[11] > next_year[10] + 20.0);
    /// # Ok::<(), rosenblatt::Error>(())
    /// ```
    pub fn next_periods(&self, count: usize) -> Result<Table> {
        let panel = &self.forecaster(Setting::Next)?.panel;
        let rows = count.saturating_mul(panel.series.len());
        if !(1..=limits::FORECAST_STEPS).contains(&count) || rows > limits::FORECAST_ROWS {
            let (steps, rows) = (limits::FORECAST_STEPS, limits::FORECAST_ROWS);
            return Err(Error::Settings(message![
                Setting::Next,
                format!(" must be from 1 to {steps}, and make at most {rows} rows over all series")
            ]));
        }
        let end = panel.end();
        if !panel.has_a_date(end + count as i64) {
            return Err(Error::Settings(message![
                Setting::Next.to(count),
                " reaches past the end of the calendar"
            ]));
        }
        let times = &Vec::from_fn(count, |step| panel.time_cells(end + 1 + step as i64));
        let time = (0..times[0].len())
            .map(|part| Values::cells_from_fn(rows, move |row| times[row % count][part].as_str()));
        let keys = (0..panel.keys.len()).map(|key| {
            Values::cells_from_fn(rows, move |row| panel.series[row / count].names[key].as_str())
        });
        let names = panel.positions().map(|position| &self.columns()[position].name);
        Table::from_columns(names.zip(time.chain(keys)))
    }

    /// The same model, forecasting from the end of some `recent` rows, which have the target. They may
    /// add series, and they replace what it knew of their periods. Nothing is trained again.
    pub fn with_recent(&self, recent: &Table) -> Result<Self> {
        // Only past values can take in what has happened since.
        let mut forecaster =
            Forecaster { by_experts: None, ..self.forecaster(Setting::Recent)?.clone() };
        let panel = &mut forecaster.panel;
        let place = recent.heading.place();
        let binding = self.bind(&recent.heading)?;
        let absent = panel.positions().filter(|&position| binding.find(position).is_none());
        let absent = listed(absent.map(|position| &self.columns()[position].name));
        if !absent.is_empty() {
            return Err(place.error(format!("recent rows need {absent}, which it lacks")));
        }
        let Labels { answers, .. } =
            Labels::of(recent, &binding, self.columns(), &self.parts.target)?;
        let known: usize = panel.series.iter().map(|series| series.values.len()).sum();
        let placement = panel.place(recent, &binding, &answers, self.parts.learned_dates())?;

        let undated = answers.iter().filter(|answer| !answer.is_nan()).count() - placement.0.len();
        if undated > 0 {
            return Err(place.error(format!(
                "in {}, the time is blank or cannot be read as training's was",
                counted(undated, "row")
            )));
        }
        if placement.slots(panel) > MOST_SLOTS_PER_VALUE * (known + recent.rows()) as f64 {
            return Err(
                place.error("its times lie too far from those of training. Is one mistyped?")
            );
        }
        panel.add(&placement, recent, &binding, &answers);
        let parts = Parts { forecaster: Some(Arc::new(forecaster)), ..Parts::clone(&self.parts) };
        Ok(Self { parts: Arc::new(parts), ..self.clone() })
    }
}
