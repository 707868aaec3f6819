//! The plan: a plain value that says all that a `fit` will run.

mod course;
pub(super) mod limits;
mod partition;
mod recipe;
mod stopping;
mod style;

use super::settings::Settings;
use super::study::Study;
use crate::backend::Backend;
use crate::data::{Folds, Use};
use crate::error::{Error, Result};
use crate::message::{Notice, message};
use crate::setting::Setting;
use partition::Partition;
use style::Style;

pub(super) use course::Course;
#[cfg(test)]
pub(super) use course::WINDOWS;
pub(super) use recipe::Candidate;
pub(crate) use recipe::{Guard, Recipe};
pub(super) use stopping::Standing;

/// Folds of a table with more cells than this take turns, so that one matrix is alive at a time.
const MOST_CELLS_IN_PARALLEL: usize = 1 << 24;

pub(super) struct Plan {
    pub(super) course: Course,
    pub(super) folds: Folds,
    /// Which rows are validated on, in words, if any are.
    pub(super) validation: Option<String>,
    pub(super) refit: Refit,
    pub(super) folds_take_turns: bool,
    /// How many rows it trains on, over all epochs of all runs.
    pub(super) rows_in_all: usize,
    pub(super) backend: Backend,
    pub(super) notices: Vec<Notice>,
}

/// When the model is trained again on all rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Refit {
    Never,
    /// With nothing to choose, it need not wait for the folds.
    AtOnce,
    AfterTheChoice,
}

impl Plan {
    pub(super) fn new(settings: &Settings, study: &Study<'_>) -> Result<Self> {
        let mut notices = Vec::new();
        let style = Style::new(settings, &mut notices);
        let Partition { folds, description } =
            Partition::new(settings, style, study, &mut notices)?;
        let recipe = Recipe::new(settings, style, study.answer(), study.labelled)?;
        if recipe.stopping.watches_validation() && description.is_none() {
            return Err(Error::Settings(message![
                Setting::Patience,
                " watches the validation loss, so it needs ",
                Setting::Validation,
                " or ",
                Setting::Folds,
            ]));
        }
        let (course, width) =
            (Course::new(settings, recipe, study), study.schema.estimated_width());
        limits::check_history(&course.recipe, folds.count.max(1) * course.candidates.len(), width)?;

        let holds_out_own_rows = folds.count > 0 && study.validation.is_none();
        let refit = if !holds_out_own_rows || folds.count == 1 && !style.refits_after_a_hold_out {
            Refit::Never
        } else if course.candidates.len() == 1 && !course.recipe.stopping.watches_validation() {
            Refit::AtOnce
        } else {
            Refit::AfterTheChoice
        };
        let rows = |fold| folds.rows(fold, Use::Training).count();
        let judged: usize = folds.judged().into_iter().map(rows).sum();
        let refitted = if refit == Refit::Never { 0 } else { study.labelled };
        Ok(Self {
            rows_in_all: course.recipe.epochs * (judged * course.passes() + refitted),
            backend: settings.backend.clone().with_precision(style.precision),
            folds_take_turns: study.table().rows() * width > MOST_CELLS_IN_PARALLEL,
            course,
            folds,
            validation: description,
            refit,
            notices,
        })
    }
}
