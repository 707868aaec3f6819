//! Each candidate's result over all folds.

use crate::data::Use;
use crate::model::Layer;
use crate::numeric::Moments;
use crate::score::{
    Checks, Circumstances, Curve, Depth, Diagnosis, Estimate, Grounds, Measure, OpenOptions,
    Scores, Tally, Unseen, Verdict,
};
use crate::train::context::FitContext;
use crate::train::plan::{Hyperparameters, TrainConfig};
use crate::train::run::{Run, median_epoch};
use crate::trained::ModelKind;

/// One rate and penalty, over all folds.
#[non_exhaustive]
pub struct Trial {
    /// The starting rate. A default differs a little between folds, and this is their mean.
    pub rate: f64,
    /// The L2 penalty, likewise.
    pub l2: f64,
    /// The L1 penalty.
    pub l1: f64,
    /// The mean of the folds' curves, up to the epoch that was kept.
    pub training: Curve,
    /// Likewise, if any rows were validated on.
    pub validation: Option<Curve>,
    /// On all folds' validation rows or, without any, on the training rows.
    pub scores: Scores,
    /// What its curves and its score show.
    pub diagnosis: Diagnosis,
    /// The rows that its scores are from.
    pub(crate) tally: Tally,
    pub(crate) circumstances: Circumstances,
    /// The share of guessing's loss that it saves, if it was validated.
    pub(crate) skill: Option<Estimate>,
    pub(crate) runs: Vec<Run>,
}

/// The model that is saved is not one of those that were scored. Where they differ most, as networks do
/// and as models of few groups do, an interval must be this much wider to hold as often as it says.
pub(crate) const FOR_ANOTHER_MODEL: f64 = 1.25;
/// With fewer rows than this for each weight, a model can learn their noise.
const ROWS_PER_WEIGHT: f64 = 20.0;

/// The validation loss halfway through training over that at its end, from which more effort is worth a try. The
/// second is enough while the training loss is over the third's share of the validation loss.
const FAST_FALL: f64 = 1.25;
const STEADY_FALL: f64 = 1.09;
const LITTLE_OVERFITTING: f64 = 0.8;

/// Each fold scales a number by its own rows. Their curves meet on this measure.
fn measure(runs: &[Run], config: &TrainConfig) -> Measure {
    Measure::of(config.objective, runs[0].fold.targets.units.size())
}

/// The mean of `runs`' training or validation curves. One that stopped early stays where it was.
fn mean_curve(runs: &[Run], config: &TrainConfig, side: Use) -> Curve {
    let on_curve = |mean: f64| config.objective.curve_value(mean);
    let mean = |of: &dyn Fn(&Run) -> f64| {
        let converted =
            |run: &Run| measure(runs, config).converted(of(run), run.fold.targets.units.size());
        runs.iter().map(converted).sum::<f64>() / runs.len() as f64
    };
    let point = |index: usize| {
        mean(&|run| {
            on_curve(run.history.epochs[index.min(run.history.kept)].losses.of(side).mean())
        })
    };
    let last = runs
        .iter()
        .map(|run| run.history.kept_epoch().losses.of(side))
        .fold(Moments::default(), Moments::merge);
    Curve {
        losses: (0..=runs.iter().map(|run| run.history.kept).max().unwrap_or(0))
            .map(point)
            .collect(),
        baseline: mean(&|run| run.fold.baselines.of(side)),
        standard_error: on_curve(last.mean() + last.standard_error()) - on_curve(last.mean()),
    }
}

fn circumstances(runs: &[Run], config: &TrainConfig, unseen: Unseen) -> Circumstances {
    let was_past_its_best = |run: &Run| run.history.kept + 1 < run.history.epochs.len();
    let is_perfect = |run: &Run| {
        config.stopping.is_perfect(run.history.kept_epoch().curve_point(config.objective))
    };
    let rows = runs[0].history.epochs[0].losses.training.count;
    let weights = runs[0].layers().iter().flat_map(Layer::iter).count();
    Circumstances {
        measure: measure(runs, config),
        has_finished: config.ensemble().is_some_and(|ensemble| ensemble.has_usual_epochs)
            || runs.iter().all(|run| run.history.has_converged)
            || runs.iter().any(was_past_its_best)
            || runs.iter().all(is_perfect),
        depth: match config.kind() {
            ModelKind::Linear => Depth::SingleLayer,
            ModelKind::Hidden => Depth::HiddenLayers,
            ModelKind::Network => Depth::Ensemble,
        },
        unseen,
        can_memorise: config.ensemble().is_some() || rows < ROWS_PER_WEIGHT * weights as f64,
    }
}

/// The diagnosis of a single run, if it diverged.
pub(crate) fn divergence(run: &Run, config: &TrainConfig) -> Option<Diagnosis> {
    let runs = std::slice::from_ref(run);
    let mut curve = mean_curve(runs, config, Use::Training);
    if !run
        .paths
        .iter()
        .flat_map(|path| &path.members)
        .flat_map(|member| &member.layers)
        .flat_map(Layer::iter)
        .all(f64::is_finite)
    {
        curve.losses.push(f64::NAN);
    }
    let diagnosis = Diagnosis::from_grounds(&Grounds {
        circumstances: circumstances(runs, config, Unseen::Alike),
        training: &curve,
        validation: None,
        scores: None,
        skill: None,
        options: &OpenOptions { richer_model: None },
        checks: &Checks::default(),
    });
    (diagnosis.verdict == Verdict::Diverged).then_some(diagnosis)
}

