//! The plan: a plain value that says all that a `fit` will run.

mod course;
mod descent;
pub(super) mod limits;
mod method;
mod partition;
mod recipe;
mod stopping;
mod style;

use super::settings::Settings;
use super::study::Study;
use crate::backend::Backend;
use crate::data::{Folds, Scaling, TINY, Use};
use crate::error::{Error, Result};
use crate::message::{Notice, message};
use crate::setting::Setting;
use partition::Partition;
use style::Style;

pub(super) use course::Course;
#[cfg(test)]
pub(super) use course::WINDOWS;
pub(crate) use descent::{Descent, Guard};
pub(super) use recipe::Candidate;
pub(crate) use recipe::{Procedure, Recipe};
pub(super) use stopping::Standing;

/// Folds of a table with more cells than this take turns, so that one matrix is alive at a time.
const MOST_CELLS_IN_PARALLEL: usize = 1 << 24;

pub(super) struct Plan {
    pub(super) course: Course,
    pub(super) partition: Partition,
    pub(super) refit: Refit,
    pub(super) folds_take_turns: bool,
    /// Whether the verdict may try other settings, and look for leaks.
    pub(super) probes: bool,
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
        let partition = Partition::new(settings, style, study, &mut notices)?;
        Self::on(partition, settings, style, study, notices)
    }

    /// A plan that only validates, on `folds` that are decided already.
    pub(super) fn of_a_probe(settings: &Settings, study: &Study<'_>, folds: Folds) -> Result<Self> {
        Self::on(
            Partition::plain(folds),
            settings,
            Style::new(settings, &mut Vec::new()),
            study,
            Vec::new(),
        )
        .map(|plan| Self { refit: Refit::Never, ..plan })
    }

    fn on(
        partition: Partition,
        settings: &Settings,
        style: Style,
        study: &Study<'_>,
        mut notices: Vec<Notice>,
    ) -> Result<Self> {
        let folds = &partition.folds;
        let recipe = Recipe::new(settings, style, study)?;
        if recipe.scaling == Scaling::Standard {
            notices.extend(study.schema.wild_notices());
        }
        if recipe.stopping.watches_validation() && folds.count == 0 {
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
            rows_in_all: course.recipe.epochs() * (judged * course.passes() + refitted),
            backend: settings.backend.clone().with_precision(style.precision),
            folds_take_turns: study.table().rows() * width > MOST_CELLS_IN_PARALLEL,
            probes: style.validates_unasked && study.labelled >= TINY,
            course,
            partition,
            refit,
            notices,
        })
    }
}
