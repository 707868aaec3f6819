//! Version 2 of the model file.

use serde::ser::Error as _;
use serde::{Deserialize, Serialize, Serializer};

use super::super::parts::{Flaw, Parts, Provenance};
use crate::data::{Affine, Column, Decimal, Feature, Target};
use crate::matrix::Matrix;
use crate::model::{Activation, Answer, Architecture, Loss, Objective, Tensors};

#[derive(Serialize, Deserialize)]
pub(super) struct File {
    reading: Reading,
    columns: Vec<Column>,
    target: Target,
    target_scaling: Affine,
    features: Vec<Feature>,
    loss: Loss,
    training: Provenance,
    architecture: StoredArchitecture,
    tensors: Vec<StoredTensor>,
}

#[derive(Serialize, Deserialize)]
struct Reading {
    had_header: bool,
    decimal: Option<Decimal>,
    ignores_formats: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum StoredArchitecture {
    Perceptron { hidden: Vec<usize>, activation: Activation },
}

#[derive(Serialize, Deserialize)]
struct StoredTensor {
    name: String,
    rows: usize,
    columns: usize,
    #[serde(serialize_with = "on_one_line")]
    values: Values,
}

/// Row by row, in the precision that they were trained in.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Values {
    F32(Vec<f32>),
    F64(Vec<f64>),
}

fn on_one_line<S: Serializer>(values: &Values, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::value::to_raw_value(values).map_err(S::Error::custom)?.serialize(serializer)
}

impl StoredTensor {
    fn new((name, matrix): (&str, &Matrix)) -> Self {
        let values = match matrix.as_slice::<f32>() {
            Some(values) => Values::F32(values.to_vec()),
            None => Values::F64(matrix.to_vec()),
        };
        Self {
            name: name.to_owned(),
            rows: matrix.shape().rows,
            columns: matrix.shape().columns,
            values,
        }
    }

    fn named(self) -> Result<(String, Matrix), Flaw> {
        let matrix = match &self.values {
            Values::F32(values) => Matrix::new(self.rows, self.columns, values),
            Values::F64(values) => Matrix::new(self.rows, self.columns, values),
        };
        Ok((self.name, matrix.map_err(|_| "its weights do not fit their shapes")?))
    }
}

impl From<&Parts> for File {
    fn from(parts: &Parts) -> Self {
        let Architecture { hidden, activation } = parts.architecture.clone();
        Self {
            reading: Reading {
                had_header: parts.had_header,
                decimal: parts.decimal,
                ignores_formats: parts.ignores_formats,
            },
            columns: parts.columns.clone(),
            target: parts.target.clone(),
            target_scaling: parts.target_scaling,
            features: parts.features.clone(),
            loss: parts.objective.loss,
            training: parts.provenance.clone(),
            architecture: StoredArchitecture::Perceptron { hidden, activation },
            tensors: parts.tensors.iter().map(StoredTensor::new).collect(),
        }
    }
}

impl TryFrom<File> for Parts {
    type Error = Flaw;

    fn try_from(file: File) -> Result<Self, Flaw> {
        let Reading { had_header, decimal, ignores_formats } = file.reading;
        let StoredArchitecture::Perceptron { hidden, activation } = file.architecture;
        Ok(Self {
            columns: file.columns,
            had_header,
            decimal,
            ignores_formats,
            features: file.features,
            objective: Objective::new(file.loss, Answer::of(file.target.classes.len()))
                .map_err(|_| "its loss does not suit its target")?,
            target: file.target,
            target_scaling: file.target_scaling,
            architecture: Architecture { hidden, activation },
            tensors: file
                .tensors
                .into_iter()
                .map(StoredTensor::named)
                .collect::<Result<Tensors, Flaw>>()?,
            provenance: file.training,
        })
    }
}
