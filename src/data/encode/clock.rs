//! Tells a row's time from its inputs.

use super::feature::{Date, Feature, Kind};
use crate::data::schema::{PART_RADIX, Timeline, part_value};

/// Weights for some of the inputs that `features` make, whose sum rises with the `timeline`'s moments.
/// `None` if the features do not tell the time.
pub(crate) fn clock(features: &[Feature], timeline: &Timeline) -> Option<Vec<(usize, f64)>> {
    let mut weights = Vec::new();
    for (&position, place) in timeline.parts.iter().rev().zip(0..) {
        // A part that never changes, such as the only year, is no feature.
        let Some((first, feature)) = Feature::find(features, position) else { continue };
        let worth = PART_RADIX.powi(place);
        match &feature.kind {
            Kind::Numeric(numeric) | Kind::Date(Date { trend: numeric, .. }) => {
                weights.push((first, worth * numeric.affine.scale))
            }
            Kind::Categorical(values) if !timeline.is_in_days => {
                let value = |key: &String| {
                    key.parse()
                        .ok()
                        .or_else(|| part_value(key, &feature.cells))
                        .filter(|value| value.is_finite())
                };
                weights.extend(
                    (first..)
                        .zip(&values.keys)
                        .filter_map(|(input, key)| Some((input, worth * value(key)?))),
                );
            }
            _ => return None,
        }
    }
    (!weights.is_empty()).then_some(weights)
}
