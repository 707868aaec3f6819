//! Update rules, written as Theano-style updates.

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::function::{Shared, Tracer};

/// How a gradient `g` moves a weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Optimizer {
    /// w ← w - rate·g
    Sgd,
    /// v ← 0.9·v + g, then w ← w - rate·v
    Momentum,
    /// Kingma and Ba's rule, with β₁ = 0.9, β₂ = 0.999 and ε = 1e-8
    Adam,
}

const MOMENTUM: f64 = 0.9;
const ADAM_DECAYS: [f64; 2] = [0.9, 0.999];
const ADAM_EPSILON: f64 = 1e-8;

/// An optimizer, with what it remembers about some parameters.
///
/// ```
/// use rosenblatt::{Backend, Optimizer, Shared, Updates, function};
///
/// let w = [Shared::new(5.0)];
/// let adam = Updates::new(Optimizer::Adam, &w);
/// let mut step = function(&Backend::default(), |g, []| {
///     let cost = (g.get(&w[0]) - 2).square();
///     adam.apply(g, g.grads(&cost, &w), g.constant(0.1));
/// });
/// for _ in 0..300 {
///     step.call([])?;
/// }
/// assert_eq!(format!("{:.3}", w[0].value()), "2.000");
/// # Ok::<(), rosenblatt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Updates {
    optimizer: Optimizer,
    parameters: Vec<Shared>,
    /// For each parameter, running means of its gradient and of that squared, as far as needed.
    memory: Vec<Vec<Shared>>,
    /// Adam's 1 - βᵗ, kept so because βᵗ itself would sink into slow subnormal numbers.
    corrections: [Shared; 2],
    decays: [f64; 2],
}

impl Updates {
    /// `optimizer` for `parameters`, before its first step.
    pub fn new(optimizer: Optimizer, parameters: &[Shared]) -> Self {
        let names: &[&str] = match optimizer {
            Optimizer::Sgd => &[],
            Optimizer::Momentum => &["velocity"],
            Optimizer::Adam => &["mean", "square"],
        };
        let memory = |(index, parameter): (usize, &Shared)| {
            names.iter().map(|name| parameter.zeros_like(&format!("{name}{index}"))).collect()
        };
        Self {
            optimizer,
            decays: ADAM_DECAYS,
            parameters: parameters.to_vec(),
            memory: parameters.iter().enumerate().map(memory).collect(),
            corrections: ["correction1", "correction2"].map(|name| Shared::named(name, 0.0)),
        }
    }

    /// With another β₂ for Adam.
    pub(crate) fn with_square_decay(self, decay: f64) -> Self {
        Self { decays: [self.decays[0], decay], ..self }
    }

    /// Goes back to before its first step.
    pub(crate) fn forget(&self) -> Result<()> {
        self.memory.iter().flatten().chain(&self.corrections).try_for_each(Shared::clear)
    }

    /// Records one step, from a gradient for each parameter. `rate` is one number, or a row with
    /// one for each column. Returns the parameters' new values.
    pub fn apply(&self, g: &Tracer, gradients: Vec<Tensor<2>>, rate: Tensor<2>) -> Vec<Tensor<2>> {
        let update = |(parameter, step): (&Shared, Tensor<2>)| {
            let moved = g.get(parameter) - step;
            g.update(parameter, moved.clone());
            moved
        };
        self.parameters.iter().zip(self.steps(g, gradients, rate)).map(update).collect()
    }

    /// What to take from each parameter. It updates only what the optimizer remembers.
    pub(crate) fn steps(
        &self,
        g: &Tracer,
        gradients: Vec<Tensor<2>>,
        rate: Tensor<2>,
    ) -> Vec<Tensor<2>> {
        if gradients.len() != self.parameters.len() {
            let (parameters, gradients) = (self.parameters.len(), gradients.len());
            g.refuse(Error::GradientCount { parameters, gradients });
        }
        let remember = |shared: &Shared, value: Tensor<2>| {
            g.update(shared, value.clone());
            value
        };
        let blend = |shared: &Shared, decay: f64, new: Tensor<2>| {
            remember(shared, g.get(shared) * decay + new * (1.0 - decay))
        };
        let adam = (self.optimizer == Optimizer::Adam).then(|| {
            let [first, second] =
                [0, 1].map(|i| blend(&self.corrections[i], self.decays[i], g.constant(1.0)));
            // The corrections are folded into two single numbers, sparing each weight two divisions.
            (rate.clone() * second.clone().sqrt() / first, second.sqrt() * ADAM_EPSILON)
        });
        let step = |(memory, gradient): (&Vec<Shared>, Tensor<2>)| match (&memory[..], adam.clone())
        {
            ([mean, square], Some((rate, epsilon))) => {
                let mean = blend(mean, self.decays[0], gradient.clone());
                let square = blend(square, self.decays[1], gradient.square());
                mean / (square.sqrt() + epsilon) * rate
            }
            ([velocity], _) => {
                remember(velocity, g.get(velocity) * MOMENTUM + gradient) * rate.clone()
            }
            _ => gradient * rate.clone(),
        };
        self.memory.iter().zip(gradients).map(step).collect()
    }
}
