//! What the order of two classes' scores says: how well they rank, where to cut, and how true they are.

use rayon::prelude::*;

use super::scores::{CalibrationBin, Cut};
use crate::model::log_odds;

/// How many points of a curve to keep.
const POINTS: f64 = 500.0;

/// Round thresholds up to a half, in ten-thousandths. Their complements are tried too.
const LADDER: [u16; 16] =
    [1, 2, 5, 10, 20, 50, 100, 200, 300, 500, 1000, 1500, 2000, 3000, 4000, 5000];

/// The most bins of a calibration plot, and the rows of the rarer class that each one needs.
const BINS: usize = 10;
const RARE_ROWS_PER_BIN: usize = 15;

pub(super) struct Ranking {
    /// The scores of the negative rows, and those of the positive, each from the highest down.
    scores: [Vec<f32>; 2],
    /// The running totals of their weights, from 0. Empty if all count alike.
    passed: [Vec<f64>; 2],
}

/// A total of weights, whose mean is 1, as a count.
pub(super) fn whole_rows(weight: f64) -> usize {
    weight.round() as usize
}

/// The rows that share a score.
struct Tie {
    score: f32,
    /// The weight of the negative and the positive rows with a higher score, and with one at least as high.
    above: [f64; 2],
    through: [f64; 2],
}

impl Tie {
    fn rows(&self, class: usize) -> f64 {
        self.through[class] - self.above[class]
    }
}

impl Ranking {
    /// From each row's class and score, and their `weights` if those differ. `None` unless both classes occur.
    pub(super) fn new(rows: impl Iterator<Item = (usize, f32)>, weights: &[f64]) -> Option<Self> {
        let mut scores = [Vec::new(), Vec::new()];
        let mut passed = [Vec::new(), Vec::new()];
        if weights.is_empty() {
            rows.for_each(|(class, score)| scores[class].push(score));
            scores.par_iter_mut().for_each(|scores| scores.sort_unstable_by(|a, b| b.total_cmp(a)));
        } else {
            let mut rows = Vec::from_iter(rows.zip(weights));
            rows.par_sort_by(|((_, a), _), ((_, b), _)| b.total_cmp(a));
            passed = [vec![0.0], vec![0.0]];
            for ((class, score), weight) in rows {
                passed[class].push(passed[class][scores[class].len()] + weight);
                scores[class].push(score);
            }
        }
        (!scores.iter().any(Vec::is_empty)).then_some(Self { scores, passed })
    }

    /// The weight of the first so many `rows` of each class.
    fn weights(&self, rows: [usize; 2]) -> [f64; 2] {
        [0, 1]
            .map(|class| self.passed[class].get(rows[class]).copied().unwrap_or(rows[class] as f64))
    }

    fn totals(&self) -> [f64; 2] {
        self.weights(self.scores.each_ref().map(Vec::len))
    }

    /// From the highest score down.
    fn ties(&self) -> impl Iterator<Item = Tie> {
        // The class and the score of the row after `passed`. Which class cannot be foreseen, so no branch asks.
        let next = |passed: [usize; 2]| match [0, 1]
            .map(|class| self.scores[class].get(passed[class]))
        {
            [Some(&negative), Some(&positive)] => {
                Some((positive > negative, positive.max(negative)))
            }
            [negative, positive] => negative.or(positive).map(|&score| (positive.is_some(), score)),
        };
        let mut through = [0, 0];
        let mut upcoming = next([0, 0]);
        std::iter::from_fn(move || {
            let above = through;
            let (_, score) = upcoming?;
            while let Some((is_positive, _)) =
                upcoming.filter(|next| next.1.to_bits() == score.to_bits())
            {
                through =
                    [through[0] + usize::from(!is_positive), through[1] + usize::from(is_positive)];
                upcoming = next(through);
            }
            Some(Tie { score, above: self.weights(above), through: self.weights(through) })
        })
    }

    /// The area under the ROC curve, with ties counted as half, and points along the curve.
    pub(super) fn roc(&self) -> (f64, Vec<(f64, f64)>) {
        let [negatives, positives] = self.totals();
        let mut area = 0.0;
        let mut points = vec![(0.0, 0.0)];
        for tie in self.ties() {
            area += tie.rows(0) * (tie.above[1] + tie.through[1]) / 2.0;
            extend(&mut points, (tie.through[0] / negatives, tie.through[1] / positives));
        }
        points.push((1.0, 1.0));
        (area / (negatives * positives), points)
    }

