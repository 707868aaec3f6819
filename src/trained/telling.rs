//! The words that move a model's answer most.

use serde::Serialize;

use super::model::Model;
use crate::common::Result;
use crate::data::{Feature, Kind, Text, TextCoder};
use crate::numeric::{Matrix, difference};

/// The commonest words and pairs of a column that are weighed.
const CANDIDATES: usize = 3_000;

/// A word, or a pair of words, that speaks for one answer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TellingWord {
    /// The column of text that it is in.
    pub column: String,
    /// In lower case.
    pub word: String,
    /// A class or, for a number, `higher` or `lower`.
    pub towards: String,
    /// What a text of only this word adds to that class's score, or to the number, against an empty one.
    pub effect: f64,
    /// The share of training texts that had it.
    pub share: f64,
}

impl Model {
    /// For each class or direction in turn, its `most` telling words, from the most telling down. Of two
    /// with the same effect, the commoner tells more. Empty unless it reads text.
    pub fn telling_words(&self, most: usize) -> Vec<TellingWord> {
        let mut first = 0;
        let mut all = Vec::new();
        for feature in &self.parts.main().features {
            if let Kind::Text(text) = &feature.kind {
                // Only a device that has failed gives no scores, and a prediction will say so.
                let effects = self.word_effects(text, first).unwrap_or_default();
                let column = &self.columns()[feature.position].name;
                let words = text.words.iter().zip(text.shares()).zip(effects);
                all.extend(words.map(|((word, share), effects)| (column, word, share, effects)));
            }
            first += feature.width();
        }
        let sides: Vec<(&str, usize, f64)> = match self.classes() {
            [] => vec![("higher", 0, 1.0), ("lower", 0, -1.0)],
            [negative, positive] => vec![(positive, 0, 1.0), (negative, 0, -1.0)],
            classes => {
                classes.iter().enumerate().map(|(class, label)| (&label[..], class, 1.0)).collect()
            }
        };
        let of_side = |(towards, output, sign): (&str, usize, f64)| {
            let ranked =
                all.iter().map(|word| (sign * word.3[output] * word.2.sqrt().sqrt(), word));
            let mut ranked: Vec<_> = ranked.filter(|&(rank, _)| rank > 0.0).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut kept: Vec<TellingWord> = Vec::new();
            for (_, (column, word, share, effects)) in ranked {
                if kept.len() == most {
                    break;
                }
                // "free" says what "free entry" would.
                let overlaps = |other: &TellingWord| {
                    word.split(' ').any(|own| other.word.split(' ').any(|part| part == own))
                };
                if !kept.iter().any(overlaps) {
                    let effect = sign * effects[output] * self.parts.units.affine.scale;
                    kept.push(TellingWord {
                        column: column.to_string(),
                        word: word.to_string(),
                        towards: towards.into(),
                        effect,
                        share: *share,
                    });
                }
            }
            kept
        };
        sides.into_iter().flat_map(of_side).collect()
    }

    /// What each of the commonest words of `text`, whose inputs start at `first`, adds to the scores of a row of zeros.
    fn word_effects(&self, text: &Text, first: usize) -> Result<Vec<Vec<f64>>> {
        let expert = self.parts.main();
        let coder = TextCoder::new(text);
        let mut writer = coder.writer();
        let mut rows = vec![Vec::new()];
        for word in text.words.iter().take(CANDIDATES) {
            let mut row = Vec::new();
            writer.write(word, |input, value| row.push((first + input, value)));
            rows.push(row);
        }
        let count = rows.len();
        let inputs = Matrix::sparse(expert.features.iter().map(Feature::width).sum(), rows)?;
        let scores = self.scorers[self.parts.main].scorer().of_rows(&expert.paths, &inputs)?;
        let (empty, worded) = scores.split_at(scores.len() / count);
        Ok(worded.chunks(empty.len()).map(|scores| difference(scores, empty)).collect())
    }
}
