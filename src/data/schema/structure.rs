//! Settles what keeps rows from being dealt out freely: their groups, and their time.

use super::evidence::Evidence;
use super::groups::Groups;
use super::overrides::ColumnOverride;
use super::roles::RoleDecision;
use super::time::Timeline;
use super::{groups, time};
use crate::common::{Error, Result, Setting, message, quoted};
use crate::data::limits::TINY;
use crate::data::table::{ColumnOptions, Pick, Role};
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Structure {
    pub(crate) groups: Option<Arc<Groups>>,
    pub(crate) timeline: Option<Arc<Timeline>>,
    /// Without groups, the columns that may yet prove to be ids, if their rows say so.
    pub(crate) may_be_ids: Vec<usize>,
}

impl Structure {
    /// Of `columns`, all but the target, whose `decisions` it changes where a column makes groups.
    pub(super) fn new(
        columns: &[Evidence<'_>],
        decisions: &mut [RoleDecision],
        overrides: &[Option<ColumnOverride>],
        options: &ColumnOptions,
    ) -> Result<Self> {
        let is_tiny = columns[0].profile.rows < TINY;
        let timeline = match &options.time {
            Pick::Infer if !is_tiny => time::infer(columns),
            Pick::Infer | Pick::None => None,
            Pick::Column(name) => Some(asked_timeline(columns, name)?),
        };
        // One that is used as the user asks, or is all there is to learn from, stays a feature.
        let features = decisions.iter().filter(|decision| decision.left_out.is_none()).count();
        let is_needed = |decision: &RoleDecision| decision.left_out.is_none() && features == 1;
        let may_group = |(column, decision): &(&Evidence<'_>, &RoleDecision)| {
            !is_tiny
                && !is_needed(decision)
                && matches!(overrides[column.index], None | Some(ColumnOverride::Ignore))
        };
        let candidates = || columns.iter().zip(&*decisions).filter(may_group);
        let found = match &options.group {
            Pick::Column(name) => Some(Groups::of(picked(columns, name, Setting::Group)?)),
            _ => groups::by_name(candidates().map(|(column, _)| column)),
        };
        let is_open = |(column, decision): &(&Evidence<'_>, &RoleDecision)| {
            let is_time =
                timeline.as_ref().is_some_and(|timeline| timeline.parts.contains(&column.index));
            let is_used = decision.left_out.is_none()
                && matches!(decision.kind, Role::Numeric | Role::Categorical);
            found.is_none()
                && options.group == Pick::Infer
                && is_used
                && !is_time
                && groups::may_be_an_id(column)
        };
        let may_be_ids = candidates().filter(is_open).map(|(column, _)| column.index).collect();

        let mut structure = Self { groups: None, timeline: timeline.map(Arc::new), may_be_ids };
        if let Some(groups) = found {
            let place = columns.partition_point(|column| column.index < groups.column);
            if options.group != Pick::None {
                decisions[place] = RoleDecision::to_use_as(Role::Group);

                let is_a_feature = overrides[groups.column] != Some(ColumnOverride::Ignore);
                structure.groups = Some(Arc::new(Groups { is_a_feature, ..groups }));
            } else if !groups.by_prefix && overrides[groups.column].is_none() {
                decisions[place] = RoleDecision::to_use_as(Role::Categorical);
            }
        }
        Ok(structure)
    }
}

fn picked<'a>(
    columns: &'a [Evidence<'a>],
    name: &str,
    setting: Setting,
) -> Result<&'a Evidence<'a>> {
    let index = columns[0].table.heading.find(name)?;
    let is_the_target = || {
        Error::Settings(message![
            setting,
            format!(" names {}, which is the target, its weight or its exposure", quoted(name))
        ])
    };
    columns.iter().find(|column| column.index == index).ok_or_else(is_the_target)
}

fn asked_timeline(columns: &[Evidence<'_>], name: &str) -> Result<Timeline> {
    let timeline = time::of(picked(columns, name, Setting::Time)?, columns);
    let mut known = timeline.moments.iter().filter(|moment| !moment.is_nan());
    let first = known.next();
    if known.any(|moment| Some(moment) != first) {
        return Ok(timeline);
    }
    let problem =
        format!(" names {}, which has no two dates or numbers to put in order", quoted(name));
    Err(Error::Settings(message![Setting::Time, problem]))
}
