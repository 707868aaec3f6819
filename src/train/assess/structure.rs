//! Says what was found of groups and time, and how to overrule it.

use crate::common::{Notice, Setting, Topic, counted, quoted};
use crate::data::{Pick, Treatment};
use crate::score::Unseen;
use crate::train::plan::AskedGroups;
use crate::train::select::TrainedExperts;
use crate::train::settings::Settings;

pub(super) fn structure_notices(settings: &Settings, experts: &TrainedExperts<'_>) -> Vec<Notice> {
    let main = experts.main();
    let schema = &main.context.dataset.schema;
    let name = |column: usize| quoted(&schema.columns[column].name);
    let mut notices = Vec::new();
    if let Some(groups) =
        schema.structure.groups.as_ref().filter(|_| settings.columns.group == Pick::Infer)
    {
        let part = if groups.by_prefix { "the start of " } else { "" };
        let took = format!(
            "Took {part}{} as the id of {}",
            name(groups.column),
            counted(groups.count, "group")
        );
        let has = |groups| experts.all.iter().any(|expert| expert.question.groups == groups);
        let consequence = match (has(AskedGroups::Known), has(AskedGroups::New)) {
            (true, true) => "so the model has one answer for those and another for new ones",
            (true, false) => "which the model learns from",
            _ => "and the model answers known and new ones alike",
        };
        notices.push(
            Topic::Validation.guess(format!("{took}, {consequence}"), Setting::Group.to("none")),
        );
    }
    let is_guessed = settings.split.is_none() && settings.columns.time == Pick::Infer;
    if let Some(timeline) = schema
        .structure
        .timeline
        .as_ref()
        .filter(|_| main.context.plan.partition.unseen == Unseen::Later)
    {
        let position = timeline.parts[0];
        let guess = format!(
            "{} says when each row happened, so validated on the latest rows",
            name(position)
        );
        notices
            .extend(is_guessed.then(|| Topic::Validation.guess(guess, Setting::Time.to("none"))));
        if matches!(
            schema.facts[position].treatment,
            Treatment::HeldTrend | Treatment::WithoutTrend
        ) {
            let told = format!(
                "A trend in {} did not clearly help on later rows, so none is carried on to them",
                name(position)
            );
            notices.push(Topic::Training.notice(told));
        }
    }
    notices
}
