//! Whether the network is measurably better than the single layer.

use serde::Serialize;

use super::trial::Trial;

/// The standard errors by which the network must lead. One fold's networks do a few percent worse
/// than the mean of all that is kept, so this can be low.
const LEAD: f64 = 0.5;
const LEAD_ON_NOISE: f64 = 2.0;

/// Each network chose its epoch on the rows that score it, which saves about this many rows' loss.
const CHOSEN_EPOCHS: f64 = 5.0;

/// The least share of the loss that is worth giving up readable weights for.
const LEAST_GAIN: f64 = 0.005;

/// How the single layer and the network compared, on the same validation rows.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The single layer's log loss or, for a number, its RMSE, deviance or absolute error.
    pub linear: f64,
    /// The network's.
    pub network: f64,
    /// That of their difference.
    pub standard_error: f64,
}

/// Their figures, and whether the network is measurably better.
pub(super) fn compare(linear: &Trial, network: &Trial) -> (Comparison, bool) {
    let unit = linear.tally.loss_unit();
    let sampling = linear.tally.sampling();
    let [losses, rivals] = [linear, network].map(|trial| trial.tally.losses(unit));
    let gains = losses.clone().zip(rivals).map(|(linear, network)| linear - network);
    let own = sampling.moments(losses).mean();
    let worth = sampling.effective_rows(gains.clone());
    let gains = sampling.moments(gains);
    let gain = gains.mean() / own;
    let error = (gains.variance() / worth).sqrt() / own;
    let measure = linear.measure();
    let curve = linear.scored_curve();
    let [ours, theirs, unsure] =
        [0.0, gain, error].map(|share| measure.value(curve.last() * (1.0 - share).max(0.0)));
    let comparison = Comparison { linear: ours, network: theirs, standard_error: ours - unsure };
    let share = network.scored_curve().share();
    // Where there is little to learn, luck is the likelier cause of a lead.
    let lead = if share > 0.9 { LEAD_ON_NOISE } else { LEAD };
    // A log loss that is small rests on a few rows, each of which can cost as much as a guess.
    let row = if measure.is_of_numbers() { 1.0 } else { (0.5 / curve.share()).max(1.0) };
    let needed = LEAST_GAIN.max(lead * error + CHOSEN_EPOCHS * row / worth);
    let beats_guessing =
        share < 1.0 && network.skill.is_none_or(|skill| skill.value > CHOSEN_EPOCHS / worth);
    (comparison, gain > needed && beats_guessing && !network.has_diverged())
}
