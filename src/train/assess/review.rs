//! Gathers the grounds for the verdict, and what drives the model.

use super::leaks::is_suspect;
use super::periods::Period;
use super::rivals::rivals;
use super::{importance, periods};
use crate::common::{Notice, Result, Topic};
use crate::data;
use crate::data::is_truth_table;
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
        let suspected = match &leak {
            Some(leak) => is_suspect(leak, settings, context)?,
            None => false,
        };
        // A formula that may be a law is still worth a word.
        let notice = leak
            .as_ref()
            .filter(|leak| suspected || leak.could_be_a_law())
            .map(|leak| Topic::Columns.notice(leak.description()));
        let checks = Checks {
            wild_target: schema.facts[schema.target.position]
                .wild
                .as_ref()
                .map(|wild| wild.description()),
            leak: leak.filter(|_| suspected),
            rivals: rivals?,
            with_usual_penalty: selection.with_usual_penalty.clone(),
            is_truth_table: trial.validation.is_none() && is_truth_table(dataset.table(), schema),
            has_met_the_network: plan.trains_networks(),
            has_lists: schema.has_lists(),
            has_own_threshold: config.decision != Decision::Likeliest || config.balances,
        };
        Ok(Self {
            periods: match plan.partition.unseen {
                Unseen::Later => periods::of(dataset, &trial.tally, config.objective),
                _ => Vec::new(),
            },

            diagnosis: trial.reviewed(&plan.open_options, &checks),
            importance: importance::of(context, config, trial)?,
            notices: notice.into_iter().collect(),
        })
    }
}
