//! The rules that decide a verdict. `docs/verdict.md` explains them.

use super::curve::Curve;
use super::diagnosis::Diagnosis;
use super::grounds::{AgainstNaive, Grounds, Rival, RivalChange};
use super::uncertainty::Estimate;
use super::verdict::{Circumstances, Depth, Unseen, Verdict};
use crate::data::Leak;

/// A model that saves less than this share of guessing's loss is of little use.
const USEFUL_SKILL: f64 = 0.1;

/// A rare class can be ranked this well, by ROC AUC, while little of the loss is saved.
const USEFUL_AUC: f64 = 0.7;

/// The cause behind a verdict, on which its words and its advice depend.
#[derive(Clone, Copy)]
pub(super) enum Finding<'a> {
    Diverged,
    WildTarget(&'a str),
    Leak(&'a Leak),
    StillLearning,
    Outdone(&'a Rival),
    Stalled,
    WrongOnATruthTable,
    LittleSignal,
    /// There is little signal left, since a large penalty shut out what this diagnosis tells of.
    Penalised(&'a Diagnosis),
    Drift,
    Overfitting,
    Unproven(Estimate),
    Unvalidated,
    Sound,
    NoBetterThanNaive(&'a AgainstNaive),
    NearNaive(&'a AgainstNaive),
    NearGuessing(&'a AgainstNaive),
    BetterThanNaive(&'a AgainstNaive),
}

impl<'a> Finding<'a> {
    pub(super) fn verdict(self) -> Verdict {
        match self {
            Self::Diverged => Verdict::Diverged,
            Self::WildTarget(_) | Self::Leak(_) => Verdict::SuspectData,
            Self::StillLearning => Verdict::StillLearning,
            Self::Stalled | Self::Outdone(Rival { change: RivalChange::Rate { .. }, .. }) => {
                Verdict::Stalled
            }
            Self::Outdone(_) | Self::WrongOnATruthTable | Self::LittleSignal => {
                Verdict::Underfitting
            }
            Self::Penalised(usual) => usual.verdict,
            Self::Drift => Verdict::Drift,
            Self::Overfitting => Verdict::Overfitting,
            Self::Unproven(_) | Self::Unvalidated => Verdict::Inconclusive,
            Self::Sound | Self::BetterThanNaive(_) => Verdict::GoodFit,
            Self::NoBetterThanNaive(_) => Verdict::Underfitting,
            Self::NearNaive(_) | Self::NearGuessing(_) => Verdict::Inconclusive,
        }
    }

    /// The first rule that applies wins.
    pub(super) fn of(grounds: &Grounds<'a>) -> Self {
        let Grounds { training, validation, checks, circumstances, .. } = *grounds;
        let last = training.last();
        let rival = checks.rivals.iter().find(|rival| is_outdone(grounds, rival));
        match () {
            _ if !last.is_finite()
                || last > 2.0 * training.losses[0] && is_worse_than_guessing(grounds, 2.0) =>
            {
                Self::Diverged
            }
            _ if let Some(cell) = &checks.wild_target => Self::WildTarget(cell),
            _ if let Some(leak) = &checks.leak => Self::Leak(leak),
            _ if let Some(forecast) = &checks.against_naive => match forecast.skill {
                _ if forecast.beats_naive() && forecast.beats_guessing() => {
                    Self::BetterThanNaive(forecast)
                }
                _ if forecast.beats_naive() => Self::NearGuessing(forecast),
                Some(skill) if skill.value > 0.0 => Self::NearNaive(forecast),
                _ => Self::NoBetterThanNaive(forecast),
            },
            _ if is_falling(grounds) && !circumstances.has_finished => Self::StillLearning,
            _ if let Some(rival) = rival => Self::Outdone(rival),
            _ if is_worse_than_guessing(grounds, 1.1) => Self::Stalled,
            _ if let Some(validation) = validation => Self::of_validated(grounds, validation),
            _ if training.share() > 1.0 - USEFUL_SKILL && !ranks_well(grounds) => {
                Self::LittleSignal
            }
            _ => match checks.truth_table_accuracy {
                None => Self::Unvalidated,
                Some(1.0) => Self::Sound,
                Some(_) => Self::WrongOnATruthTable,
            },
        }
    }

    fn of_validated(grounds: &Grounds<'a>, validation: &Curve) -> Self {
        let Grounds { training, skill, checks, circumstances, .. } = *grounds;
        let is_ensemble = circumstances.depth == Depth::Ensemble;
        let usual_gap = if is_ensemble { 0.3 } else { 0.15 } * training.baseline;
        // Written so that a validation loss of NaN does not generalise.
        let generalises = validation.last() < validation.baseline
            && validation.last() - training.last()
                <= usual_gap.max(2.0 * validation.standard_error);
        let has_skill = skill.is_none_or(|skill| skill.low > 0.0);
        let is_other_data = matches!(circumstances.unseen, Unseen::Later | Unseen::OtherTable);

        // A model that knows its own rows well, and fails on others, has shown what is wrong with it.
        let is_open = |skill: &Estimate| {
            skill.low <= 0.0
                && skill.high >= USEFUL_SKILL
                && (generalises || training.share() > 0.5 && skill.value > -USEFUL_SKILL)
        };
        // Networks fit their own rows a little, even where there is nothing to learn.
        let learned_little = training.share() > 1.0 - USEFUL_SKILL
            && !(is_ensemble && validation.share() <= 1.0 - USEFUL_SKILL)
            || is_ensemble && generalises && validation.share() > 1.0 - USEFUL_SKILL / 2.0;
        // Overfitting needs both room for noise and a worse loss on new rows.
        let has_drifted = is_other_data
            && (!circumstances.can_memorise
                || validation.last() <= training.last()
                || validation.baseline > 2.0 * (training.baseline + validation.standard_error));
        let misled = checks
            .with_usual_penalty
            .as_ref()
            .filter(|usual| matches!(usual.verdict, Verdict::Overfitting | Verdict::Drift));
        match () {
            _ if learned_little
                && !has_skill
                && let Some(usual) = misled =>
            {
                Self::Penalised(usual)
            }
            _ if let Some(skill) = skill.filter(is_open) => Self::Unproven(skill),
            _ if learned_little && !(has_skill && ranks_well(grounds)) => Self::LittleSignal,
            _ if !generalises && has_drifted => Self::Drift,
            _ if !generalises => Self::Overfitting,
            _ if has_skill => Self::Sound,
            _ if is_other_data => Self::Drift,
            _ => Self::LittleSignal,
        }
    }
}

fn is_falling(&Grounds { training, validation, .. }: &Grounds<'_>) -> bool {
    let losses = &training.losses;
    let drop = losses[0] - training.last();
    let rounding = 1e-6 * losses[0];
    drop > 0.0
        && losses.array_windows().all(|&[before, after]| after <= before + rounding)
        && validation.is_none_or(|curve| curve.last() <= curve.halfway() + rounding)
        && training.halfway() - training.last() > 0.05 * drop
        && losses[0] - losses[1] < 0.5 * drop
}

/// By so many `times`, in training. The networks' loss there is that of a sample, so their validation rows must agree.
fn is_worse_than_guessing(grounds: &Grounds<'_>, times: f64) -> bool {
    let is_sampled = grounds.circumstances.depth == Depth::Ensemble;
    grounds.training.share() > times && (!is_sampled || grounds.scored_curve().share() > times)
}

fn ranks_well(grounds: &Grounds<'_>) -> bool {
    grounds.class_scores().and_then(|scores| scores.roc_auc).is_some_and(|area| area >= USEFUL_AUC)
}

/// The least share of guessing's loss that a rival must save to count, beside a run with this `curve`.
pub(crate) fn least_gain(circumstances: Circumstances, curve: &Curve) -> f64 {
    // A line follows a parabola's trend well, and still leaves an error that is all shape.
    match circumstances.measure.is_of_numbers() {
        true => (curve.share() / 2.0).clamp(0.02, 0.15),
        false => 0.15,
    }
}

fn is_outdone(grounds: &Grounds<'_>, rival: &Rival) -> bool {
    let own = grounds.scored_curve();
    let unsure = |curve: &Curve| curve.standard_error / curve.baseline;
    let (share, error) = match rival.change {
        // A run that jumps about can land on a lucky epoch, and has no steady error of its own.
        RivalChange::Rate { .. } => {
            (own.share().max(grounds.training.share()), unsure(&rival.curve))
        }
        RivalChange::HiddenLayer => (own.share(), unsure(own).hypot(unsure(&rival.curve))),
    };
    let gain = share.min(1.0) - rival.curve.share();
    rival.wins_row_by_row && gain > least_gain(grounds.circumstances, own) && gain > 2.0 * error
}
