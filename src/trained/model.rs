//! A trained model: all that prediction needs, and nothing else.

mod file;
mod predict;
mod stream;

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::recipe::Recipe;
use super::run::Run;
use crate::backend::Backend;
use crate::data::{Affine, Column, Feature, Kind, Schema, Table, Task};
use crate::error::{Error, Place, Result};

use crate::matrix::Matrix;
use crate::model::{Layer, Objective};
use crate::output::OutputFile;
use file::{Contents, StoredLayer};

pub use predict::{Evaluation, Prediction, Predictor};
pub use stream::PredictOptions;

/// A trained model, with its columns, scaling and labels. Cloning is cheap.
///
/// It predicts in `f64` on the default backend, whichever trained it.
///
/// ```
/// use rosenblatt::{Model, Settings, Table, fit};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("and.json");
/// let table = Table::from_rows(["a", "b", "and"], [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1]])?;
/// fit(&table, &Settings::default())?.model()?.save(&path)?;
/// let model = Model::load(&path)?;
/// assert_eq!(model.predictor().predict(&[1.0, 1.0])?.to_string(), "1");
/// # Ok::<(), rosenblatt::Error>(())
/// ```
#[derive(Clone)]
pub struct Model {
    pub(crate) contents: Arc<Contents>,
    pub(crate) objective: Objective,
    layers: Vec<Layer>,
    backend: Backend,
    scorers: predict::Scorers,
}

/// What one input does to a model's scores.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// A column's name, or `column = category`.
    pub input: String,
    /// For each output of the first layer, the change for one of the column's own units. Without
    /// hidden layers, that is in the target's units, or in the score of a class.
    pub weights: Vec<f64>,
    /// The size of its weights on the scale that the model sees, for comparing inputs.
    pub strength: f64,
}

/// Moves each text column's mean weight into the bias. No known category's prediction changes, but
/// an unseen one, which sets no input, then counts as average.
fn centered(layer: &Layer, features: &[Feature]) -> Layer {
    let (mut weights, mut bias, shape) =
        (layer.weights.to_vec(), layer.bias.to_vec(), layer.weights.shape());
    let mut rows: Vec<&mut [f64]> = weights.chunks_mut(shape.columns).collect();
    let mut rest = &mut rows[..];
    for feature in features {
        let own = rest.split_off_mut(..feature.width()).unwrap_or_default();
        let Kind::Categorical { shares, .. } = &feature.kind else { continue };
        for (output, bias) in bias.iter_mut().enumerate() {
            let mean: f64 = own.iter().zip(shares).map(|(row, share)| row[output] * share).sum();
            own.iter_mut().for_each(|row| row[output] -= mean);
            *bias += mean;
        }
    }
    Layer {
        weights: Matrix::from_fn(shape.rows, shape.columns, |row, column| rows[row][column]),
        bias: Matrix::from_fn(1, shape.columns, |_, column| bias[column]),
    }
}

impl Model {
    pub(super) fn trained(
        schema: &Schema,
        table: &Table,
        features: Vec<Feature>,
        target_scaling: Affine,
        recipe: &Recipe,
        run: &Run,
        rows: usize,
    ) -> Result<Self> {
        let mut layers = run.layers.clone();
        if !recipe.textbook {
            layers[0] = centered(&layers[0], &features);
        }
        let contents = Contents {
            format: file::FORMAT.into(),
            version: file::VERSION,
            target: schema.target.clone(),
            target_scaling,
            had_header: table.heading.has_header,
            matching: schema.matching,
            columns: schema.columns.clone(),
            features,
            settings: recipe.clone(),
            rate: run.rate,
            l2: run.l2,
            rows,
            layers: layers.iter().map(StoredLayer::new).collect(),
        };
        Self::checked(contents).map_err(|problem| {
            table.heading.place().error(format!("training gave an unusable model: {problem}"))
        })
    }

    fn checked(contents: Contents) -> Result<Self, String> {
        Ok(Self {
            objective: contents.check()?,
            layers: contents.layers.iter().map(StoredLayer::layer).collect(),
            contents: Arc::new(contents),
            backend: Backend::default().most_precise(),
            scorers: predict::Scorers::default(),
        })
    }

