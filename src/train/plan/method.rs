//! Chooses the question that validation answers: new rows, new groups, or the future.

use std::borrow::Cow;

use crate::common::{Notice, Setting, Topic, counted, message, overruled_by, quoted};
use crate::data::{Groups, Pick, Structure};
use crate::train::dataset::Dataset;
use crate::train::settings::{Settings, Split};

pub(super) enum SplitMethod<'a> {
    Random,
    Grouped(&'a Groups),
    /// By when each row happened or, without that, by the order of the file.
    Ordered {
        moments: Option<Cow<'a, [f64]>>,
    },
}

impl<'a> SplitMethod<'a> {
    pub(super) fn new(settings: &Settings, structure: &'a Structure) -> Self {
        let moments = structure.timeline.as_ref().map(|timeline| &timeline.moments[..]);
        let is_asked = settings.split == Some(Split::Ordered)
            || matches!(settings.columns.time, Pick::Column(_));
        match &structure.groups {
            Some(groups) if is_asked => {
                Self::Ordered { moments: Some(first_moments(groups, moments).into()) }
            }
            Some(groups) => Self::Grouped(groups),
            None if is_asked || moments.is_some() && settings.split.is_none() => {
                Self::Ordered { moments: moments.map(Cow::from) }
            }
            None => Self::Random,
        }
    }

    /// The column whose time it goes by.
    pub(super) fn time(&self, structure: &Structure) -> Option<usize> {
        let timeline = structure.timeline.as_ref().filter(|_| matches!(self, Self::Ordered { .. }));
        timeline.map(|timeline| timeline.column)
    }

    /// Says what was guessed, and how to ask the other question.
    pub(super) fn notice(&self, settings: &Settings, dataset: &Dataset<'_>) -> Option<Notice> {
        let structure = &dataset.schema.structure;
        let name = |column: usize| &dataset.schema.columns[column].name;
        let time = structure.timeline.as_ref().map(|timeline| name(timeline.column));
        let Some(groups) = &structure.groups else {
            let is_guessed = settings.split.is_none() && settings.columns.time == Pick::Infer;
            let guess = format!(
                "{} says when each row happened, so validated on the latest rows",
                quoted(time?)
            );
            return is_guessed.then(|| Topic::Validation.guess(guess, Setting::Time.to("none")));
        };
        let id = quoted(name(groups.column));
        let part = if groups.by_prefix { "the start of " } else { "" };
        let kept = format!(
            "Kept rows that share {part}{id} in one fold, so the score is for new ones beyond these {}",
            counted(groups.count, "group")
        );
        let overrule = overruled_by(Setting::Group.to("none"));
        let is_guessed = settings.columns.group == Pick::Infer;
        Some(Topic::Validation.notice(match time.filter(|_| matches!(self, Self::Grouped(_))) {
            Some(time) if is_guessed => message![
                kept,
                overrule,
                ". For the future of these same groups, use ",
                Setting::Time.to(time)
            ],
            Some(time) => message![
                kept,
                ". For the future of these same groups, use only ",
                Setting::Time.to(time)
            ],
            None if is_guessed => message![kept, overrule],
            None => return None,
        }))
    }
}

/// For each row, when its group began, so that the newest groups are validated on, whole.
fn first_moments(groups: &Groups, moments: Option<&[f64]>) -> Vec<f64> {
    let mut firsts = vec![f64::NAN; groups.count];
    for (row, &group) in groups.of_row.iter().enumerate() {
        let first = &mut firsts[group as usize];
        *first = first.min(moments.map_or(row as f64, |moments| moments[row]));
    }
    groups.of_row.iter().map(|&group| firsts[group as usize]).collect()
}
