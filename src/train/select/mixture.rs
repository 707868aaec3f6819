//! How the kinds of network are mixed.

use rayon::prelude::*;

use crate::common::Result;
use crate::model::Network;
use crate::numeric::{Moments, add_scaled};
use crate::train::fold::{FoldSummary, RowScores};
use crate::train::plan::Hyperparameters;
use crate::train::run::{EvalSet, Run, TrainedLane, median_epoch};
use crate::trained::{Ensemble, Member};

/// The parts of the whole that each kind starts with.
const PARTS: usize = 2;

/// What an uneven mixture must save to be believed: a share of the loss and some rows' loss, times
/// its squared distance from the even one.
const UNEVEN_SHARE: f64 = 0.015;
const UNEVEN_ROWS: f64 = 20.0;

/// One fold's trained networks, of each kind.
pub(super) type FoldMembers = Vec<Vec<TrainedLane>>;

/// What validation chose for each kind.
#[derive(Clone)]
pub(super) struct Mixture {
    pub(super) shares: Vec<f64>,
    pub(super) epochs: Vec<usize>,
}

impl Mixture {
    /// For the networks of some `folds`, each with the rows that scored them. From even shares, it
    /// moves a part from one kind to another for as long as that is clearly better.
    pub(super) fn best_for(folds: &[(&EvalSet<'_>, FoldMembers)]) -> Self {
        let kinds = folds[0].1.len();
        let kept = |kind: usize| {
            folds.iter().flat_map(move |(_, members)| &members[kind]).map(|lane| lane.history.kept)
        };
        let epochs = Vec::from_fn(kinds, |kind| median_epoch(kept(kind)));
        let mixture = |parts: &[usize]| Self {
            shares: parts.iter().map(|&own| own as f64 / (PARTS * kinds) as f64).collect(),
            epochs: epochs.clone(),
        };
        let cost = |parts: &[usize]| {
            let mixture = mixture(parts);
            let losses = folds.iter().map(|(set, members)| {
                set.fold.scoring().losses(&mixture.scores(set, members)).validation
            });
            let losses = losses.fold(Moments::default(), Moments::merge);
            let unevenness: f64 =
                mixture.shares.iter().map(|share| (share - 1.0 / kinds as f64).powi(2)).sum();
            losses.total() * (1.0 + unevenness * (UNEVEN_SHARE + UNEVEN_ROWS / losses.count))
        };
        let mut best = vec![PARTS; kinds];
        let mut lowest = cost(&best);
        loop {
            let moved = |pair: usize| {
                let (from, to) = (pair / kinds, pair % kinds);
                let mut parts = best.clone();
                parts[from] = parts[from].checked_sub(1).filter(|_| from != to)?;
                parts[to] += 1;
                Some((cost(&parts), parts)).filter(|&(cost, _)| cost < lowest)
            };
            let better: Vec<_> = (0..kinds * kinds).into_par_iter().filter_map(moved).collect();
            match better.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some(next) => (lowest, best) = next,
                None => break,
            }
        }

        mixture(&best)
    }

    /// Each of `members` that counts, with its part of its kind's share.
    fn shared_out<'a>(
        &self,
        members: &'a FoldMembers,
    ) -> impl Iterator<Item = (f64, &'a TrainedLane)> {
        let kinds = members.iter().zip(&self.shares).filter(|&(_, &share)| share > 0.0);
        kinds.flat_map(|(kind, share)| {
            kind.iter().map(move |lane| (share / kind.len() as f64, lane))
        })
    }

    fn scores(&self, set: &EvalSet<'_>, members: &FoldMembers) -> RowScores {
        let mut sum = vec![0.0; set.kept_rows.len() * set.fold.config.outputs()];
        self.shared_out(members)
            .for_each(|(share, lane)| add_scaled(&mut sum, share, &lane.scores));
        RowScores { rows: set.kept_rows.clone(), values: sum }
    }

    /// Its curves are those of the leading network, but end at the losses of the mixture.
    pub(super) fn run(
        &self,
        set: &EvalSet<'_>,
        members: &FoldMembers,
        hyperparameters: Hyperparameters,
    ) -> Result<Run> {
        let scores = self.scores(set, members);
        let leader = self.shared_out(members).min_by(|a, b| b.0.total_cmp(&a.0));
        let mut history = leader.expect("some kind has a share").1.history.clone();
        history.epochs[history.kept].losses = set.fold.scoring().losses(&scores);
        let member = |(share, lane): (f64, &TrainedLane)| Member {
            share,
            activation: Network::ACTIVATION,
            layers: Network::without_gates(&lane.parameters),
        };
        Ok(Run {
            fold: FoldSummary::of(set.fold, &set.kept_rows)?,
            hyperparameters,
            history,
            paths: vec![Ensemble::new(
                set.feed.basis.clone(),
                self.shared_out(members).map(member).collect(),
            )],
            tally: set.fold.scoring().tally(&scores),
            scores: scores.sorted(),
            steps: Vec::new(),
        })
    }
}
