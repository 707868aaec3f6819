//! The settings that a message can point to, apart from how a front end spells them.

use std::fmt;

macro_rules! settings {
    ($($setting:ident => $field:literal,)*) => {
        /// Something that a user can set. Each is named after its field in
        /// [`Settings`](crate::Settings) or in the options for reading, columns and predicting.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Setting {
            $(#[doc = concat!("`", $field, "`")] $setting,)*
        }

        impl Setting {
            /// Every setting, so that a front end can check that it spells them all.
            pub const ALL: &[Self] = &[$(Self::$setting),*];

            /// Its name in the library.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$setting => $field,)*
                }
            }
        }
    };
}

settings! {
    Header => "header",
    Skip => "skip",
    Separator => "separator",
    Decimal => "decimal",
    Encoding => "encoding",
    Sheet => "sheet",
    Target => "target",
    Task => "task",
    Positive => "positive",
    Ignore => "ignore",
    Keep => "keep",
    Categorical => "categorical",
    Numeric => "numeric",
    Text => "text",
    Missing => "missing",
    Group => "group",
    Time => "time",
    Weight => "weight",
    Matching => "matching",
    Validation => "validation",
    Folds => "Validation::Folds",
    Split => "split",
    Model => "model",
    Loss => "loss",
    Hidden => "hidden",
    Activation => "activation",
    Rates => "rates",
    L2 => "l2",
    L1 => "l1",
    Epochs => "epochs",
    Batch => "batch",
    Clip => "clip",
    Init => "init",
    Until => "until",
    Patience => "patience",
    Balance => "balance",
    Threshold => "threshold",
    Textbook => "textbook",
    RecordSteps => "record_steps",
    Interval => "interval",
    Explain => "explain",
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
