//! The trained experts of a `fit`: which are kept, which gives the main score, and the one model that they make.

use super::context::FitContext;
use super::dataset::Dataset;
use super::finish::unusable;
use super::plan::{AskedGroups, AskedTime, Question};
use super::select::{Selection, Trial};
use crate::common::Result;
use crate::data::{Column, Feature, Structure, Timeline, clock};
use crate::numeric::Range;
use crate::score::Importance;
use crate::trained::{Condition, Model, Parts};

/// One question, and the expert that was trained for it.
pub(super) struct Answered<'a> {
    pub(super) question: Question,
    pub(super) context: &'a FitContext<'a>,
    pub(super) selection: Selection<'a>,
}

/// In the order in which the model gives them rows.
pub(super) struct Answers<'a> {
    pub(super) all: Vec<Answered<'a>>,
    /// The place of the one that the verdict is on.
    pub(super) main: usize,
}

impl<'a> Answers<'a> {
    pub(super) fn new(mut all: Vec<Answered<'a>>) -> Self {
        // An id that does not help would only add noise, and a table to validate on decides for one expert.
        if let [known, new] = &all[..]
            && known.question == (Question { groups: AskedGroups::Known, time: AskedTime::Same })
        {
            let [own, other] = [known, new].map(|answered| answered.selection.trial());
            let helps = own.validation.is_none()
                || own.tally.gain_over(&other.tally).is_some_and(|gain| gain.value > 0.0);
            if !helps {
                all.remove(0);
            } else if known.context.dataset.validation.is_some() {
                all.pop();
            }
        }
        // Training rows are all of known groups, and the hardest question is otherwise the one to ask.
        let first_later =
            all.iter().position(|answered| answered.question.time == AskedTime::Later);
        let is_validated = all[0].selection.trial().validation.is_some();
        let main = if is_validated { first_later.unwrap_or(all.len() - 1) } else { 0 };
        // The verdict tells of the main expert's divergence, and of any other's as if that were the main one.
        let main = all
            .iter()
            .position(|answered| answered.selection.trial().has_diverged())
            .unwrap_or(main);
        Self { all, main }
    }

    pub(super) fn main(&self) -> &Answered<'a> {
        &self.all[self.main]
    }

    /// The validated trial of the last question that `is_wanted`.
    fn trial(&self, is_wanted: impl Fn(Question) -> bool) -> Option<&Trial> {
        let trial =
            self.all.iter().rfind(|answered| is_wanted(answered.question))?.selection.trial();
        (trial.validation.is_some() && self.main().context.dataset.validation.is_none())
            .then_some(trial)
    }

    pub(super) fn new_groups(&self) -> Option<&Trial> {
        self.trial(|question| question.groups == AskedGroups::New)
    }

    /// Without an expert of their own, they get the same answers as new ones.
    pub(super) fn known_groups(&self) -> Option<&Trial> {
        self.trial(|question| question.groups == AskedGroups::Known).or(self.new_groups())
    }

    /// That of other rows of the period of training, where later rows were asked about too.
    pub(super) fn same_period(&self) -> Option<&Trial> {
        let main = self.main().question;
        self.trial(|question| {
            main.time == AskedTime::Later && question == Question { time: AskedTime::Same, ..main }
        })
    }

    /// One model of `models`, which has one for each. `columns` are those of the whole table.
    pub(super) fn joined(
        &self,
        models: Vec<Model>,
        columns: &[Column],
        importance: Vec<Importance>,
    ) -> Result<Model> {
        let main = &models[self.main].parts;
        let has_a_later = |answered: &Answered<'_>| {
            self.all.iter().any(|other| {
                other.question == Question { time: AskedTime::Later, ..answered.question }
            })
        };
        let mut experts = Vec::new();
        for (answered, model) in self.all.iter().zip(&models) {
            let mut expert = model.parts.main().clone();
            expert.ensemble.rescale(model.parts.units.affine, main.units.affine);
            let dataset = answered.context.dataset;
            let Structure { groups, timeline, .. } = &dataset.schema.structure;
            if experts.len() + 1 < self.all.len() {
                let groups =
                    groups.as_ref().filter(|_| answered.question.groups == AskedGroups::Known);
                expert
                    .scope
                    .extend(groups.map(|groups| Condition::Known { position: groups.column }));
                if let Some(timeline) = timeline
                    .as_ref()
                    .filter(|_| answered.question.time == AskedTime::Same && has_a_later(answered))
                {
                    expert.scope.extend(within_training(dataset, &expert.features, timeline)?);
                }
            }
            experts.push(expert);
        }
        let is_read = |position: usize| {
            experts.iter().any(|expert| Feature::find(&expert.features, position).is_some())
        };
        let column = |(position, (own, whole)): (usize, (&Column, &Column))| {
            if is_read(position) || !whole.is_feature() { whole.clone() } else { own.clone() }
        };
        let columns = main.columns.iter().zip(columns).enumerate().map(column).collect();
        let parts = Parts { columns, experts, main: self.main, importance, ..Parts::clone(main) };
        Model::new(parts).map_err(|flaw| unusable(self.main().context.dataset, flaw))
    }
}

/// The condition that a row's time lies between those of the first and the last training row.
fn within_training(
    dataset: &Dataset<'_>,
    features: &[Feature],
    timeline: &Timeline,
) -> Result<Option<Condition>> {
    let Some(weights) = clock(features, timeline) else { return Ok(None) };
    let dated = || {
        (0..timeline.moments.len())
            .filter(|&row| !(timeline.moments[row] + dataset.answers.at(row)).is_nan())
    };
    let by_time = |&a: &usize, &b: &usize| timeline.moments[a].total_cmp(&timeline.moments[b]);
    let mut ends =
        Vec::from_iter(dated().min_by(by_time).into_iter().chain(dated().max_by(by_time)));
    ends.sort_unstable();
    let inputs = dataset.encode(&ends, features)?;
    let time = |row: usize| {
        weights
            .iter()
            .map(|&(input, weight)| weight * inputs.at(row * inputs.shape().columns + input))
            .sum()
    };
    let Range { low, high } = Range::EMPTY.including(&Vec::from_fn(ends.len(), time));
    let rounding = 1e-9 * (high - low);
    Ok(Some(Condition::Within {
        weights,
        range: Range { low: low - rounding, high: high + rounding },
    }))
}
