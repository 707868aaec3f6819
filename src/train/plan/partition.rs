//! Decides which rows score a model, and says so.

use super::super::settings::{Settings, Split, Validation};
use super::super::study::Study;
use super::style::Style;
use crate::data::{Folds, Share, TINY, Use};
use crate::error::{Error, Result};
use crate::message::{Notice, Topic, message};
use crate::setting::Setting;
use crate::text::{counted, quoted};

/// Above this many rows, one hold-out is precise enough.
const MOST_ROWS_FOR_FOLDS: usize = 50_000;
const FOLDS: usize = 5;
const HOLD_OUT: f64 = 0.2;

/// The rows, dealt into folds.
pub(in crate::train) struct Partition {
    pub(in crate::train) folds: Folds,
    /// Which rows are validated on, in words, if any are.
    pub(in crate::train) description: Option<String>,
}

impl Partition {
    pub(super) fn new(
        settings: &Settings,
        style: Style,
        study: &Study<'_>,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let (schema, timeline) = (&study.schema, study.schema.timeline.as_ref());
        let is_ordered = settings.split.map_or(timeline.is_some(), |split| split == Split::Ordered);
        let Some(share) = share(settings, style, study.labelled, is_ordered, notices) else {
            return Ok(Self::of_whole_tables(study));
        };
        let newest_first = timeline.is_some_and(|timeline| timeline.newest_first);
        let folds = match is_ordered {
            true => Folds::ordered(schema, share, newest_first),
            false => Folds::stratified(study.table(), schema, share, settings.seed, notices),
        };
        let held = folds.rows(Some(0), Use::Validation).count();
        if folds.count == 0 || held == 0 || folds.rows(Some(0), Use::Training).next().is_none() {
            return Self::without_enough_rows(settings, study, notices);
        }
        let end = if newest_first { "first" } else { "last" };
        if let Some(timeline) = timeline.filter(|_| settings.split.is_none()) {
            let column = quoted(&timeline.column);
            let guess =
                format!("{column} runs in time order, so validated on the {end} rows, the latest");
            notices.push(Topic::Validation.guess(guess, Setting::Split.to("random")));
        }
        let description = match (share, is_ordered) {
            (Share::Folds(_), false) => format!("{}-fold cross-validation", folds.count),
            (Share::Folds(_), true) => {
                format!("{} folds in order, each after its training rows", folds.count)
            }
            (Share::HoldOut(_), false) => format!("{} held out", counted(held, "row")),
            (Share::HoldOut(_), true) => format!("the {end} {}", counted(held, "row")),
        };
        Ok(Self { folds, description: Some(description) })
    }

    /// Trains on all of the training table, and validates on all of the other, if there is one.
    fn of_whole_tables(study: &Study<'_>) -> Self {
        let folds = Folds::none(study.schema.answers.iter());
        let Some(other) = &study.validation else { return Self { folds, description: None } };
        let folds = folds.with_validation(study.answers.iter().skip(study.table().rows()));
        let held = counted(folds.rows(Some(0), Use::Validation).count(), "row");
        Self { folds, description: Some(format!("{held} of {}", other.table.heading.place())) }
    }

    fn without_enough_rows(
        settings: &Settings,
        study: &Study<'_>,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        if let Validation::Auto = settings.validation {
            notices.push(Topic::Validation.notice(
                "No class has enough distinct rows to validate on, so trained on all without validation",
            ));
            return Ok(Self::of_whole_tables(study));
        }
        Err(Error::Settings(message![
            study.table().heading.place().to_string(),
            ": there are too few rows in each class for that validation. Use fewer ",
            Setting::Folds,
            ", or ",
            Setting::Validation.to(0),
        ]))
    }
}

/// How much of the training table to validate on, if any.
fn share(
    settings: &Settings,
    style: Style,
    rows: usize,
    is_ordered: bool,
    notices: &mut Vec<Notice>,
) -> Option<Share> {
    let is_asked = settings.split.is_some();
    match settings.validation {
        Validation::None | Validation::Table(_) => None,
        Validation::Fraction(fraction) => Some(Share::HoldOut(fraction)),
        Validation::Folds(count) => Some(Share::Folds(count)),
        Validation::Auto if !is_asked && !style.validates_unasked => None,
        Validation::Auto if !is_asked && rows < TINY => {
            let guess =
                format!("With only {}, trained on all without validation", counted(rows, "row"));
            notices.push(Topic::Validation.guess(guess, Setting::Folds));
            None
        }
        Validation::Auto if is_ordered || rows > MOST_ROWS_FOR_FOLDS => {
            Some(Share::HoldOut(HOLD_OUT))
        }
        Validation::Auto => Some(Share::Folds(FOLDS)),
    }
}
