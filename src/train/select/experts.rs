//! The trained experts of a `fit`: which are kept, and which gives the main score.

use super::selection::Selection;
use super::trial::Trial;
use crate::train::context::FitContext;
use crate::train::plan::{AskedGroups, AskedTime, Question};

/// One question, and the expert that was trained for it.
pub(crate) struct TrainedExpert<'a> {
    pub(crate) question: Question,
    pub(crate) context: &'a FitContext<'a>,
    pub(crate) selection: Selection<'a>,
}

/// In the order in which the model gives them rows.
pub(crate) struct TrainedExperts<'a> {
    pub(crate) all: Vec<TrainedExpert<'a>>,
    /// The place of the one that the verdict is on.
    pub(crate) main: usize,
}

impl<'a> TrainedExperts<'a> {
    pub(crate) fn new(mut all: Vec<TrainedExpert<'a>>) -> Self {
        // An id that does not help would only add noise, and a table to validate on decides for one expert.
        if let [known, new] = &all[..]
            && known.question == (Question { groups: AskedGroups::Known, time: AskedTime::Same })
        {
            let [own, other] = [known, new].map(|expert| expert.selection.trial());
            let helps = own.validation.is_none()
                || own.tally.gain_over(&other.tally).is_some_and(|gain| gain.value > 0.0);
            if !helps {
                all.remove(0);
            } else if known.context.dataset.validation.is_some() {
                all.pop();
            }
        }
        // Training rows are all of known groups, and the hardest question is otherwise the one to ask.
        let first_later = all.iter().position(|expert| expert.question.time == AskedTime::Later);
        let is_validated = all[0].selection.trial().validation.is_some();
        let main = if is_validated { first_later.unwrap_or(all.len() - 1) } else { 0 };
        // The verdict tells of the main expert's divergence, and of any other's as if that were the main one.
        let main =
            all.iter().position(|expert| expert.selection.trial().has_diverged()).unwrap_or(main);
        Self { all, main }
    }

    pub(crate) fn main(&self) -> &TrainedExpert<'a> {
        &self.all[self.main]
    }

    /// The validated trial of the last question that `is_wanted`.
    fn trial(&self, is_wanted: impl Fn(Question) -> bool) -> Option<&Trial> {
        let trial = self.all.iter().rfind(|expert| is_wanted(expert.question))?.selection.trial();
        (trial.validation.is_some() && self.main().context.dataset.validation.is_none())
            .then_some(trial)
    }

    pub(crate) fn new_groups(&self) -> Option<&Trial> {
        self.trial(|question| question.groups == AskedGroups::New)
    }

    /// Without an expert of their own, they get the same answers as new ones.
    pub(crate) fn known_groups(&self) -> Option<&Trial> {
        self.trial(|question| question.groups == AskedGroups::Known).or(self.new_groups())
    }

    /// That of other rows of the period of training, where later rows were asked about too.
    pub(crate) fn same_period(&self) -> Option<&Trial> {
        let main = self.main().question;
        self.trial(|question| {
            main.time == AskedTime::Later && question == Question { time: AskedTime::Same, ..main }
        })
    }
}
