//! How the two kinds of network are mixed.

use rayon::prelude::*;

use crate::common::Result;
use crate::model::Network;
use crate::numeric::{Moments, add_scaled};
use crate::train::fold::FoldSummary;
use crate::train::plan::Hyperparameters;
use crate::train::run::{EvalSet, Run, TrainedLane, median_epoch};
use crate::trained::{Ensemble, Member};

/// The first kind's shares that are tried, and the share of the loss by which a less even one must win.
const SHARES: [f64; 5] = [0.5, 0.75, 0.25, 1.0, 0.0];
const LEAST_GAIN: f64 = 0.005;

/// One fold's trained networks, of each kind.
pub(super) type FoldMembers = [Vec<TrainedLane>; 2];

/// What validation chose for each kind.
#[derive(Clone, Copy)]
pub(super) struct Mixture {
    pub(super) shares: [f64; 2],
    pub(super) epochs: [usize; 2],
}

impl Mixture {
    /// For the networks of some `folds`, each with the rows that scored them.
    pub(super) fn best_for(folds: &[(&EvalSet<'_>, FoldMembers)]) -> Self {
        let kept = |kind: usize| {
            folds.iter().flat_map(move |(_, members)| &members[kind]).map(|lane| lane.history.kept)
        };
        let epochs = [0, 1].map(|kind| median_epoch(kept(kind)));
        let with_loss = |first: f64| {
            let mixture = Self { shares: [first, 1.0 - first], epochs };
            let losses = folds
                .iter()
                .map(|(set, members)| set.losses(&mixture.scores(set, members)).validation);
            (mixture, losses.fold(Moments::default(), Moments::merge).total())
        };
        let all: Vec<(Self, f64)> = SHARES.into_par_iter().map(with_loss).collect();
        all.iter()
            .fold(
                all[0],
                |best, &other| if other.1 < best.1 * (1.0 - LEAST_GAIN) { other } else { best },
            )
            .0
    }

    /// Each of `members` that counts, with its part of its kind's share.
    fn shared_out(self, members: &FoldMembers) -> impl Iterator<Item = (f64, &TrainedLane)> {
        let kinds = members.iter().zip(self.shares).filter(|&(_, share)| share > 0.0);
        kinds.flat_map(|(kind, share)| {
            kind.iter().map(move |lane| (share / kind.len() as f64, lane))
        })
    }

    fn scores(self, set: &EvalSet<'_>, members: &FoldMembers) -> Vec<f64> {
        let mut sum = set.zero_scores();
        self.shared_out(members)
            .for_each(|(share, lane)| add_scaled(&mut sum, share, &lane.scores));
        sum
    }

    /// Its curves are those of the leading network, but end at the losses of the mixture.
    pub(super) fn run(
        self,
        set: &EvalSet<'_>,
        members: &FoldMembers,
        hyperparameters: Hyperparameters,
    ) -> Result<Run> {
        let scores = self.scores(set, members);
        let mut history = members[usize::from(self.shares[1] > self.shares[0])][0].history.clone();
        history.epochs[history.kept].losses = set.losses(&scores);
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
            tally: set.tally(&scores),
            steps: Vec::new(),
        })
    }
}
