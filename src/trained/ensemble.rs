//! One path from a model's encoded inputs to its scores: a basis, and members with shares.

use burn::tensor::Tensor;
use serde::Serialize;

use crate::backend::Backend;
use crate::common::Shape;
use crate::data::{Basis, Feature};
use crate::function::{Function, function};
use crate::model::{Activation, Layer, Perceptron};
use crate::numeric::{Matrix, add_scaled};

/// What a model is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ModelKind {
    /// A single layer.
    Linear,
    /// The default networks, averaged.
    Network,
    /// Hidden layers that were set by hand.
    Hidden,
}

/// One perceptron of a model, whose scores are the sum of its members', each times its share.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// 1 for a model's only member.
    pub share: f64,
    /// What it applies between its layers.
    pub activation: Activation,
    /// From the first to that which gives the scores.
    pub layers: Vec<Layer>,
}

impl Member {
    /// Whether it is whole and finite, and leads from so many `terms` to so many `outputs`.
    fn fits(&self, terms: usize, outputs: usize) -> bool {
        let units_after = |inputs: usize, layer: &Layer| {
            let Shape { rows, columns } = layer.weights.shape();
            let is_whole = rows == inputs
                && rows.min(columns) > 0
                && layer.bias.shape() == Shape::new(1, columns);
            (is_whole && layer.iter().all(f64::is_finite)).then_some(columns)
        };
        !self.layers.is_empty() && self.layers.iter().try_fold(terms, units_after) == Some(outputs)
    }
}

#[derive(Clone)]
pub(crate) struct Ensemble {
    /// Makes the members' terms from the inputs. Without one, the terms are the inputs.
    pub(crate) basis: Option<Basis>,
    pub(crate) members: Vec<Member>,
    /// The mean of each term over some training rows. It is empty until the model is finished.
    pub(crate) typical: Vec<f64>,
}

impl Ensemble {
    /// A single perceptron on the inputs themselves.
    pub(crate) fn of_one(activation: Activation, layers: Vec<Layer>) -> Self {
        Self::new(None, vec![Member { share: 1.0, activation, layers }])
    }

    pub(crate) fn new(basis: Option<Basis>, members: Vec<Member>) -> Self {
        Self { basis, members, typical: Vec::new() }
    }

    pub(crate) fn kind(&self) -> ModelKind {
        match (&self.basis, &self.members[..]) {
            (None, [only]) if only.layers.len() == 1 => ModelKind::Linear,
            (None, [_]) => ModelKind::Hidden,
            _ => ModelKind::Network,
        }
    }

    /// Whether it is whole and finite, for so many `inputs` and `outputs`.
    pub(super) fn fits(&self, inputs: usize, outputs: usize) -> bool {
        self.basis.iter().all(|basis| basis.fits(inputs))
            && !self.members.is_empty()
            && self.members.iter().all(|member| member.fits(self.term_count(inputs), outputs))
    }

    /// How many terms it makes of so many `inputs`.
    pub(super) fn term_count(&self, inputs: usize) -> usize {
        self.basis.as_ref().map_or(inputs, Basis::width)
    }

    /// The most numbers that a row takes on its way in, if it has so many `inputs`.
    pub(crate) fn row_size(&self, inputs: usize) -> usize {
        inputs.max(self.term_count(inputs))
    }

    /// For each term, the place among `features` of the one that it comes from.
    pub(crate) fn owners(&self, features: &[Feature]) -> Vec<usize> {
        let of_feature =
            |(index, feature): (usize, &Feature)| std::iter::repeat_n(index, feature.width());
        let owners: Vec<usize> = features.iter().enumerate().flat_map(of_feature).collect();
        match &self.basis {
            Some(basis) => basis.sources.iter().map(|&source| owners[source]).collect(),
            None => owners,
        }
    }

    /// The terms of the encoded rows `x`.
    #[inline]
    pub(crate) fn terms(&self, x: Matrix) -> Matrix {
        match &self.basis {
            Some(basis) => basis.expand(&x, &Vec::from_iter(0..x.shape().rows as u32)),
            None => x,
        }
    }

    /// Multiplies its scores by `factor`.
    pub(crate) fn scale(&mut self, factor: f64) {
        self.members.iter_mut().for_each(|member| member.share *= factor);
    }

    /// Adds `amount` to its scores.
    pub(crate) fn shift(&mut self, amount: f64) {
        let Member { share, layers, .. } = &mut self.members[0];
        if let Some(Layer { bias, .. }) = layers.last_mut() {
            *bias = Matrix::from_fn(1, bias.shape().columns, |_, output| {
                bias.at(output) + amount / *share
            });
        }
    }

    /// Adds `other` to some `paths`. Two single layers become one.
    pub(crate) fn join(paths: &mut Vec<Self>, other: Self) {
        let is_single = |path: &Self| path.kind() == ModelKind::Linear;
        let Some(own) = paths.iter_mut().find(|path| is_single(path) && is_single(&other)) else {
            return paths.push(other);
        };
        let [first, second] = [&own.members[0], &other.members[0]];
        let sum = |of: fn(&Layer) -> &Matrix| {
            let [a, b] = [first, second].map(|member| of(&member.layers[0]));
            let mut values = vec![0.0; a.shape().size()];
            add_scaled(&mut values, first.share, &a.to_vec());
            add_scaled(&mut values, second.share, &b.to_vec());
            Matrix::computed(a.shape(), a.precision(), |row, column| {
                values[row * a.shape().columns + column]
            })
        };
        *own = Self::of_one(
            first.activation,
            vec![Layer { weights: sum(|layer| &layer.weights), bias: sum(|layer| &layer.bias) }],
        );
    }

    /// Changes the weights of a perceptron that acts on the inputs themselves, given each one's input.
    pub(crate) fn change_input_weights(&mut self, change: impl Fn(usize, f64) -> f64) {
        if self.basis.is_none() {
            let weights = &mut self.members[0].layers[0].weights;
            let shape = weights.shape();
            let values = weights.to_vec();
            *weights = Matrix::computed(shape, weights.precision(), |input, unit| {
                change(input, values[input * shape.columns + unit])
            });
        }
    }

    /// From terms to scores.
    pub(super) fn forward(&self, backend: &Backend) -> Function<'static, 1, Tensor<2>> {
        let shared = |member: &Member| {
            (
                member.share,
                Perceptron::shared(&member.layers, member.activation, backend.precision()),
            )
        };
        let members: Vec<_> = self.members.iter().map(shared).collect();
        function(backend, move |g, [x]| {
            let scores =
                members.iter().map(|(share, model)| g.module(model).forward(x.clone()) * *share);
            scores.reduce(|sum, scores| sum + scores).expect("a model has members")
        })
    }
}
