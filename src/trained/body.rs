//! What turns a model's encoded inputs into its scores.

use burn::tensor::Tensor;
use serde::Serialize;

use crate::backend::Backend;
use crate::data::{Basis, Feature};
use crate::function::{Function, function};
use crate::matrix::Matrix;
use crate::model::{Activation, Architecture, Layer, Network, Tensors};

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

#[derive(Clone)]
pub(crate) enum Body {
    Perceptron { architecture: Architecture, tensors: Tensors },
    Ensemble(Ensemble),
}

/// Networks on one basis. Its scores are the sum of theirs, each times its share.
#[derive(Clone)]
pub(crate) struct Ensemble {
    pub(crate) basis: Basis,
    pub(crate) members: Vec<Member>,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) share: f64,
    pub(crate) tensors: Tensors,
}

impl Member {
    pub(crate) fn hidden(&self) -> Vec<usize> {
        self.tensors.layers().iter().skip(1).map(|layer| layer.weights.shape().rows).collect()
    }
}

impl Body {
    pub(super) fn kind(&self) -> ModelKind {
        match self {
            Self::Perceptron { architecture, .. } if architecture.is_single_layer() => {
                ModelKind::Linear
            }
            Self::Perceptron { .. } => ModelKind::Hidden,
            Self::Ensemble(_) => ModelKind::Network,
        }
    }

    #[cfg(feature = "report")]
    pub(crate) fn networks(&self) -> usize {
        match self {
            Self::Perceptron { .. } => 1,
            Self::Ensemble(ensemble) => ensemble.members.len(),
        }
    }

    /// Those that act on the encoded inputs. An ensemble has none.
    pub(super) fn layers(&self) -> Vec<Layer> {
        match self {
            Self::Perceptron { tensors, .. } => tensors.layers(),
            Self::Ensemble(_) => Vec::new(),
        }
    }

    /// Whether it is whole and finite, for so many `inputs` and `outputs`.
    pub(super) fn fits(&self, inputs: usize, outputs: usize) -> bool {
        let fits = |architecture: &Architecture, tensors: &Tensors, inputs| {
            architecture.fits(tensors, inputs, outputs) && tensors.numbers().all(f64::is_finite)
        };
        match self {
            Self::Perceptron { architecture, tensors } => fits(architecture, tensors, inputs),
            Self::Ensemble(Ensemble { basis, members }) => {
                // A network's tensors are named and shaped as a perceptron's are.
                let shaped = |member: &Member| Architecture {
                    hidden: member.hidden(),
                    activation: Activation::default(),
                };
                basis.fits(inputs)
                    && !members.is_empty()
                    && members
                        .iter()
                        .all(|member| fits(&shaped(member), &member.tensors, basis.width()))
            }
        }
    }

    /// How many terms it makes of so many `inputs`.
    pub(super) fn term_count(&self, inputs: usize) -> usize {
        match self {
            Self::Perceptron { .. } => inputs,
            Self::Ensemble(ensemble) => ensemble.basis.width(),
        }
    }

    /// The most numbers that a row takes on its way in, if it has so many `inputs`.
    pub(crate) fn row_size(&self, inputs: usize) -> usize {
        inputs.max(self.term_count(inputs))
    }

    /// For each term, the place among `features` of the one that it comes from.
    pub(super) fn owners(&self, features: &[Feature]) -> Vec<usize> {
        let owners = features.iter().enumerate();
        let owners: Vec<usize> = owners
            .flat_map(|(index, feature)| std::iter::repeat_n(index, feature.width()))
            .collect();
        match self {
            Self::Perceptron { .. } => owners,
            Self::Ensemble(ensemble) => {
                ensemble.basis.terms().map(|(source, _)| owners[source]).collect()
            }
        }
    }

    /// For each of `features`, the terms that come from it, in order.
    pub(crate) fn terms_by_feature(&self, features: &[Feature]) -> Vec<Vec<usize>> {
        let mut terms = vec![Vec::new(); features.len()];
        self.owners(features)
            .into_iter()
            .enumerate()
            .for_each(|(term, owner)| terms[owner].push(term));
        terms
    }

    /// The terms, which its first layer takes, of the encoded rows `x`. A perceptron's are its inputs.
    #[inline]
    pub(crate) fn terms(&self, x: Matrix) -> Matrix {
        match self {
            Self::Perceptron { .. } => x,
            Self::Ensemble(ensemble) => {
                ensemble.basis.expand(&x, &Vec::from_iter(0..x.shape().rows as u32))
            }
        }
    }

    pub(super) fn forward(&self, backend: &Backend) -> Function<'static, 1, Tensor<2>> {
        match self {
            Self::Perceptron { architecture, tensors } => {
                let model = architecture.module(tensors, backend.precision());
                function(backend, move |g, [x]| g.module(&model).forward(x))
            }
            Self::Ensemble(ensemble) => {
                let shared = |member: &Member| {
                    (member.share, Network::shared(&member.tensors, backend.precision()))
                };
                let members: Vec<_> = ensemble.members.iter().map(shared).collect();
                function(backend, move |g, [x]| {
                    let scores = members
                        .iter()
                        .map(|(share, network)| g.module(network).forward(x.clone()) * *share);
                    scores.reduce(|sum, scores| sum + scores).expect("an ensemble has members")
                })
            }
        }
    }
}
