//! The plan: a plain value that says all that a `fit` will run.

mod candidate;
mod config;
mod descent;
mod ensemble;
pub(crate) mod limits;
mod partition;
mod question;
mod search;
mod stopping;
mod style;

use super::dataset::Dataset;
use super::settings::{ModelChoice, Settings};
use crate::backend::Backend;
use crate::common::{Error, Notice, Result, Setting, Topic, message};
use crate::data::{Folds, Scaling, TINY};
use crate::score::{OpenOptions, Unseen};
use style::Style;

pub(crate) use candidate::{Candidate, Hyperparameters, Penalty};
pub(crate) use config::{Procedure, TrainConfig};
pub(crate) use descent::{Descent, Guard};
pub(crate) use ensemble::{EnsembleConfig, MlpConfig};
pub(crate) use limits::check_model;
pub(crate) use partition::Partition;
pub(crate) use question::{AskedGroups, AskedTime, Question};
#[cfg(test)]
pub(crate) use search::WINDOWS;
pub(crate) use search::{GridSearch, Refit};
pub(crate) use stopping::{EarlyStopping, EpochLosses};

/// Folds of a table with more cells than this take turns, so that one matrix is alive at a time.
const MOST_CELLS_IN_PARALLEL: usize = 1 << 24;

/// With more inputs than this, networks are trained only on request: they take long, and seldom win.
const MOST_INPUTS_FOR_NETWORKS: usize = 4_000;

pub(crate) struct Plan {
    /// The single layer, or a perceptron that was set by hand. Only a plan that has networks may lack it.
    pub(crate) perceptron: Option<GridSearch>,
    /// The default networks, from the least effort to the greatest that may be called for.
    pub(crate) networks: Vec<GridSearch>,
    /// A single layer that starts from their scores, for the inputs that they do not see.
    pub(crate) correction: Option<GridSearch>,
    pub(crate) partition: Partition,
    pub(super) folds_take_turns: bool,
    /// Whether the verdict may try other settings, and look for leaks.
    pub(super) probes: bool,
    pub(super) open_options: OpenOptions,
    pub(super) backend: Backend,
    pub(super) notices: Vec<Notice>,
}

impl Plan {
    pub(super) fn new(
        settings: &Settings,
        dataset: &Dataset<'_>,
        partition: Partition,
    ) -> Result<Self> {
        let mut notices = partition.notices.clone();
        let style = Style::new(settings, &mut notices);
        if style.scaling == Scaling::Standard {
            notices.extend(dataset.schema.wild_notice());
            notices.extend(dataset.schema.logarithm_notice());
        }
        let mut plan = Self { notices, ..Self::by_hand(partition, settings, style, dataset)? };
        let can_choose = plan.partition.folds.count > 0 && dataset.labelled >= TINY;
        if can_choose && settings.hand_set().next().is_none() {
            plan.perceptron.iter_mut().for_each(|search| search.pick_the_penalty(dataset));
        }
        let names_its_model = style.is_plain || !settings.hidden.is_empty();
        match settings.model {
            ModelChoice::Network if dataset.schema.network_width() == 0 => {
                return Err(Error::Settings(message![
                    Setting::Model.to("network"),
                    " needs a column that is neither text nor sparse rows. For hidden layers on those, use ",
                    Setting::Hidden
                ]));
            }
            ModelChoice::Network => {
                plan.add_networks(settings, style, dataset)?;
                plan.perceptron = None;
            }
            ModelChoice::Auto if can_choose && !names_its_model => {
                if plan.can_add_networks(settings, dataset) {
                    plan.add_networks(settings, style, dataset)?;
                }
            }
            ModelChoice::Auto | ModelChoice::Linear => {}
        }
        Ok(plan)
    }

    /// A plan that only validates, on `folds` that are decided already.
    pub(super) fn of_a_quick_trial(
        settings: &Settings,
        dataset: &Dataset<'_>,
        folds: Folds,
    ) -> Result<Self> {
        let style = Style::new(settings, &mut Vec::new());
        let mut plan = Self::by_hand(Partition::plain(folds), settings, style, dataset)?;
        plan.perceptron.iter_mut().for_each(|search| search.refit = Refit::Never);
        Ok(plan)
    }

