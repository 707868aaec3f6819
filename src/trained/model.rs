//! A trained model: all that prediction needs, and nothing else.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use super::ensemble::{Member, ModelKind};
use super::file;
use super::parts::{Flaw, Parts};
use super::scorer::Scorers;
use crate::backend::Backend;
use crate::common::{Error, OutputFile, Result};
use crate::data::{Column, DateOrder, Kind, Spelled, Task};
use crate::model::{Decision, Layer};
use crate::score::Importance;

/// A trained model, with its columns, scaling and labels. Cloning is cheap.
///
/// With groups or time it has an expert for each question, such as known and new groups, and gives each row to the right one.
/// Its kind, members and weights are then those of the expert that the main score is of.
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
    pub(crate) parts: Arc<Parts>,

    /// For each expert.
    pub(super) scorers: Arc<[Scorers]>,
}

impl Model {
    pub(crate) fn new(parts: Parts) -> Result<Self, Flaw> {
        parts.check().map(|()| Self::of_checked(Arc::new(parts), &Backend::default()))
    }

    fn of_checked(parts: Arc<Parts>, backend: &Backend) -> Self {
        Self { scorers: Scorers::all(&parts, backend), parts }
    }

    /// Opens a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        Self::from_reader(&name, File::open(path).map_err(Error::io(&name))?)
    }

    /// Reads a model file from any bytes. Errors call them `name`.
    pub fn from_reader(name: &str, reader: impl Read) -> Result<Self> {
        Ok(Self::of_checked(Arc::new(file::read(name, reader)?), &Backend::default()))
    }

    /// Writes the model file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        OutputFile::write(path, |file| self.write(file))
    }

    /// Writes the model file's JSON.
    pub fn write(&self, writer: impl Write) -> std::io::Result<()> {
        file::write(&self.parts, writer)
    }

    /// The same model, predicting on `backend`, in `f64` if that has it.
    #[must_use]
    pub fn with_backend(&self, backend: &Backend) -> Self {
        Self::of_checked(self.parts.clone(), backend)
    }

    /// The same model, predicting the positive of its two classes from this `probability` up.
    pub fn with_threshold(&self, probability: f64) -> Result<Self> {
        let decision = Decision::threshold(probability, self.parts.objective)?;
        Ok(Self {
            parts: Arc::new(Parts { decision, ..Parts::clone(&self.parts) }),
            ..self.clone()
        })
    }

    /// The same model, reading the likes of `1/5/2023` in this `order`.
    #[must_use]
    pub fn with_date_order(&self, order: DateOrder) -> Self {
        let mut parts = Parts::clone(&self.parts);
        for feature in parts.experts.iter_mut().flat_map(|expert| &mut expert.features) {
            if let Kind::Date(date) = &mut feature.kind
                && date.format.is_text()
            {
                date.format = order.into();
            }
        }
        Self { parts: Arc::new(parts), ..self.clone() }
    }

    /// The probability from which it predicts the positive class, if it has two classes and probabilities.
    pub fn threshold(&self) -> Option<f64> {
        self.parts.decision.cut(self.parts.objective)
    }

    /// A single layer, the default networks, or hidden layers that were set by hand.
    pub fn kind(&self) -> ModelKind {
        self.parts.main().paths[0].kind()
    }

    /// Classification or regression.
    pub fn task(&self) -> Task {
        self.parts.target.task()
    }

    /// The name of the column that it predicts.
    pub fn target(&self) -> &str {
        &self.parts.target.name
    }

    /// The labels, in the order of a prediction's probabilities. Empty for regression.
    pub fn classes(&self) -> &[String] {
        &self.parts.target.classes
    }

    /// Whether it gives a probability for each class.
    pub fn has_probabilities(&self) -> bool {
        self.parts.objective.has_probabilities()
    }

    /// The place in [`Model::classes`] of `label`, however that is spelled.
    pub fn class_of<'a>(&self, label: impl Into<Spelled<'a>>) -> Option<usize> {
        let target = &self.parts.target;
        target.class_with(&target.cells.key(label))
    }

    /// Whether the training table had a header. If not, columns are matched by position.
    pub fn has_names(&self) -> bool {
        self.parts.had_header
    }

    /// Every column of the training table, with its role.
    pub fn columns(&self) -> &[Column] {
        &self.parts.columns
    }

    /// The names of the columns that it reads, in the order that a [`Predictor`](crate::Predictor) takes them. The id of its groups
    /// is among them, if it answers known groups in their own way.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.parts
            .feature_positions()
            .into_iter()
            .map(|position| self.columns()[position].name.as_str())
    }

    /// The LIBSVM indices that it learned from, in order, if it takes sparse rows as one column.
    pub fn indices(&self) -> &[u32] {
        match self.parts.main().features.first().map(|feature| &feature.kind) {
            Some(Kind::Sparse(indexed)) => &indexed.indices,
            _ => &[],
        }
    }

    /// How much it relied on each column in validation, the most first. Empty if it had none.
    pub fn importance(&self) -> &[Importance] {
        &self.parts.importance
    }

    /// The perceptrons that it adds up. Only a [`ModelKind::Network`] has several, and they act on
    /// terms that it makes from the inputs, as `docs/model-file.md` describes. It may have a single layer beside them.
    pub fn members(&self) -> &[Member] {
        &self.parts.main().paths[0].members
    }

    /// Its weights, on the scaled and encoded inputs. For a network, those of the first of its
    /// [members](Model::members) with the largest share.
    pub fn layers(&self) -> &[Layer] {
        let leader = self.members().iter().min_by(|a, b| b.share.total_cmp(&a.share));
        &leader.expect("a model has members").layers
    }

    /// The layer that acts on the inputs themselves, unless it is a network.
    pub(crate) fn input_layer(&self) -> Option<&Layer> {
        self.layers().first().filter(|_| self.kind() != ModelKind::Network)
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
