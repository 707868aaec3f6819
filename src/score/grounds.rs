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
