//! Pairs of figures.

use crate::data::Use;

/// One thing for the training rows, and one for the validation rows.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::train) struct Sides<T> {
    pub(in crate::train) training: T,
    pub(in crate::train) validation: T,
}

impl Sides<Use> {
    pub(in crate::train) const USES: Self =
        Self { training: Use::Training, validation: Use::Validation };
}

impl<T> Sides<T> {
    pub(in crate::train) fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides { training: change(self.training), validation: change(self.validation) }
    }

    pub(in crate::train) fn as_ref(&self) -> Sides<&T> {
        Sides { training: &self.training, validation: &self.validation }
    }

    /// That of the training rows, unless the validation rows' is wanted.
    pub(in crate::train) fn of(self, side: Use) -> T {
        if side == Use::Validation { self.validation } else { self.training }
    }
}
