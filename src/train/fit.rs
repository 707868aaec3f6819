//! `fit`: every setting on every fold, the choice between them, and the refit.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rayon::prelude::*;

use super::fold::Fold;
use super::outcome::{Fit, Sample, Trial};
use super::recipe::{Candidate, Recipe};
use super::rows::{Rows, WINDOWS};
use super::run::{Context, Purpose, Run, Trainer, timed};
use super::seconds::Seconds;
use super::settings::{Settings, Validation};
use super::split;
use super::trained::Model;
use super::verdict::Verdict;
use crate::data::{self, Affine, Feature, Schema, Table, Use};
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::model::Answer;
use crate::precision::Precision;

/// Settings that train side by side in one weight matrix.
const LANES: usize = 16;

/// Folds of a table with more cells than this take turns, so that one matrix is alive at a time.
const MOST_CELLS_IN_PARALLEL: usize = 1 << 24;

/// No batch spans two windows, which matters little with this many in an epoch.
const FEWEST_BATCHES: usize = 64 * WINDOWS;

/// Numbers that all epochs of all runs may record.
const MOST_HISTORY_CELLS: usize = 1 << 28;

/// Numbers that `--steps` may record.
const MOST_STEP_CELLS: usize = 1 << 26;

/// Trains a model on `table`, and scores it honestly.
///
/// ```
/// use rosenblatt::{Settings, Table, fit};
///
/// let table = Table::read("datasets/iris.csv")?;
/// let fit = fit(&table, &Settings::target("species"))?;
/// assert!(fit.scores.headline() > 0.9);
/// assert_eq!(fit.model()?.predict(&table)?[0].to_string(), "setosa");
/// # Ok::<(), rosenblatt::Error>(())
/// ```
pub fn fit(table: &Table, settings: &Settings) -> Result<Fit> {
    fit_with_progress(table, settings, |_| {})
}

/// [`fit`], which tells `progress` the share of training that is done, from any thread.
pub fn fit_with_progress(
    table: &Table,
    settings: &Settings,
    progress: impl Fn(f64) + Sync,
) -> Result<Fit> {
    settings.check()?;
    // On a thread of the pool, handing work to the others costs no system call.
    rayon::scope(|_| {
        fit_checked(table, settings, &progress, |rows, of| rows.outweigh_their_encoding(of))
    })
}

/// What is left of a fold once its matrix is gone.
struct Outcome {
    runs: Vec<Run>,
    features: Vec<Feature>,
    target: Affine,
    /// This and the graph are only of a job that [may be shown](Job::may_be_shown).
    sample: Option<Sample>,
    graph: Option<Graph>,
    notices: Vec<String>,
    seconds: Vec<Seconds>,
}

#[derive(Clone, Copy)]
struct Job<'a> {
    fold: Option<usize>,
    candidates: &'a [Candidate],
    purpose: Purpose,
}

impl Job<'_> {
    /// The result shows the refit or, without one, the first fold.
    fn may_be_shown(&self) -> bool {
        self.fold.unwrap_or(0) == 0
    }
}

