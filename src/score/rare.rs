//! What to do about the rarer of two classes, when it is seldom predicted.

use super::scores::{ClassScores, Cut};
use crate::common::{Message, Setting, message, percent, quoted};

/// A class is seldom caught if less than this share of its rows are.
const LOW_RECALL: f64 = 1.0 / 3.0;

/// The least share of its rows that the advice must catch.
const USEFUL_RECALL: f64 = 0.5;

pub(super) struct RareClass {
    /// Says how few are caught.
    pub(super) clause: String,
    pub(super) advice: Message,
}

/// What a threshold does for the rare class, which may be the negative one.
struct Catch {
    threshold: f64,
    recall: f64,
    precision: f64,
}

impl Catch {
    fn f1(&self) -> f64 {
        2.0 * self.recall * self.precision / (self.recall + self.precision)
    }
}

impl RareClass {
    pub(super) fn if_seldom_caught(scores: &ClassScores) -> Option<Self> {
        let [negative, positive] = &scores.per_class[..] else { return None };
        let [negatives, positives] = scores.class_totals();
        let is_positive = positives < negatives;
        let rare = if is_positive { positive } else { negative };
        let recall = rare.recall.filter(|&recall| recall < LOW_RECALL)?;
        let catch = |cut: &Cut| {
            let cleared = negatives - cut.false_alarms as f64;
            let [recall, precision] = match is_positive {
                true => [cut.recall, cut.precision.unwrap_or(0.0)],
                false => [cleared / negatives, cleared / (cleared + cut.missed as f64)],
            };
            Catch { threshold: cut.threshold, recall, precision }
        };
        let label = quoted(&rare.label);
        let useful =
            scores.thresholds.iter().map(catch).filter(|catch| catch.recall >= USEFUL_RECALL);
        let advice = match useful.max_by(|a, b| a.f1().total_cmp(&b.f1())) {
            Some(Catch { threshold, recall, precision }) => message![
                "With ",
                Setting::Threshold.to(threshold),
                format!(
                    ", which cuts the probability of {}, it catches {} of the rows of {label}, and {} of the rows that it calls {label} are so. Or rank rows by their probability.",
                    quoted(&positive.label),
                    percent(recall),
                    percent(precision)
                ),
            ],
            None => message![
                format!("To catch more rows of {label}, at the price of more false alarms, use "),
                Setting::Balance,
                "."
            ],
        };
        let clause =
            format!("the default threshold catches few rows of {label}: {}", percent(recall));
        Some(Self { clause, advice })
    }
}