    /// The mean precision at each positive row, and points of recall and precision.
    pub(super) fn precision_recall(&self) -> (f64, Vec<(f64, f64)>) {
        let [_, positives] = self.totals();
        let mut sum = 0.0;
        let mut points = Vec::new();
        for tie in self.ties().filter(|tie| tie.rows(1) > 0.0) {
            let [wrong, right] = tie.through;
            sum += tie.rows(1) * right / (right + wrong);
            extend(&mut points, (right / positives, right / (right + wrong)));
        }
        (sum / positives, points)
    }

    /// At the model's `own` threshold, and at each round one that is a real choice. The lowest is first.
    pub(super) fn cuts(&self, own: f64) -> Vec<Cut> {
        let round = LADDER.into_iter().flat_map(|step| [step, 10_000 - step]);
        let mut thresholds: Vec<f64> =
            round.map(|step| f64::from(step) / 1e4).chain([own]).collect();
        thresholds.sort_by(f64::total_cmp);
        thresholds.dedup();
        let cuts: Vec<Cut> = thresholds.into_iter().map(|threshold| self.cut(threshold)).collect();
        // Below the first, only false alarms are gained. Above the last, only catches are lost.
        let first = cuts.iter().rposition(|cut| cut.missed == 0).unwrap_or(0);
        let last = cuts.iter().position(|cut| cut.false_alarms == 0).unwrap_or(cuts.len());
        let is_a_choice =
            |(index, cut): &(usize, Cut)| (first..=last).contains(index) || cut.threshold == own;
        cuts.into_iter().enumerate().filter(is_a_choice).map(|(_, cut)| cut).collect()
    }

    fn cut(&self, threshold: f64) -> Cut {
        let reaching = |scores: &Vec<f32>| {
            scores.partition_point(|&score| f64::from(score) >= log_odds(threshold))
        };
        let [false_alarms, caught] = self.weights(self.scores.each_ref().map(reaching));
        let [_, positives] = self.totals();
        let flagged = caught + false_alarms;
        Cut {
            threshold,
            caught: whole_rows(caught),
            missed: whole_rows(positives - caught),
            false_alarms: whole_rows(false_alarms),
            recall: caught / positives,
            precision: (flagged > 0.0).then(|| caught / flagged),
        }
    }

    /// From the lowest probabilities up.
    pub(super) fn calibration(&self) -> Vec<CalibrationBin> {
        let probability = |tie: &Tie| 1.0 / (1.0 + (-f64::from(tie.score)).exp());
        // Sure rows count for less, or a rare class would have all but one bin near 0.
        let size =
            |tie: &Tie, p: f64| (tie.rows(0) + tie.rows(1)) * (0.01 + (p * (1.0 - p)).sqrt());
        let count =
            (self.scores[0].len().min(self.scores[1].len()) / RARE_ROWS_PER_BIN).clamp(2, BINS);
        let each = self.ties().map(|tie| size(&tie, probability(&tie))).sum::<f64>() / count as f64;
        let mut sums = vec![[0.0; 3]; count];
        let mut passed = 0.0;
        for tie in self.ties() {
            let p = probability(&tie);
            let [rows, expected, positives] = &mut sums[((passed / each) as usize).min(count - 1)];
            *rows += tie.rows(0) + tie.rows(1);
            *expected += (tie.rows(0) + tie.rows(1)) * p;
            *positives += tie.rows(1);
            passed += size(&tie, p);
        }
        let bin = |[rows, expected, positives]: [f64; 3]| {
            (rows > 0.0).then(|| CalibrationBin {
                rows: whole_rows(rows),
                predicted: expected / rows,
                observed: positives / rows,
            })
        };
        sums.into_iter().rev().filter_map(bin).collect()
    }
}

/// Adds `point`, unless it is too near the last to be seen.
fn extend(points: &mut Vec<(f64, f64)>, point: (f64, f64)) {
    let distance = |last: &(f64, f64)| (point.0 - last.0).abs() + (point.1 - last.1).abs();
    points.extend(points.last().is_none_or(|last| distance(last) > 1.0 / POINTS).then_some(point));
}
