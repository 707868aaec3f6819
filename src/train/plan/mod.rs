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
    /// The models to train. The first is kept unless a later one proves better.
    pub(crate) searches: Vec<GridSearch>,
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
        }
        let mut plan = Self { notices, ..Self::by_hand(partition, settings, style, dataset)? };
        let can_choose = plan.partition.folds.count > 0 && dataset.labelled >= TINY;
        if can_choose && settings.hand_set().next().is_none() {
            plan.searches[0].pick_the_penalty(dataset);
        }
        let names_its_model = style.is_plain || !settings.hidden.is_empty();
        match settings.model {
            ModelChoice::Network if dataset.schema.network_width() == 0 => {
                return Err(Error::Settings(message![
                    Setting::Model.to("network"),
                    " reads neither text nor sparse rows, and there is nothing else. For hidden layers on those, use ",
                    Setting::Hidden
                ]));
            }
            ModelChoice::Network => plan.searches[0] = plan.networks(settings, dataset),
            ModelChoice::Auto if can_choose && !names_its_model => {
                plan.add_challenger(settings, dataset)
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
        plan.searches[0].refit = Refit::Never;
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
            searches: vec![search],
            partition,
            folds_take_turns: dataset.table().rows() * dataset.schema.row_size()
                > MOST_CELLS_IN_PARALLEL,
            probes: style.validates_unasked && dataset.labelled >= TINY,
            open_options: settings.open_options(),
            backend: settings.backend.clone().with_precision(style.precision),
            notices: Vec::new(),
        })
    }

    fn add_challenger(&mut self, settings: &Settings, dataset: &Dataset<'_>) {
        if dataset.schema.network_width() == 0 {
            return;
        }
        if let Some(setting) = settings.hand_set().next() {
            let told = message![setting, " is set by hand, so trained only the single layer"];
            return self.notices.push(match settings.refused_by_the_network() {
                Some(_) => Topic::Training.notice(told),
                None => Topic::Training.guess(told, Setting::Model.to("network")),
            });
        }
        if dataset.schema.network_width() > MOST_INPUTS_FOR_NETWORKS {
            let guess = format!(
                "With over {MOST_INPUTS_FOR_NETWORKS} inputs, trained only the single layer"
            );
            return self.notices.push(Topic::Training.guess(guess, Setting::Model.to("network")));
        }
        self.searches.push(self.networks(settings, dataset));
        self.searches[0].refit = self.searches[0].refit.waiting_if(true);
    }

    fn networks(&self, settings: &Settings, dataset: &Dataset<'_>) -> GridSearch {
        let config = self.searches[0].config.for_networks(
            settings,
            dataset.labelled,
            self.partition.folds.count,
        );
        let refit = if self.folds_cover_all_rows() {
            Refit::Never
        } else {
            self.searches[0].refit.waiting_if(true)
        };
        GridSearch::new(settings, config, dataset, refit)
    }

    pub(crate) fn trains_networks(&self) -> bool {
        self.searches.iter().any(|search| search.config.ensemble().is_some())
    }

    /// Whether every row is trained on in most folds, so that their networks together need no refit.
    pub(super) fn folds_cover_all_rows(&self) -> bool {
        self.partition.folds.count > 1 && self.partition.unseen != Unseen::Later
    }

    /// Whether one encoding serves every fold. It never looks at the target, and many words or categories take long to learn.
    pub(super) fn shares_an_encoding(&self, dataset: &Dataset<'_>) -> bool {
        dataset.schema.is_sparse()
            && dataset.validation.is_none()
            && self.partition.unseen != Unseen::Later
    }

    /// How many rows it trains on at most, over all epochs of all runs.
    pub(super) fn rows_in_all(&self) -> usize {
        self.searches.iter().map(|search| search.rows_in_all(&self.partition.folds)).sum()
    }
}
