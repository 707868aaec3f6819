//! Validates each search of a plan on the same folds, and keeps the single layer unless it is beaten.

use super::blend::{StageShares, Stages, out_of_fold_scores};
use super::comparison::{Comparison, compare};
use super::stage::ValidatedSearch;
use super::trial::Trial;
use crate::common::Result;
use crate::graph::Graph;
use crate::score::Diagnosis;
use crate::train::context::FitContext;
use crate::train::dataset::Dataset;
use crate::train::fold::Encoding;
use crate::train::plan::GridSearch;
use crate::train::run::Run;
use crate::train::seconds::Phase;

/// The most of the loss that a greater effort may leave, to be kept and to be followed by another. The
/// usual networks are more, and gain more from being averaged, so a small lead over them is none.
const LEFT_TO_KEEP: f64 = 0.96;
const LEFT_TO_GO_ON: f64 = 0.7;

/// The best search, and what came of it.
pub(crate) struct Selection<'a> {
    pub(crate) search: &'a GridSearch,
    pub(crate) trials: Vec<Trial>,
    /// The place of the best among those.
    pub(crate) chosen: usize,
    /// That of the single layer's default, where it picked its own penalty.
    pub(crate) with_usual_penalty: Option<Diagnosis>,
    /// The training step, as it was compiled.
    pub(crate) graph: Option<Graph>,
    /// Of the single layer and the networks, if both were trained.
    pub(crate) comparison: Option<Comparison>,
    /// The best candidate as a model of all rows, unless the first fold's is that already.
    pub(crate) refit: Option<Run>,
}

impl<'a> Selection<'a> {
    pub(crate) fn new(context: &'a FitContext<'a>) -> Result<Self> {
        let FitContext { dataset, plan, stopwatch, .. } = context;
        let encode = || {
            stopwatch.stage_of(Phase::Prepare, || Encoding::new(context, plan.first_search(), None))
        };
        let encoding = plan.shares_an_encoding(dataset).then(encode).transpose()?;
        let perceptron = plan
            .perceptron
            .as_ref()
            .map(|search| ValidatedSearch::new(context, search, encoding.clone()))
            .transpose()?;
        let mut selection = match (perceptron, networks(context, &encoding)?) {
            (perceptron, Some(networks)) => Self::of_both(context, encoding, perceptron, networks)?,
            (perceptron, None) => Self::of_one(perceptron.expect("a plan trains a model"))?,
        };
        if let Some(position) = dataset.schema.exposure() {
            let runs =
                selection.trials[selection.chosen].runs.iter_mut().chain(&mut selection.refit);
            runs.for_each(|run| run.take_in_exposure(position, selection.search.config.precision));
        }
        Ok(selection)
    }

    fn of_one(mut stage: ValidatedSearch<'a>) -> Result<Self> {
        let refit = stage.of_all_rows()?;
        Ok(Self::with_refit(stage, refit))
    }

    fn with_refit(stage: ValidatedSearch<'a>, refit: Option<Run>) -> Self {
        let ValidatedSearch { search, trials, chosen, with_usual_penalty, graph, .. } = stage;
        Self { search, trials, chosen, with_usual_penalty, graph, comparison: None, refit }
    }

    /// The `networks`, with whatever single layers help them, or else the `single_layer` alone.
    fn of_both(
        context: &'a FitContext<'a>,
        encoding: Option<Encoding>,
        mut single_layer: Option<ValidatedSearch<'a>>,
        mut networks: ValidatedSearch<'a>,
    ) -> Result<Self> {
        let stopwatch = context.stopwatch;
        let search = context.plan.correction.as_ref().filter(|_| !networks.trial().has_diverged());
        let offsets = search
            .map(|_| {
                stopwatch
                    .stage_of(Phase::Evaluate, || out_of_fold_scores(context, networks.trial()))
            })
            .transpose()?;
        let dataset =
            Dataset { offsets: offsets.unwrap_or_default().into(), ..context.dataset.clone() };
        let after_the_networks = FitContext { dataset: &dataset, ..*context };
        let mut correction = search
            .map(|search| ValidatedSearch::new(&after_the_networks, search, encoding))
            .transpose()?;

        let trials = Stages {
            networks: networks.trial(),
            correction: correction.as_ref().map(ValidatedSearch::trial),
            single_layer: single_layer.as_ref().map(ValidatedSearch::trial),
        };
        let (blend, blended) = stopwatch.stage_of(Phase::Evaluate, || {
            let blend =
                StageShares::best(context, &networks.search.config, &dataset.offsets, trials);
            (blend, blend.trial(trials))
        });
        let (comparison, networks_win) =
            trials.single_layer.map(|trial| compare(trial, &blended)).unzip();
        if let Some(single_layer) = single_layer.take_if(|_| networks_win == Some(false)) {
            return Ok(Self { comparison, ..Self::of_one(single_layer)? });
        }

        let mut refit = networks.of_all_rows()?;
        if let Some(of_networks) = &refit {
            let correction = correction
                .as_mut()
                .filter(|_| blend.corrects)
                .map(ValidatedSearch::of_all_rows)
                .transpose()?
                .flatten();
            let single_layer = single_layer
                .as_mut()
                .filter(|_| blend.share < 1.0)
                .map(ValidatedSearch::of_all_rows)
                .transpose()?
                .flatten();
            refit = Some(blend.model(Stages {
                networks: of_networks,
                correction: correction.as_ref(),
                single_layer: single_layer.as_ref(),
            }));
        }
        networks.trials[networks.chosen] = blended;
        Ok(Self { comparison, ..Self::with_refit(networks, refit) })
    }

    pub(crate) fn trial(&self) -> &Trial {
        &self.trials[self.chosen]
    }
}

/// The plan's networks. Each greater effort is tried while there is more to learn, and kept if it does better.
fn networks<'a>(
    context: &'a FitContext<'a>,
    encoding: &Option<Encoding>,
) -> Result<Option<ValidatedSearch<'a>>> {
    let Some((first, greater)) = context.plan.networks.split_first() else { return Ok(None) };
    let mut best = ValidatedSearch::new(context, first, encoding.clone())?;
    for search in greater {
        if !best.trial().is_falling_fast() {
            break;
        }
        let next = ValidatedSearch::new(context, search, encoding.clone())?;
        let left = next.trial().scored_curve().last() / best.trial().scored_curve().last();
        if left < LEFT_TO_KEEP {
            best = next;
        }
        if left.is_nan() || left > LEFT_TO_GO_ON {
            break;
        }
    }
    Ok(Some(best))
}
