//! Version 2 of the model file.

use serde::{Deserialize, Serialize};

use super::super::body::{Body, Ensemble, Member};
use super::super::parts::{Flaw, Parts, Provenance};
use super::super::spread::Spread;
use crate::data::{Basis, Column, Decimal, Feature, Target, Units};
use crate::json::on_one_line;
use crate::matrix::Matrix;
use crate::model::{Activation, Answer, Architecture, Decision, Loss, Objective, Tensors};
use crate::score::Importance;

#[derive(Serialize, Deserialize)]
pub(super) struct File {
    reading: Reading,
    columns: Vec<Column>,
    target: Target,
    target_scaling: Units,
    features: Vec<Feature>,
    loss: Loss,
    decision: Decision,
    training: Provenance,
    #[serde(serialize_with = "on_one_line")]
    typical: Vec<f64>,
    #[serde(serialize_with = "on_one_line")]
    spread: Option<Spread>,
    importance: Vec<Importance>,
    body: StoredBody,
}

#[derive(Serialize, Deserialize)]
struct Reading {
    had_header: bool,
    decimal: Option<Decimal>,
    ignores_formats: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredBody {
    Perceptron {
        hidden: Vec<usize>,
        activation: Activation,
        tensors: Vec<StoredTensor>,
    },
    Ensemble {
        #[serde(serialize_with = "on_one_line")]
        basis: Basis,
        members: Vec<StoredMember>,
    },
}

#[derive(Serialize, Deserialize)]
struct StoredMember {
    share: f64,
    tensors: Vec<StoredTensor>,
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

fn stored(tensors: &Tensors) -> Vec<StoredTensor> {
    tensors.iter().map(StoredTensor::new).collect()
}

fn restored(tensors: Vec<StoredTensor>) -> Result<Tensors, Flaw> {
    tensors.into_iter().map(StoredTensor::named).collect()
}

impl StoredBody {
    fn new(body: &Body) -> Self {
        let member = |member: &Member| StoredMember {
            share: member.share,
            tensors: stored(&member.tensors),
        };
        match body {
            Body::Perceptron { architecture: Architecture { hidden, activation }, tensors } => {
                Self::Perceptron {
                    hidden: hidden.clone(),
                    activation: *activation,
                    tensors: stored(tensors),
                }
            }
            Body::Ensemble(Ensemble { basis, members }) => Self::Ensemble {
                basis: basis.clone(),
                members: members.iter().map(member).collect(),
            },
        }
    }

    fn body(self) -> Result<Body, Flaw> {
        let member =
            |StoredMember { share, tensors }| Ok(Member { share, tensors: restored(tensors)? });
        Ok(match self {
            Self::Perceptron { hidden, activation, tensors } => Body::Perceptron {
                architecture: Architecture { hidden, activation },
                tensors: restored(tensors)?,
            },
            Self::Ensemble { basis, members } => Body::Ensemble(Ensemble {
                basis,
                members: members.into_iter().map(member).collect::<Result<_, Flaw>>()?,
            }),
        })
    }
}

impl From<&Parts> for File {
    fn from(parts: &Parts) -> Self {
        Self {
            reading: Reading {
                had_header: parts.had_header,
                decimal: parts.decimal,
                ignores_formats: parts.ignores_formats,
            },
            columns: parts.columns.clone(),
            target: parts.target.clone(),
            target_scaling: parts.units,
            features: parts.features.clone(),
            loss: parts.objective.loss,
            decision: parts.decision.clone(),
            training: parts.provenance.clone(),
            typical: parts.typical.clone(),
            spread: parts.spread.clone(),
            importance: parts.importance.clone(),
            body: StoredBody::new(&parts.body),
        }
    }
}

impl TryFrom<File> for Parts {
    type Error = Flaw;

    fn try_from(file: File) -> Result<Self, Flaw> {
        let Reading { had_header, decimal, ignores_formats } = file.reading;
        Ok(Self {
            columns: file.columns,
            had_header,
            decimal,
            ignores_formats,
            features: file.features,
            objective: Objective::new(file.loss, Answer::of(file.target.classes.len()))
                .map_err(|_| "its loss does not suit its target")?,
            target: file.target,
            units: file.target_scaling,
            decision: file.decision,
            body: file.body.body()?,
            typical: file.typical,
            spread: file.spread,
            importance: file.importance,
            provenance: file.training,
        })
    }
}
