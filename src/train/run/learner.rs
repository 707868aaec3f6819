//! The training step and the scoring pass, as compiled functions.

use burn::tensor::{Device, Tensor, s};

use super::recipe::{Guard, Recipe};
use super::settings::Schedule;
use crate::backend::Backend;
use crate::error::Result;
use crate::function::{Function, Shared, SharedModule, Tracer, function};
use crate::matrix::Matrix;
use crate::model::{Layer, Objective, Perceptron, Updates};

/// The state of training. Models with one output and one layer train side by side, each rate and
/// penalty in a lane: a column of the same weight matrix.
#[derive(Clone)]
pub(super) struct Learner {
    recipe: Recipe,
    objective: Objective,
    model: SharedModule<Perceptron>,
    updates: Updates,
    lanes: usize,
    rates: Shared,
    /// `None` if all are 0.
    penalties: Option<Shared>,
    /// The share of the linear schedule that is left, and what one step takes from it.
    remaining: Shared,
    per_step: Shared,
    /// Each parameter's sum over recent steps, if the recipe averages.
    sums: Vec<Shared>,
    records_steps: bool,
}

fn zeros_like(shared: &Shared) -> Matrix {
    Matrix::zeros(shared.shape().rows, shared.shape().columns)
}

impl Learner {
    /// Each lane, given as its rate and penalty, starts from `start`.
    pub(super) fn new(
        recipe: &Recipe,
        objective: Objective,
        start: &[Layer],
        lanes: &[(f64, f64)],
        records_steps: bool,
    ) -> Self {
        let side_by_side = |matrix: &Matrix| match lanes.len() {
            1 => matrix.clone(),
            count => Matrix::from_fn(matrix.shape().rows, count, |row, _| matrix.at(row)),
        };
        let widened = |layer: &Layer| Layer {
            weights: side_by_side(&layer.weights),
            bias: side_by_side(&layer.bias),
        };
        let layers: Vec<Layer> =
            start.iter().map(|layer| widened(layer).to_precision(recipe.precision)).collect();
        let model = SharedModule::new(Perceptron::new(&layers, recipe.activation, &Device::flex()));
        let row = |pick: fn(&(f64, f64)) -> f64| {
            Matrix::from_fn(1, lanes.len(), |_, lane| pick(&lanes[lane]))
        };
        let averaged = model.parameters().iter().filter(|_| recipe.average).enumerate();
        Self {
            recipe: recipe.clone(),
            objective,
            updates: Updates::new(recipe.optimizer, model.parameters()),
            lanes: lanes.len(),
            rates: Shared::named("rate", row(|lane| lane.0)),
            penalties: lanes
                .iter()
                .any(|lane| lane.1 > 0.0)
                .then(|| Shared::named("l2", row(|lane| lane.1))),
            remaining: Shared::named("remaining", 1.0),
            per_step: Shared::named("per_step", 0.0),
            sums: averaged
                .map(|(index, p)| Shared::named(&format!("sum{index}"), zeros_like(p)))
                .collect(),
            model,
            records_steps,
        }
    }

