//! Gathers the grounds for the verdict, and what drives the model.

use super::importance::{Reliance, reliance};
use super::leaks::is_suspect;
use super::periods;
use super::periods::Period;
use super::rivals::rivals;
use super::structure::structure_notices;
use crate::common::{Notice, Result, Topic, quoted};
use crate::data;
use crate::data::is_truth_table;
use crate::model::{Answer, Decision};
use crate::score::{Checks, Diagnosis, Importance, OnlyKnownGroups, Unseen};
use crate::train::context::FitContext;
use crate::train::plan::AskedGroups;
use crate::train::select::{TrainedExpert, TrainedExperts, Trial};
use crate::train::settings::Settings;

pub(crate) struct Review {
    pub(crate) diagnosis: Diagnosis,
    pub(crate) importance: Vec<Importance>,
    /// For each expert.
    pub(crate) reliances: Vec<Reliance>,

    pub(crate) periods: Vec<Period>,
    pub(crate) notices: Vec<Notice>,
}

impl Review {
    pub(crate) fn new(settings: &Settings, experts: &TrainedExperts<'_>) -> Result<Self> {
        let TrainedExpert { context, selection, question } = experts.main();
        let FitContext { dataset, plan, .. } = **context;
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
        let of_expert = |(place, TrainedExpert { context, selection, question }): (
            usize,
            &TrainedExpert<'_>,
        )| {
            let tells_of_the_id = question.groups == AskedGroups::Known
                && experts.main().question.groups == AskedGroups::New;
            match place == experts.main || tells_of_the_id || dataset.answer() == Answer::Number {
                true => reliance(context, &selection.search.config, selection.trial()),
                false => Ok(Reliance::default()),
            }
        };
        let reliances: Vec<Reliance> =
            experts.all.iter().enumerate().map(of_expert).collect::<Result<_>>()?;
        let has_skill = |trial: &Trial| trial.skill.is_some_and(|skill| skill.low > 0.0);
        let groups =
            schema.structure.groups.as_ref().zip(experts.known_groups().zip(experts.new_groups()));
        let only_known = groups
            .filter(|(_, (known, new))| has_skill(known) && !has_skill(new))
            .map(|(groups, _)| OnlyKnownGroups {
                id: quoted(&schema.columns[groups.column].name),
                are_scored: question.groups == AskedGroups::Known,
            });
        let checks = Checks {
            only_known,
            against_naive: None,
            wild_target: schema.facts[schema.target.position]
                .wild
                .as_ref()
                .map(|wild| wild.description()),
            leak: leak.filter(|_| suspected),
            rivals: rivals?,
            with_usual_penalty: selection.with_usual_penalty.clone(),
            truth_table_accuracy: (trial.validation.is_none()
                && is_truth_table(dataset.table(), schema))
            .then(|| trial.scores.headline()),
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
            importance: importance_of_all(experts, &reliances),
            reliances,
            notices: structure_notices(settings, experts).into_iter().chain(notice).collect(),
        })
    }
}

/// That of the main expert. If that is for new groups, it has the id's importance to the known ones too.
fn importance_of_all(experts: &TrainedExperts<'_>, reliances: &[Reliance]) -> Vec<Importance> {
    let schema = &experts.main().context.dataset.schema;
    let mut all = reliances[experts.main].importance.clone();
    if let Some(groups) = schema
        .structure
        .groups
        .as_ref()
        .filter(|_| experts.main().question.groups == AskedGroups::New)
    {
        let id = &schema.columns[groups.column].name;
        all.extend(reliances[0].importance.iter().find(|entry| entry.column == *id).cloned());
        all.sort_by(|a, b| b.loss_increase.total_cmp(&a.loss_increase));
    }
    all
}
