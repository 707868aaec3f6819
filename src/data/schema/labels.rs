//! Tells a target of numbered classes, such as digits or grades, from one of prices or counts.

use super::name::Name;
use super::profile::Profile;
use super::words;

/// More distinct numbers than this are never classes unasked.
pub(super) const MOST: usize = 20;

/// Whether its numbers are few enough to be classes. Two values are two classes, even 0.5 and 1.5.
pub(super) fn may_be(profile: &Profile) -> bool {
    profile.is_whole && profile.distinct_numbers <= MOST
        || profile.distinct_numbers <= 2 && profile.numbers > 4
}

/// Whether a target's values, each given with how many rows have it, are labels.
pub(super) fn are(name: &str, values: &[(f64, usize)]) -> bool {
    let name = Name::new(name);
    let mut values = values.to_vec();
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let has_words = values.iter().any(|(value, _)| value.is_infinite());
    if values.len() <= 2 || has_words || name.has(words::LABELS) {
        return true;
    }
    !name.has(words::AMOUNTS) && !are_amounts(&values) && !are_counts(&values)
}

/// Labels are numbered closely, or else each has many rows, as status codes do. Prices lie far
/// apart, and are round or hardly repeat.
fn are_amounts(values: &[(f64, usize)]) -> bool {
    let span = values[values.len() - 1].0 - values[0].0 + 1.0;
    let rows: usize = values.iter().map(|&(_, rows)| rows).sum();
    let are_round = values.len() > 4 && values.iter().all(|(value, _)| value % 50.0 == 0.0);
    span > 2.0 * values.len() as f64 && (rows < 5 * values.len() || are_round)
}

/// Counts start at 0, or take more values than a scale of grades does, and thin out towards the top.
fn are_counts(values: &[(f64, usize)]) -> bool {
    let rows: Vec<f64> = values.iter().map(|&(_, rows)| rows as f64).collect();
    let peak = (0..rows.len()).max_by(|&a, &b| rows[a].total_cmp(&rows[b])).unwrap_or(0);
    // A rise within three standard deviations of counting noise is no second peak.
    let falls = rows[peak..].array_windows().all(|&[a, b]| b <= a + 3.0 * (a + b).sqrt());
    let thins_out = falls && rows.len() - peak > 3 && rows[rows.len() - 1] < rows[peak] / 5.0;
    // Four grades seldom fall off as steeply as the counts of something rare.
    let is_steep = rows[rows.len() - 1] < rows[0] / 50.0;
    thins_out && (values[0].0 == 0.0 && (values.len() >= 5 || is_steep) || values.len() > 10)
}
