//! The words that move a single layer's answer most.

use serde::Serialize;

use super::model::Model;
use crate::data::{Kind, TextCoder};
use crate::numeric::add_scaled;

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
    /// with the same effect, the commoner tells more. Empty unless a single layer reads its text.
    pub fn telling_words(&self, most: usize) -> Vec<TellingWord> {
        let Some((layer, layer_share)) = self.parts.main().single_layer() else {
            return Vec::new();
        };
        let outputs = layer.bias.shape().columns;
        let mut first = 0;
        let mut all = Vec::new();
        for feature in &self.parts.main().features {
            if let Kind::Text(text) = &feature.kind {
                let coder = TextCoder::new(text);
                let weights = layer.weights.to_vec();
                let mut writer = coder.writer();
                for (word, share) in text.words.iter().zip(text.shares()).take(CANDIDATES) {
                    let mut effects = vec![0.0; outputs];
                    writer.write(word, |input, value| {
                        add_scaled(&mut effects, value, &weights[(first + input) * outputs..])
                    });
                    all.push((&self.columns()[feature.position].name, word, share, effects));
                }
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
                    let effect =
                        sign * effects[output] * layer_share * self.parts.units.affine.scale;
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
}