    /// One search, just as `settings` describe it.
    fn by_hand(
        partition: Partition,
        settings: &Settings,
        style: Style,
        dataset: &Dataset<'_>,
    ) -> Result<Self> {
        let folds = partition.folds.count;
        let width = dataset.schema.extent().width;
        if settings.patience.is_some() && folds == 0 {
            return Err(Error::Settings(message![
                Setting::Patience,
                " watches the validation loss, so it needs ",
                Setting::Validation,
                " or ",
                Setting::Folds,
            ]));
        }
        let holds_out_own_rows = folds > 0 && dataset.validation.is_none();
        let refits = holds_out_own_rows && (folds > 1 || style.refits_after_a_hold_out);
        let config = TrainConfig::new(settings, style, dataset, folds)?;
        let search = GridSearch::new(
            settings,
            config,
            dataset,
            if refits { Refit::AtOnce } else { Refit::Never },
        );
        limits::check_history(&search.config, folds.max(1) * search.candidates.len(), width)?;
        Ok(Self {
            perceptron: Some(search),
            networks: Vec::new(),
            correction: None,
            partition,
            folds_take_turns: dataset.table().rows() * dataset.schema.row_size()
                > MOST_CELLS_IN_PARALLEL,
            probes: style.validates_unasked && dataset.labelled >= TINY,
            open_options: settings.open_options(),
            backend: settings.backend.clone().with_precision(style.precision),
            notices: Vec::new(),
        })
    }

    /// Says why not, where that is worth a word.
    fn can_add_networks(&mut self, settings: &Settings, dataset: &Dataset<'_>) -> bool {
        let width = dataset.schema.network_width();
        let notice = match settings.hand_set().next() {
            _ if width == 0 => return false,
            Some(setting) => {
                let told = message![setting, " is set by hand, so trained only the single layer"];
                match settings.refused_by_the_network() {
                    Some(_) => Topic::Training.notice(told),
                    None => Topic::Training.guess(told, Setting::Model.to("network")),
                }
            }
            None if width > MOST_INPUTS_FOR_NETWORKS => {
                let guess = format!(
                    "With over {MOST_INPUTS_FOR_NETWORKS} inputs, trained only the single layer"
                );
                Topic::Training.guess(guess, Setting::Model.to("network"))
            }
            None => return true,
        };
        self.notices.push(notice);
        false
    }

    fn add_networks(
        &mut self,
        settings: &Settings,
        style: Style,
        dataset: &Dataset<'_>,
    ) -> Result<()> {
        let folds = self.partition.folds.count;
        let refit = self.first_search().refit.waiting_if(true);
        let own_refit = if self.folds_cover_all_rows() { Refit::Never } else { refit };
        let configs = self.first_search().config.for_networks(settings, dataset, folds);
        self.networks = configs
            .into_iter()
            .map(|config| GridSearch::new(settings, config, dataset, own_refit))
            .collect();
        self.perceptron.iter_mut().for_each(|search| search.refit = refit);
        if dataset.schema.has_rare_inputs() {
            let plain = settings.for_a_correction();
            let mut search = GridSearch::new(
                &plain,
                TrainConfig::new(&plain, style, dataset, folds)?,
                dataset,
                refit,
            );
            if folds > 0 {
                search.pick_the_penalty(dataset);
            }
            self.correction = Some(search);
        }
        Ok(())
    }

    fn searches(&self) -> impl Iterator<Item = &GridSearch> {
        self.perceptron.iter().chain(self.networks.first()).chain(&self.correction)
    }

    pub(crate) fn first_search(&self) -> &GridSearch {
        self.searches().next().expect("a plan trains a model")
    }

    pub(crate) fn trains_networks(&self) -> bool {
        !self.networks.is_empty()
    }

    /// Whether every row is trained on in most folds, so that their networks together need no refit.
    pub(super) fn folds_cover_all_rows(&self) -> bool {
        self.partition.folds.count > 1 && self.partition.unseen != Unseen::Later
    }

    /// Whether one encoding serves every fold. It never looks at the target, many words or categories take
    /// long to learn, and the networks of all folds become one model.
    pub(super) fn shares_an_encoding(&self, dataset: &Dataset<'_>) -> bool {
        dataset.schema.is_sparse()
            && dataset.validation.is_none()
            && self.partition.unseen != Unseen::Later
            || self.trains_networks() && self.folds_cover_all_rows()
    }

    /// How many rows it trains on at most, over all epochs of all runs of the least effort.
    pub(super) fn rows_in_all(&self) -> usize {
        self.searches().map(|search| search.rows_in_all(&self.partition.folds)).sum()
    }
}
