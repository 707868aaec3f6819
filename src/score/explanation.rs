//! A finding in words, with the figures behind it.

use super::finding::Finding;
use super::grounds::{AgainstNaive, Grounds, OnlyKnownGroups, Rival, RivalChange};
use super::scores::Scores;
use super::uncertainty::Estimate;
use super::verdict::Unseen;
use crate::common::{figure, percent};

pub(super) fn explanation(finding: Finding<'_>, grounds: &Grounds<'_>) -> String {
    let own = of_finding(finding, grounds);
    match (&grounds.checks.only_known, finding) {
        (None, _) | (_, Finding::Diverged | Finding::Leak(_) | Finding::WildTarget(_)) => own,
        (Some(OnlyKnownGroups { id, are_scored: true }), _) => {
            format!(
                "{own} That is for known values of {id}: for a new one, it is not clearly better than guessing."
            )
        }
        (Some(OnlyKnownGroups { id, are_scored: false }), _) => {
            format!(
                "{own} That is for new values of {id}: for more rows of a known one, it is clearly better than guessing."
            )
        }
    }
}

fn of_finding(finding: Finding<'_>, grounds: &Grounds<'_>) -> String {
    let Grounds { training, circumstances, .. } = *grounds;
    let measure = circumstances.measure.name();
    let point = |point| circumstances.measure.figure(point);
    let first = point(training.losses.first().copied().unwrap_or(f64::NAN));
    let [half, last, guess] = [training.halfway(), training.last(), training.baseline].map(point);
    let losses = losses(grounds);
    match finding {
        Finding::Diverged if !training.last().is_finite() => {
            format!("The training {measure} went from {first} to no finite number.")
        }
        Finding::Diverged => {
            format!("The training {measure} rose from {first} to {last}; guessing gives {guess}.")
        }
        Finding::WildTarget(cell) => {
            format!("The target has a wild cell. {cell}. {}", capping(grounds))
        }
        Finding::Leak(leak) => format!(
            "{}, and the other columns do not. That is how a leak looks.",
            leak.description()
        ),
        Finding::StillLearning => format!(
            "The training {measure} was still falling at the end: {first} at the start, {half} halfway and {last} last."
        ),
        Finding::Outdone(rival) => outdone(grounds, rival),
        Finding::Stalled => format!(
            "The training {measure} is stuck at {last}, worse than the {guess} of guessing."
        ),
        Finding::WrongOnATruthTable => {
            format!("{losses} The table has every possible row, and not all of them are right.")
        }
        Finding::LittleSignal => {
            format!("{losses} There is little signal, or this model cannot draw its shape.")
        }
        Finding::Penalised(usual) => format!(
            "{} That is with the usual penalty, so a far larger one was kept, which leaves little but guessing.",
            usual.explanation
        ),
        Finding::Drift => {
            let rows = if circumstances.unseen == Unseen::Later {
                "later rows"
            } else {
                "validation rows"
            };
            format!("{losses} What it learned does not hold on the {rows}: the data has drifted.")
        }
        Finding::Overfitting => losses,
        Finding::Unproven(Estimate { low, high, .. }) => format!(
            "{losses} It may be no better than guessing: the share of that loss that it saves lies anywhere from {} to {}.",
            percent(low),
            percent(high)
        ),
        Finding::Unvalidated => {
            format!("{losses} With no validation rows, overfitting was not checked.")
        }
        Finding::Sound if grounds.validation.is_none() => {
            format!("{losses} The table has every possible row, and all are right.")
        }
        Finding::Sound if let Some(rare) = grounds.rare_class() => {
            format!("{losses} But {}.", rare.clause)
        }
        Finding::Sound => format!("{losses} Use it."),
        Finding::BetterThanNaive(forecast) => format!("{} Use it.", beside_naive(forecast)),
        Finding::NearGuessing(forecast) => format!(
            "{} But they are not clearly better than guessing the same number every time.",
            beside_naive(forecast)
        ),
        Finding::NearNaive(forecast) => format!(
            "{} That lead is too small, or too unsteady, to count on.",
            beside_naive(forecast)
        ),
        Finding::NoBetterThanNaive(AgainstNaive { naive_mae, naive, .. }) => format!(
            "No model did better than the naive forecast, which repeats {naive} and is off by {} on average. So that is what was kept.",
            figure(*naive_mae)
        ),
    }
}

fn beside_naive(AgainstNaive { mae, naive_mae, naive, .. }: &AgainstNaive) -> String {
    format!(
        "Its forecasts are off by {} on average, against {} for the naive forecast, which repeats {naive}.",
        figure(*mae),
        figure(*naive_mae)
    )
}

/// Those at the end of training, beside guessing's.
fn losses(&Grounds { training, validation, circumstances, .. }: &Grounds<'_>) -> String {
    let measure = circumstances.measure;
    let name = measure.name();
    let last = measure.figure(training.last());
    match validation {
        Some(curve) => format!(
            "The {name} is {last} on training rows and {} on rows that it has not seen, against {} for guessing.",
            measure.with_error(curve.last(), curve.standard_error),
            measure.figure(curve.baseline)
        ),
        None => format!(
            "The training {name} is {last}, against {} for guessing.",
            measure.figure(training.baseline)
        ),
    }
}

/// Curves have a target's wild cells capped, and scores do not.
fn capping(grounds: &Grounds<'_>) -> String {
    let capped = grounds.circumstances.measure.value(grounds.scored_curve().last());
    match grounds.scores {
        Some(Scores::Numbers(scores))
            if grounds.circumstances.measure.name() == "RMSE" && scores.rmse > 1.1 * capped =>
        {
            format!(
                "The RMSE is {} with it, and {} with it capped, as it was in training.",
                figure(scores.rmse),
                figure(capped)
            )
        }
        _ => format!("It was capped in training. {}", losses(grounds)),
    }
}

fn outdone(grounds: &Grounds<'_>, rival: &Rival) -> String {
    let measure = grounds.circumstances.measure;
    let own = grounds.scored_curve();
    let [ours, theirs, guess] = [own.last(), rival.curve.share() * own.baseline, own.baseline]
        .map(|point| measure.figure(point));
    let figures = format!(
        "The {} is {ours}, against {guess} for guessing, but a quick trial",
        measure.name()
    );
    match rival.change {
        RivalChange::Rate { given, .. } => {
            format!(
                "The rate of {} is too high. {figures} at a lower rate reached {theirs}.",
                figure(given)
            )
        }
        RivalChange::HiddenLayer => {
            format!(
                "{figures} with a hidden layer reached {theirs}: a single layer cannot draw this shape."
            )
        }
    }
}