/// `needs_windows` says whether memory is worth more than time for these rows.
fn fit_checked(
    table: &Table,
    settings: &Settings,
    progress: &(dyn Fn(f64) + Sync),
    needs_windows: fn(&Rows<'_>, Precision) -> bool,
) -> Result<Fit> {
    let started = Instant::now();
    let mut notices = table.notices().to_vec();
    let schema = Schema::infer(table, &settings.columns, &mut notices)?;
    let (mut rows, method) = split::deal(table, &schema, settings, &mut notices)?;
    let labelled = schema.answers.iter().filter(|answer| !answer.is_nan()).count();
    let (recipe, objective) =
        Recipe::new(settings, Answer::of(schema.target.classes.len()), labelled)?;
    if settings.patience.is_some() && method.is_none() {
        return Err(Error::Settings(
            "--patience watches the validation loss, so it needs --validation or --folds".into(),
        ));
    }
    if settings.textbook && settings.precision.is_none() && recipe.precision == Precision::F32 {
        notices.push(format!(
            "The {} backend has no f64, so this textbook run uses f32",
            settings.backend.name()
        ));
    }

    let candidates = Candidate::all(settings);
    let judge = |fold| Job { fold, candidates: &candidates, purpose: Purpose::Judge };
    let mut jobs: Vec<Job<'_>> = (0..rows.folds.count).map(Some).map(judge).collect();
    let holds_out_own_rows =
        rows.folds.count > 0 && !matches!(settings.validation, Validation::Table(_));
    let refits = holds_out_own_rows && !(settings.textbook && rows.folds.count == 1);
    if jobs.is_empty() {
        jobs.push(judge(None));
    }
    let judged = jobs.len();
    let trained_rows: usize =
        jobs.iter().map(|job| rows.folds.rows(job.fold, Use::Training).count()).sum();
    // With nothing to choose, the refit need not wait for the folds.
    let refits_at_once = refits && candidates.len() == 1 && settings.patience.is_none();
    if refits_at_once {
        jobs.push(Job {
            fold: None,
            candidates: &candidates,
            purpose: Purpose::Refit { epochs: recipe.epochs },
        });
    }

    check_history_size(judged * candidates.len(), &recipe, &schema, objective.answer)?;

    let lanes =
        if objective.answer.outputs() == 1 && recipe.hidden.is_empty() && !settings.record_steps {
            LANES
        } else {
            1
        };
    let visits_rows_freely = !recipe.textbook && recipe.batch <= labelled / FEWEST_BATCHES;
    // A device gets its data once, and runs side by side share one matrix.
    let is_alone = !settings.backend.is_device() && candidates.len() <= lanes;
    if visits_rows_freely && is_alone && needs_windows(&rows, recipe.precision) {
        rows.windows = WINDOWS;
    }
    let work = recipe.epochs
        * (trained_rows * candidates.len().div_ceil(lanes) + usize::from(refits) * labelled);
    let done = AtomicUsize::new(0);
    let context = Context {
        rows: &rows,
        recipe: &recipe,
        objective,
        backend: settings.backend.clone().with_precision(recipe.precision),
        init: settings.init.clone().unwrap_or_else(|| recipe.default_init()),
        records_steps: settings.record_steps,
        progress: &|rows| {
            progress((done.fetch_add(rows, Ordering::Relaxed) + rows) as f64 / work as f64)
        },
    };
    let mut seconds = Seconds {
        read: table.seconds,
        prepare: started.elapsed().as_secs_f64(),
        ..Seconds::default()
    };
    let mut run_jobs = |jobs: &[Job<'_>]| {
        let (started, run) = (Instant::now(), |job: &Job<'_>| run_job(&context, job, lanes, work));
        let outcomes: Vec<Result<Outcome>> =
            match table.rows() * schema.estimated_width() > MOST_CELLS_IN_PARALLEL {
                true => jobs.iter().map(run).collect(),
                false => jobs.par_iter().with_max_len(1).map(run).collect(),
            };
        let outcomes: Vec<Outcome> = outcomes.into_iter().collect::<Result<_>>()?;
        let mut spent: Vec<Seconds> =
            outcomes.iter().flat_map(|outcome| outcome.seconds.clone()).collect();
        seconds.add_parallel(&mut spent, started.elapsed().as_secs_f64());
        Ok::<_, Error>(outcomes)
    };
    let mut outcomes = run_jobs(&jobs)?;
    let mut refit = outcomes.split_off(judged).pop();

    let scoring = Instant::now();
    let mut by_fold: Vec<_> =
        outcomes.iter_mut().map(|outcome| std::mem::take(&mut outcome.runs).into_iter()).collect();
    let trial = |_| {
        Trial::new(
            by_fold.iter_mut().filter_map(Iterator::next).collect(),
            &recipe,
            objective,
            &schema.target.classes,
        )
    };
    let trials: Vec<Trial> = candidates.iter().map(trial).collect();
    let chosen = Trial::best(&trials);
    let scoring = scoring.elapsed().as_secs_f64();
    let mut diagnosis = trials[chosen].diagnosis.clone();
    if refits && refit.is_none() && diagnosis.verdict != Verdict::Diverged {
        let epochs = if settings.patience.is_some() {
            trials[chosen].median_epochs()
        } else {
            recipe.epochs
        };
        refit = run_jobs(&[Job {
            fold: None,
            candidates: &candidates[chosen..=chosen],
            purpose: Purpose::Refit { epochs },
        }])?
        .pop();
    }
    seconds.evaluate += scoring;

    let last = refit.unwrap_or_else(|| outcomes.swap_remove(0));
    let run = last.runs.first().unwrap_or(&trials[chosen].runs[0]);
    if let Some(diverged) = Trial::divergence(run, &recipe, objective) {
        diagnosis = if diagnosis.verdict == Verdict::Diverged { diagnosis } else { diverged };
    }
    notices.extend(data::pooling_notices(&last.features, table.columns()));
    notices.extend(last.notices);
    let model = (diagnosis.verdict != Verdict::Diverged)
        .then(|| Model::trained(&schema, table, last.features, last.target, &recipe, run, labelled))
        .transpose()?;
    Ok(Fit {
        file: table.heading.file.clone(),
        task: schema.target.task(),
        target: schema.target.name.clone(),
        classes: schema.target.classes.clone(),
        columns: schema.columns.clone(),
        rows: labelled,
        backend: context.backend.clone(),
        validation: method,
        scores: trials[chosen].scores.clone(),
        diagnosis,
        trials,
        chosen,
        notices,
        seconds,
        graph: last.graph,
        sample: last.sample.expect("the refit and the first fold keep a sample"),
        recipe: recipe.clone(),
        objective,
        model,
    })
}

fn run_job(
    context: &Context<'_>,
    job: &Job<'_>,
    lanes: usize,
    rows_in_all: usize,
) -> Result<Outcome> {
    let mut prepare = 0.0;
    let needs_reach = job.candidates.iter().any(|candidate| candidate.rate.is_none());
    let fold = timed(&mut prepare, || {
        Fold::new(context.rows, job.fold, context.recipe, context.objective, needs_reach)
    })?;
    if context.records_steps {
        check_steps_size(context, fold.width(), rows_in_all)?;
    }
    let train = |(index, candidates): (usize, &[Candidate])| {
        let mut trainer = Trainer::new(context, &fold, candidates)?;
        let graph = (index == 0 && job.may_be_shown()).then(|| trainer.graph()).transpose()?;
        Ok((trainer.run(job.purpose)?, graph, trainer.seconds))
    };
    let groups: Vec<Result<_>> =
        job.candidates.par_chunks(lanes).enumerate().with_max_len(1).map(train).collect();
    let (mut runs, mut graph, mut seconds) =
        (Vec::new(), None, vec![Seconds { prepare, ..Seconds::default() }]);
    for group in groups {
        let (own_runs, own_graph, own_seconds) = group?;
        runs.extend(own_runs);
        graph = graph.or(own_graph);
        seconds.push(own_seconds);
    }
    let sample = job.may_be_shown().then(|| Sample::of(&fold, context.rows)).transpose()?;
    let Fold { features, target, notices, .. } = fold;
    Ok(Outcome { runs, features, target, sample, graph, notices, seconds })
}

fn check_history_size(runs: usize, recipe: &Recipe, schema: &Schema, answer: Answer) -> Result<()> {
    let weights = if recipe.textbook { schema.estimated_width() * answer.outputs() } else { 0 };
    if (runs * recipe.epochs).saturating_mul(16 + weights) <= MOST_HISTORY_CELLS {
        return Ok(());
    }
    Err(Error::Settings(format!(
        "the learning curves would be past the limit of {MOST_HISTORY_CELLS} numbers. \
         Use fewer --epochs, --folds or settings"
    )))
}

fn check_steps_size(context: &Context<'_>, width: usize, steps: usize) -> Result<()> {
    let sizes = context.recipe.sizes(width, context.objective.answer)?;
    let weights: usize = sizes.windows(2).map(|pair| (pair[0] + 1) * pair[1]).sum();
    if steps.saturating_mul(2 * weights + 10) <= MOST_STEP_CELLS {
        return Ok(());
    }
    Err(Error::Settings(format!(
        "--steps would be past the limit of {MOST_STEP_CELLS} numbers. Use fewer --epochs or rows"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::ReadOptions;
    use crate::random::Random;

    /// Sorted by `x`, and long enough for several blocks in each window.
    fn sorted_table(label: impl Fn(f64) -> String) -> Table {
        const ROWS: usize = 12_000;
        let (mut random, padding) = (Random::new(1), " ".repeat(1000));
        let line = |row: usize| {
            let (x, other) = (row as f64 / ROWS as f64 - 0.5, random.uniform(-1.0, 1.0));
            let y = 3.0 * x - other + random.uniform(-0.1, 0.1);
            format!("{x},{other},{padding}{}\n", label(y))
        };
        let text = "x,other,y\n".to_owned() + &(0..ROWS).map(line).collect::<String>();
        let table = Table::from_reader("t.csv", text.as_bytes(), ReadOptions::default()).unwrap();
        assert!(table.blocks.len() > 4 * WINDOWS);
        table
    }

    #[test]
    fn windows_score_the_same_rows_and_learn_as_well() {
        let labels: [fn(f64) -> String; 2] = [|y| y.to_string(), |y| (y > 0.5).to_string()];
        for (label, balance) in labels.into_iter().zip([false, true]) {
            let table = sorted_table(label);
            let settings =
                Settings { balance, epochs: Some(4), batch: Some(4), ..Settings::default() };
            let whole = fit_checked(&table, &settings, &|_| {}, |_, _| false).unwrap();
            let parts = fit_checked(&table, &settings, &|_| {}, |_, _| true).unwrap();

            let [(a, a_weights), (b, b_weights)] = [&whole, &parts].map(|fit| {
                let run = &fit.trials[0].runs[0];
                (&run.epochs[0], run.layers[0].iter().collect::<Vec<_>>())
            });
            for (a, b) in [(a.training, b.training), (a.validation, b.validation)] {
                assert!((a.weight - b.weight).abs() < 1e-6 && (a.mean() - b.mean()).abs() < 1e-6);
            }
            assert!(whole.sample.x.iter().eq(parts.sample.x.iter()));
            assert_ne!(a_weights, b_weights, "windows change the order of rows");
            assert!((whole.scores.headline() - parts.scores.headline()).abs() < 0.005);
            assert!(parts.scores.headline() > 0.97);
        }
    }
}
