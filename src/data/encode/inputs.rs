//! What each of a feature's inputs is, for people and for training.

use super::cycles::Cycle;
use super::feature::{Affine, Categorical, Feature, Kind, Numeric};
use super::indexed::Indexed;
use crate::common::figure;
use crate::data::table::{date_text, index_name};
use crate::data::{Transform, limits};

/// One of a model's inputs.
pub(crate) struct Input {
    pub(crate) name: String,
    /// From the column's own units.
    pub(crate) affine: Affine,
    /// These two are known only in training.
    pub(crate) mean_square: f64,
    pub(super) kind: InputKind,
}

/// What the network should make of an input.
#[derive(Clone, Copy)]
pub(super) enum InputKind {
    /// If it `is_flagged`, the next input says whether it is missing.
    Number {
        is_flagged: bool,
    },
    Flag,
    /// The first of a column's two flags, which says it all.
    Sign,
    /// One of the commonest words of a text.
    Word,
    /// One that it does without, such as the second of those.
    Spare,
}

fn flag(name: &str, value: &str, share: f64, kind: InputKind) -> Input {
    Input { name: format!("{name} = {value}"), affine: Affine::IDENTITY, mean_square: share, kind }
}

/// One of a list's inputs.
fn listed(name: String, scale: f64, mean_square: f64) -> Input {
    Input { name, affine: Affine { center: 0.0, scale }, mean_square, kind: InputKind::Spare }
}

impl Numeric {
    fn inputs(&self, name: &str) -> Vec<Input> {
        let kind = InputKind::Number { is_flagged: self.missing_share.is_some() };
        let own = match self.transform {
            Transform::None => {
                Input { name: name.to_owned(), affine: self.affine, mean_square: 1.0, kind }
            }
            Transform::Log { unit } => Input {
                name: format!("log(1 + {name} / {})", figure(unit)),
                affine: self.affine,
                mean_square: 1.0,
                kind,
            },
            Transform::Exposure { typical } => Input {
                name: format!("log({name})"),
                affine: Affine { center: typical.ln(), scale: 1.0 },
                mean_square: 1.0,
                kind: InputKind::Spare,
            },
        };
        let missing =
            self.missing_share.map(|share| flag(name, "(missing)", share, InputKind::Flag));
        [own].into_iter().chain(missing).collect()
    }
}

impl Categorical {
    /// That of the value of each input.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let values =
            self.categories.iter().map(|text| if text.is_empty() { "(missing)" } else { text });
        values.chain(["(rare)"]).take(self.width())
    }

    fn inputs(&self, name: &str) -> Vec<Input> {
        // The commonest is always seen, so that the networks have an input.
        let least_share = self
            .shares
            .iter()
            .copied()
            .fold(0.0, f64::max)
            .min(1.0 / limits::NETWORK_CATEGORIES as f64);
        let input = |(place, value): (usize, &str)| {
            let share = self.shares.get(place).copied().unwrap_or(1.0);
            let kind = match (self.width(), place) {
                (2, 0) => InputKind::Sign,
                (2, _) => InputKind::Spare,
                _ if share < least_share => InputKind::Spare,
                _ => InputKind::Flag,
            };
            flag(name, value, share, kind)
        };
        self.names().enumerate().map(input).collect()
    }
}

impl Feature {
    /// Its inputs, given its column's `name`.
    pub(crate) fn inputs(&self, name: &str) -> Vec<Input> {
        let wave = |(cycle, input): (Cycle, usize)| match cycle {
            Cycle::Week => flag(name, &cycle.name(input), 1.0 / 7.0, InputKind::Flag),
            _ => Input {
                name: format!("{name}: {}", cycle.name(input)),
                affine: Affine::IDENTITY,
                mean_square: 0.5,
                kind: InputKind::Number { is_flagged: false },
            },
        };
        match &self.kind {
            Kind::Numeric(numeric) => numeric.inputs(name),
            Kind::Categorical(categorical) => categorical.inputs(name),
            Kind::Text(text) => {
                let words = text.words.iter().map(|word| format!("{name}: {word}"));
                let letters =
                    text.letters.iter().map(|run| format!("{name}: [{}]", run.replace(' ', "_")));
                let mut inputs = Vec::from_iter(
                    words
                        .chain(letters)
                        .zip(text.mean_squares())
                        .map(|(name, square)| listed(name, 1.0, square)),
                );
                let common = text
                    .shares()
                    .take(text.words.len().min(limits::NETWORK_WORDS))
                    .take_while(|&share| share >= 1.0 / limits::NETWORK_CATEGORIES as f64);
                inputs[..common.count()].iter_mut().for_each(|input| input.kind = InputKind::Word);
                inputs
            }
            Kind::Sparse(Indexed { indices, scales, mean_squares }) => {
                let squares = mean_squares.iter().copied().chain(std::iter::repeat(1.0));
                let input = |((&index, &scale), square)| listed(index_name(index), scale, square);
                indices.iter().zip(scales).zip(squares).map(input).collect()
            }
            Kind::Date(date) => {
                let share = (date.periods.len() as f64).recip();
                let period = |&[start, _]: &[f64; 2]| {
                    flag(name, &format!("from {}", date_text(start)), share, InputKind::Flag)
                };
                let periods = date.periods.array_windows().map(period);
                date.trend
                    .inputs(name)
                    .into_iter()
                    .chain(date.waves().map(wave))
                    .chain(periods)
                    .collect()
            }
        }
    }
}
