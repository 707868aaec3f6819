//! From a dataset to a `Fit`: the plans, the selections, the review and the model.

use super::assess::{Review, relativities};
use super::context::{FitContext, Progress};
use super::dataset::Dataset;
use super::finish::Finished;
use super::join::joined;
use super::outcome::Fit;
use super::questions::{ExpertPlan, expert_plans, proven_groups};
use super::seconds::{Phase, Stopwatch};
use super::select::{Selection, TrainedExpert, TrainedExperts};
use super::settings::Settings;
use crate::common::Result;

pub(super) fn fit_dataset(
    settings: &Settings,
    dataset: &Dataset<'_>,
    stopwatch: &Stopwatch,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Fit> {
    let plans = stopwatch.stage_of(Phase::Prepare, || expert_plans(settings, dataset))?;
    let rows = plans.iter().map(|expert| expert.plan.rows_in_all()).sum();
    carry_out(
        settings,
        dataset,
        &plans,
        stopwatch,
        &Progress::new(rows, progress, &settings.cancel),
    )
}

/// `dataset`, with the groups of any column whose rows prove it to be an id.
pub(super) fn with_any_groups<'a>(
    dataset: Dataset<'a>,
    settings: &Settings,
) -> Result<Dataset<'a>> {
    let groups = if settings.textbook { None } else { proven_groups(settings, &dataset)? };
    Ok(groups
        .map(|groups| dataset.with_schema(dataset.schema.grouped_by(groups)))
        .unwrap_or(dataset))
}

pub(super) fn carry_out(
    settings: &Settings,
    dataset: &Dataset<'_>,
    plans: &[ExpertPlan<'_>],
    stopwatch: &Stopwatch,
    progress: &Progress<'_>,
) -> Result<Fit> {
    let contexts =
        Vec::from_iter(plans.iter().map(|ExpertPlan { dataset, plan, .. }| FitContext {
            dataset,
            plan,
            stopwatch,
            progress,
        }));
    let expert = plans.iter().zip(&contexts).map(|(expert, context)| {
        Ok(TrainedExpert {
            question: expert.question,
            context,
            selection: Selection::new(context)?,
        })
    });
    let experts = TrainedExperts::new(expert.collect::<Result<_>>()?);
    let (review, finished) = stopwatch.stage_of(Phase::Evaluate, || {
        let review = Review::new(settings, &experts)?;
        let finish = |(expert, reliance): (&TrainedExpert<'_>, _)| {
            Finished::new(expert.context, &expert.selection, reliance)
        };
        let mut all: Vec<Finished> =
            experts.all.iter().zip(&review.reliances).map(finish).collect::<Result<_>>()?;
        let model = match all.iter().map(|finished| finished.model.clone()).collect() {
            Ok(models) => {
                Ok(joined(&experts, models, &dataset.schema.columns, review.importance.clone())?)
            }
            Err(diagnosis) => Err(diagnosis),
        };
        Result::Ok((review, Finished { model, ..all.swap_remove(experts.main) }))
    })?;
    let relativities = match &finished.model {
        Ok(model) => stopwatch.stage_of(Phase::Evaluate, || relativities(model, &finished.fold))?,
        Err(_) => Vec::new(),
    };
    Ok(Fit::new(dataset, experts, review, finished, relativities))
}
