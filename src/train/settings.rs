//! What a user may ask of training. Whatever is left unset follows the default config.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cancel::Cancel;
use crate::backend::Backend;
use crate::common::{Error, Mention, Message, Result, Setting, message};
use crate::data::Task;
use crate::data::{ColumnOptions, MOST_FOLDS, Pick, Table, limits};
use crate::model::{Activation, Decision, Init, Loss, Optimizer};
use crate::numeric::Precision;
use crate::score::OpenOptions;

/// Options for [`fit`](crate::fit). The flags of `rosenblatt train` and Python's keywords are read by this one table.
///
/// ```
/// use rosenblatt::{Settings, Validation};
///
/// let settings = Settings { hidden: vec![16], validation: Validation::Folds(10), ..Settings::target("species") };
/// assert!(settings.check().is_ok());
/// ```
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Settings {
    /// The target, and any roles to overrule
    #[cfg_attr(feature = "cli", command(flatten))]
    pub columns: ColumnOptions,
    /// Which rows score the model
    #[cfg_attr(feature = "cli", arg(skip))]
    pub validation: Validation,
    /// How those are chosen [default: ordered where a column says when each row happened]
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Validation"))]
    pub split: Option<Split>,
    /// How many periods ahead forecasts are trained and scored [default: from the length of a period]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Forecasts"))]
    pub horizon: Option<usize>,

    /// Which model to train. With an option for the layers, penalty or steps, a classic loss, or no
    /// validation, auto trains a single perceptron
    #[cfg_attr(feature = "cli", arg(long, default_value = "auto", help_heading = "Model"))]
    pub model: ModelChoice,
    /// What to minimise [default: cross-entropy for classes; for numbers, squared or a deviance, by validation]
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Model"))]
    pub loss: Option<Loss>,
    /// The Tweedie loss's power, from 1, which is Poisson's, to 2, which is the gamma's [default: 1.5]
    #[cfg_attr(feature = "cli", arg(long, value_name = "P", help_heading = "Model"))]
    pub power: Option<f64>,
    /// The sizes of hidden layers [default: none]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "N,…", value_delimiter = ',', help_heading = "Model")
    )]
    pub hidden: Vec<usize>,
    /// That of the hidden layers [default: relu]
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Model"))]
    pub activation: Option<Activation>,
    /// Starting weights [default: zeros for one layer, else glorot]
    #[cfg_attr(
        feature = "cli",
        arg(
            long,
            value_name = "zeros|glorot|W1,…,Wn,BIAS",
            allow_hyphen_values = true,
            help_heading = "Model"
        )
    )]
    pub init: Option<Init>,
    /// Predict as if all classes were equally common. Probabilities stay true
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Model"))]
    pub balance: bool,
    /// Of two classes, predict the positive from this probability up [default: 0.5]
    #[cfg_attr(feature = "cli", arg(long, value_name = "P", help_heading = "Model"))]
    pub threshold: Option<f64>,
    /// The update rule [default: adam for hidden layers; one layer is solved, or with any option for its steps, sgd]
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Training"))]
    pub optimizer: Option<Optimizer>,
    /// Starting rates. Each is tried with each penalty, and the best is kept [default: from the data]
    #[cfg_attr(
        feature = "cli",
        arg(long = "rate", value_name = "R,…", value_delimiter = ',', help_heading = "Training")
    )]
    pub rates: Vec<f64>,
    /// L2 penalties: each weight's gradient gains this times the weight, and the network takes it
    /// as its weight decay [default: picked, or 1 / rows if the model is set by hand]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "L,…", value_delimiter = ',', help_heading = "Training")
    )]
    pub l2: Vec<f64>,
    /// L1 penalties, which leave some weights at exactly 0 and turn off the default L2 penalty [default: none]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "L,…", value_delimiter = ',', help_heading = "Training")
    )]
    pub l1: Vec<f64>,
    /// Passes over the rows [default: 5 to 200, by their number]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Training"))]
    pub epochs: Option<usize>,
    /// Rows for each update. A number beyond the rows means all of them [default: 32]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N|all", value_parser = batch, help_heading = "Training"))]
    pub batch: Option<usize>,
    /// How the rate changes [default: linear]
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Training"))]
    pub schedule: Option<Schedule>,
    /// The largest norm of a gradient. 0 turns off every guard against large steps [default: 1 for classes]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NORM", help_heading = "Training"))]
    pub clip: Option<f64>,
    /// Stop once the mean training loss is at or below this
    #[cfg_attr(feature = "cli", arg(long, value_name = "COST", help_heading = "Training"))]
    pub until: Option<f64>,
    /// Stop after this many epochs without a better validation loss, and keep the best
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Training"))]
    pub patience: Option<usize>,
    /// Do only what a lecture does: file order, no scaling, batch 1, constant rate, f64, and no
    /// clipping, penalty, refit or unasked validation
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Training"))]
    pub textbook: bool,
    /// Where to train: native, ndarray, flex or wgpu. Its own precision is not used
    #[cfg_attr(feature = "cli", arg(long, default_value = Backend::default().name(), help_heading = "Training"))]
    pub backend: Backend,
    /// What to compute in [default: f32, or f64 for a textbook run]
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Training"))]
    pub precision: Option<Precision>,
    /// Decides the splits, shuffles and starting weights
    #[cfg_attr(feature = "cli", arg(long, default_value_t = 0, help_heading = "Training"))]
    pub seed: u64,
    /// Keeps every update, for [`Fit::write_steps`](crate::Fit::write_steps)
    #[cfg_attr(feature = "cli", arg(skip))]
    pub record_steps: bool,
    /// Stops training, when a clone of it is asked to
    #[cfg_attr(feature = "cli", arg(skip))]
    pub cancel: Cancel,
}

