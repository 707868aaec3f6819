//! What each of a feature's inputs is, for people and for training.

use super::calendar::Cycle;
use super::feature::{Affine, Categorical, Feature, Kind, Numeric};

/// One of a model's inputs.
pub(crate) struct Input {
    pub(crate) name: String,
    /// From the column's own units.
    pub(crate) affine: Affine,
    /// These two are known only in training.
    pub(crate) mean_square: f64,
    pub(super) nature: Nature,
}

/// What the network should make of an input.
#[derive(Clone, Copy)]
pub(super) enum Nature {
    /// If it `is_flagged`, the next input says whether it is missing.
    Number {
        is_flagged: bool,
    },
    Flag,
    /// The first of a column's two flags, which says it all.
    Sign,
    /// The second of those.
    Spare,
}

fn flag(name: &str, value: &str, share: f64, nature: Nature) -> Input {
    Input {
        name: format!("{name} = {value}"),
        affine: Affine::IDENTITY,
        mean_square: share,
        nature,
    }
}

impl Numeric {
    fn inputs(&self, name: &str) -> Vec<Input> {
        let nature = Nature::Number { is_flagged: self.missing_share.is_some() };
        let own = Input { name: name.to_owned(), affine: self.affine, mean_square: 1.0, nature };
        let missing = self.missing_share.map(|share| flag(name, "(missing)", share, Nature::Flag));
        [own].into_iter().chain(missing).collect()
    }
}

impl Categorical {
    fn inputs(&self, name: &str) -> Vec<Input> {
        let input = |(place, value): (usize, &str)| {
            let share = self.shares.get(place).copied().unwrap_or(1.0);
            let nature = match (self.width(), place) {
                (2, 0) => Nature::Sign,
                (2, _) => Nature::Spare,
                _ => Nature::Flag,
            };
            flag(name, value, share, nature)
        };
        let values =
            self.categories.iter().map(|text| if text.is_empty() { "(missing)" } else { text });
        values.chain(["(rare)"]).take(self.width()).enumerate().map(input).collect()
    }
}

impl Feature {
    /// Its inputs, given its column's `name`.
    pub(crate) fn inputs(&self, name: &str) -> Vec<Input> {
        let wave = |(cycle, input): (Cycle, usize)| match cycle {
            Cycle::Week => flag(name, &cycle.name(input), 1.0 / 7.0, Nature::Flag),
            _ => Input {
                name: format!("{name}: {}", cycle.name(input)),
                affine: Affine::IDENTITY,
                mean_square: 0.5,
                nature: Nature::Number { is_flagged: false },
            },
        };
        match &self.kind {
            Kind::Numeric(numeric) => numeric.inputs(name),
            Kind::Categorical(categorical) => categorical.inputs(name),
            Kind::Date(date) => {
                date.trend.inputs(name).into_iter().chain(date.waves().map(wave)).collect()
            }
        }
    }
}
