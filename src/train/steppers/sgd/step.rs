//! The training step, as a compiled function.

use burn::tensor::Tensor;

use super::average::Average;
use super::lanes;
use crate::backend::Backend;
use crate::common::Result;
use crate::function::{Function, Shared, SharedModule, Tracer, function};
use crate::model::{BatchTargets, Layer, Objective, Perceptron, Updates, clipped};
use crate::numeric::Matrix;
use crate::train::plan::{Descent, Guard, Hyperparameters, TrainConfig};
use crate::train::run::StepRecord;
use crate::train::settings::Schedule;

/// The state of training, with a rate and a penalty for each of its [lanes].
#[derive(Clone)]
pub(super) struct SgdStep {
    objective: Objective,
    descent: Descent,
    pub(super) model: SharedModule<Perceptron>,
    updates: Updates,
    lanes: usize,
    rates: Shared,
    /// `None` if it is 0 in every lane.
    l2: Option<Shared>,

    /// The share of the linear schedule that is left, and what one step takes from it.
    remaining: Shared,
    per_step: Shared,
    pub(super) average: Option<Average>,
}

impl SgdStep {
    /// Each lane starts from the parameters `start`.
    pub(super) fn new(
        config: &TrainConfig,
        descent: Descent,
        start: &[Matrix],
        lanes: &[Hyperparameters],
    ) -> Self {
        let layers = Layer::all_of(&lanes::joined(&vec![start; lanes.len()]));
        let model = Perceptron::shared(&layers, config.activation, config.precision);
        let row = |pick: fn(Hyperparameters) -> f64| {
            Matrix::from_fn(1, lanes.len(), |_, lane| pick(lanes[lane]))
        };
        Self {
            objective: config.objective,
            updates: Updates::new(descent.optimizer, model.parameters()),
            lanes: lanes.len(),
            rates: Shared::named("rate", row(|lane| lane.rate)),
            l2: lanes
                .iter()
                .any(|lane| lane.l2 > 0.0)
                .then(|| Shared::named("l2", row(|lane| lane.l2))),

            remaining: Shared::named("remaining", 1.0),
            per_step: Shared::named("per_step", 0.0),
            average: descent.averages.then(|| Average::new(model.parameters())),
            descent,
            model,
        }
    }

    /// One update. Its inputs are `x`, and the [`BatchTargets`].
    /// It returns each lane's summed loss, followed by the details if steps are recorded.
    pub(super) fn train(&self, backend: &Backend) -> Function<'static, 2, Tensor<2>> {
        let this = self.clone();
        function(backend, move |g, [x, t]| this.step(g, x, t))
    }

    fn step(&self, g: &Tracer, x: Tensor<2>, targets: Tensor<2>) -> Tensor<2> {
        let parameters = self.model.parameters();
        let z = g.module(&self.model).forward(x);
        let sum = self.objective.summed(z.clone(), &BatchTargets(targets));
        // Lanes share no weights, so the gradient of their total is each one's own.
        let cost = self.objective.cost(sum.clone(), self.descent.batch).sum();
        let mut gradients = g.grads(&cost, parameters);

        if let Guard::Clip(limit) = self.descent.guard {
            // Each lane has a norm of its own.
            let total = |squares: Tensor<2>| {
                if self.lanes == 1 { squares.sum().unsqueeze() } else { squares.sum_dim(0) }
            };
            gradients = clipped(gradients, limit, total);
        }
        // The penalty is a cost of its own, so that clipping does not weaken it.
        if let Some(l2) = &self.l2 {
            let weights = self.weights();
            let sums =
                weights.iter().map(|weights| (g.get(weights).square() * g.get(l2) / 2).sum());
            let penalty = sums.reduce(|a, b| a + b).expect("a model has weights");
            for (gradient, pull) in gradients.iter_mut().step_by(2).zip(g.grads(&penalty, &weights))
            {
                *gradient = gradient.clone() + pull;
            }
        }
        if let Some(average) = &self.average {
            average.accumulate(g);
        }
        let mut rate = g.get(&self.rates);
        if self.descent.schedule == Schedule::Linear {
            rate = rate * g.get(&self.remaining);
            g.update(&self.remaining, g.get(&self.remaining) - g.get(&self.per_step));
        }
        let updated = self.updates.apply(g, gradients.clone(), rate);

        if !self.descent.records_steps {
            return sum;
        }
        let details = [sum, z].into_iter().chain(gradients).chain(updated);
        Tensor::cat(details.map(|tensor| tensor.reshape([1, -1])).collect(), 1)
    }

    /// Reads the details that one step returned.
    pub(super) fn recorded_step(&self, epoch: usize, target: f64, details: &[f64]) -> StepRecord {
        let (scores, parameters) = details[1..].split_at(self.objective.answer.outputs());
        let (gradients, weights) = parameters.split_at(parameters.len() / 2);
        let [scores, gradients, weights] = [scores, gradients, weights].map(<[f64]>::to_vec);
        StepRecord { epoch, target, loss: details[0], scores, gradients, weights }
    }

    /// The parameters that penalties apply to: every other one, since a bias follows each.
    pub(super) fn weights(&self) -> Vec<Shared> {
        self.model.parameters().iter().step_by(2).cloned().collect()
    }

    /// Sets the schedule afresh, so that rounding cannot build up over millions of steps.
    pub(super) fn seek(&self, step: usize, steps: usize) -> Result<()> {
        if self.descent.schedule == Schedule::Linear {
            self.remaining.set(1.0 - step as f64 / steps as f64)?;
            self.per_step.set(1.0 / steps as f64)?;
        }
        Ok(())
    }
}
