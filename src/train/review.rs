//! Gathers what the curves do not show, for the verdict.

use super::choice::Trial;
use super::plan::{Plan, Recipe};
use super::probe;
use super::settings::Settings;
use super::study::Study;
use crate::data::{self, Leak};
use crate::error::Result;
use crate::message::{Notice, Topic};
use crate::model::Decision;
use crate::score::{Diagnosis, Findings};

pub(super) struct Review {
    pub(super) diagnosis: Diagnosis,
    pub(super) notices: Vec<Notice>,
}

impl Review {
    pub(super) fn new(
        settings: &Settings,
        study: &Study<'_>,
        plan: &Plan,
        recipe: &Recipe,
        trial: &Trial,
    ) -> Result<Self> {
        let schema = &study.schema;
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
        Ok(Self {
            diagnosis: findings.review(trial.diagnosis.clone()),
            notices: leak.map(notice).into_iter().collect(),
        })
    }
}