#[cfg(feature = "cli")]
fn batch(word: &str) -> Result<usize, &'static str> {
    if word == "all" {
        Ok(usize::MAX)
    } else {
        word.parse().or(Err("give a number of rows, or all"))
    }
}

/// Which model to train.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum ModelChoice {
    /// Both, keeping the single layer unless the network is measurably better
    #[default]
    Auto,
    /// The single layer
    Linear,
    /// The mean of several small networks
    Network,
}

/// Which rows score a model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Validation {
    /// 5 folds up to 50,000 rows, and a 20% hold-out above that or in time order.
    #[default]
    Auto,
    /// Trains on everything, once.
    None,
    /// Holds out this share of the rows.
    Fraction(f64),
    /// Cross-validates.
    Folds(usize),
    /// Another table, which is never trained on.
    Table(Arc<Table>),
}

/// How rows are chosen for validation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Split {
    /// Each class in proportion, with identical rows together
    Random,
    /// The latest rows, or else the last, never training on rows after them
    Ordered,
}

/// How the rate changes during training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Schedule {
    /// Falls to 0, step by step
    Linear,
    /// Stays as it starts
    Constant,
}

/// The size of the hidden layer that a verdict tries, and advises.
pub(super) const ADVISED_HIDDEN: usize = 16;
const MOST_EPOCHS: usize = 1_000_000;
const MOST_CANDIDATES: usize = 1_000;
const MOST_LAYERS: usize = 32;

impl Settings {
    /// The defaults, predicting `column`: a name, or a position from 1.
    pub fn target(column: &str) -> Self {
        let columns = ColumnOptions { target: Some(column.to_owned()), ..ColumnOptions::default() };
        Self { columns, ..Self::default() }
    }

    /// The precision that training will use.
    #[doc(hidden)]
    pub fn effective_precision(&self) -> Precision {
        let is_exact = self.textbook && self.backend.supports(Precision::F64);
        self.precision.unwrap_or(if is_exact { Precision::F64 } else { Precision::F32 })
    }

    /// The loss that it asks for. A power alone asks for Tweedie's.
    pub(super) fn named_loss(&self) -> Option<Loss> {
        self.loss.or(self.power.map(|_| Loss::Tweedie))
    }

    /// Its options for the columns, with the task that an exposure or a loss for amounts implies.
    pub(super) fn column_options(&self) -> ColumnOptions {
        let needs_a_number = self.columns.exposure.is_some()
            || self.named_loss().is_some_and(Loss::is_for_amounts)
            || self.asks_for_a_forecast();
        ColumnOptions {
            task: self.columns.task.or(needs_a_number.then_some(Task::Regression)),
            ..self.columns.clone()
        }
    }

    /// Whether it names a horizon or the columns of series, so that anything but a forecast is an error.
    pub(super) fn asks_for_a_forecast(&self) -> bool {
        self.horizon.is_some()
            || self.columns.series.iter().any(|pick| matches!(pick, Pick::Column(_)))
    }

    /// One of its settings that a forecast cannot follow, if it has any.
    pub(super) fn against_a_forecast(&self) -> Option<Mention> {
        let columns = &self.columns;
        let all = [
            (Setting::Series.to("none"), columns.series.contains(&Pick::None)),
            (Setting::Time.to("none"), columns.time == Pick::None),
            (Setting::Task.to("classification"), columns.task == Some(Task::Classification)),
            (Setting::Split.to("random"), self.split == Some(Split::Random)),
            (
                Setting::Validation.into(),
                !matches!(self.validation, Validation::Auto | Validation::Folds(_)),
            ),
            (Setting::Weight.into(), columns.weight.is_some()),
            (Setting::Exposure.into(), columns.exposure.is_some()),
            (
                Setting::Loss.into(),
                self.named_loss()
                    .is_some_and(|loss| ![Loss::Absolute, Loss::Squared].contains(&loss)),
            ),
            (Setting::Textbook.into(), self.textbook),
            (Setting::RecordSteps.into(), self.record_steps),
        ];
        all.into_iter().find_map(|(setting, is_given)| is_given.then_some(setting))
    }

