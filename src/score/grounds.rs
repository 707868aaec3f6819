//! All that a verdict is decided from.

use super::curve::Curve;
use super::diagnosis::Diagnosis;
use super::rare::RareClass;
use super::scores::{ClassScores, Scores};
use super::uncertainty::Estimate;
use super::verdict::Circumstances;
use crate::common::Message;
use crate::data::Leak;

pub(crate) struct Grounds<'a> {
    pub(crate) circumstances: Circumstances,
    pub(crate) training: &'a Curve,
    pub(crate) validation: Option<&'a Curve>,
    /// `None` where only the curves are known.
    pub(crate) scores: Option<&'a Scores>,
    /// The share of guessing's loss that it saves on the validation rows.
    pub(crate) skill: Option<Estimate>,
    pub(crate) options: &'a OpenOptions,
    pub(crate) checks: &'a Checks,
}

/// What the user could add to the settings without being refused.
#[derive(Clone)]
pub(crate) struct OpenOptions {
    /// How to get a more flexible model than a single layer, if there is a way.
    pub(crate) richer_model: Option<Message>,
}

/// What was found out about the chosen run alone.
#[derive(Default)]
pub(crate) struct Checks {
    /// Describes a wild value of the target.
    pub(crate) wild_target: Option<String>,
    pub(crate) leak: Option<Leak>,
    /// What else was tried on some of the rows.
    pub(crate) rivals: Vec<Rival>,
    /// That of the single layer before it picked another penalty.
    pub(crate) with_usual_penalty: Option<Diagnosis>,
    /// The share of rows that are right, if the table has every row that its columns allow, so that none is unseen.
    pub(crate) truth_table_accuracy: Option<f64>,
    /// Whether the default network was trained too.
    pub(crate) has_met_the_network: bool,
    pub(crate) has_lists: bool,
    /// Whether the user has traded some accuracy for catching more of a class.
    pub(crate) has_own_threshold: bool,
    pub(crate) only_known: Option<OnlyKnownGroups>,
    pub(crate) against_naive: Option<AgainstNaive>,
}

/// How a forecast did from rolling origins, beside the best naive one.
pub(crate) struct AgainstNaive {
    pub(crate) mae: f64,
    pub(crate) naive_mae: f64,
    /// What that one repeats, such as "last year's value".
    pub(crate) naive: String,
    /// The share of its error that is saved, unless it has none.
    pub(crate) skill: Option<Estimate>,
    /// The same against one constant for all series and periods. On pure noise, that beats the last value too.
    pub(crate) skill_over_guessing: Option<Estimate>,
}

/// A forecast that saves less than this share of an error is of little use.
const USEFUL_FORECAST: f64 = 0.03;

/// A few horizons give a wide interval, so to clear half of its lower side is enough.
fn is_a_clear_lead(skill: Option<Estimate>) -> bool {
    skill.is_some_and(|skill| skill.value + skill.low > 0.0 && skill.value >= USEFUL_FORECAST)
}

impl AgainstNaive {
    pub(crate) fn beats_naive(&self) -> bool {
        is_a_clear_lead(self.skill)
    }

    pub(crate) fn beats_guessing(&self) -> bool {
        is_a_clear_lead(self.skill_over_guessing)
    }
}

/// A model clearly beats guessing for the groups that it knows, and not for new ones.
pub(crate) struct OnlyKnownGroups {
    /// The name of their column, quoted.
    pub(crate) id: String,
    /// Whether the verdict is on the known ones.
    pub(crate) are_scored: bool,
}

/// Another way to train, as a quick trial found it.
pub(crate) struct Rival {
    pub(crate) change: RivalChange,
    pub(crate) curve: Curve,
    /// Whether it beat the chosen run on the very rows that scored it. They may be easier than the rest.
    pub(crate) wins_row_by_row: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RivalChange {
    /// The same model at the `usual` rate instead of the `given` one.
    Rate {
        given: f64,
        usual: f64,
    },
    HiddenLayer,
}

impl Grounds<'_> {
    /// That of the rows that were scored.
    pub(super) fn scored_curve(&self) -> &Curve {
        self.validation.unwrap_or(self.training)
    }

    pub(super) fn class_scores(&self) -> Option<&ClassScores> {
        match self.scores? {
            Scores::Classes(scores) => Some(scores),
            Scores::Numbers(_) => None,
        }
    }

    pub(super) fn rare_class(&self) -> Option<RareClass> {
        RareClass::if_seldom_caught(self.class_scores()?).filter(|_| !self.checks.has_own_threshold)
    }
}
