//! How one kind of model is trained, with every setting decided. `docs/training.md` gives the reasons.

use serde_json::{Map, Value, json};

use super::descent::{Descent, Guard, suits_streaming};
use super::ensemble::EnsembleConfig;
use super::stopping::Stopping;
use super::style::Style;
use crate::common::{Error, Result, Setting, message};
use crate::data::{Scaling, TINY};
use crate::model::{Activation, Answer, Decision, Link, Loss, Objective};
use crate::numeric::Precision;
use crate::score::Tally;
use crate::train::amounts;
use crate::train::dataset::Dataset;
use crate::train::settings::Settings;
use crate::trained::ModelKind;

/// The solver remembers about 20 copies of the weights, so a larger model is left to descent.
const MOST_SOLVED_WEIGHTS: usize = 1 << 21;

/// Rows times weights times epochs, beyond which the solver's last digits are not worth the wait.
const SOLVER_WORK: usize = 10_000_000_000;

/// Past this many entries times outputs, a few passes of descent learn from pairs, or from text, as well
/// as the solver does, several times sooner.
const MOST_SOLVED_PAIRS: usize = 300_000;
const MOST_SOLVED_TEXT: usize = 50_000;

/// Each row gives absolute error a kink. With this many, their mean is smooth enough for the solver.
const ROWS_FOR_A_SMOOTH_MEDIAN: usize = 200;

/// How a model is trained, apart from its rate and penalty.
#[derive(Clone)]
pub(crate) struct TrainConfig {
    /// The sizes of a single perceptron's hidden layers, and what those apply.
    pub(crate) hidden: Vec<usize>,
    pub(crate) activation: Activation,
    pub(crate) objective: Objective,
    pub(crate) procedure: Procedure,
    pub(crate) stopping: Stopping,
    pub(crate) scaling: Scaling,
    pub(crate) decision: Decision,
    pub(crate) balances: bool,
    /// Whether a category that training never saw is made to count as average.
    pub(crate) centers_categories: bool,
    /// Whether the history has the weights after each epoch.
    pub(crate) records_weights: bool,
    pub(crate) precision: Precision,
    pub(crate) seed: u64,
    style: Style,
}

/// How the weights are found.
#[derive(Clone)]
pub(crate) enum Procedure {
    Descent(Descent),
    /// L-BFGS on all rows at once, until the loss stops falling. Each step counts as an epoch.
    Solver {
        most_epochs: usize,
    },
    /// The default networks.
    Ensemble(EnsembleConfig),
}

impl TrainConfig {
    pub(super) fn new(
        settings: &Settings,
        style: Style,
        dataset: &Dataset<'_>,
        folds: usize,
    ) -> Result<Self> {
        let answer = dataset.answer();
        let rows = dataset.labelled;
        // A trial that names no loss has the fit's own, if that says what the target is like.
        let objective = match settings.named_loss() {
            None if dataset.objective.loss.is_for_amounts() => dataset.objective,
            _ => amounts::objective(settings, &dataset.schema)?,
        };
        if settings.balance && answer == Answer::Number {
            let problem = message![Setting::Balance, " weighs classes, but the target is a number"];
            return Err(Error::Settings(problem));
        }
        let stopping = Stopping {
            until: settings.until,
            patience: settings.patience,
            keeps_the_best: folds > 0
                && !settings.hidden.is_empty()
                && settings.epochs.is_none()
                && settings.until.is_none()
                && !style.is_plain,
            counts_mistakes: style.counts_mistakes,
            ..Stopping::default()
        };
        let schema = &dataset.schema;
        let has_l1 = settings.l1.iter().any(|&l1| l1 > 0.0);
        let weights = schema.extent().width * answer.outputs();
        let work = rows * schema.row_size() * answer.outputs();
        let affordable = SOLVER_WORK / work;
        let most_solved = if schema.has_text() { MOST_SOLVED_TEXT } else { MOST_SOLVED_PAIRS };
        let prefers_descent = suits_streaming(dataset) && work > most_solved && !has_l1;
        // One output takes the solver a dozen epochs, and many take it a hundred or more.
        let is_smooth_and_convex = match objective.link {
            Link::Identity => {
                objective.loss == Loss::Squared
                    || objective.loss == Loss::Absolute && rows >= ROWS_FOR_A_SMOOTH_MEDIAN
            }
            Link::Log => objective.power().is_some(),
            _ => objective.loss == Loss::CrossEntropy,
        };
        let is_solvable = is_smooth_and_convex
            && !prefers_descent
            && weights <= MOST_SOLVED_WEIGHTS
            && affordable >= if answer.outputs() == 1 { 5 } else { 100 };
        let procedure = match is_solvable && !settings.asks_for_descent() {
            true => Procedure::Solver {
                most_epochs: affordable.clamp(20, if has_l1 { 1000 } else { 200 }),
            },
            false => {
                Procedure::Descent(Descent::new(settings, style, stopping, objective, dataset)?)
            }
        };
        Ok(Self {
            hidden: settings.hidden.clone(),
            activation: settings.activation.unwrap_or_default(),
            objective,
            procedure,
            stopping,
            scaling: style.scaling,
            decision: decision(settings, dataset, objective)?,
            balances: settings.balance,
            centers_categories: !style.shows_weights && !has_l1,
            records_weights: style.shows_weights && settings.hidden.is_empty(),
            precision: style.precision,
            seed: settings.seed,
            style,
        })
    }