    /// Those that it gives of the settings for the model and how to train it.
    pub(super) fn hand_set(&self) -> impl Iterator<Item = Setting> {
        // A loss for amounts says what the target is like, and leaves open how to learn it.
        let names_a_method =
            |loss: Loss| !loss.is_for_amounts() || self.model == ModelChoice::Linear;
        let all = [
            (Setting::Loss, self.named_loss().is_some_and(names_a_method)),
            (Setting::L2, !self.l2.is_empty()),
            (Setting::L1, !self.l1.is_empty()),
            (Setting::Hidden, !self.hidden.is_empty()),
            (Setting::Activation, self.activation.is_some()),
            (Setting::Init, self.init.is_some()),
            (Setting::Optimizer, self.optimizer.is_some()),
            (Setting::Rates, !self.rates.is_empty()),
            (Setting::Epochs, self.epochs.is_some()),
            (Setting::Batch, self.batch.is_some()),
            (Setting::Schedule, self.schedule.is_some()),
            (Setting::Clip, self.clip.is_some()),
            (Setting::Until, self.until.is_some()),
            (Setting::Patience, self.patience.is_some()),
            (Setting::Textbook, self.textbook),
            (Setting::RecordSteps, self.record_steps),
        ];
        all.into_iter().filter_map(|(setting, is_given)| is_given.then_some(setting))
    }

    /// Whether it has hidden layers, or says anything of how to step.
    pub(super) fn asks_for_descent(&self) -> bool {
        self.hand_set().any(|setting| ![Setting::Loss, Setting::L2, Setting::L1].contains(&setting))
    }

    /// Why the default network cannot take one of its settings, if that is so.
    pub(super) fn refused_by_the_network(&self) -> Option<Message> {
        self.hand_set().find_map(|setting| {
            let reason = match setting {
                Setting::Loss if self.loss == Some(Loss::Perceptron) => {
                    "Rosenblatt's rule is for a single layer"
                }
                Setting::Optimizer if self.optimizer != Some(Optimizer::Adam) => {
                    "it is always trained by Adam"
                }
                Setting::L1 => "its gates remove useless inputs instead",
                Setting::Activation | Setting::Init => "it has its own",
                Setting::Textbook | Setting::RecordSteps => "it is the mean of several models",
                _ => return None,
            };
            Some(message![
                Setting::Model.to("network"),
                " does not take this ",
                setting,
                format!(": {reason}")
            ])
        })
    }

    /// Whether they allow rows to be validated on in order of time.
    pub(super) fn may_split_by_time(&self) -> bool {
        self.split != Some(Split::Random) && self.splits_own_rows()
    }

    fn splits_own_rows(&self) -> bool {
        !matches!(self.validation, Validation::None | Validation::Table(_))
    }

    /// The single layer with its usual penalty, whatever these say of the model.
    pub(super) fn for_a_quick_trial(&self) -> Self {
        Self { seed: self.seed, cancel: self.cancel.clone(), ..Self::default() }
    }

    /// The single layer with the same loss and decision, whatever these say of the networks.
    pub(super) fn for_a_correction(&self) -> Self {
        let Self { loss, power, balance, threshold, .. } = *self;
        Self {
            loss,
            power,
            balance,
            threshold,
            backend: self.backend.clone(),
            ..self.for_a_quick_trial()
        }
    }

    /// What advice may suggest, since it would pass [`Settings::check`] beside these.
    pub(super) fn open_options(&self) -> OpenOptions {
        let hidden = Setting::Hidden.to(ADVISED_HIDDEN);
        let richer_model = match self.model {
            _ if self.loss == Some(Loss::Perceptron)
                || matches!(self.init, Some(Init::Given(_))) =>
            {
                None
            }
            ModelChoice::Linear
                if self.hand_set().next().is_none()
                    && !matches!(self.validation, Validation::None) =>
            {
                Some(message!["the network (", Setting::Model.to("auto"), ")"])
            }
            ModelChoice::Linear => {
                Some(message!["a hidden layer (", hidden, " with ", Setting::Model.to("auto"), ")"])
            }
            _ => Some(message!["a hidden layer (", hidden, ")"]),
        };
        OpenOptions { richer_model }
    }