    /// One update. Its inputs are `x`, and the targets with, if there is a second column, the rows'
    /// weights. It returns each lane's summed loss, followed by the details if steps are recorded.
    pub(super) fn train(&self, backend: &Backend) -> Function<'static, 2, Tensor<2>> {
        let this = self.clone();
        function(backend, move |g, [x, t]| this.step(g, x, t))
    }

    fn step(&self, g: &Tracer, x: Tensor<2>, targets: Tensor<2>) -> Tensor<2> {
        let parameters = self.model.parameters();
        let z = g.module(&self.model).forward(x);
        let mut losses = self.objective.per_row(z.clone(), targets.clone().slice(s![.., 0..1]));
        if targets.dims()[1] > 1 {
            losses = losses * targets.slice(s![.., 1..2]);
        }
        let sum = losses.sum_dim(0);
        // Lanes share no weights, so the gradient of their total is each one's own.
        let cost = self.objective.cost(sum.clone(), self.recipe.batch).sum();
        let mut gradients = g.grads(&cost, parameters);

        if let Guard::Clip(limit) = self.recipe.guard {
            let squares = gradients.iter().map(|gradient| match self.lanes {
                1 => gradient.clone().square().sum().unsqueeze(),
                _ => gradient.clone().square().sum_dim(0),
            });
            let norm = squares.reduce(|a, b| a + b).expect("a model has parameters").sqrt();
            let factor = limit / norm.clamp_min(limit);
            gradients = gradients.into_iter().map(|gradient| gradient * factor.clone()).collect();
        }
        if let Some(penalties) = &self.penalties {
            // Parameters alternate between weights and biases.
            for (gradient, weights) in gradients.iter_mut().zip(parameters).step_by(2) {
                *gradient = gradient.clone() + g.get(weights) * g.get(penalties);
            }
        }
        for (sum, parameter) in self.sums.iter().zip(parameters) {
            g.update(sum, g.get(sum) + g.get(parameter));
        }
        let mut rate = g.get(&self.rates);
        if self.recipe.schedule == Schedule::Linear {
            rate = rate * g.get(&self.remaining);
            g.update(&self.remaining, g.get(&self.remaining) - g.get(&self.per_step));
        }
        let updated = self.updates.apply(g, gradients.clone(), rate);

        if !self.records_steps {
            return sum;
        }
        let details = [sum, z].into_iter().chain(gradients).chain(updated);
        Tensor::cat(details.map(|tensor| tensor.reshape([1, -1])).collect(), 1)
    }

    /// Each row's point of the learning curve in each lane, and its scores.
    pub(super) fn score(&self, backend: &Backend) -> Function<'static, 2, [Tensor<2>; 2]> {
        let (model, objective) = (self.model.clone(), self.objective);
        function(backend, move |g, [x, targets]| {
            let z = g.module(&model).forward(x);
            [objective.measure(z.clone(), targets.slice(s![.., 0..1])), z]
        })
    }

    /// Sets the schedule afresh, so that rounding cannot build up over millions of steps.
    pub(super) fn seek(&self, step: usize, steps: usize) -> Result<()> {
        if self.recipe.schedule == Schedule::Linear {
            self.remaining.set(1.0 - step as f64 / steps as f64)?;
            self.per_step.set(1.0 / steps as f64)?;
        }
        Ok(())
    }

    /// Each parameter's sum over the steps since the last call, if the recipe averages.
    pub(super) fn take_sums(&self) -> Result<Vec<Matrix>> {
        let take = |sum: &Shared| {
            let value = sum.value();
            sum.set(zeros_like(sum)).map(|()| value)
        };
        self.sums.iter().map(take).collect()
    }

    pub(super) fn parameters(&self) -> &[Shared] {
        self.model.parameters()
    }

    /// The current weights of one lane.
    pub(super) fn layers(&self, lane: usize) -> Vec<Layer> {
        let own = |shared: &Shared| match (self.lanes, shared.value()) {
            (1, all) => all,
            (lanes, all) => {
                Matrix::from_fn(all.shape().rows, 1, |row, _| all.at(row * lanes + lane))
            }
        };
        self.parameters()
            .chunks(2)
            .map(|pair| Layer { weights: own(&pair[0]), bias: own(&pair[1]) })
            .collect()
    }

    /// Sets the weights of all lanes.
    pub(super) fn restore(&self, lanes: &[&[Layer]]) -> Result<()> {
        for (index, parameter) in self.parameters().iter().enumerate() {
            let of = |lane: usize| {
                let layer = &lanes[lane][index / 2];
                if index % 2 == 0 { &layer.weights } else { &layer.bias }
            };
            parameter.set(match self.lanes {
                1 => of(0).clone(),
                count => {
                    Matrix::from_fn(parameter.shape().rows, count, |row, lane| of(lane).at(row))
                }
            })?;
        }
        Ok(())
    }
}
