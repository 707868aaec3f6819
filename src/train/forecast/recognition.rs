//! Decides whether a table is forecast, and says so.

use crate::common::{Error, Notice, Result, Setting, Topic, counted, listed, message};
use crate::data::{FoundPanel, Schema, find_panel};
use crate::model::Answer;
use crate::train::dataset::Dataset;
use crate::train::settings::{Settings, Validation};

/// A horizon must leave so many periods before it.
const FEWEST_BEFORE_THE_HORIZON: usize = 4;

/// The series of `dataset`, if it is to be forecast. A run that is set by hand is, only if it asks to be.
pub(crate) fn any_panel(dataset: &Dataset<'_>, settings: &Settings) -> Result<Option<FoundPanel>> {
    let is_asked = settings.asks_for_a_forecast();
    let is_open = settings.against_a_forecast().is_none()
        && settings.hand_set().next().is_none()
        && matches!(settings.validation, Validation::Auto);
    if !is_asked && !is_open || dataset.answer() != Answer::Number {
        return Ok(None);
    }
    let place = dataset.table().heading.place();
    let mut found = match find_panel(dataset.table(), &dataset.schema, &settings.columns, is_asked)?
    {
        Ok(found) => found,
        Err(reason) if is_asked => {
            return Err(place.error(message!["this table cannot be forecast: ", reason]));
        }
        Err(_) => return Ok(None),
    };
    let panel = &mut found.panel;
    panel.horizon = settings.horizon.unwrap_or(panel.horizon);
    let periods = (panel.end() - panel.start() + 1) as usize;
    if panel.horizon + FEWEST_BEFORE_THE_HORIZON > periods {
        let problem = format!(
            " is too far for {place}, whose {} leave too few to learn from before it",
            counted(periods, "period")
        );
        return Err(Error::Settings(message![Setting::Horizon.to(panel.horizon), problem]));
    }
    Ok(Some(found))
}

/// What was guessed of the series that were `found`.
pub(super) fn notices(
    FoundPanel { panel, repeats, .. }: &FoundPanel,
    schema: &Schema,
    settings: &Settings,
) -> Vec<Notice> {
    let name = |position: usize| &schema.columns[position].name;
    let time = listed(panel.clock.columns().iter().map(|column| name(column.position)));
    let series = match listed(panel.keys.iter().map(|column| name(column.position))) {
        keys if keys.is_empty() => "one series".to_owned(),
        keys => format!("{} series, told apart by {keys}", panel.series.len()),
    };
    let took = format!(
        "Took the table as a forecast of {series}, with a row for each {} of {time}",
        panel.cadence.name()
    );
    let ahead = format!(
        "Forecasts are trained and scored up to {} ahead",
        counted(panel.horizon, "period")
    );
    let repeated = format!(
        "Took the mean of rows that share a series and a period, as {} did",
        counted(*repeats, "row")
    );
    let all = [
        settings
            .columns
            .series
            .is_empty()
            .then(|| Topic::Validation.guess(took, Setting::Series.to("none"))),
        settings.horizon.is_none().then(|| Topic::Validation.guess(ahead, Setting::Horizon)),
        (*repeats > 0).then(|| Topic::Rows.notice(repeated)),
    ];
    all.into_iter().flatten().collect()
}
