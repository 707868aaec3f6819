//! One network's training step, as a compiled function.

use burn::tensor::Tensor;

use crate::common::Result;
use crate::function::{Function, Shared, SharedModule, Tracer, function};
use crate::model::{BatchTargets, Network, Objective, Optimizer, ParameterKind, Updates};
use crate::numeric::Random;
use crate::train::fold::Feed;
use crate::train::plan::{Candidate, EnsembleConfig, MlpConfig, Penalty};
use crate::train::run::{EvalSet, Evaluator, Purpose};
use crate::train::settings::Schedule;

/// The share of training over which the rate rises. It then falls to 0.
const WARM_UP: f64 = 0.1;

/// The share of training that the moving average looks back over.
const MEMORY: f64 = 0.05;

/// Adam's. A short memory of squares suits a short run.
const BETAS: (f64, f64) = (0.9, 0.95);

/// The rates of gates and of biases, as multiples of the weights'.
const GATE_RATE: f64 = 6.0;
const BIAS_RATE: f64 = 0.1;

/// The share of the weights' decay that gates get.
const GATE_DECAY: f64 = 0.2;

/// Compiled once, and used for one network of a kind after another.
pub(crate) struct CompiledStep {
    pub(super) step: NetworkStep,
    pub(super) train: Function<'static, 2, Tensor<2>>,
}

#[derive(Clone)]
pub(super) struct NetworkStep {
    network: SharedModule<Network>,
    /// A moving average of its parameters, which is what is validated and kept.
    pub(super) average: SharedModule<Network>,
    updates: Updates,
    /// Steps so far, and in all.
    done: Shared,
    steps: Shared,
    objective: Objective,
    mlp: MlpConfig,
    score_penalty: Option<f64>,
    schedule: Schedule,
}

impl CompiledStep {
    /// For networks of this `kind` on `set`'s fold, or on any that shares its encoding.
    pub(crate) fn new(
        set: &EvalSet<'_>,
        ensemble: &EnsembleConfig,
        kind: usize,
        candidate: &Candidate,
    ) -> Self {
        let mut mlp = ensemble.kinds[kind].clone();
        if let Penalty::Given(l2) = candidate.l2 {
            mlp.decay = l2;
        }
        mlp.rate = candidate.rate.unwrap_or(mlp.rate);
        let config = set.fold.config;
        let like = Network::start(
            &set.feed.gates(mlp.ramps),
            &mlp.hidden,
            config.outputs(),
            &mut Random::new(0),
        );
        let [network, average] = [0; 2].map(|_| Network::shared(&like, config.precision));
        let adam = Updates::new(Optimizer::Adam, network.parameters()).with_betas(BETAS.0, BETAS.1);
        let step = NetworkStep {
            updates: ensemble.clip.into_iter().fold(adam, Updates::with_clipping),
            network,
            average,
            done: Shared::named("done", 0.0),
            steps: Shared::named("steps", 1.0),
            objective: config.objective,
            score_penalty: ensemble.score_penalty,
            mlp,

            schedule: ensemble.schedule.unwrap_or(Schedule::Linear),
        };
        let traced = step.clone();
        let train = function(&set.fold.context.plan.backend, move |g, [x, targets]| {
            traced.update(g, x, targets)
        });
        Self { step, train }
    }

    pub(crate) fn evaluator(&self, set: &EvalSet<'_>, purpose: Purpose) -> Result<Evaluator> {
        let average = self.step.average.clone();
        Evaluator::new(set, purpose, 1, move |g, x| g.module(&average).forward(x))
    }
}

impl NetworkStep {
    /// Makes it ready to train a new network on the terms of `feed`, for so many `steps`.
    pub(super) fn restart(&self, feed: &Feed, steps: usize, random: &mut Random) -> Result<()> {
        let gates = &feed.gates(self.mlp.ramps);
        let start =
            Network::start(gates, &self.mlp.hidden, self.objective.answer.outputs(), random);
        self.network.set_values(&start)?;
        self.average.set_values(&start)?;
        self.updates.forget()?;
        self.done.set(0.0)?;
        self.steps.set(steps as f64)
    }

    /// Its inputs are the terms, and the targets with any weights. It returns the summed loss.
    fn update(&self, g: &Tracer, x: Tensor<2>, targets: Tensor<2>) -> Tensor<2> {
        let parameters = self.network.parameters();
        let [batch, _] = targets.dims();
        let z = g.module(&self.network).forward(x);
        let sum = self.objective.summed(z.clone(), &BatchTargets(targets));
        let mut cost = self.objective.cost(sum.clone(), batch);
        if let Some(penalty) = self.score_penalty {
            cost = cost + z.square().sum().unsqueeze() * (penalty / batch as f64);
        }
        let gradients = g.grads(&cost, parameters);

        g.update(&self.done, g.get(&self.done) + 1);
        let share = (g.get(&self.done) + 0.5) / g.get(&self.steps);
        let pace = match self.schedule {
            Schedule::Linear => {
                (share.clone() / WARM_UP).min_pair((1.0f64 - share) / (1.0 - WARM_UP))
            }
            Schedule::Constant => g.constant(1.0),
        };
        let rate = pace * self.mlp.rate;
        let steps = self.updates.steps(g, gradients, rate.clone());
        let pull = (g.get(&self.steps) * MEMORY).recip().clamp_max(1);
        let MlpConfig { decay, closing, .. } = self.mlp;
        let pairs = parameters.iter().zip(self.average.parameters());
        for (((parameter, average), step), kind) in pairs.zip(steps).zip(Network::kinds()) {
            let faded = |decay: f64| -> Tensor<2> {
                g.get(parameter) * (1.0f64 - rate.clone() * decay).clamp_min(0)
            };
            let moved = match kind {
                ParameterKind::Weights => faded(decay) - step,
                ParameterKind::Bias => g.get(parameter) - step * BIAS_RATE,
                // A gate that stops at 0 removes a useless input.
                ParameterKind::Gates => (faded(GATE_RATE * GATE_DECAY * decay)
                    - (step + rate.clone() * closing) * GATE_RATE)
                    .clamp_min(0),
            };
            g.update(average, g.get(average) + (moved.clone() - g.get(average)) * pull.clone());
            g.update(parameter, moved);
        }
        sum
    }
}
