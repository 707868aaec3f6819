//! The other settings that a verdict is held against.

use crate::common::Result;
use crate::score::{Rival, RivalChange, Verdict, least_gain};
use crate::train::context::FitContext;
use crate::train::select::{QUICK_ROWS, ScoredRows, Trial, quick_trial};
use crate::train::settings::{ADVISED_HIDDEN, Settings};

/// How many rows the hidden layer trains on, over all its epochs.
const ROWS_SEEN: usize = 64_000;

/// Whatever might clearly beat `trial`.
pub(super) fn rivals(
    settings: &Settings,
    context: &FitContext<'_>,
    trial: &Trial,
) -> Result<Vec<Rival>> {
    let FitContext { dataset, plan, .. } = context;
    let config = &plan.first_search().config;
    let curve = trial.scored_curve();
    let can_be_beaten = curve.share() > least_gain(trial.circumstances, curve);

    if !plan.probes
        || plan.trains_networks()
        || dataset.schema.is_sparse()
        || trial.has_diverged()
        || !can_be_beaten
    {
        return Ok(Vec::new());
    }

    let mut rivals = Vec::new();
    if let Some(usual) =
        trial.runs[0].hyperparameters.usual_rate.filter(|usual| trial.rate > 2.0 * usual)
    {
        let slower = Settings {
            rates: vec![usual],
            l2: vec![trial.l2],
            record_steps: false,
            ..settings.clone()
        };
        rivals.push((RivalChange::Rate { given: trial.rate, usual }, slower));
    }
    let may_be_too_plain = matches!(
        trial.diagnosis.verdict,
        Verdict::GoodFit | Verdict::Underfitting | Verdict::Inconclusive
    );
    if config.hidden.is_empty()
        && may_be_too_plain
        && trial.validation.is_some()
        && !config.stopping.counts_mistakes
    {
        let epochs = (ROWS_SEEN / dataset.labelled.min(QUICK_ROWS)).min(200);
        let flexible = Settings {
            hidden: vec![ADVISED_HIDDEN],
            epochs: Some(epochs),
            patience: Some(epochs),
            loss: settings.loss,
            power: settings.power,
            balance: settings.balance,
            ..settings.for_a_quick_trial()
        };
        rivals.push((RivalChange::HiddenLayer, flexible));
    }
    if rivals.is_empty() {
        return Ok(Vec::new());
    }

    let rival = |(change, own): (RivalChange, Settings)| {
        let quick = quick_trial(&own, dataset, &plan.partition, ScoredRows::Enough)?;
        let is_whole = quick.scores.rows() == trial.scores.rows();
        let wins_row_by_row =
            is_whole || quick.tally.gain_over(&trial.tally).is_some_and(|gain| gain.low > 0.0);
        Ok(Rival { change, curve: quick.scored_curve().clone(), wins_row_by_row })
    };
    rivals.into_iter().map(rival).collect()
}
