//! Reads version 1 of the model file. It is released, so its types must never change.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::v2::{ActivationV2, ColumnV2, LossV2, MatchingV2, categorical, digits, perceptron};
use crate::data::{
    Affine, Convention, Feature, Kind, Matching, Metadata, Numeric, Output, Strays, Target, Units,
};
use crate::model::{Activation, Decision, Layer, Loss};
use crate::numeric::Matrix;
use crate::trained::expert::Expert;
use crate::trained::parts::{Flaw, Parts, Provenance, stored_objective};

#[derive(Deserialize)]
pub(super) struct FileV1 {
    target: TargetV1,
    target_scaling: ScalingV1,
    had_header: bool,
    #[serde(with = "MatchingV2")]
    matching: Matching,
    columns: Vec<ColumnV2>,
    features: Vec<FeatureV1>,
    settings: SettingsV1,
    rate: f64,
    l2: f64,
    rows: usize,
    layers: Vec<LayerV1>,
}

#[derive(Deserialize)]
struct TargetV1 {
    name: String,
    position: usize,
    classes: Vec<String>,
    keys: Vec<String>,
}

#[derive(Deserialize)]
struct ScalingV1 {
    center: f64,
    scale: f64,
}

#[derive(Deserialize)]
struct FeatureV1 {
    position: usize,
    #[serde(flatten)]
    kind: KindV1,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum KindV1 {
    Numeric { fill: f64, center: f64, scale: f64, lenient: bool },
    Categorical { categories: Vec<String>, keys: Vec<String>, rare: Vec<String> },
}

/// Prediction needs three of the settings.
#[derive(Deserialize)]
struct SettingsV1 {
    #[serde(with = "LossV2")]
    loss: Loss,
    hidden: Vec<usize>,
    #[serde(with = "ActivationV2")]
    activation: Activation,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize)]
struct LayerV1 {
    /// A row for each input.
    weights: Vec<Vec<f64>>,
    bias: Vec<f64>,
}

impl TryFrom<FileV1> for Parts {
    type Error = Flaw;

    fn try_from(file: FileV1) -> Result<Self, Flaw> {
        let TargetV1 { name, position, classes, keys } = file.target;
        let ScalingV1 { center, scale } = file.target_scaling;
        let SettingsV1 { loss, hidden, activation, others } = file.settings;
        let needed =
            [("loss", json!(loss)), ("hidden", json!(hidden)), ("activation", json!(activation))];
        let settings = needed
            .map(|(name, value)| (name.to_owned(), value))
            .into_iter()
            .chain(others)
            .collect();
        let cells =
            Convention { matching: file.matching, digits: digits(), ..Convention::default() };
        let layers: Option<Vec<Layer>> = file.layers.iter().map(LayerV1::layer).collect();
        let features: Vec<Feature> =
            file.features.into_iter().map(|stored| stored.feature(file.matching)).collect();
        // Its weights are such that setting no category's input counts as average.
        let typical = features.iter().flat_map(|feature| match &feature.kind {
            Kind::Numeric(numeric) => vec![numeric.affine.apply(numeric.fill)],
            _ => vec![0.0; feature.width()],
        });
        let typical = typical.collect();
        let ensemble =
            perceptron(&hidden, activation, layers.ok_or("its weights do not fit its layers")?)?;
        Ok(Self {
            columns: file.columns.into_iter().map(ColumnV2::column).collect(),
            had_header: file.had_header,
            decimal: None,
            metadata: Metadata::None,
            objective: stored_objective(loss, &classes)?,
            target: Target { name, position, cells, classes, keys },
            units: Units { affine: Affine { center, scale }, output: Output::Plain },
            decision: Decision::Likeliest,
            experts: vec![Expert::plain(features, ensemble, typical)],
            main: 0,
            forecaster: None,
            importance: Vec::new(),
            provenance: Provenance { rows: file.rows, rate: file.rate, l2: file.l2, settings },
        })
    }
}

impl FeatureV1 {
    /// Version 1 knew no bounds, no codes for missing values, and no input for those.
    fn feature(self, matching: Matching) -> Feature {
        let mut cells = Convention { matching, digits: digits(), ..Convention::default() };
        let kind = match self.kind {
            KindV1::Numeric { fill, center, scale, lenient } => {
                cells.strays = if lenient { Strays::Missing } else { Strays::Refused };
                Kind::Numeric(Numeric::plain(fill, Affine { center, scale }))
            }
            KindV1::Categorical { categories, keys, rare } => categorical(categories, keys, rare),
        };
        Feature { position: self.position, cells, kind }
    }
}

impl LayerV1 {
    /// `None` if it is ragged.
    fn layer(&self) -> Option<Layer> {
        let outputs = self.bias.len();
        self.weights.iter().all(|row| row.len() == outputs).then(|| Layer {
            weights: Matrix::from_fn(self.weights.len(), outputs, |i, j| self.weights[i][j]),
            bias: Matrix::from_fn(1, outputs, |_, j| self.bias[j]),
        })
    }
}
