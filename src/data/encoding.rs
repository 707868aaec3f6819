//! Turns cells into a model's inputs, with statistics from the training rows alone.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::block::Block;
use super::cell::Cell;
use super::limits;
use super::numbers::vectorised;
use super::schema::{Column, Role, Schema};
use super::table::Table;
use crate::text::{counted, quoted};

/// Whether numbers are standardised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scaling {
    Standard,
    None,
}

/// `(value - center) / scale`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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

/// A running mean and variance.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moments {
    pub(crate) count: f64,
    pub(crate) mean: f64,
    /// The sum of squared distances from the mean.
    pub(crate) squares: f64,
}

impl Moments {
    /// Of the `values` that are not NaN.
    pub(crate) fn of(values: &[f64]) -> Self {
        // Sums about one of the values lose no digits, and make a constant exactly constant.
        let Some(&shift) = values.iter().find(|value| !value.is_nan()) else {
            return Self::default();
        };
        let mut lanes = [[0.0; 8]; 3];
        let (chunks, rest) = values.as_chunks::<8>();
        let last = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(f64::NAN));
        vectorised(
            #[inline(always)]
            || {
                for chunks in [chunks, &[last]] {
                    for chunk in chunks {
                        for (lane, value) in chunk.iter().enumerate() {
                            let distance = if value.is_nan() { 0.0 } else { value - shift };
                            lanes[0][lane] += if value.is_nan() { 0.0 } else { 1.0 };
                            lanes[1][lane] += distance;
                            lanes[2][lane] += distance * distance;
                        }
                    }
                }
            },
        );
        let [count, sum, squares] = lanes.map(|lanes| lanes.iter().sum::<f64>());
        Self { count, mean: shift + sum / count, squares: (squares - sum * (sum / count)).max(0.0) }
    }

    pub(crate) fn of_all(mut values: impl Iterator<Item = f64>) -> Self {
        let parts = std::iter::from_fn(|| {
            let part: Vec<f64> = values.by_ref().take(4096).collect();
            (!part.is_empty()).then(|| Self::of(&part))
        });
        parts.fold(Self::default(), Self::merge)
    }

    pub(crate) fn merge(self, other: Self) -> Self {
        if other.count == 0.0 {
            return self;
        }
        let (count, gap) = (self.count + other.count, other.mean - self.mean);
        let share = other.count / count;
        let squares = self.squares + other.squares + gap * gap * self.count * share;
        Self { count, mean: self.mean + gap * share, squares }
    }

    pub(crate) fn variance(self) -> f64 {
        self.squares / self.count.max(1.0)
    }

    pub(crate) fn affine(self, scaling: Scaling) -> Affine {
        let deviation = self.variance().sqrt();
        match scaling {
            Scaling::Standard => Affine {
                center: self.mean,
                scale: if deviation > 1e-140 { deviation } else { 1.0 },
            },
            Scaling::None => Affine::IDENTITY,
        }
    }
}

/// A column that the model uses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Feature {
    /// In the training file, from 0.
    pub(crate) position: usize,
    #[serde(flatten)]
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Kind {
    Numeric {
        /// Stands in for a missing value.
        fill: f64,
        #[serde(flatten)]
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
        #[serde(skip)]
        shares: Vec<f64>,
    },
}

impl Feature {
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

/// Learns each feature from the rows that `is_training` picks.
pub(crate) fn learn(
    table: &Table,
    schema: &Schema,
    scaling: Scaling,
    is_training: &(impl Fn(usize) -> bool + Sync),
) -> Vec<Feature> {
    let blocks: Vec<(usize, &Block)> = table.numbered_blocks().collect();
    // The rows to leave out of each block.
    let held: Vec<Vec<u32>> = (blocks.par_iter())
        .map(|&(first, block)| {
            (0..block.rows as u32).filter(|&row| !is_training(first + row as usize)).collect()
        })
        .collect();
    let feature = |(position, column): (usize, &Column)| {
        let kind = match column.role {
            Role::Numeric => {
                let mut numbers = Vec::new();
                let moments = table.blocks.iter().zip(&held).map(|(block, held)| {
                    numbers.resize(block.rows, 0.0);
                    block.read_numbers(position, 0, &mut numbers);
                    held.iter().for_each(|&row| numbers[row as usize] = f64::NAN);
                    Moments::of(&numbers)
                });
                let moments = moments.fold(Moments::default(), Moments::merge);
                Kind::Numeric {
                    fill: moments.mean,
                    affine: moments.affine(scaling),
                    lenient: schema.lenient.contains(&position),
                }
            }
            Role::Categorical => categories(table, position, &held, schema),
            Role::Target | Role::Ignored => return None,
        };
        Some(Feature { position, kind })
    };
    schema.columns.par_iter().enumerate().filter_map(feature).collect()
}

fn categories(table: &Table, column: usize, held: &[Vec<u32>], schema: &Schema) -> Kind {
    let mut found: HashMap<String, (usize, String)> = HashMap::default();
    for (block, held) in table.blocks.iter().zip(held) {
        let levels = block.levels(column);
        let mut counts = levels.counts();
        held.iter().for_each(|&row| counts[levels.codes[row as usize] as usize] -= 1);
        for (&(cell, _), count) in levels.cells.iter().zip(counts).filter(|&(_, count)| count > 0) {
            let spelled = |key: &String| {
                (0, if let Cell::Word(word) = cell { word.to_owned() } else { key.clone() })
            };
            found.entry(schema.matching.key(cell).into_owned()).or_insert_with_key(spelled).0 +=
                count;
        }
    }
    // A value needs a few rows for its weight to mean anything, but a small table has no more.
    let rows: usize = found.values().map(|(count, _)| count).sum();
    let enough = if schema.unpooled.contains(&column) { 1 } else { rows.div_ceil(200).min(5) };
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by(|(a, (a_count, _)), (b, (b_count, _))| b_count.cmp(a_count).then(a.cmp(b)));
    let common = found.partition_point(|(_, (count, _))| *count >= enough).min(limits::CATEGORIES);
    let rare = found.split_off(if common + 1 == found.len() { found.len() } else { common });
    found.sort();
    let counts = found.iter().map(|(_, (count, _))| *count);
    let pooled = (!rare.is_empty()).then(|| rare.iter().map(|(_, (count, _))| count).sum());
    let shares = counts.chain(pooled).map(|count| count as f64 / rows as f64).collect();
    let (keys, categories) = found.into_iter().map(|(key, (_, spelling))| (key, spelling)).unzip();
    Kind::Categorical {
        categories,
        keys,
        rare: rare.into_iter().map(|(key, _)| key).collect(),
        shares,
    }
}

/// Says which columns had values pooled.
pub(crate) fn pooling_notices(features: &[Feature], names: &[String]) -> Vec<String> {
    let notice = |feature: &Feature| match &feature.kind {
        Kind::Categorical { rare, .. } if !rare.is_empty() => Some(format!(
            "Pooled {} of {} (--keep overrules)",
            counted(rare.len(), "rare value"),
            quoted(&names[feature.position])
        )),
        _ => None,
    };
    features.iter().filter_map(notice).collect()
}