impl Trial {
    pub(super) fn new(
        mut runs: Vec<Run>,
        config: &TrainConfig,
        FitContext { dataset, plan, .. }: &FitContext<'_>,
    ) -> Self {
        let training = mean_curve(&runs, config, Use::Training);
        let is_validated = runs[0].history.epochs[0].losses.validation.weight > 0.0;
        let mut validation = is_validated.then(|| mean_curve(&runs, config, Use::Validation));
        let mut tally = config.tally();
        runs.iter_mut().for_each(|run| tally.take(&mut run.tally));
        if is_validated
            && dataset.validation.is_none()
            && (config.ensemble().is_some() || !tally.clusters.is_empty())
        {
            tally.widening = FOR_ANOTHER_MODEL;
        }
        if let Some(curve) = validation.as_mut().filter(|_| !tally.clusters.is_empty()) {
            let sampling = tally.sampling();
            let independent = sampling.effective_rows(tally.losses(tally.loss_unit()));
            curve.standard_error *= (sampling.rows as f64 / independent).max(1.0).sqrt();
        }
        let circumstances = circumstances(&runs, config, plan.partition.unseen);
        let (scores, skill) = rayon::join(
            || tally.scores(&dataset.schema.target.classes),
            || is_validated.then(|| tally.skill()).flatten(),
        );
        let diagnosis = Diagnosis::from_grounds(&Grounds {
            circumstances,
            training: &training,
            validation: validation.as_ref(),
            scores: Some(&scores),
            skill,
            options: &plan.open_options,
            checks: &Checks::default(),
        });
        // Averaging equal numbers would round a rate that the user typed.
        let mean = |of: fn(Hyperparameters) -> f64| {
            let first = of(runs[0].hyperparameters);
            first
                + runs.iter().map(|run| of(run.hyperparameters) - first).sum::<f64>()
                    / runs.len() as f64
        };
        Self {
            rate: mean(|own| own.rate),
            l2: mean(|own| own.l2),
            l1: runs[0].hyperparameters.l1,
            diagnosis,
            circumstances,
            skill,
            scores,
            tally,
            training,
            validation,
            runs,
        }
    }

    /// Its diagnosis, once the `checks` that only the chosen trial gets are known.
    pub(crate) fn reviewed(&self, options: &OpenOptions, checks: &Checks) -> Diagnosis {
        Diagnosis::from_grounds(&Grounds {
            circumstances: self.circumstances,
            training: &self.training,
            validation: self.validation.as_ref(),
            scores: Some(&self.scores),
            skill: self.skill,
            options,
            checks,
        })
    }

    /// What its curves measure.
    pub(crate) fn measure(&self) -> Measure {
        self.circumstances.measure
    }

    /// That of the rows that its scores are from.
    pub(crate) fn scored_curve(&self) -> &Curve {
        self.validation.as_ref().unwrap_or(&self.training)
    }

    /// The one whose validation loss is the smallest share of guessing's.
    pub(crate) fn best_fold(&self) -> usize {
        let share = |run: &Run| {
            run.history.kept_epoch().losses.validation.mean() / run.fold.baselines.validation
        };
        (0..self.runs.len())
            .min_by(|&a, &b| share(&self.runs[a]).total_cmp(&share(&self.runs[b])))
            .unwrap_or(0)
    }

    pub(crate) fn has_diverged(&self) -> bool {
        self.diagnosis.verdict == Verdict::Diverged
    }

    /// Whether more training promises much: the second half of it still took a good share off the validation loss.
    pub(super) fn is_falling_fast(&self) -> bool {
        self.validation.as_ref().is_some_and(|curve| {
            let is_underfitted = self.training.last() > LITTLE_OVERFITTING * curve.last();
            let needed = if is_underfitted { STEADY_FALL } else { FAST_FALL };
            curve.halfway() > needed * curve.last() && curve.share() > 1e-3
        })
    }

    pub(super) fn epochs_for_refit(&self, config: &TrainConfig) -> usize {
        if config.stopping.watches_validation() { self.median_epochs() } else { config.epochs() }
    }

    /// The better of two comes first.
    pub(crate) fn rank(&self, other: &Self) -> std::cmp::Ordering {
        let loss = |trial: &Self| match trial.scored_curve().last() {
            loss if loss.is_nan() => f64::INFINITY,
            loss => loss,
        };
        self.has_diverged().cmp(&other.has_diverged()).then(loss(self).total_cmp(&loss(other)))
    }

    /// The median over the folds of the epoch that was kept.
    pub fn median_epochs(&self) -> usize {
        median_epoch(self.runs.iter().map(|run| run.history.kept_epoch().number))
    }
}
