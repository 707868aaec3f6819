//! What a validation asks: how well a model does on which rows.

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Question {
    pub(crate) groups: AskedGroups,
    pub(crate) time: AskedTime,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AskedGroups {
    /// The rows have none, or another file decides.
    Any,
    Known,
    New,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AskedTime {
    /// Other rows of the period that was trained on.
    Same,
    /// By when each row happened or, without that, by the order of the file. New groups are then the newest.
    Later,
}
