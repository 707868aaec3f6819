//! `fit`, in five steps: the dataset, the plans, the selections, the review and the model.

use super::assess::{Review, relativities};
use super::context::{FitContext, Progress};
use super::dataset::Dataset;
use super::finish::Finished;
use super::join::joined;
use super::outcome::Fit;
use super::questions::{
    ExpertPlan, expert_plans, proven_groups, with_its_loss, with_phrases_as_text,
};
use super::seconds::{Phase, Stopwatch};
use super::select::{Selection, TrainedExpert, TrainedExperts};
use super::settings::{Settings, Validation};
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
        let dataset = &stopwatch.stage_of(Phase::Prepare, || {
            let dataset = with_any_groups(Dataset::new(table, settings)?, settings)?;
            with_its_loss(with_phrases_as_text(&dataset, settings)?.unwrap_or(dataset), settings)
        })?;
        let plans = stopwatch.stage_of(Phase::Prepare, || expert_plans(settings, dataset))?;
        let rows = plans.iter().map(|expert| expert.plan.rows_in_all()).sum();
        let fit = carry_out(
            settings,
            dataset,
            &plans,
            stopwatch,
            &Progress::new(rows, &progress, &settings.cancel),
        )?;
        // Runs that proved needless were never counted.
        progress(1.0);
        Ok(fit)
    })
}

/// `dataset`, with the groups of any column whose rows prove it to be an id.
fn with_any_groups<'a>(dataset: Dataset<'a>, settings: &Settings) -> Result<Dataset<'a>> {
    let groups = if settings.textbook { None } else { proven_groups(settings, &dataset)? };
    Ok(groups
        .map(|groups| dataset.with_schema(dataset.schema.grouped_by(groups)))
        .unwrap_or(dataset))
}

fn carry_out(
    settings: &Settings,
    dataset: &Dataset<'_>,
    plans: &[ExpertPlan<'_>],
    stopwatch: &Stopwatch,
    progress: &Progress<'_>,
) -> Result<Fit> {
    let contexts =
        Vec::from_iter(plans.iter().map(|ExpertPlan { dataset, plan, .. }| FitContext {
            dataset,
            plan,
            stopwatch,
            progress,
        }));
    let expert = plans.iter().zip(&contexts).map(|(expert, context)| {
        Ok(TrainedExpert {
            question: expert.question,
            context,
            selection: Selection::new(context)?,
        })
    });
    let experts = TrainedExperts::new(expert.collect::<Result<_>>()?);
    let (review, finished) = stopwatch.stage_of(Phase::Evaluate, || {
        let review = Review::new(settings, &experts)?;
        let finish = |(expert, reliance): (&TrainedExpert<'_>, _)| {
            Finished::new(expert.context, &expert.selection, reliance)
        };
        let mut all: Vec<Finished> =
            experts.all.iter().zip(&review.reliances).map(finish).collect::<Result<_>>()?;
        let model = match all.iter().map(|finished| finished.model.clone()).collect() {
            Ok(models) => {
                Ok(joined(&experts, models, &dataset.schema.columns, review.importance.clone())?)
            }
            Err(diagnosis) => Err(diagnosis),
        };
        Result::Ok((review, Finished { model, ..all.swap_remove(experts.main) }))
    })?;
    let relativities = match &finished.model {
        Ok(model) => stopwatch.stage_of(Phase::Evaluate, || relativities(model, &finished.fold))?,
        Err(_) => Vec::new(),
    };
    Ok(Fit::new(dataset, experts, review, finished, relativities))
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
    use crate::train::plan::WINDOWS;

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
