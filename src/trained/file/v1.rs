//! Version 1 of the model file. It is released, so its types must never change.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::super::parts::{Flaw, Parts, Provenance};
use crate::data::{Affine, Column, Feature, Kind, Matching, Target};
use crate::matrix::Matrix;
use crate::model::{Activation, Answer, Architecture, Layer, Loss, Objective, Tensors};

#[derive(Serialize, Deserialize)]
pub(super) struct File {
    target: StoredTarget,
    target_scaling: StoredScaling,
    had_header: bool,
    matching: Matching,
    columns: Vec<Column>,
    features: Vec<StoredFeature>,
    settings: StoredSettings,
    rate: f64,
    l2: f64,
    rows: usize,
    layers: Vec<StoredLayer>,
}

#[derive(Serialize, Deserialize)]
struct StoredTarget {
    name: String,
    position: usize,
    classes: Vec<String>,
    keys: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredScaling {
    center: f64,
    scale: f64,
}

#[derive(Serialize, Deserialize)]
struct StoredFeature {
    position: usize,
    #[serde(flatten)]
    kind: StoredKind,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum StoredKind {
    Numeric { fill: f64, center: f64, scale: f64, lenient: bool },
    Categorical { categories: Vec<String>, keys: Vec<String>, rare: Vec<String> },
}

/// Prediction needs three of the settings.
#[derive(Serialize, Deserialize)]
struct StoredSettings {
    loss: Loss,
    hidden: Vec<usize>,
    activation: Activation,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct StoredLayer {
    /// A row for each input.
    weights: Vec<Vec<f64>>,
    bias: Vec<f64>,
}

impl TryFrom<File> for Parts {
    type Error = Flaw;

    fn try_from(file: File) -> Result<Self, Flaw> {
        let StoredTarget { name, position, classes, keys } = file.target;
        let StoredScaling { center, scale } = file.target_scaling;
        let Ok(Value::Object(settings)) = serde_json::to_value(&file.settings) else {
            return Err("its settings are malformed");
        };
        let StoredSettings { loss, hidden, activation, .. } = file.settings;
        let layers: Option<Vec<Layer>> = file.layers.iter().map(StoredLayer::layer).collect();
        Ok(Self {
            columns: file.columns,
            had_header: file.had_header,
            matching: file.matching,
            features: file.features.into_iter().map(Feature::from).collect(),
            objective: Objective::new(loss, Answer::of(classes.len()))
                .map_err(|_| "its loss does not suit its target")?,
            target: Target { name, position, classes, keys },
            target_scaling: Affine { center, scale },
            architecture: Architecture { hidden, activation },
            tensors: Tensors::of_layers(layers.ok_or("its weights do not fit its layers")?),
            provenance: Provenance { rows: file.rows, rate: file.rate, l2: file.l2, settings },
        })
    }
}

impl From<StoredFeature> for Feature {
    fn from(StoredFeature { position, kind }: StoredFeature) -> Self {
        let kind = match kind {
            StoredKind::Numeric { fill, center, scale, lenient } => {
                Kind::Numeric { fill, affine: Affine { center, scale }, lenient }
            }
            StoredKind::Categorical { categories, keys, rare } => {
                Kind::Categorical { categories, keys, rare, shares: Vec::new() }
            }
        };
        Self { position, kind }
    }
}

impl StoredLayer {
    /// `None` if it is ragged.
    fn layer(&self) -> Option<Layer> {
        let outputs = self.bias.len();
        self.weights.iter().all(|row| row.len() == outputs).then(|| Layer {
            weights: Matrix::from_fn(self.weights.len(), outputs, |i, j| self.weights[i][j]),
            bias: Matrix::from_fn(1, outputs, |_, j| self.bias[j]),
        })
    }
}

impl From<&Parts> for File {
    fn from(parts: &Parts) -> Self {
        let Target { name, position, classes, keys } = parts.target.clone();
        let Affine { center, scale } = parts.target_scaling;
        let Architecture { hidden, activation } = parts.architecture.clone();
        let Provenance { rows, rate, l2, settings: mut others } = parts.provenance.clone();
        others.retain(|name, _| !["loss", "hidden", "activation"].contains(&name.as_str()));
        let feature = |Feature { position, kind }: Feature| {
            let kind = match kind {
                Kind::Numeric { fill, affine: Affine { center, scale }, lenient } => {
                    StoredKind::Numeric { fill, center, scale, lenient }
                }
                Kind::Categorical { categories, keys, rare, .. } => {
                    StoredKind::Categorical { categories, keys, rare }
                }
            };
            StoredFeature { position, kind }
        };
        let layer = |Layer { weights, bias }: Layer| StoredLayer {
            weights: weights.to_vec().chunks(bias.shape().columns).map(<[f64]>::to_vec).collect(),
            bias: bias.to_vec(),
        };
        Self {
            target: StoredTarget { name, position, classes, keys },
            target_scaling: StoredScaling { center, scale },
            had_header: parts.had_header,
            matching: parts.matching,
            columns: parts.columns.clone(),
            features: parts.features.iter().cloned().map(feature).collect(),
            settings: StoredSettings { loss: parts.objective.loss, hidden, activation, others },
            rate,
            l2,
            rows,
            layers: parts.tensors.layers().into_iter().map(layer).collect(),
        }
    }
}
