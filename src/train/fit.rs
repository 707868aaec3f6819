//! `fit`: from a table to a dataset, which is then either forecast or learned row by row.

use super::dataset::Dataset;
use super::forecast::{any_panel, fit_forecast};
use super::outcome::Fit;
use super::questions::{with_its_loss, with_phrases_as_text};
use super::seconds::{Phase, Stopwatch};
use super::settings::{Settings, Validation};
use super::steps::{fit_dataset, with_any_groups};
use crate::common::Result;
use crate::data::{Spreading, Table};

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
        let stopwatch = &Stopwatch::default();
        let dataset = stopwatch.stage_of(Phase::Prepare, || Dataset::new(table, settings))?;
        let fit = match stopwatch.stage_of(Phase::Prepare, || any_panel(&dataset, settings))? {
            Some(found) => fit_forecast(found, &dataset, settings, stopwatch, &progress)?,
            None => {
                let dataset = &stopwatch.stage_of(Phase::Prepare, || {
                    let dataset = with_any_groups(dataset, settings)?;
                    with_its_loss(
                        with_phrases_as_text(&dataset, settings)?.unwrap_or(dataset),
                        settings,
                    )
                })?;
                fit_dataset(settings, dataset, stopwatch, &progress)?
            }
        };
        // Runs that proved needless were never counted.
        progress(1.0);
        Ok(fit)
    })
}

/// A narrow LIBSVM table, and any table to validate on, with a column for each index.
struct SpreadOut {
    table: Table,
    settings: Settings,
}

impl SpreadOut {
    fn of(table: &Table, settings: &Settings) -> Option<Self> {
        let spreading = Spreading::of(table)?;
        let mut settings = settings.clone();
        if let Validation::Table(other) = &mut settings.validation
            && other.heading.has_pairs
        {
            *other = spreading.table(other).into();
        }
        Some(Self { table: spreading.table(table), settings })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::ReadOptions;
    use crate::numeric::Random;
    use crate::train::context::Progress;
    use crate::train::plan::WINDOWS;
    use crate::train::questions::expert_plans;
    use crate::train::steps::carry_out;

    /// Sorted by `x`, and long enough for several blocks in each window.
    fn sorted_table(label: impl Fn(f64) -> String) -> Table {
        const ROWS: usize = 12_000;
        let mut random = Random::new(1);
        let padding = " ".repeat(1000);
        let line = |row: usize| {
            let x = row as f64 / ROWS as f64 - 0.5;
            let other = random.uniform(-1.0, 1.0);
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
                let dataset = Dataset::new(&table, &settings).unwrap();
                let mut plans = expert_plans(&settings, &dataset).unwrap();
                plans[0].plan.perceptron.as_mut().unwrap().windows = windows;
                let progress = Progress::new(1, &|_| {}, &settings.cancel);
                carry_out(&settings, &dataset, &plans, &Stopwatch::default(), &progress).unwrap()
            });

            let [(a, a_weights), (b, b_weights)] = [&whole, &parts].map(|fit| {
                let run = &fit.trials[0].runs[0];
                (run.history.epochs[0].losses, run.layers())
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
