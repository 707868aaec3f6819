//! Validates each course of a plan on the same folds, and keeps the single layer unless it is beaten.

use serde::Serialize;

use super::choice::{Choice, Trial};
use super::plan::{Course, Plan};
use super::run::{Progress, Runner, Trained};
use super::seconds::timed;
use super::study::Study;
use crate::error::Result;

/// The standard errors by which the network must lead. One fold's networks do a few percent worse
/// than the mean of all that is kept, so this can be low.
const LEAD: f64 = 0.5;
const LEAD_ON_NOISE: f64 = 2.0;

/// Each network chose its epoch on the rows that score it, which saves about this many rows' loss.
const CHOSEN_EPOCHS: f64 = 8.0;

/// The least share of the loss that is worth giving up readable weights for.
const LEAST_GAIN: f64 = 0.005;

/// How the single layer and the network compared, on the same validation rows.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The single layer's log loss or, for a number, its RMSE.
    pub linear: f64,
    /// The network's.
    pub network: f64,
    /// That of their difference.
    pub standard_error: f64,
}

/// A course that has been validated.
pub(super) struct Entry<'a> {
    pub(super) course: &'a Course,
    pub(super) runner: Runner<'a>,
    pub(super) choice: Choice,
    /// What is left of each fold.
    pub(super) folds: Vec<Trained>,
    /// With the course that it beat, if there was one.
    pub(super) comparison: Option<Comparison>,
}

impl<'a> Entry<'a> {
    /// The better of the plan's courses.
    pub(super) fn best(
        study: &'a Study<'a>,
        plan: &'a Plan,
        progress: &'a Progress<'a>,
    ) -> Result<Self> {
        let linear = Self::new(study, plan, &plan.course, progress)?;
        let Some(challenger) = &plan.challenger else { return Ok(linear) };
        let network = Self::new(study, plan, challenger, progress)?;
        let (comparison, network_wins) = compare(linear.choice.trial(), network.choice.trial());
        let (mut winner, loser) = if network_wins { (network, linear) } else { (linear, network) };
        winner.runner.seconds.add(loser.runner.seconds);
        Ok(Self { comparison: Some(comparison), ..winner })
    }

    fn new(
        study: &'a Study<'a>,
        plan: &'a Plan,
        course: &'a Course,
        progress: &'a Progress<'a>,
    ) -> Result<Self> {
        let (mut runner, classes) =
            (Runner::new(study, plan, course, progress), &study.schema.target.classes);
        let mut folds = runner.validate()?;
        let mut choice = timed(&mut runner.seconds.evaluate, || {
            Choice::new(&mut folds, &course.recipe, classes, plan.partition.unseen)
        });
        if course.picks_its_penalty {
            choice.narrow(study.schema.has_lists());
        }
        Ok(Self { course, runner, choice, folds, comparison: None })
    }
}

/// Their figures, and whether the network is measurably better.
fn compare(linear: &Trial, network: &Trial) -> (Comparison, bool) {
    let [losses, rivals] = [linear, network].map(|trial| trial.tally.losses());
    let gains = losses.iter().zip(&rivals).map(|(linear, network)| f64::from(linear - network));
    let own = linear.tally.moments(losses.iter().map(|&loss| loss.into())).mean();
    let worth = linear.tally.worth(gains.clone());
    let gains = linear.tally.moments(gains);
    let (gain, error) = (gains.mean() / own, (gains.variance() / worth).sqrt() / own);
    let (measure, curve) = (linear.measure(), linear.scored_curve());
    let [ours, theirs, unsure] =
        [0.0, gain, error].map(|share| measure.value(curve.last() * (1.0 - share).max(0.0)));
    let comparison = Comparison { linear: ours, network: theirs, standard_error: ours - unsure };
    let share = network.scored_curve().share();
    // Where there is little to learn, luck is the likelier cause of a lead.
    let lead = if share > 0.9 { LEAD_ON_NOISE } else { LEAD };
    // A log loss that is small rests on a few rows, each of which can cost as much as a guess.
    let row = if measure.is_of_numbers() { 1.0 } else { (0.5 / curve.share()).max(1.0) };
    let needed = LEAST_GAIN.max(lead * error + CHOSEN_EPOCHS * row / worth);
    let beats_guessing = share < 1.0 && network.scores.headline() > 0.0;
    (comparison, gain > needed && beats_guessing && !network.has_diverged())
}
