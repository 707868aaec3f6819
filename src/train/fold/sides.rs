//! Pairs of figures.

use crate::data::Use;

/// One thing for the training rows, and one for the validation rows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sides<T> {
    pub(crate) training: T,
    pub(crate) validation: T,
}

impl Sides<Use> {
    pub(crate) const USES: Self = Self { training: Use::Training, validation: Use::Validation };
}

impl<T> Sides<T> {
    pub(crate) fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides { training: change(self.training), validation: change(self.validation) }
    }

    /// That of the training rows, unless the validation rows' is wanted.
    pub(crate) fn of(self, side: Use) -> T {
        if side == Use::Validation { self.validation } else { self.training }
    }

    #[inline]
    pub(crate) fn of_mut(&mut self, side: Use) -> &mut T {
        if side == Use::Validation { &mut self.validation } else { &mut self.training }
    }
}
