//! `fit`, in five steps: the study, the plan, the runs, the choice and the model.

use super::contest::Entry;
use super::outcome::Fit;
use super::plan::Plan;
use super::review::Review;
use super::run::Progress;
use super::seconds::{Seconds, timed};
use super::settings::{Settings, Validation};
use super::study::Study;
use crate::data::{Spreading, Table};
use crate::error::Result;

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
        let spread = SpreadOut::of(table, settings);
        let (table, settings) =
            spread.as_ref().map_or((table, settings), |own| (&own.table, &own.settings));
        let study = Study::new(table, settings)?;
        let plan = Plan::new(settings, &study)?;
        carry_out(
            settings,
            &study,
            &plan,
            &Progress::new(plan.rows_in_all(), &progress, &settings.cancel),
        )
    })
}

/// A narrow LIBSVM table, and any table to validate on, with a column for each index.
struct SpreadOut {
    table: Table,
    settings: Settings,
}

impl SpreadOut {
    fn of(table: &Table, settings: &Settings) -> Option<Self> {
        let (spreading, mut settings) = (Spreading::of(table)?, settings.clone());
        if let Validation::Table(other) = &mut settings.validation
            && other.heading.has_pairs
        {
            *other = spreading.table(other).into();
        }
        Some(Self { table: spreading.table(table), settings })
    }
}

fn carry_out(
    settings: &Settings,
    study: &Study<'_>,
    plan: &Plan,
    progress: &Progress<'_>,
) -> Result<Fit> {
    let prepare = study.started.elapsed().as_secs_f64();
    let mut entry = Entry::best(study, plan, progress)?;
    let (trial, recipe) = (entry.choice.trial(), &entry.course.recipe);
    let refit = match trial.has_diverged() {
        true => None,
        false => entry.runner.refit(entry.choice.candidate, trial.epochs_for_refit(recipe))?,
    };
    let mut seconds = Seconds { read: study.table().seconds, prepare, ..Seconds::default() };
    let review = timed(&mut seconds.evaluate, || {
        Review::new(settings, study, plan, &entry, refit.as_ref())
    })?;
    progress.finish();
    seconds.add(entry.runner.seconds);
    Fit::new(study, plan, entry, refit, review, seconds)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::ReadOptions;
    use crate::random::Random;
    use crate::train::plan::WINDOWS;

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
            let [whole, parts] = [1, WINDOWS].map(|windows| {
                let study = Study::new(&table, &settings).unwrap();
                let mut plan = Plan::new(&settings, &study).unwrap();
                plan.course.windows = windows;
                carry_out(&settings, &study, &plan, &Progress::new(1, &|_| {}, &settings.cancel))
                    .unwrap()
            });

            let [(a, a_weights), (b, b_weights)] = [&whole, &parts].map(|fit| {
                let run = &fit.trials[0].runs[0];
                (run.epochs[0].losses, run.tensors.numbers().collect::<Vec<_>>())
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
