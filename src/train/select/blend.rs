//! Joins the networks, the single layer that corrects them, and the single layer that was trained alone.
//!
//! This is the wide and deep model of Cheng et al. (2016), trained one part after another.

use rayon::prelude::*;

use super::trial::Trial;
use crate::backend::Backend;
use crate::common::Result;
use crate::data::Use;
use crate::numeric::{Moments, add_scaled};
use crate::train::context::FitContext;
use crate::train::fold::{FoldScoring, RowScores};
use crate::train::plan::TrainConfig;
use crate::train::run::Run;
use crate::trained::{Ensemble, Scorer};

/// The shares of the networks that are tried. The single layer has the rest.
const SHARES: [f64; 4] = [1.0, 0.75, 0.5, 0.25];
/// Rows that are encoded at a time.
const ROWS_AT_ONCE: usize = 4096;

/// Something of each part of the model.
#[derive(Clone, Copy)]
pub(super) struct Stages<T> {
    pub(super) networks: T,
    /// A single layer that started from the networks' scores.
    pub(super) correction: Option<T>,
    pub(super) single_layer: Option<T>,
}

impl<T> Stages<T> {
    pub(super) fn map<U>(self, change: impl Fn(T) -> U) -> Stages<U> {
        Stages {
            networks: change(self.networks),
            correction: self.correction.map(&change),
            single_layer: self.single_layer.map(&change),
        }
    }
}

/// For each row of the dataset, the scores of some `networks` that did not train on it, if there are any.
pub(super) fn out_of_fold_scores(context: &FitContext<'_>, networks: &Trial) -> Result<Vec<f64>> {
    let FitContext { dataset, plan, .. } = context;
    let folds = &plan.partition.folds;
    let outputs = dataset.answer().outputs();
    let mut all = vec![0.0; dataset.rows() * outputs];
    let mut lacking = Vec::from_fn(dataset.rows(), |row| !dataset.answers.at(row).is_nan());
    for run in &networks.runs {
        for (row, z) in run
            .scores
            .iter()
            .filter(|&(row, _)| folds.use_of(row, run.fold.number) == Use::Validation)
        {
            all[row * outputs..][..outputs].copy_from_slice(z);
            lacking[row] = false;
        }
    }
    let Run { fold, paths, .. } = &networks.runs[0];
    let rows = Vec::from_iter((0..dataset.rows()).filter(|&row| lacking[row]));
    let scorer = || Scorer::new(paths, &Backend::default());
    let score = |scorer: &mut Scorer, rows: &[usize]| {
        scorer.of_rows(paths, &dataset.encode(rows, &fold.features)?)
    };
    let scores: Vec<Vec<f64>> = rows
        .par_chunks(ROWS_AT_ONCE)
        .with_min_len(4)
        .map_init(scorer, score)
        .collect::<Result<_>>()?;
    for (&row, z) in rows.iter().zip(scores.concat().chunks_exact(outputs)) {
        let own = &mut all[row * outputs..][..outputs];
        own.copy_from_slice(z);
        add_scaled(own, 1.0, dataset.offsets_of(row));
    }
    Ok(all)
}

/// How much each stage counts.
#[derive(Clone, Copy)]
pub(super) struct StageShares<'a> {
    context: &'a FitContext<'a>,
    config: &'a TrainConfig,
    /// The offsets that the correction was trained with.
    corrected: &'a [f64],
    /// That of the networks, with their correction.
    pub(super) share: f64,
    pub(super) corrects: bool,
}

impl<'a> StageShares<'a> {
    /// The one with the lowest validation loss.
    pub(super) fn best(
        context: &'a FitContext<'a>,
        config: &'a TrainConfig,
        corrected: &'a [f64],
        trials: Stages<&Trial>,
    ) -> Self {
        let shares = if trials.single_layer.is_some() { &SHARES[..] } else { &SHARES[..1] };
        let with_and_without =
            [true, false].into_iter().filter(|&corrects| !corrects || trials.correction.is_some());
        let all = Vec::from_iter(with_and_without.flat_map(|corrects| {
            shares.iter().map(move |&share| Self { context, config, corrected, share, corrects })
        }));
        let loss = |blend: &Self| {
            let of_fold = |fold: usize| {
                let runs = trials.map(|trial| &trial.runs[fold]);
                blend.scoring(runs.networks).losses(&blend.scores(runs)).validation
            };
            (0..trials.networks.runs.len())
                .map(of_fold)
                .fold(Moments::default(), Moments::merge)
                .total()
        };
        let losses: Vec<f64> = all.par_iter().map(loss).collect();
        (1..all.len())
            .fold((all[0], losses[0]), |best, place| {
                if losses[place] < best.1 { (all[place], losses[place]) } else { best }
            })
            .0
    }

    fn scoring<'b>(&self, run: &'b Run) -> FoldScoring<'b>
    where
        'a: 'b,
    {
        FoldScoring {
            context: self.context,
            config: self.config,
            number: run.fold.number,
            targets: &run.fold.targets,
        }
    }

    /// The stages of one fold keep the scores of the same rows.
    fn scores(&self, runs: Stages<&Run>) -> RowScores {
        let mut scores = runs.networks.scores.clone();
        if let Some(correction) = runs.correction.filter(|_| self.corrects) {
            let outputs = self.config.outputs();
            add_scaled(&mut scores.values, 1.0, &correction.scores.values);
            for (&row, z) in scores.rows.iter().zip(scores.values.chunks_exact_mut(outputs)) {
                add_scaled(z, -1.0, &self.corrected[row * outputs..]);
            }
        }
        if let Some(single_layer) = runs.single_layer.filter(|_| self.share < 1.0) {
            scores.values.iter_mut().for_each(|z| *z *= self.share);
            add_scaled(&mut scores.values, 1.0 - self.share, &single_layer.scores.values);
        }
        scores
    }

    /// One model of `runs`, which have the same features and units.
    pub(super) fn model(&self, runs: Stages<&Run>) -> Run {
        let mut paths = Vec::new();
        let shares = [
            (Some(runs.networks), self.share),
            (runs.correction.filter(|_| self.corrects), self.share),
            (runs.single_layer, 1.0 - self.share),
        ];
        for (run, share) in shares.into_iter().filter(|&(_, share)| share > 0.0) {
            for mut path in run.into_iter().flat_map(|run| run.paths.clone()) {
                path.scale(share);
                Ensemble::join(&mut paths, path);
            }
        }
        runs.networks.with_paths(paths, self.config)
    }

    /// The same on each fold, with its outcomes. Its curves are the networks', but end at its own losses.
    pub(super) fn trial(&self, trials: Stages<&Trial>) -> Trial {
        let of_fold = |fold: usize| {
            let runs = trials.map(|trial| &trial.runs[fold]);
            let scores = self.scores(runs);
            let scoring = self.scoring(runs.networks);
            let mut run = Run { tally: scoring.tally(&scores), ..self.model(runs) };
            run.history.epochs[run.history.kept].losses = scoring.losses(&scores);
            run
        };
        Trial::new(
            (0..trials.networks.runs.len()).into_par_iter().map(of_fold).collect(),
            self.config,
            self.context,
        )
    }
}
