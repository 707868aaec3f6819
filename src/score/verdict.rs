//! The verdicts, and how a run came about.

use serde::Serialize;

use super::measure::Measure;

/// What the learning curves and the score show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// The training loss blew up.
    Diverged,
    /// The loss was still falling steadily when training ended.
    StillLearning,
    /// Training is stuck at a loss worse than that of guessing, or its rate is too high to settle.
    Stalled,
    /// The model does little better than guessing, or clearly worse than a more flexible one.
    Underfitting,
    /// The model does much better on its training rows than on others.
    Overfitting,
    /// The validation rows follow another rule than the training rows, as later rows may.
    Drift,
    /// The target has a wild value, as a typing slip makes, or a few columns give it away.
    SuspectData,
    /// The score's interval includes both guessing and a useful model, or nothing was validated.
    Inconclusive,
    /// None of the above.
    GoodFit,
}

/// What a verdict depends on, besides the curves.
#[derive(Clone, Copy)]
pub(crate) struct Circumstances {
    pub(crate) measure: Measure,
    /// Whether training ended by choice, so that more of it would not help.
    pub(crate) has_finished: bool,
    pub(crate) depth: Depth,
    pub(crate) unseen: Unseen,
    /// Whether the model has weights enough, for its rows, to learn their noise.
    pub(crate) can_memorise: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    SingleLayer,
    HiddenLayers,
    /// The default networks. Each learns its own rows closely, and their mean makes up for that.
    Ensemble,
}

/// How the validation rows relate to the training rows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unseen {
    /// Dealt from the same pack.
    Alike,
    OtherGroups,
    Later,
    OtherTable,
}
