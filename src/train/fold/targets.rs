//! What a fold's answers alone say: how to scale or weigh them, and the loss of guessing.

use crate::data::{Output, Scaling, TINY, Units};
use crate::model::{Answer, Link, Objective};
use crate::numeric::{Moments, Range};
use crate::train::dataset::Dataset;
use crate::train::plan::TrainConfig;

#[derive(Clone)]
pub(crate) struct Targets {
    pub(crate) units: Units,
    /// A number beyond this is trained on as if it were at the nearer end.
    ordinary: Range,
    /// Empty unless classes are balanced.
    class_weights: Vec<f64>,
}

struct WeightedTarget {
    target: f64,
    weight: f64,
    exposure: f64,
}

/// How much the `rows` of each class weigh together.
fn class_totals(dataset: &Dataset<'_>, rows: impl Iterator<Item = usize>) -> Vec<f64> {
    let mut totals = vec![0.0; dataset.schema.target.classes.len()];
    rows.for_each(|row| totals[dataset.answers.at(row) as usize] += dataset.weights.of(row));
    totals
}

impl Targets {
    /// From the training `rows`.
    pub(super) fn new(
        dataset: &Dataset<'_>,
        rows: impl Iterator<Item = usize> + Clone,
        config: &TrainConfig,
    ) -> Self {
        let is_standardised = config.scaling == Scaling::Standard;
        let facts = &dataset.schema.facts[dataset.schema.target.position];
        let ordinary = if is_standardised { facts.ordinary() } else { Range::ALL };
        let mut targets = Self { units: Units::PLAIN, ordinary, class_weights: Vec::new() };
        if config.objective.link == Link::Log {
            let total = |of: &dyn Fn(usize) -> f64| {
                rows.clone().map(|row| dataset.weights.of(row) * of(row)).sum::<f64>()
            };
            let rate = total(&|row| ordinary.clamp(dataset.answers.at(row)))
                / total(&|row| dataset.exposure(row));
            // The rows of one fold may all be 0.
            targets.units =
                Units::around(if is_standardised && rate.is_normal() { rate } else { 1.0 });
        } else if config.objective.answer == Answer::Number {
            let weights = Vec::from_iter(rows.clone().map_while(|row| dataset.weights.get(row)));
            let values = rows.map(|row| ordinary.clamp(dataset.answers.at(row)));
            targets.units.affine = config.scaling.of(Moments::of_weighed(values, &weights));
            // A handful of rows says too little of what cannot be.
            if is_standardised
                && dataset.schema.answers.shape().rows >= TINY
                && !dataset.schema.answers.iter().any(|answer| answer < 0.0)
            {
                targets.units.output = Output::NeverNegative;
            }
        } else if config.weighs_classes() {
            let totals = class_totals(dataset, rows);
            let even = totals.iter().sum::<f64>()
                / totals.iter().filter(|&&total| total > 0.0).count() as f64;
            targets.class_weights = totals.iter().map(|total| even / total.max(1.0)).collect();
        }
        targets
    }

    /// The scores of the constant answer that is best on these `rows`.
    pub(super) fn guess(
        &self,
        dataset: &Dataset<'_>,
        rows: impl Iterator<Item = usize>,
        objective: Objective,
    ) -> Vec<f64> {
        // A class that only the validation rows have would otherwise cost a guess without limit.
        let is_absent = |weight: f64| weight == 0.0 && objective.answer != Answer::Number;
        let rates =
            self.weighted(dataset, rows).map(|WeightedTarget { target, weight, exposure }| {
                (target / exposure, if is_absent(weight) { 0.5 } else { weight * exposure })
            });
        objective.best_constant(rates)
    }

    /// The learning curves' value for that `guess`, on these `rows`.
    pub(super) fn baseline(
        &self,
        guess: &[f64],
        dataset: &Dataset<'_>,
        rows: impl Iterator<Item = usize>,
        objective: Objective,
    ) -> f64 {
        let mut losses = Moments::default();
        for WeightedTarget { target, weight, exposure } in self.weighted(dataset, rows) {
            let exposed = [guess[0] + exposure.ln()];
            losses.add(
                objective.of_row(if exposure == 1.0 { guess } else { &exposed }, target),
                weight,
            );
        }
        objective.curve_value(losses.mean())
    }

    /// The rows of a class all have the same loss, so they count as one.
    fn weighted(
        &self,
        dataset: &Dataset<'_>,
        rows: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = WeightedTarget> {
        let (rows, totals) = match dataset.answer() {
            Answer::Number => (Some(rows), Vec::new()),
            _ => (None, class_totals(dataset, rows)),
        };
        let number = |row| WeightedTarget {
            target: self.scaled(dataset.answers.at(row)),
            weight: dataset.weights.of(row),
            exposure: dataset.exposure(row),
        };
        let class = |(class, total): (usize, f64)| WeightedTarget {
            target: class as f64,
            weight: total * self.class_weight(class as f64),
            exposure: 1.0,
        };
        rows.into_iter().flatten().map(number).chain(totals.into_iter().enumerate().map(class))
    }

    /// What a row with this `answer` is trained towards.
    #[inline]
    pub(crate) fn scaled(&self, answer: f64) -> f64 {
        self.units.target(self.ordinary.clamp(answer))
    }

    /// The score below which a prediction is raised to 0, if any is.
    pub(crate) fn floor(&self) -> Option<f64> {
        (self.units.output == Output::NeverNegative).then(|| self.units.affine.apply(0.0))
    }

    /// How much a row with this `answer` counts.
    #[inline]
    pub(super) fn class_weight(&self, answer: f64) -> f64 {
        if self.class_weights.is_empty() { 1.0 } else { self.class_weights[answer as usize] }
    }
}
