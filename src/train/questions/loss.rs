//! Tries whether a number is an amount: one whose causes multiply, and whose errors grow with its size.

use crate::common::{Result, Setting, Topic, message};
use crate::data::{Folds, Share};
use crate::model::{Answer, Loss, Objective};
use crate::numeric::Moments;
use crate::score::Tally;
use crate::train::dataset::Dataset;
use crate::train::plan::Partition;
use crate::train::select::{ScoredRows, quick_trial};
use crate::train::settings::{Settings, Validation};

const FEWEST_ROWS: usize = 100;
/// Where a target's deviation is a smaller share of its mean, multiplying and adding are much the same.
const LEAST_VARIATION: f64 = 0.3;

/// The power of the mean that the errors' variance must grow as. It is 1 for counts, and 2 for prices.
const LEAST_GROWTH: f64 = 0.7;

/// The most that a log link may leave of what squared error leaves, by each measure. Past the second,
/// its largest predictions run wild.
const MOST_DEVIANCE: f64 = 1.03;
const MOST_SQUARED_ERROR: f64 = 2.0;

/// `dataset`, with a deviance for its loss if that suits its target better than the usual one does.
pub(crate) fn with_its_loss<'a>(
    mut dataset: Dataset<'a>,
    settings: &Settings,
) -> Result<Dataset<'a>> {
    if dataset.answer() != Answer::Number || settings.named_loss().is_some() {
        return Ok(dataset);
    }
    let loss = deviance_for(&dataset);
    let has_exposures = !dataset.exposures.is_empty();
    if has_exposures
        || may_be_an_amount(&dataset, settings) && beats_squared_error(loss, &dataset, settings)?
    {
        dataset.objective = Objective::new(loss, Answer::Number)?;
        let kind = match loss {
            Loss::Poisson => "a count",
            Loss::Gamma => "an amount above 0",
            _ => "an amount that may be 0",
        };
        let evidence = if has_exposures { "" } else { " whose errors grow with its size" };
        let guess = message![format!(
            "The target is {kind}{evidence}, so took the {} deviance as the loss",
            loss.name()
        )];
        dataset.notices.push(Topic::Training.guess(guess, Setting::Loss));
    }
    Ok(dataset)
}

/// The one whose distribution can give the values that the target has.
fn deviance_for(dataset: &Dataset<'_>) -> Loss {
    let answers = || dataset.answers.iter().filter(|answer| !answer.is_nan());
    let least = answers().fold(f64::INFINITY, f64::min);
    let least_above_0 = answers().filter(|&answer| answer > 0.0).fold(f64::INFINITY, f64::min);
    let is_a_count = least_above_0 <= 2.0 && answers().all(|answer| answer.fract() == 0.0);
    match least {
        _ if is_a_count => Loss::Poisson,
        0.0 => Loss::Tweedie,
        _ => Loss::Gamma,
    }
}

fn may_be_an_amount(dataset: &Dataset<'_>, settings: &Settings) -> bool {
    let answers = Moments::of_all(dataset.answers.iter());
    settings.hand_set().next().is_none()
        && !matches!(settings.validation, Validation::None)
        && dataset.labelled >= FEWEST_ROWS
        && !dataset.answers.iter().any(|answer| answer < 0.0)
        && answers.variance().sqrt() >= LEAST_VARIATION * answers.mean()
}

/// By the single layer, on rows that it has not seen.
fn beats_squared_error(loss: Loss, dataset: &Dataset<'_>, settings: &Settings) -> Result<bool> {
    let schema = &dataset.schema;
    // Text is slow to learn, and other columns tell as well how the errors grow.
    let lists = schema
        .features()
        .filter(|(_, column, _)| column.role.is_a_list() && schema.network_width() > 0);
    let dataset = &dataset
        .without_validation()
        .with_schema(schema.without(&Vec::from_iter(lists.map(|(position, ..)| position))));
    let folds =
        Folds::stratified(dataset.table(), schema, Share::Folds(3), settings.seed, &mut Vec::new());
    if folds.count == 0 {
        return Ok(false);
    }
    let partition = Partition::plain(folds);
    let trial = |loss| {
        quick_trial(
            &Settings { loss: Some(loss), ..settings.for_a_quick_trial() },
            dataset,
            &partition,
            ScoredRows::All,
        )
    };
    let (squared, own) = rayon::join(|| trial(Loss::Squared), || trial(loss));
    let [squared, own] = [squared?.tally, own?.tally];
    let objective = Objective::new(loss, Answer::Number)?;
    let floor = own.actual().mean() / 100.0;
    let deviance =
        |tally: &Tally| {
            Moments::of_all(tally.outcomes().map(|outcome| {
                objective.of_prediction(outcome.actual, outcome.predicted.max(floor))
            }))
            .mean()
        };
    let squares = |tally: &Tally| {
        Moments::of_all(
            tally.outcomes().map(|outcome| (outcome.actual - outcome.predicted).powi(2)),
        )
        .mean()
    };
    Ok(growth(&squared) >= LEAST_GROWTH
        && deviance(&own) <= MOST_DEVIANCE * deviance(&squared)
        && squares(&own) <= MOST_SQUARED_ERROR * squares(&squared))
}

/// The power of the mean that the errors' variance grows as, from the lower half of the predictions to the upper.
fn growth(tally: &Tally) -> f64 {
    let mut outcomes = Vec::from_iter(tally.outcomes());
    outcomes.sort_unstable_by(|a, b| a.predicted.total_cmp(&b.predicted));
    let (lower, upper) = outcomes.split_at(outcomes.len() / 2);
    let [lower, upper] = [lower, upper].map(|half| {
        let mean = Moments::of_all(half.iter().map(|outcome| outcome.actual)).mean();
        let variance = Moments::of_all(
            half.iter().map(|outcome| (outcome.actual - outcome.predicted).powi(2)),
        )
        .mean();
        (mean.ln(), variance.ln())
    });
    (upper.1 - lower.1) / (upper.0 - lower.0)
}
