//! Gathers the grounds for the verdict, and what drives the model.

use super::periods::Period;
use super::rivals::rivals;
use super::{importance, periods};
use crate::common::{Notice, Result, Topic};
use crate::data;
use crate::data::{Leak, is_truth_table};
use crate::model::Decision;
use crate::score::{Checks, Diagnosis, Importance, Unseen};
use crate::train::context::FitContext;
use crate::train::select::Selection;
use crate::train::settings::Settings;

pub(crate) struct Review {
    pub(crate) diagnosis: Diagnosis,
    pub(crate) importance: Vec<Importance>,

    pub(crate) periods: Vec<Period>,
    pub(crate) notices: Vec<Notice>,
}

impl Review {
    pub(crate) fn new(
        settings: &Settings,
        context: &FitContext<'_>,
        selection: &Selection<'_>,
    ) -> Result<Self> {
        let FitContext { dataset, plan, .. } = *context;
        let schema = &dataset.schema;
        let config = &selection.search.config;
        let trial = selection.trial();
        let (rivals, leak) = rayon::join(
            || rivals(settings, context, trial),
            || plan.probes.then(|| data::find_leak(dataset.table(), schema)).flatten(),
        );
        let checks = Checks {
            wild_target: schema.facts[schema.target.position]
                .wild
                .as_ref()
                .map(|wild| wild.description()),
            leak,
            rivals: rivals?,
            with_usual_penalty: selection.with_usual_penalty.clone(),
            is_truth_table: trial.validation.is_none() && is_truth_table(dataset.table(), schema),
            has_met_the_network: plan.trains_networks(),
            has_lists: schema.has_lists(),
            has_own_threshold: config.decision != Decision::Likeliest || config.balances,
        };
        let notice = |leak: &Leak| Topic::Columns.notice(leak.description());
        Ok(Self {
            periods: match plan.partition.unseen {
                Unseen::Later => periods::of(dataset, &trial.tally, config.objective),
                _ => Vec::new(),
            },

            diagnosis: trial.reviewed(&plan.open_options, &checks),
            importance: importance::of(context, config, trial)?,
            notices: checks.leak.as_ref().map(notice).into_iter().collect(),
        })
    }
}
