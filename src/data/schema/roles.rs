//! Decides whether a column is used, and as what.

use super::evidence::Evidence;
use super::kind::Inferred;
use super::name::Name;
use super::overrides::ColumnOverride;
use super::{groups, kind, prose, words};
use crate::common::{Notice, Result, Setting, Topic, quoted};
use crate::data::limits::TINY;
use crate::data::table::{Heading, Role};

/// Why a column is left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(super) enum Reason {
    #[strum(to_string = "it numbers the rows")]
    RowNumber,
    #[strum(to_string = "it only re-spells the target")]
    Target,
    #[strum(to_string = "it looks like an id")]
    Id,
    #[strum(to_string = "it is short text or an id: most of its values differ")]
    FreeText,
    #[strum(to_string = "it is the same in every row")]
    Constant,
    #[strum(to_string = "it is empty")]
    Empty,
    #[strum(to_string = "the settings say so")]
    Asked,
}

pub(super) struct RoleDecision {
    /// What it would be used as.
    pub(super) kind: Role,
    pub(super) left_out: Option<Reason>,
    /// Of how its kind was guessed.
    pub(super) notice: Option<Notice>,
}

impl RoleDecision {
    pub(super) fn to_use_as(kind: Role) -> Self {
        Self { kind, left_out: None, notice: None }
    }
}

pub(super) fn decide(column: &Evidence<'_>, asked: Option<ColumnOverride>) -> Result<RoleDecision> {
    // A column that is left out whatever its cells are may hold stray words, and stops nothing.
    let left_out = |reason| {
        let kind = kind::infer(column).map_or(Role::Categorical, |inferred| inferred.role);
        Ok(RoleDecision { kind, left_out: Some(reason), notice: None })
    };
    let used = |Inferred { role, notice }| Ok(RoleDecision { kind: role, left_out: None, notice });
    match asked {
        Some(ColumnOverride::Ignore) => left_out(Reason::Asked),
        _ if column.has_pairs() => used(Role::Sparse.into()),
        None | Some(ColumnOverride::Keep) if is_dates(column) => used(Role::Date.into()),
        Some(ColumnOverride::Keep) if names_things(column) => used(Role::Categorical.into()),
        Some(ColumnOverride::Keep) => used(kind::infer(column)?),
        Some(ColumnOverride::Use(Role::Numeric)) => used(kind::numbers_with_gaps(column)),
        Some(ColumnOverride::Use(role)) => used(role.into()),
        None if prose::is_text(column) => {
            let took = format!("Took {} as text, to learn from its words", quoted(column.name()));
            used(Inferred {
                role: Role::Text,
                notice: Some(Topic::Columns.guess(took, Setting::Ignore)),
            })
        }
        None if let Some(reason) = useless(column) => left_out(reason),
        None => {
            let inferred =
                if names_things(column) { Role::Categorical.into() } else { kind::infer(column)? };
            misleading(column, inferred.role).map_or_else(|| used(inferred), left_out)
        }
    }
}

/// With nothing else to learn from, a count or a copy of the target is the feature.
pub(super) fn keep_one(decisions: &mut [RoleDecision]) {
    if decisions.iter().any(|decision| decision.left_out.is_none()) {
        return;
    }
    let is_alone = decisions.len() == 1;
    let is_usable = |decision: &&mut RoleDecision| match decision.left_out {
        Some(Reason::RowNumber | Reason::Target) => true,
        Some(Reason::Id) => decision.kind == Role::Numeric && is_alone,
        _ => false,
    };
    if let Some(best) =
        decisions.iter_mut().filter(is_usable).max_by_key(|decision| decision.left_out)
    {
        best.left_out = None;
    }
}

fn useless(column: &Evidence<'_>) -> Option<Reason> {
    let profile = column.profile;
    if profile.filled() == 0 {
        Some(Reason::Empty)
    } else if profile.distinct() == 1 && profile.filled() == profile.rows {
        Some(Reason::Constant)
    } else if numbers_the_rows(column) {
        Some(Reason::RowNumber)
    } else if is_id(column) {
        Some(Reason::Id)
    } else {
        None
    }
}

/// Why to leave out a column of this `kind`.
fn misleading(column: &Evidence<'_>, kind: Role) -> Option<Reason> {
    let profile = column.profile;
    let is_free_text =
        kind == Role::Categorical && profile.is_mostly_distinct() && profile.distinct() > TINY / 2;
    if is_tiny(column) {
        None
    } else if column.respells_target() {
        Some(Reason::Target)
    } else {
        is_free_text.then_some(Reason::FreeText)
    }
}

/// Whether it holds ids that repeat. Even as numbers, those are categories.
fn names_things(column: &Evidence<'_>) -> bool {
    let profile = column.profile;
    groups::is_named_as_id(column)
        && profile.is_whole
        && profile.distinct() > 2
        && !profile.is_mostly_distinct()
}

fn is_tiny(column: &Evidence<'_>) -> bool {
    column.profile.rows < TINY
}

/// Whether it has no name, as R and pandas write row names, or one such as `index` or `order_no`.
fn is_named_as_row_number(column: &Evidence<'_>) -> bool {
    let name = Name::new(column.name());
    let is_unnamed = name.is_blank() || column.name() == Heading::default_name(column.index);
    column.table.heading.has_header && is_unnamed
        || name.starts_with(words::UNNAMED)
        || column.name().starts_with(words::STORED_INDEX)
        || name.ends_with(words::ROW_NUMBERS)
}

fn numbers_the_rows(column: &Evidence<'_>) -> bool {
    if !column.profile.counts_rows() || column.profile.rows <= 2 {
        return false;
    }
    let is_named = Name::new(column.name()).says_id() || is_named_as_row_number(column);
    is_named || !is_tiny(column) && !column.predicts_a_number()
}

fn is_id(column: &Evidence<'_>) -> bool {
    let profile = column.profile;
    if !profile.is_whole {
        return false;
    }
    let is_unique = profile.distinct_share() > 0.9;
    let is_named_id = Name::new(column.name()).says_id()
        && (is_unique || profile.distinct() > TINY && profile.is_mostly_distinct());
    let is_serial_number = is_named_as_row_number(column) && profile.distinct_share() > 0.99;
    let is_long_code = is_unique && column.leads_with_long_numbers();
    is_named_id || !is_tiny(column) && (is_serial_number || is_long_code)
}

/// A few dates are as good as categories.
fn is_dates(column: &Evidence<'_>) -> bool {
    !is_tiny(column) && column.profile.distinct() > 4 && column.date_format.is_some()
}
