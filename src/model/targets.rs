//! What a step is told of each row besides its inputs.

use burn::tensor::{Tensor, s};

/// A row for each of a batch's. Its columns are the target, then perhaps the weight, and then perhaps an offset for each score.
pub(crate) struct BatchTargets(pub(crate) Tensor<2>);

impl BatchTargets {
    pub(crate) const WEIGHT_COLUMN: usize = 1;
    pub(crate) const FIRST_OFFSET_COLUMN: usize = 2;

    /// Numbers, or the numbers of classes.
    pub(crate) fn values(&self) -> Tensor<2> {
        self.0.clone().slice(s![.., 0..1])
    }

    pub(crate) fn weights(&self) -> Option<Tensor<2>> {
        (self.0.dims()[1] > Self::WEIGHT_COLUMN)
            .then(|| self.0.clone().slice(s![.., Self::WEIGHT_COLUMN..Self::FIRST_OFFSET_COLUMN]))
    }

    /// The scores `z`, with any offsets added.
    pub(crate) fn offset(&self, z: Tensor<2>) -> Tensor<2> {
        match self.0.dims()[1] > Self::FIRST_OFFSET_COLUMN {
            true => z + self.0.clone().slice(s![.., Self::FIRST_OFFSET_COLUMN..]),
            false => z,
        }
    }
}
