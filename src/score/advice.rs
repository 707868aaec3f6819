//! What to try after each finding.

use super::finding::Finding;
use super::grounds::{Grounds, Rival, RivalChange};
use super::verdict::{Circumstances, Depth, Unseen, Verdict};
use crate::common::{Message, Setting, message, rough_figure};

/// Empty if there is nothing to try.
pub(super) fn advice(finding: Finding<'_>, grounds: &Grounds<'_>) -> Message {
    use Setting::{Clip, Epochs, Ignore, Init, Keep, Rates};
    let Grounds { circumstances, options, .. } = *grounds;
    match finding {
        Finding::Diverged => message!["Try a rate 10 times lower (", Rates, "), or clip the gradient (", Clip.to(1), ")."],
        Finding::WildTarget(_) => {
            message!["Mend or remove that cell and train again or, if it is right, name the target in ", Keep, "."]
        }
        Finding::Leak(leak) => message![
            format!("Check that {} would be known before the target is. If not, train again with ", leak.names()),
            Ignore.to(leak.argument()),
            ". Naming a column in ",
            Keep,
            " says that it would."
        ],
        Finding::StillLearning => message!["Try more epochs (", Epochs, "), or a higher rate (", Rates, ")."],
        Finding::Outdone(&Rival { change: RivalChange::Rate { usual, .. }, .. }) => {
            message!["Try ", Rates.to(rough_figure(usual)), "."]
        }
        Finding::Outdone(_) => options.richer_model.clone().map_or_default(|model| message!["Try ", model, "."]),
        Finding::Stalled if circumstances.depth == Depth::Ensemble => message!["Try a lower rate (", Rates, ")."],
        Finding::Stalled => {
            message!["Try a lower rate (", Rates, "), smaller starting weights (", Init, "), or scaled inputs."]
        }
        Finding::WrongOnATruthTable | Finding::LittleSignal => for_underfitting(grounds),
        Finding::Penalised(usual) if usual.verdict == Verdict::Drift => usual.advice.clone(),
        Finding::Penalised(_) => "Try more rows, or fewer and more telling columns.".into(),
        Finding::Drift if circumstances.unseen == Unseen::Later => {
            "Train on recent rows only, add a column that explains the change, or predict changes instead of levels.".into()
        }
        Finding::Drift => {
            "Check that both tables have the same units and codes, or train on rows like those that it will meet.".into()
        }
        Finding::Overfitting => for_overfitting(grounds),
        Finding::Unproven(_) => match circumstances.unseen {
            Unseen::OtherGroups => "Rows of more groups would settle it.".into(),
            Unseen::Later => "Rows from a longer time would settle it.".into(),
            Unseen::Alike | Unseen::OtherTable => "More rows would settle it.".into(),
        },
        Finding::NoBetterThanNaive(_) | Finding::NearNaive(_) | Finding::NearGuessing(_) => message!["A longer history, a shorter horizon (", Setting::Horizon, "), or columns that are known in advance may help."],
        Finding::BetterThanNaive(_) => Message::default(),
        Finding::Unvalidated => "Score it on rows that it has not seen before you trust it.".into(),
        Finding::Sound if let Some(rare) = grounds.rare_class() => rare.advice,
        Finding::Sound => promising_model(grounds).map_or_default(|model| message!["See whether ", model, " does better."]),
    }
}

fn hidden_layer_trial<'a>(grounds: &Grounds<'a>) -> Option<&'a Rival> {
    grounds.checks.rivals.iter().find(|rival| rival.change == RivalChange::HiddenLayer)
}

/// A more flexible model, if its trial showed that it is worth a try.
fn promising_model(grounds: &Grounds<'_>) -> Option<Message> {
    let Rival { curve, wins_row_by_row, .. } = hidden_layer_trial(grounds)?;
    let at_worst = (curve.last() + curve.standard_error) / curve.baseline;
    let is_promising =
        *wins_row_by_row && at_worst < 0.95 * grounds.scored_curve().share().min(1.0);
    grounds.options.richer_model.clone().filter(|_| is_promising)
}

fn for_underfitting(grounds: &Grounds<'_>) -> Message {
    let was_tried = hidden_layer_trial(grounds).is_some() || grounds.checks.has_met_the_network;
    let richer =
        if was_tried { promising_model(grounds) } else { grounds.options.richer_model.clone() };
    match grounds.circumstances.depth {
        Depth::HiddenLayers => message![
            "Try larger hidden layers (",
            Setting::Hidden,
            "), a smaller penalty (",
            Setting::L2,
            "), or more telling columns."
        ],
        Depth::SingleLayer if let Some(model) = richer => message!["Try ", model, ", or more telling columns."],
        Depth::SingleLayer if was_tried => {
            "A more flexible model did little better, so look for more telling columns, or more rows.".into()
        }
        _ => "Look for more telling columns, or more rows.".into(),
    }
}

fn for_overfitting(&Grounds { circumstances, checks, .. }: &Grounds<'_>) -> Message {
    let penalties = Setting::L2.to("0.01,0.1,1");
    match circumstances {
        Circumstances { depth: Depth::Ensemble, .. } => {
            "Trust the validation score, not the training loss. More rows would narrow the gap.".into()
        }
        _ if checks.has_lists && checks.with_usual_penalty.is_some() => {
            "That is usual with so many inputs, and validation has picked the penalty. Trust its score: more rows would raise it.".into()
        }
        Circumstances { unseen: Unseen::OtherGroups, .. } => message![
            "It has learned to tell its own groups apart, so try rows of more groups, fewer columns, or a larger penalty (",
            Setting::L2.to("0.01,0.1,1,10"),
            ")."
        ],
        Circumstances { has_finished: true, .. } => message!["Try more rows, fewer columns, or a larger penalty (", penalties, ")."],
        _ => message![
            "Try more rows, fewer columns, a larger penalty (",
            penalties,
            "), or stopping early (",
            Setting::Patience.to(10),
            ")."
        ],
    }
}
