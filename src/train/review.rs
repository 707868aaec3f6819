//! Gathers what the curves do not show: the grounds for the verdict, what drives the model, and how
//! far it errs.

use super::contest::Entry;
use super::periods::{self, Period};
use super::plan::Plan;
use super::run::Trained;
use super::settings::Settings;
use super::study::Study;
use super::{hardness, importance, probe};
use crate::data::{self, Leak};
use crate::error::Result;
use crate::message::{Notice, Topic};
use crate::model::{Answer, Decision};
use crate::score::{Diagnosis, Findings, Importance, Unseen};
use crate::trained::Spread;

pub(super) struct Review {
    pub(super) diagnosis: Diagnosis,
    pub(super) importance: Vec<Importance>,
    pub(super) spread: Option<Spread>,
    pub(super) periods: Vec<Period>,
    pub(super) notices: Vec<Notice>,
}

impl Review {
    pub(super) fn new(
        settings: &Settings,
        study: &Study<'_>,
        plan: &Plan,
        entry: &Entry<'_>,
        refit: Option<&Trained>,
    ) -> Result<Self> {
        let (schema, recipe, trial) = (&study.schema, &entry.course.recipe, entry.choice.trial());
        let (rivals, leak) = rayon::join(
            || probe::rivals(settings, study, plan, trial),
            || plan.probes.then(|| data::find_leak(study.table(), schema)).flatten(),
        );
        let findings = Findings {
            circumstances: trial.circumstances,
            scores: &trial.scores,
            curve: trial.scored_curve(),
            training: &trial.training,
            is_validated: trial.validation.is_some(),
            picks_the_likeliest: recipe.decision == Decision::Likeliest && !recipe.balances,
            has_met_the_network: plan.challenger.is_some(),
            rivals: &rivals?,
            wild_target: schema.facts[schema.target.position]
                .wild
                .as_ref()
                .map(|wild| wild.description()),
            leak: leak.as_ref().map(Leak::names),
        };
        let notice = |leak: Leak| Topic::Columns.notice(leak.description());
        let has_errors =
            study.answer() == Answer::Number && trial.validation.is_some() && !trial.has_diverged();
        let features = &refit.unwrap_or(&entry.folds[0]).features;
        let spread = has_errors
            .then(|| hardness::spread(study, &trial.tally, features, plan.partition.unseen));
        Ok(Self {
            periods: match plan.partition.unseen {
                Unseen::Later => periods::of(study, &trial.tally, recipe.objective),
                _ => Vec::new(),
            },
            spread: spread.transpose()?.flatten(),
            diagnosis: findings.review(trial.diagnosis.clone()),
            importance: importance::of(study, plan, entry)?,
            notices: leak.map(notice).into_iter().collect(),
        })
    }
}