    /// The default networks' configurations, for the same loss and rows as this one, from the least effort up.
    pub(super) fn for_networks(
        &self,
        settings: &Settings,
        dataset: &Dataset<'_>,
        folds: usize,
    ) -> Vec<Self> {
        let Stopping { until, patience, .. } = self.stopping;
        let has_an_end = settings.epochs.is_some() || until.is_some() || patience.is_some();
        let stopping = if has_an_end || folds == 0 { self.stopping } else { Stopping::OF_NETWORKS };
        let least = EnsembleConfig::new(settings, self.objective, dataset.labelled, folds);
        let greater = if settings.hand_set().next().is_none() && folds > 0 {
            least.with_more_effort(dataset.labelled)
        } else {
            Vec::new()
        };
        let config =
            |ensemble| Self { procedure: Procedure::Ensemble(ensemble), stopping, ..self.clone() };
        [least].into_iter().chain(greater).map(config).collect()
    }

    /// Whether rows are weighed by the rarity of their class. That would bend probabilities, so
    /// where there are any, the decision does the balancing.
    pub(crate) fn weighs_classes(&self) -> bool {
        self.balances && !self.objective.has_probabilities()
    }

    pub(crate) fn tally(&self) -> Tally {
        Tally::new(self.objective, self.decision.clone())
    }

    pub(crate) fn ensemble(&self) -> Option<&EnsembleConfig> {
        match &self.procedure {
            Procedure::Ensemble(ensemble) => Some(ensemble),
            _ => None,
        }
    }

    pub(crate) fn kind(&self) -> ModelKind {
        match self.ensemble() {
            Some(_) => ModelKind::Network,
            None if self.hidden.is_empty() => ModelKind::Linear,
            None => ModelKind::Hidden,
        }
    }

    pub(crate) fn descent(&self) -> Option<&Descent> {
        match &self.procedure {
            Procedure::Descent(descent) => Some(descent),
            _ => None,
        }
    }

    /// At most.
    pub(crate) fn epochs(&self) -> usize {
        match &self.procedure {
            Procedure::Descent(descent) => descent.epochs,
            Procedure::Solver { most_epochs } => *most_epochs,
            Procedure::Ensemble(ensemble) => ensemble.epochs,
        }
    }

    /// Those of a single perceptron on so many `inputs`: these, the hidden layers and the outputs.
    pub(crate) fn sizes(&self, inputs: usize) -> Vec<usize> {
        [&[inputs], &self.hidden[..], &[self.outputs()]].concat()
    }

    /// `None` where every step sees all rows.
    pub(super) fn batch(&self) -> Option<usize> {
        self.descent().map(|descent| descent.batch).or(self.ensemble().map(|own| own.batch))
    }

    /// How many scores a row gets.
    pub(crate) fn outputs(&self) -> usize {
        self.objective.answer.outputs()
    }

    /// Its settings by name, for a summary and for the model file.
    pub(crate) fn record(&self) -> Map<String, Value> {
        let (optimizer, schedule, guard) = match &self.procedure {
            Procedure::Descent(own) => (json!(own.optimizer), Some(own.schedule), Some(own.guard)),
            Procedure::Solver { .. } => (json!("lbfgs"), None, None),
            Procedure::Ensemble(own) => (json!("adam"), own.schedule, own.clip.map(Guard::Clip)),
        };
        let settings = [
            ("loss", json!(self.objective.loss)),
            (
                "power",
                json!(self.objective.power().filter(|_| self.objective.loss == Loss::Tweedie)),
            ),
            ("hidden", json!(self.hidden)),
            ("activation", json!(self.ensemble().is_none().then_some(self.activation))),
            ("optimizer", optimizer),
            ("epochs", json!(self.epochs())),
            ("batch", json!(self.batch())),
            ("schedule", json!(schedule)),
            ("guard", json!(guard)),
            ("scaling", json!(self.scaling)),
            ("average", json!(self.descent().is_some_and(|descent| descent.averages))),
            ("textbook", json!(self.style.is_textbook)),
            ("balance", json!(self.balances)),
            ("until", json!(self.stopping.until)),
            (
                "patience",
                json!(self.stopping.patience.filter(|_| self.stopping != Stopping::OF_NETWORKS)),
            ),
            ("precision", json!(self.precision)),
            ("seed", json!(self.seed)),
        ];
        settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    pub(super) fn default_l2(&self, rows: usize) -> f64 {
        match rows {
            // Networks have their weight decay instead.
            _ if self.style.is_plain || self.ensemble().is_some() => 0.0,
            // With a handful of rows, 1/n would outweigh them: a truth table must be learned whole.
            ..TINY => 1e-3 / rows as f64,
            _ => 1.0 / rows as f64,
        }
    }
}

fn decision(settings: &Settings, dataset: &Dataset<'_>, objective: Objective) -> Result<Decision> {
    if let Some(probability) = settings.threshold {
        return Decision::threshold(probability, objective);
    }
    if !settings.balance || !objective.has_probabilities() {
        return Ok(Decision::Likeliest);
    }
    let mut counts = vec![0.0; dataset.schema.target.classes.len()];
    let classes = dataset.schema.answers.iter().enumerate().filter(|(_, class)| !class.is_nan());
    classes.for_each(|(row, class)| counts[class as usize] += dataset.weights.of(row));
    // A class whose rows all weigh 0 gets no advantage.
    let total: f64 = counts.iter().sum();
    let share = |&count: &f64| if count > 0.0 { count / total } else { 1.0 };
    let shares: Vec<f64> = counts.iter().map(share).collect();
    Ok(Decision::balanced(&shares))
}
