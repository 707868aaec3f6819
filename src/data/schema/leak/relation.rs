//! The ways in which columns can give the target away.

/// How the target follows from a leak's columns.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    /// From any one of them.
    Alone,
    /// From whether any one of them is blank.
    Blanks,
    /// From one column, exactly, but not along a line.
    Curve,
    /// From their few values together.
    Flags,
    /// It is their plain sum.
    Total,
    WeightedSum(Dependence),
    /// Of their powers, so a ratio too.
    Product(Dependence),
}

/// Whether some columns vary apart, as the causes in an experiment do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dependence {
    Independent,
    Related,
}
