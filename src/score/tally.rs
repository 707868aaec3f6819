//! Collects the outcomes of rows, and works out their scores.

use foldhash::HashMap;

use super::ranking::{Ranking, whole_rows};
use super::scores::{ClassScore, ClassScores, NumberScores, Scores};
use super::uncertainty::{Estimate, Sampling};
use crate::data::Units;
use crate::model::{Answer, Decision, Link, Objective, class_shares};
use crate::numeric::Moments;

/// How many points of a scatter plot to keep.
const POINTS: usize = 1000;

/// With more classes than this, all rows' scores could outweigh the table.
const MOST_KEPT_SCORES: usize = 20;

/// What was true of one row and what was predicted, as numbers or as the numbers of classes.
#[derive(Clone, Copy)]
pub(crate) struct Outcome<'a> {
    /// Its number in the dataset.
    pub(crate) row: usize,
    pub(crate) actual: f64,
    pub(crate) predicted: f64,
    /// For its classes, if they were kept.
    pub(crate) scores: &'a [f32],
}

/// Collects rows' outcomes.
#[derive(Clone)]
pub(crate) struct Tally {
    objective: Objective,
    decision: Decision,
    /// Actual and predicted classes.
    classes: Vec<(u16, u16)>,
    /// The weighted sum of their log losses or, without probabilities, of their mistakes.
    total_loss: f64,
    /// Each row's own.
    row_losses: Vec<f32>,
    /// Each row's scores for its classes, unless those are too many.
    scores: Vec<f32>,
    /// Actual and predicted numbers.
    numbers: Vec<(f64, f64)>,

    /// Each row's weight, where they differ.
    weights: Vec<f64>,
    /// Each row's number, where they are from a dataset.
    pub(crate) rows: Vec<u32>,
    /// Each row's cluster, where rows err together.
    pub(crate) clusters: Vec<u32>,
    /// Each row's exposure, where they are from a dataset that has any.
    pub(crate) exposures: Vec<f64>,
    /// How many times wider its intervals are than its rows alone call for.
    pub(crate) widening: f64,
}

impl Tally {
    pub(crate) fn new(objective: Objective, decision: Decision) -> Self {
        Self {
            objective,
            decision,
            classes: Vec::new(),
            total_loss: 0.0,
            row_losses: Vec::new(),
            scores: Vec::new(),
            numbers: Vec::new(),
            weights: Vec::new(),
            rows: Vec::new(),
            clusters: Vec::new(),
            exposures: Vec::new(),
            widening: 1.0,
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, z: &[f64], units: Units, answer: f64, weight: Option<f64>) {
        self.weights.extend(weight);
        if self.objective.answer == Answer::Number {
            return self.numbers.push((answer, units.of_score(z[0])));
        }
        self.classes.push((answer as u16, self.decision.class(self.objective, z) as u16));
        let loss = self.objective.scoring_loss(z, answer);
        self.total_loss += loss * weight.unwrap_or(1.0);
        self.row_losses.push(loss as f32);
        if z.len() <= MOST_KEPT_SCORES {
            // Adding 0 makes -0 tie with 0.
            self.scores.extend(z.iter().map(|&score| score as f32 + 0.0));
        }
    }

    /// Moves the rows of `other` here.
    pub(crate) fn take(&mut self, other: &mut Self) {
        let mut other = std::mem::replace(other, Self::new(self.objective, self.decision.clone()));
        if self.classes.is_empty() && self.numbers.is_empty() {
            return *self = other;
        }
        self.classes.append(&mut other.classes);
        self.numbers.append(&mut other.numbers);
        self.row_losses.append(&mut other.row_losses);
        self.clusters.append(&mut other.clusters);
        self.scores.append(&mut other.scores);
        self.rows.append(&mut other.rows);
        self.weights.append(&mut other.weights);
        self.exposures.append(&mut other.exposures);
        self.total_loss += other.total_loss;
    }

    /// Those of the rows that have numbers, fold by fold.
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = Outcome<'_>> {
        let classes =
            self.classes.iter().map(|&(actual, predicted)| (actual.into(), predicted.into()));
        let pairs = self.numbers.iter().copied().chain(classes);
        let kept = self.scores.len() / self.rows.len().max(1);
        pairs.zip(&self.rows).enumerate().map(move |(place, ((actual, predicted), &row))| Outcome {
            row: row as usize,
            actual,
            predicted,
            scores: &self.scores[place * kept..][..kept],
        })
    }

    /// Replaces `probabilities` with those of one of its outcomes, if it has any.
    pub(crate) fn probabilities(&self, outcome: Outcome<'_>, probabilities: &mut Vec<f64>) {
        self.objective.probabilities(
            &Vec::from_iter(outcome.scores.iter().map(|&z| f64::from(z))),
            probabilities,
        );
    }