    /// Refuses settings that are wrong whatever the table. [`fit`](crate::fit) does this too.
    pub fn check(&self) -> Result<()> {
        self.check_ranges()?;
        self.check_combinations()?;
        self.threshold.map(Decision::check_threshold).transpose()?;
        let precision = self.effective_precision();
        self.backend.check(precision).map_err(|error| Error::Settings(error.to_string().into()))
    }

    fn check_ranges(&self) -> Result<()> {
        let require = |setting: Setting, holds: bool, what: &str| {
            holds.ok_or_else(|| Error::Settings(message![setting, " must be ", what]))
        };
        let is_size = |value: &f64| (0.0..1e30).contains(value);
        let is_rate = |rate: &f64| is_size(rate) && *rate > 0.0;
        require(Setting::Rates, self.rates.iter().all(is_rate), "a number above 0")?;
        require(Setting::L2, self.l2.iter().all(is_size), "a number, 0 or more")?;
        require(Setting::L1, self.l1.iter().all(is_size), "a number, 0 or more")?;
        require(Setting::Clip, self.clip.iter().all(is_size), "a number, 0 or more")?;
        require(Setting::Until, self.until.iter().all(is_size), "a number, 0 or more")?;
        require(
            Setting::Power,
            self.power.is_none_or(|power| (1.0..=2.0).contains(&power)),
            "from 1 to 2",
        )?;
        let has_epochs = self.epochs.is_none_or(|epochs| (1..=MOST_EPOCHS).contains(&epochs));
        require(Setting::Epochs, has_epochs, "from 1 to 1000000")?;
        let has_steps =
            self.horizon.is_none_or(|steps| (1..=limits::FORECAST_STEPS).contains(&steps));
        require(Setting::Horizon, has_steps, "from 1 to 100000")?;
        require(Setting::Batch, self.batch != Some(0), "1 or more, or all")?;
        require(Setting::Patience, self.patience != Some(0), "1 or more")?;
        let has_units = !self.hidden.contains(&0) && self.hidden.len() <= MOST_LAYERS;
        require(Setting::Hidden, has_units, "up to 32 sizes, each 1 or more")?;
        if let Some(Init::Given(values)) = &self.init {
            require(Setting::Init, values.iter().all(|w| is_size(&w.abs())), "finite numbers")?;
        }
        match self.validation {
            Validation::Fraction(share) => require(
                Setting::Validation,
                share > 0.0 && share < 1.0,
                "a file, or a fraction from 0 up to 1",
            ),
            Validation::Folds(count) => {
                require(Setting::Folds, (2..=MOST_FOLDS).contains(&count), "from 2 to 250")
            }
            _ => Ok(()),
        }
    }

    fn check_combinations(&self) -> Result<()> {
        use Setting::{Hidden, L1, L2, Rates};
        let has_hidden = !self.hidden.is_empty();
        let candidates = self.rates.len().max(1) * self.l2.len().max(1) * self.l1.len().max(1);

        let problem = if candidates > MOST_CANDIDATES {
            message![Rates, ", ", L1, " and ", L2, " may make at most 1000 settings"]
        } else if self.model == ModelChoice::Network
            && let Some(refusal) = self.refused_by_the_network()
        {
            refusal
        } else if self.model == ModelChoice::Linear && has_hidden {
            let choice = " has no hidden layers. Leave out either it or ";
            message![Setting::Model.to("linear"), choice, Hidden]
        } else if let Some(setting) =
            self.against_a_forecast().filter(|_| self.asks_for_a_forecast())
        {
            message![
                Setting::Horizon,
                " and ",
                Setting::Series,
                " ask for a forecast, which does not take this ",
                setting
            ]
        } else if self.power.is_some() && self.named_loss() != Some(Loss::Tweedie) {
            message![Setting::Power, " is only for ", Setting::Loss.to("tweedie")]
        } else if self.columns.exposure.is_some() && self.columns.task == Some(Task::Classification)
        {
            message![Setting::Exposure, " multiplies a number, so it is not for classes"]
        } else if self.activation.is_some() && !has_hidden {
            message![Setting::Activation, " is for hidden layers, so it needs ", Hidden]
        } else if self.loss == Some(Loss::Perceptron) && has_hidden {
            let reason = " is Rosenblatt's rule for a single layer: shrinking hidden layers to nothing would satisfy it";
            message![Setting::Loss.to("perceptron"), reason, ". Use hinge with ", Hidden]
        } else if self.split == Some(Split::Random) && matches!(self.columns.time, Pick::Column(_))
        {
            let does = " validates on the latest rows, which ";
            message![Setting::Time, does, Setting::Split.to("random"), " does not"]
        } else if self.split.is_some() && !self.splits_own_rows() {
            let does = " chooses validation rows from the training file, which this ";
            message![Setting::Split, does, Setting::Validation, " does not do"]
        } else {
            return Ok(());
        };
        Err(Error::Settings(problem))
    }
}
