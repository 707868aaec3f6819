//! Which questions a table raises, and a plan for the expert that answers each. `docs/groups-and-time.md` gives the reasons.

mod ids;
mod loss;
mod spelling;
mod time;

use super::dataset::Dataset;
use super::plan::{AskedGroups, AskedTime, Partition, Plan, Question};
use super::settings::{Settings, Split};
use crate::common::Result;
use crate::data::{Pick, Role, Treatment};

pub(crate) use ids::proven_groups;
pub(crate) use loss::with_its_loss;
pub(crate) use spelling::with_phrases_as_text;

/// A question about known groups needs so many validated rows. About their later rows, it also needs
/// this share of all rows, or it would say little of the table.
const FEWEST_KNOWN_ROWS: usize = 10;
const LEAST_KNOWN_SHARE: f64 = 0.05;

/// All that is needed to train and score one expert.
pub(super) struct ExpertPlan<'a> {
    pub(super) question: Question,
    /// With the columns as this expert uses them.
    pub(super) dataset: Dataset<'a>,
    pub(super) plan: Plan,
}

/// In the order in which the model gives them rows. The last takes all that are left.
pub(super) fn expert_plans<'a>(
    settings: &Settings,
    dataset: &Dataset<'a>,
) -> Result<Vec<ExpertPlan<'a>>> {
    let mut partitions =
        Vec::from_iter(questions(settings, dataset).into_iter().filter_map(|question| {
            let partition = Partition::new(settings, dataset, question)?;
            is_worth_asking(question, &partition, dataset).then_some((question, partition))
        }));
    if partitions.last().is_none_or(|(last, _)| last.groups == AskedGroups::Known) {
        let groups = if dataset.schema.structure.groups.is_some() {
            AskedGroups::New
        } else {
            AskedGroups::Any
        };
        partitions = vec![(
            Question { groups, time: AskedTime::Same },
            Partition::without_enough_rows(settings, dataset)?,
        )];
    }

    let structure = &dataset.schema.structure;
    let with_ids = structure
        .groups
        .as_ref()
        .map(|groups| dataset.with_schema(dataset.schema.treating(groups.column, Treatment::Ids)));
    let for_question = |question: Question| {
        with_ids.as_ref().filter(|_| question.groups == AskedGroups::Known).unwrap_or(dataset)
    };
    let later = partitions.iter().find(|(question, partition)| {
        question.time == AskedTime::Later && partition.folds.count > 0
    });
    let timeline = structure.timeline.as_deref().filter(|_| later.is_some() && !settings.textbook);
    let trend = match later.zip(timeline) {
        Some(((question, partition), timeline)) => {
            time::for_later_rows(settings, for_question(*question), partition, timeline)?
        }
        None => Treatment::Plain,
    };
    let planned = |(question, partition): (Question, Partition)| {
        let mut dataset = for_question(question).clone();
        if let Some(timeline) = timeline {
            // A new group's rows may well be later ones.
            let treatment =
                match question.time == AskedTime::Later || question.groups == AskedGroups::New {
                    true => trend.clone(),
                    false => time::for_the_same_period(settings, &dataset, &partition, timeline)?,
                };
            dataset = dataset.with_schema(dataset.schema.treating(timeline.parts[0], treatment));
        }
        Ok(ExpertPlan { question, plan: Plan::new(settings, &dataset, partition)?, dataset })
    };
    partitions.into_iter().map(planned).collect()
}

fn questions(settings: &Settings, dataset: &Dataset<'_>) -> Vec<Question> {
    use AskedGroups::{Any, Known, New};
    use AskedTime::{Later, Same};
    let schema = &dataset.schema;
    let timeline = schema.structure.timeline.as_ref().filter(|_| settings.may_split_by_time());
    // An expert for the period of training must be able to tell it from later ones.
    let tells_the_time = timeline.is_some_and(|timeline| {
        let is_read = |&part: &usize| {
            matches!(schema.columns[part].role, Role::Numeric | Role::Categorical | Role::Date)
        };
        timeline.parts.iter().any(is_read)
            && (!timeline.is_in_days || schema.columns[timeline.parts[0]].role != Role::Categorical)
    });
    let is_ordered = settings.split == Some(Split::Ordered);
    let times: &[AskedTime] = match timeline {
        Some(_) if tells_the_time && !settings.textbook => &[Same, Later],
        Some(_) => &[Later],
        None if is_ordered => &[Later],
        None => &[Same],
    };
    let at_each_time = |groups| times.iter().map(move |&time| Question { groups, time });
    let Some(groups) = &schema.structure.groups else { return at_each_time(Any).collect() };
    let names_both = [&settings.columns.group, &settings.columns.time]
        .iter()
        .all(|pick| matches!(pick, Pick::Column(_)));
    let new = Question {
        groups: New,
        time: if is_ordered || names_both && timeline.is_some() { Later } else { Same },
    };
    let uses_ids = groups.is_a_feature && !settings.textbook && (timeline.is_some() || !is_ordered);
    at_each_time(Known).filter(|_| uses_ids).chain([new]).collect()
}

fn is_worth_asking(question: Question, partition: &Partition, dataset: &Dataset<'_>) -> bool {
    let rows = partition.folds.validated().count();
    let least = if question.time == AskedTime::Later {
        (LEAST_KNOWN_SHARE * dataset.labelled as f64) as usize
    } else {
        0
    };
    question.groups != AskedGroups::Known
        || partition.folds.count == 0
        || dataset.validation.is_some()
        || rows >= least.max(FEWEST_KNOWN_ROWS)
}
