//! One of a model's experts. Most models have only one, for all rows. With groups or time there is one for each
//! question that was validated, such as "a known store, on a later day".

use super::ensemble::Ensemble;
use super::intervals::ConformalIntervals;
use crate::data::{Affine, Feature, Kind};
use crate::numeric::{Matrix, Range};

use serde::Deserialize;
use serde::Serialize;

#[derive(Clone)]
pub(crate) struct Expert {
    /// A row is answered by the first expert all of whose conditions it meets.
    pub(crate) scope: Vec<Condition>,
    pub(crate) features: Vec<Feature>,
    /// Their scores add up. The default network has its networks first, and may have a single layer beside them.
    pub(crate) paths: Vec<Ensemble>,
    /// Only of a number that was validated.
    pub(crate) spread: Option<ConformalIntervals>,
}

/// Something that holds of a row's inputs, or not. Part of the model file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Condition {
    /// The categorical feature at this position in the table has one of its own keys, and is not blank.
    Known { position: usize },
    /// A sum of some inputs, each with its weight, lies in a range. That sum is the row's time.
    Within { weights: Vec<(usize, f64)>, range: Range },
}

/// A condition in the one form that all take: the inputs' weighted sum lies in a range.
pub(super) struct LinearTest {
    pub(super) weights: Vec<f64>,
    pub(super) range: Range,
}

impl LinearTest {
    #[inline]
    pub(super) fn passes(&self, inputs: &Matrix, row: usize) -> bool {
        self.range
            .contains(inputs.entries(row).map(|(input, value)| self.weights[input] * value).sum())
    }
}

impl Expert {
    /// One that answers all rows, and has no intervals.
    pub(super) fn plain(features: Vec<Feature>, ensemble: Ensemble, typical: Vec<f64>) -> Self {
        Self {
            scope: Vec::new(),
            features,
            paths: vec![Ensemble { typical, ..ensemble }],
            spread: None,
        }
    }

    /// Changes its scores from a number that was scaled by `own` to the same number scaled by `other`.
    pub(crate) fn rescale(&mut self, own: Affine, other: Affine) {
        if own != other {
            self.paths.iter_mut().for_each(|path| path.scale(own.scale / other.scale));
            self.paths[0].shift(other.apply(own.center));
        }
    }

    /// How many inputs its features make.
    pub(super) fn width(&self) -> usize {
        self.features.iter().map(Feature::width).sum()
    }

    /// Whether its encoded rows are.
    pub(crate) fn is_sparse(&self) -> bool {
        Feature::are_sparse(&self.features)
    }

    /// Whether a report can spread its rows out, to draw how the answer moves with them.
    #[cfg(feature = "report")]
    pub(crate) fn can_be_drawn(&self) -> bool {
        const MOST_SPARSE_INPUTS: usize = 1024;
        !self.is_sparse()
            || self.width() <= MOST_SPARSE_INPUTS
                && !self.features.iter().any(|feature| feature.role().is_a_list())
    }

    /// Those of its scope. `None` if a condition does not fit its features.
    pub(super) fn tests(&self) -> Option<Vec<LinearTest>> {
        let test = |condition: &Condition| {
            let mut all = vec![0.0; self.width()];
            let range = match condition {
                Condition::Known { position } => {
                    let (first, feature) = Feature::find(&self.features, *position)?;
                    let Kind::Categorical(values) = &feature.kind else { return None };
                    all[first..]
                        .iter_mut()
                        .zip(&values.keys)
                        .for_each(|(weight, key)| *weight = f64::from(!key.is_empty()));
                    Range { low: 0.5, high: 1.5 }
                }
                Condition::Within { weights, range } => {
                    for &(input, weight) in weights {
                        *all.get_mut(input)? = weight;
                    }
                    *range
                }
            };
            Some(LinearTest { weights: all, range })
        };
        self.scope.iter().map(test).collect()
    }
}