    /// Each row's log loss or mistake, or the loss of its number as a share of `unit`.
    pub(crate) fn losses(&self, unit: f64) -> impl Iterator<Item = f64> + Clone {
        let errors = self.numbers.iter().map(move |&(actual, predicted)| {
            self.objective.of_prediction(actual, predicted) / unit
        });
        errors.chain(self.row_losses.iter().map(|&loss| loss.into()))
    }

    /// The `unit` that suits its own rows.
    pub(crate) fn loss_unit(&self) -> f64 {
        self.objective.loss_unit(self.numbers.iter().map(|&(actual, _)| actual))
    }

    /// Each number's loss, and that of the best guess that knows only its exposure.
    fn beside_guessing(&self) -> impl Iterator<Item = [f64; 2]> + Clone {
        let exposure = |place: usize| self.exposures.get(place).copied().unwrap_or(1.0);
        let rates = self.numbers.iter().enumerate().map(|(place, (actual, _))| {
            (actual / exposure(place), self.weight(place) * exposure(place))
        });
        let best = self.objective.best_constant(rates)[0];
        let rate = if self.objective.link == Link::Log { best.exp() } else { best };
        self.numbers.iter().enumerate().map(move |(place, &(actual, predicted))| {
            [predicted, rate * exposure(place)]
                .map(|answer| self.objective.of_prediction(actual, answer))
        })
    }

