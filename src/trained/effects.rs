//! A model's weights in the user's terms.

use serde::Serialize;
use serde_json::json;

use super::ensemble::{Ensemble, ModelKind};
use super::expert::Expert;
use super::file;
use super::model::Model;
use crate::data::{Affine, Input};
use crate::numeric::dot;

/// What one input does to a model's scores.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// A column's name, or `column = category`.
    pub input: String,
    /// For each output of the first layer, the change for one of the column's own units. Without
    /// hidden layers, that is in the target's units, in its logarithm under a log link, or in the score of a class. Empty for a network.
    pub weights: Vec<f64>,
    /// The size of its weights on the scale that the model sees, for comparing inputs.
    pub strength: f64,
}

impl Model {
    /// Each input's name and scaling.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = Input> {
        self.parts
            .main()
            .features
            .iter()
            .flat_map(|feature| feature.inputs(&self.columns()[feature.position].name))
    }

    /// From the first layer's outputs to the user's units.
    fn output_scaling(&self) -> Affine {
        let Affine { center, scale } = self.parts.units.affine;
        if self.kind() == ModelKind::Linear {
            Affine { center, scale: scale * self.members()[0].share }
        } else {
            Affine::IDENTITY
        }
    }

    /// The first layer's weights in the columns' own units, input by input.
    pub fn effects(&self) -> Vec<Effect> {
        let Some(first) = self.input_layer() else {
            let effect = |(input, strength): (Input, f64)| Effect {
                input: input.name,
                weights: Vec::new(),
                strength,
            };
            return self.inputs().zip(strengths(self.parts.main())).map(effect).collect();
        };
        let output = self.output_scaling();
        let effect = |(Input { name: input, affine, .. }, weights): (Input, &[f64])| Effect {
            input,
            weights: weights.iter().map(|weight| weight / affine.scale * output.scale).collect(),
            strength: weights.iter().map(|weight| weight * weight).sum::<f64>().sqrt(),
        };
        self.inputs()
            .zip(first.weights.to_vec().chunks(first.bias.shape().columns))
            .map(effect)
            .collect()
    }

    /// The first layer's outputs when every column is 0 in its own units. Empty for a network.
    pub fn intercepts(&self) -> Vec<f64> {
        let Some(first) = self.input_layer() else { return Vec::new() };
        let mut intercepts = first.bias.to_vec();
        let mut weights = first.weights.iter();
        for Input { affine, .. } in self.inputs() {
            intercepts
                .iter_mut()
                .zip(&mut weights)
                .for_each(|(sum, weight)| *sum += weight * affine.apply(0.0));
        }
        intercepts.into_iter().map(|score| self.output_scaling().undo(score)).collect()
    }

    /// Its columns, settings and weights, for inspection.
    #[doc(hidden)]
    pub fn description(&self) -> impl Serialize {
        let provenance = &self.parts.provenance;
        json!({
            "version": file::VERSION,
            "model": self.kind(),
            "task": self.task(),
            "target": self.target(),
            "classes": self.classes(),
            "threshold": self.threshold(),
            "horizon": self.horizon(),
        "rows": provenance.rows,
            "columns": self.columns(),
            "settings": provenance.settings,
            "rate": provenance.rate,
            "l2": provenance.l2,
            "importance": self.importance(),
            "telling_words": self.telling_words(10),
            "weights": self.effects(),
            "intercepts": self.intercepts(),
        })
    }
}

/// For each input, about how far its terms move a unit of a first layer.
fn strengths(expert: &Expert) -> Vec<f64> {
    let mut squares = vec![0.0; expert.width()];
    for Ensemble { basis, members, .. } in &expert.paths {
        for member in members {
            let first = &member.layers[0].weights;
            let units = first.shape().columns;
            for (term, weights) in first.to_vec().chunks(units).enumerate() {
                let (input, variance) = basis
                    .as_ref()
                    .map_or((term, 1.0), |basis| (basis.sources[term], basis.variances[term]));
                squares[input] += member.share * variance * dot(weights, weights) / units as f64;
            }
        }
    }
    squares.into_iter().map(f64::sqrt).collect()
}
