//! The settings that a message can point to, apart from how a front end spells them.

use std::fmt;

use strum::{IntoStaticStr, VariantArray};

/// Something that a user can set, and a message can name. Each is named after its field in
/// [`Settings`](crate::Settings) or in the options for reading, columns and predicting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is documented at its field")]
pub enum Setting {
    Header,
    Skip,
    Separator,
    Decimal,
    Encoding,
    Sheet,
    Target,
    Task,
    Positive,
    Ignore,
    Keep,
    Categorical,
    Numeric,
    Text,
    Missing,
    DateOrder,
    Group,
    Time,
    Series,
    Horizon,
    Weight,
    Exposure,
    Matching,
    Validation,
    #[strum(serialize = "Validation::Folds")]
    Folds,
    Split,
    Model,
    Loss,
    Power,
    Hidden,
    Activation,
    Optimizer,
    Rates,
    L2,
    L1,
    Epochs,
    Batch,
    Schedule,
    Clip,
    Init,
    Until,
    Patience,
    Balance,
    Threshold,
    Textbook,
    RecordSteps,
    Interval,
    Explain,
    Next,
    Recent,
}

/// A setting as a message names it, perhaps with a value to give it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mention {
    /// Which setting.
    pub setting: Setting,
    /// In plain words or figures, such as `random` or `0.01,0.1`.
    pub value: Option<String>,
}

/// How a front end writes a setting: as a flag, say, or as a keyword argument.
pub type Spelling = fn(&Mention) -> String;

impl Setting {
    /// Every setting, so that a front end can check that it spells them all.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Its name in the library.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn to(self, value: impl fmt::Display) -> Mention {
        Mention { setting: self, value: Some(value.to_string()) }
    }
}

impl From<Setting> for Mention {
    fn from(setting: Setting) -> Self {
        Self { setting, value: None }
    }
}

/// The library's own spelling.
impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Some(value) => write!(f, "`{}: {value}`", self.setting.name()),
            None => write!(f, "`{}`", self.setting.name()),
        }
    }
}