    pub(crate) fn sampling(&self) -> Sampling<'_> {
        Sampling {
            rows: self.classes.len() + self.numbers.len(),
            weights: &self.weights,
            clusters: &self.clusters,
        }
    }

    fn weight(&self, place: usize) -> f64 {
        self.weights.get(place).copied().unwrap_or(1.0)
    }

    /// Of the actual numbers.
    pub(crate) fn actual(&self) -> Moments {
        self.sampling().moments(self.numbers.iter().map(|&(actual, _)| actual))
    }

    fn r2(&self) -> Option<Estimate> {
        let mean = self.actual().mean();
        let losses = self
            .numbers
            .iter()
            .map(|&(actual, predicted)| [predicted, mean].map(|answer| (actual - answer).powi(2)));
        self.sampling().skill(losses)
    }

    /// The share of guessing's loss that it saves: R² for squared error. For classes that is the log loss or
    /// the balanced error rate, whichever shows more, since a model can be right and too sure.
    pub(crate) fn skill(&self) -> Option<Estimate> {
        if self.objective.answer == Answer::Number {
            return self
                .sampling()
                .skill(self.beside_guessing())
                .map(|skill| skill.widened(self.widening));
        }
        let actual = self
            .classes
            .iter()
            .enumerate()
            .map(|(place, pair)| (pair.0.into(), self.weight(place)));
        let shares = class_shares(self.objective.answer, &mut actual.clone());
        let chance = 1.0 - 1.0 / shares.iter().filter(|&&share| share > 0.0).count() as f64;
        let mistakes = self.classes.iter().map(|&(actual, predicted)| {
            [f64::from(actual != predicted), chance].map(|loss| loss / shares[usize::from(actual)])
        });
        let guesses = Vec::from_iter(shares.iter().map(|share| -share.ln()));
        let losses = self
            .classes
            .iter()
            .zip(&self.row_losses)
            .map(|(pair, &loss)| [loss.into(), guesses[usize::from(pair.0)]]);
        let by_probability =
            self.objective.has_probabilities().then(|| self.sampling().skill(losses)).flatten();
        let skill = match (by_probability, self.sampling().skill(mistakes)) {
            (Some(own), Some(other)) if other.low > own.low.max(0.0) => Some(other),
            (own, other) => own.or(other),
        };
        skill.map(|skill| skill.widened(self.widening))
    }

    /// How much lower its loss is than `other`'s, as a share of that, on the rows that both have.
    pub(crate) fn gain_over(&self, other: &Self) -> Option<Estimate> {
        let unit = self.loss_unit();
        let theirs: HashMap<u32, f64> =
            other.rows.iter().copied().zip(other.losses(unit)).collect();
        let own = self.rows.iter().zip(self.losses(unit)).enumerate();
        let shared = Vec::from_iter(
            own.filter_map(|(place, (row, loss))| Some((place, [loss, *theirs.get(row)?]))),
        );
        let sampling = Sampling {
            rows: shared.len(),
            weights: &Vec::from_iter(
                shared.iter().filter_map(|&(place, _)| self.weights.get(place).copied()),
            ),
            clusters: &Vec::from_iter(
                shared.iter().filter_map(|&(place, _)| self.clusters.get(place).copied()),
            ),
        };
        sampling.skill(shared.iter().map(|&(_, losses)| losses))
    }

    pub(crate) fn scores(&self, labels: &[String]) -> Scores {
        match self.objective.answer {
            Answer::Number => Scores::Numbers(self.number_scores()),
            _ => Scores::Classes(self.class_scores(labels)),
        }
    }

    fn number_scores(&self) -> NumberScores {
        let pairs = &self.numbers;
        let mean_error = |power: i32| {
            let errors =
                pairs.iter().map(|(actual, predicted)| (actual - predicted).abs().powi(power));
            self.sampling().moments(errors).mean()
        };
        let r2 = self.r2().map(|r2| r2.widened(self.widening));
        let [deviance, baseline_deviance] = [0, 1].map(|side| {
            self.objective.power()?;
            // Summed plainly, since moments would pass over a target that the deviance does not allow.
            let total: f64 = self
                .beside_guessing()
                .enumerate()
                .map(|(place, losses)| losses[side] * self.weight(place))
                .sum();
            Some(total / self.actual().weight).filter(|mean| mean.is_finite())
        });
        let predicted = self.sampling().moments(pairs.iter().map(|&(_, predicted)| predicted));
        NumberScores {
            rows: pairs.len(),
            deviance,
            baseline_deviance,
            total_ratio: Some(predicted.mean() / self.actual().mean())
                .filter(|ratio| self.objective.link == Link::Log && ratio.is_finite()),
            r2: r2.map(|r2| r2.value),
            r2_interval: r2.map(|r2| [r2.low, r2.high]),
            rmse: mean_error(2).sqrt(),
            mae: mean_error(1),
            baseline: 0.0,
            baseline_rmse: self.actual().variance().sqrt(),
            points: pairs.iter().copied().step_by(pairs.len().div_ceil(POINTS).max(1)).collect(),
        }
    }

    fn class_scores(&self, labels: &[String]) -> ClassScores {
        let mut confusion = vec![vec![0.0; labels.len()]; labels.len()];
        let mut rows = vec![0; labels.len()];
        for (place, &(actual, predicted)) in self.classes.iter().enumerate() {
            confusion[usize::from(actual)][usize::from(predicted)] += self.weight(place);
            rows[usize::from(actual)] += 1;
        }
        let totals = Vec::from_iter(confusion.iter().map(|row| row.iter().sum::<f64>()));
        let of_class = |(class, label): (usize, &String)| {
            let share_of = |whole: f64| (whole > 0.0).then(|| confusion[class][class] / whole);
            ClassScore {
                label: label.clone(),
                rows: rows[class],
                precision: share_of(confusion.iter().map(|row| row[class]).sum()),
                recall: share_of(totals[class]),
            }
        };
        let per_class: Vec<ClassScore> = labels.iter().enumerate().map(of_class).collect();
        let recalls: Vec<f64> = per_class.iter().filter_map(|class| class.recall).collect();

        let n: f64 = totals.iter().sum();
        let accuracy = (0..labels.len()).map(|class| confusion[class][class]).sum::<f64>() / n;
        let hits = self.classes.iter().map(|(actual, predicted)| f64::from(actual == predicted));
        let sampling = self.sampling();

        let ranked =
            self.classes.iter().map(|pair| usize::from(pair.0)).zip(self.scores.iter().copied());
        let ranking = (labels.len() == 2).then(|| Ranking::new(ranked, &self.weights)).flatten();
        let threshold = self.decision.cut(self.objective);
        let ((roc, precision_recall), cuts) = rayon::join(
            || ranking.as_ref().map(|ranking| (ranking.roc(), ranking.precision_recall())).unzip(),
            || {
                ranking
                    .as_ref()
                    .zip(threshold)
                    .map(|(ranking, own)| (ranking.cuts(own), ranking.calibration()))
            },
        );
        let (roc_auc, roc) = roc.unzip();
        let (average_precision, precision_recall) = precision_recall.unzip();
        let (thresholds, calibration) = cuts.unwrap_or_default();
        ClassScores {
            rows: self.classes.len(),
            accuracy,
            accuracy_interval: wilson(
                accuracy,
                sampling.effective_rows(hits),
                self.widening * sampling.reach(),
            ),
            balanced_accuracy: recalls.iter().sum::<f64>() / recalls.len() as f64,
            log_loss: self.objective.has_probabilities().then_some(self.total_loss / n),
            baseline: totals.into_iter().fold(0.0, f64::max) / n,
            roc_auc,
            average_precision,
            threshold,
            thresholds,
            calibration,
            roc: roc.unwrap_or_default(),
            precision_recall: precision_recall.unwrap_or_default(),
            per_class,
            confusion: confusion
                .into_iter()
                .map(|row| row.into_iter().map(whole_rows).collect())
                .collect(),
        }
    }
}

/// Wilson's interval for a `share` of so many `rows`, which reaches `z` standard errors.
fn wilson(share: f64, rows: f64, z: f64) -> [f64; 2] {
    let pull = z * z / rows;
    let reach = z * (share * (1.0 - share) / rows + pull / (4.0 * rows)).sqrt();
    [-reach, reach].map(|side| ((share + pull / 2.0 + side) / (1.0 + pull)).clamp(0.0, 1.0))
}
