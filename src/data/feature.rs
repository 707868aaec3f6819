//! How each column becomes some of a model's inputs.

use serde::Serialize;

use super::column::Role;
use crate::moments::Moments;

/// Whether numbers are standardised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scaling {
    Standard,
    None,
}

/// `(value - center) / scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Affine {
    pub(crate) center: f64,
    pub(crate) scale: f64,
}

impl Affine {
    pub(crate) const IDENTITY: Self = Self { center: 0.0, scale: 1.0 };

    #[inline]
    pub(crate) fn apply(self, value: f64) -> f64 {
        (value - self.center) * self.scale.recip()
    }

    pub(crate) fn undo(self, value: f64) -> f64 {
        value * self.scale + self.center
    }

    pub(crate) fn is_valid(self) -> bool {
        self.center.is_finite() && self.scale.is_normal() && self.scale > 0.0
    }
}

impl Scaling {
    /// How to scale numbers that have these `moments`.
    pub(crate) fn of(self, moments: Moments) -> Affine {
        let deviation = moments.variance().sqrt();
        match self {
            Self::Standard => Affine {
                center: moments.mean(),
                scale: if deviation > 1e-140 { deviation } else { 1.0 },
            },
            Self::None => Affine::IDENTITY,
        }
    }
}

/// A column that the model uses.
#[derive(Clone, Debug)]
pub(crate) struct Feature {
    /// In the training file, from 0.
    pub(crate) position: usize,
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Numeric {
        /// Stands in for a missing value.
        fill: f64,
        affine: Affine,
        /// Whether a word is a missing value, rather than an error.
        lenient: bool,
    },
    Categorical {
        /// An input each, as spelled and as matched. The key of a missing value is empty.
        categories: Vec<String>,
        keys: Vec<String>,
        /// Keys that share one more input, if there are any. Unseen values join them.
        rare: Vec<String>,
        /// Each input's share of the training rows. Only training needs it.
        shares: Vec<f64>,
    },
}

impl Feature {
    pub(crate) fn role(&self) -> Role {
        match self.kind {
            Kind::Numeric { .. } => Role::Numeric,
            Kind::Categorical { .. } => Role::Categorical,
        }
    }

    /// How many of the model's inputs it makes.
    pub(crate) fn width(&self) -> usize {
        match &self.kind {
            Kind::Numeric { .. } => 1,
            Kind::Categorical { keys, rare, .. } => keys.len() + usize::from(!rare.is_empty()),
        }
    }

    /// A name for each of its inputs.
    pub(crate) fn input_names(&self, name: &str) -> Vec<String> {
        let Kind::Categorical { categories, .. } = &self.kind else {
            return vec![name.to_owned()];
        };
        let values = categories.iter().map(|text| if text.is_empty() { "(missing)" } else { text });
        values
            .chain(["(rare)"])
            .take(self.width())
            .map(|value| format!("{name} = {value}"))
            .collect()
    }
}