    /// Opens a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        Self::from_reader(&name, File::open(path).map_err(Error::io(&name))?)
    }

    /// Reads a model file from any bytes. Errors call them `name`.
    pub fn from_reader(name: &str, mut reader: impl Read) -> Result<Self> {
        // A large table given by mistake is refused from its first bytes.
        let mut bytes = Vec::new();
        reader.by_ref().take(64).read_to_end(&mut bytes).map_err(Error::io(name))?;
        if bytes.contains(&b'{') {
            reader.take(file::MOST_BYTES).read_to_end(&mut bytes).map_err(Error::io(name))?;
        }
        let inconsistent = |problem| {
            Place::file(name).error(format!("this model file is inconsistent: {problem}"))
        };
        Self::checked(Contents::parse(name, &bytes)?).map_err(inconsistent)
    }

    /// Writes the model file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        OutputFile::write(path, |file| self.write(file))
    }

    /// Writes the model file's JSON.
    pub fn write(&self, mut writer: impl Write) -> std::io::Result<()> {
        serde_json::to_writer_pretty(&mut writer, &*self.contents)?;
        writer.write_all(b"\n")
    }

    /// The same model, predicting on `backend`, in `f64` if that has it.
    #[must_use]
    pub fn with_backend(&self, backend: &Backend) -> Self {
        Self {
            backend: backend.clone().most_precise(),
            scorers: predict::Scorers::default(),
            ..self.clone()
        }
    }

    /// Classification or regression.
    pub fn task(&self) -> Task {
        self.contents.target.task()
    }

    /// The name of the column that it predicts.
    pub fn target(&self) -> &str {
        &self.contents.target.name
    }

    /// The labels, in the order of a prediction's probabilities. Empty for regression.
    pub fn classes(&self) -> &[String] {
        &self.contents.target.classes
    }

    /// Every column of the training table, with its role.
    pub fn columns(&self) -> &[Column] {
        &self.contents.columns
    }

    /// The names of the columns that it reads, in the order that a [`Predictor`] takes them.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        let used = self.columns().iter().filter(|column| column.is_feature());
        used.map(|column| column.name.as_str())
    }

    /// Its weights, on the scaled and encoded inputs.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// Each input's name and scaling.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = (String, Affine)> {
        self.contents.features.iter().flat_map(|feature| {
            let affine = if let Kind::Numeric { affine, .. } = feature.kind {
                affine
            } else {
                Affine::IDENTITY
            };
            let names = feature.input_names(&self.columns()[feature.position].name);
            names.into_iter().map(move |name| (name, affine))
        })
    }

    /// From the first layer's outputs to the user's units.
    fn output_scaling(&self) -> Affine {
        if self.layers.len() == 1 { self.contents.target_scaling } else { Affine::IDENTITY }
    }

    /// The first layer's weights in the columns' own units, input by input.
    pub fn effects(&self) -> Vec<Effect> {
        let (all, output) = (self.layers[0].weights.to_vec(), self.output_scaling());
        let effect = |((input, affine), weights): ((String, Affine), &[f64])| Effect {
            input,
            weights: weights.iter().map(|weight| weight / affine.scale * output.scale).collect(),
            strength: weights.iter().map(|weight| weight * weight).sum::<f64>().sqrt(),
        };
        self.inputs().zip(all.chunks(self.layers[0].bias.shape().columns)).map(effect).collect()
    }

    /// The first layer's outputs when every column is 0 in its own units.
    pub fn intercepts(&self) -> Vec<f64> {
        let mut intercepts = self.layers[0].bias.to_vec();
        let mut weights = self.layers[0].weights.iter();
        for (_, affine) in self.inputs() {
            intercepts
                .iter_mut()
                .zip(&mut weights)
                .for_each(|(sum, weight)| *sum += weight * affine.apply(0.0));
        }
        intercepts.into_iter().map(|score| self.output_scaling().undo(score)).collect()
    }

    /// The object that `rosenblatt inspect --json` prints.
    pub fn description(&self) -> impl Serialize {
        json!({
            "version": self.contents.version,
            "task": self.task(),
            "target": self.target(),
            "classes": self.classes(),
            "rows": self.contents.rows,
            "columns": self.columns(),
            "settings": self.contents.settings,
            "rate": self.contents.rate,
            "l2": self.contents.l2,
            "weights": self.effects(),
            "intercepts": self.intercepts(),
        })
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Model")
            .field("target", &self.target())
            .field("classes", &self.classes())
            .finish_non_exhaustive()
    }
}
