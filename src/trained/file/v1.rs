//! Reads version 1 of the model file. It is released, so its types must never change.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::super::body::Body;
use super::super::parts::{Flaw, Parts, Provenance};
use crate::data::Units;
use crate::data::{
    Affine, Categorical, Column, Convention, Feature, Kind, Matching, Numeric, Strays, Target,
};
use crate::matrix::Matrix;
use crate::model::{Activation, Answer, Architecture, Decision, Layer, Loss, Objective, Tensors};

#[derive(Deserialize)]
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

#[derive(Deserialize)]
struct StoredTarget {
    name: String,
    position: usize,
    classes: Vec<String>,
    keys: Vec<String>,
}

#[derive(Deserialize)]
struct StoredScaling {
    center: f64,
    scale: f64,
}

#[derive(Deserialize)]
struct StoredFeature {
    position: usize,
    #[serde(flatten)]
    kind: StoredKind,
}

#[derive(Deserialize)]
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

#[derive(Deserialize)]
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
        let cells = Convention { matching: file.matching, ..Convention::default() };
        let layers: Option<Vec<Layer>> = file.layers.iter().map(StoredLayer::layer).collect();
        let features: Vec<Feature> =
            file.features.into_iter().map(|stored| stored.feature(file.matching)).collect();
        // Its weights are such that setting no category's input counts as average.
        let typical = features.iter().flat_map(|feature| match &feature.kind {
            Kind::Numeric(numeric) => vec![numeric.affine.apply(numeric.fill)],
            _ => vec![0.0; feature.width()],
        });
        let typical = typical.collect();
        Ok(Self {
            columns: file.columns,
            had_header: file.had_header,
            decimal: None,
            ignores_formats: true,
            features,
            objective: Objective::new(loss, Answer::of(classes.len()))
                .map_err(|_| "its loss does not suit its target")?,
            target: Target { name, position, cells, classes, keys },
            units: Units { affine: Affine { center, scale }, is_never_negative: false },
            decision: Decision::Likeliest,
            body: Body::Perceptron {
                architecture: Architecture { hidden, activation },
                tensors: Tensors::of_layers(layers.ok_or("its weights do not fit its layers")?),
            },
            typical,
            spread: None,
            importance: Vec::new(),
            provenance: Provenance { rows: file.rows, rate: file.rate, l2: file.l2, settings },
        })
    }
}

impl StoredFeature {
    /// Version 1 knew no bounds, no codes for missing values, and no input for those.
    fn feature(self, matching: Matching) -> Feature {
        let mut cells = Convention { matching, ..Convention::default() };
        let kind = match self.kind {
            StoredKind::Numeric { fill, center, scale, lenient } => {
                cells.strays = if lenient { Strays::Missing } else { Strays::Refused };
                Kind::Numeric(Numeric {
                    fill,
                    affine: Affine { center, scale },
                    bounds: None,
                    missing_share: None,
                })
            }
            StoredKind::Categorical { categories, keys, rare } => {
                Kind::Categorical(Categorical { categories, keys, rare, shares: Vec::new() })
            }
        };
        Feature { position: self.position, cells, kind }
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
