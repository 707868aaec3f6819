//! A single layer's penalised loss over all of a fold's rows, and its gradient, from one compiled scan.

use burn::tensor::Tensor;

use crate::common::{Result, Shape};
use crate::function::{Batches, Function, Shared, SharedModule, function};
use crate::graph::Graph;
use crate::model::{BatchTargets, Layer, Perceptron};
use crate::numeric::{Matrix, Moments};
use crate::train::fold::{Fold, Sides};
use crate::train::plan::TrainConfig;

/// Rows in one step of the scan. A small table is a single step, and so compiles only once.
const BATCH: usize = 256;
const MOST_ROWS_AT_ONCE: usize = 2048;
const ENTRIES_PER_WEIGHT: usize = 8;

pub(crate) struct FullBatchObjective<'a> {
    pub(super) fold: &'a Fold<'a>,
    pub(crate) model: SharedModule<Perceptron>,
    l2: Shared,
    /// The gradient so far, for each of the model's parameters.
    sums: Vec<Shared>,
    scan: Function<'static, 2, [Tensor<2>; 3]>,
    batch: usize,
    /// How much each side's rows count in all.
    weights: Sides<f64>,
}

/// Some weights, and the objective there.
pub(super) struct Iterate {
    /// For each output in turn, its weights and then its bias. So is `gradient`.
    pub(super) weights: Vec<f64>,
    pub(super) gradient: Vec<f64>,
    /// The mean training loss, with the penalty.
    pub(super) cost: f64,
    /// Without the penalty, and without their spread.
    pub(super) losses: Sides<Moments>,
}

impl<'a> FullBatchObjective<'a> {
    pub(crate) fn new(fold: &'a Fold<'a>) -> Result<Self> {
        let TrainConfig { objective, activation, precision, .. } = *fold.config;
        let rows = fold.dataset.rows();
        let zeros = parameters(&vec![0.0; (fold.width() + 1) * objective.answer.outputs()], fold);
        let model = Perceptron::shared(&Layer::all_of(&zeros), activation, precision);
        let sum = |parameter: &Shared| {
            parameter.zeros_like(&format!("d {}", parameter.name().unwrap_or_default()))
        };
        let sums: Vec<Shared> = model.parameters().iter().map(sum).collect();
        let l2 = Shared::named("l2", 0.0);
        let shared = (model.clone(), l2.clone(), sums.clone());
        let mut scan = function(&fold.context.plan.backend, move |g, [x, targets]| {
            let (model, l2, sums) = &shared;
            let targets = BatchTargets(targets);
            let weight = targets.weights().expect("the solver's rows are weighed");
            let trained = weight.clone().clamp_min(0);
            let validated = (-weight).clamp_min(0);
            let losses =
                objective.per_row(targets.offset(g.module(model).forward(x)), targets.values());
            let training = (losses.clone() * trained.clone()).sum_dim(0);
            let penalty = g.get(&model.parameters()[0]).square().sum().unsqueeze() * g.get(l2) / 2;
            // Each row brings its share of the penalty.
            let cost = training.clone() + penalty * trained.sum_dim(0);
            for (sum, gradient) in sums.iter().zip(g.grads(&cost, model.parameters())) {
                g.update(sum, g.get(sum) + gradient);
            }
            [cost, training, (losses * validated).sum_dim(0)]
        });
        // Each step goes over all the weights, which sparse rows must be many enough to outweigh.
        let sparse = ENTRIES_PER_WEIGHT * fold.width() / fold.dataset.schema.row_size();
        let batch = match rows {
            ..=MOST_ROWS_AT_ONCE => rows,
            _ if fold.forms(1)[0].is_sparse => rows.div_ceil((rows / sparse.max(BATCH)).max(1)),
            _ => BATCH,
        };
        scan.compile_for(fold.forms(batch))?;

        let weights = Sides::USES.map(|side| fold.rows(side).map(|row| fold.weight(row)).sum());
        Ok(Self { fold, model, l2, sums, scan, batch, weights })
    }

    pub(crate) fn graph(&self) -> Result<Graph> {
        Ok(self.scan.graphs_for(self.fold.forms(self.batch))?.optimized)
    }

    pub(super) fn at(&mut self, weights: Vec<f64>, l2: f64) -> Result<Iterate> {
        self.model.set_values(&parameters(&weights, self.fold))?;
        self.l2.set(l2)?;
        self.sums.iter().try_for_each(Shared::clear)?;
        let mut totals = [0.0; 3];
        for encoded in self.fold.windows() {
            let outputs = self.scan.scan(encoded?.inputs(), Batches::of(self.batch))?;
            totals.iter_mut().zip(outputs).for_each(|(total, steps)| *total += steps.sum());
        }
        let [cost, training, validation] = totals;
        let width = self.fold.width();
        let outputs = self.fold.config.outputs();
        let by_input: Vec<f64> = self.sums.iter().flat_map(|sum| sum.value().to_vec()).collect();
        let by_output = |at: usize| by_input[at % (width + 1) * outputs + at / (width + 1)];
        Ok(Iterate {
            gradient: (0..weights.len()).map(|at| by_output(at) / self.weights.training).collect(),
            weights,
            cost: cost / self.weights.training,
            losses: Sides {
                training: Moments::of_total(training, self.weights.training),
                validation: Moments::of_total(validation, self.weights.validation),
            },
        })
    }
}

/// The weights and the bias, from the layout of an [`Iterate`].
pub(super) fn parameters(weights: &[f64], fold: &Fold<'_>) -> Vec<Matrix> {
    let width = fold.width();
    let outputs = fold.config.outputs();
    let precision = fold.config.precision;
    let rows = |first: usize, count: usize| {
        Matrix::computed(Shape::new(count, outputs), precision, |row, output| {
            weights[output * (width + 1) + first + row]
        })
    };
    vec![rows(0, width), rows(width, 1)]
}
