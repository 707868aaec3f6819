//! What is known of each column from the whole table, and what a user should hear of that.

use rayon::prelude::*;

use super::extent::Extent;
use super::overrides::ColumnOverride;
use super::survey::Survey;
use super::target::Target;
use super::transform::Transform;
use super::wild;
use super::wild::Outliers;
use crate::common::{Notice, Setting, Topic, counted, listed, quoted};
use crate::data::limits::TINY;
use crate::data::table::{Column, Convention, DateFormat, Marks, Role, Strays, Table, Task, Unit};
use crate::data::{limits, text};
use crate::numeric::{Matrix, Range};

/// What encoding needs to know of a column, from the whole table.
#[derive(Clone)]
pub(crate) struct Facts {
    pub(crate) convention: Convention,
    /// About how many values it has.
    pub(crate) distinct: usize,
    pub(crate) extent: Extent,
    /// Of each sort, if it is text.
    pub(crate) most_terms: usize,
    /// Whether the user wants its rare values apart, and its wild ones as they are.
    pub(crate) is_kept: bool,
    pub(crate) transform: Transform,
    pub(crate) wild: Option<Outliers>,
    pub(crate) date_format: Option<DateFormat>,
    pub(crate) treatment: Treatment,
}

/// How a column that gives the rows their groups or their time is used, for one question.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Treatment {
    #[default]
    Plain,
    /// Each value that two rows have gets an input of its own.
    Ids,
    /// A later time counts as the last one of training.
    HeldTrend,
    /// A date gives only its cycles, and a number nothing.
    WithoutTrend,
    /// A date also gives a flag for each period between these edges, in days since 1970.
    Periods(Vec<f64>),
}

impl Facts {
    /// Where its values count in full.
    pub(crate) fn ordinary(&self) -> Range {
        self.wild.as_ref().map_or(Range::ALL, |wild| wild.ordinary)
    }
}

pub(super) fn gather(
    table: &Table,
    columns: &[Column],
    surveys: Vec<Survey>,
    target: &Target,
    answers: &Matrix,
    overrides: &[Option<ColumnOverride>],
    kept: &[usize],
) -> Vec<Facts> {
    let codes = codes(columns, &surveys);
    let most_terms = text::MOST_TERMS.min(limits::TEXT_WEIGHTS / 2 / target.classes.len().max(1));
    let facts = |(index, Survey { mut convention, profile, date_format, .. }): (usize, Survey)| {
        let role = columns[index].role;
        let is_kept = kept.contains(&index);
        let amounts = (target.task() == Task::Regression).then_some(answers);
        let transform = match role {
            Role::Exposure => Transform::of_exposures(table, index, &convention),
            Role::Numeric if !is_kept => Transform::of_numbers(table, index, &convention, amounts),
            _ => Transform::None,
        };
        let gap = match role {
            _ if is_kept || !transform.is_none() || profile.rows < TINY => None,
            Role::Target if target.task() == Task::Regression => Some(wild::TARGET_GAP),
            Role::Numeric => Some(wild::FEATURE_GAP),
            _ => None,
        };
        let wild = gap.and_then(|gap| wild::find(table, index, &convention, &profile, gap));
        // A file's code means "missing" in any column of numbers that never had it as a value.
        for &code in
            codes.iter().filter(|&&code| role == Role::Numeric && !profile.range().contains(code))
        {
            if !convention.missing_numbers.contains(&code) {
                convention.missing_numbers.push(code);
            }
        }
        if overrides[index] == Some(ColumnOverride::Use(Role::Numeric)) {
            convention.strays = Strays::Missing;
        }
        if !matches!(role, Role::Categorical | Role::Group) {
            convention.apart.clear();
        }
        let extent = Extent::of(table, index, role, profile.distinct(), most_terms);
        let distinct = if role == Role::Sparse { usize::MAX } else { profile.distinct() };
        Facts {
            convention,
            distinct,
            extent,
            most_terms,
            is_kept,
            transform,
            wild,
            date_format,
            treatment: Treatment::Plain,
        }
    };
    surveys.into_par_iter().enumerate().map(facts).collect()
}

fn used<'a>(
    columns: &'a [Column],
    surveys: &'a [Survey],
) -> impl Iterator<Item = (&'a Column, &'a Survey)> {
    columns
        .iter()
        .zip(surveys)
        .filter(|(column, _)| column.is_feature() || column.role == Role::Target)
}

/// The numbers that were found to mean "missing", in any column that is used.
fn codes(columns: &[Column], surveys: &[Survey]) -> Vec<f64> {
    let mut codes: Vec<f64> =
        used(columns, surveys).flat_map(|(_, survey)| survey.codes.clone()).collect();
    codes.sort_by(f64::total_cmp);
    codes.dedup();
    codes
}

pub(super) fn notices(columns: &[Column], surveys: &[Survey]) -> Vec<Notice> {
    let names = |has: fn(&Survey) -> bool| {
        let names: Vec<&str> = used(columns, surveys)
            .filter(|(_, survey)| has(survey))
            .map(|(column, _)| column.name.as_str())
            .collect();
        (!names.is_empty()).then(|| listed(names))
    };
    let coded = names(|survey| !survey.codes.is_empty()).map(|names| {
        let codes: Vec<String> = codes(columns, surveys).iter().map(f64::to_string).collect();
        let cells =
            counted(used(columns, surveys).map(|(_, survey)| survey.coded_cells).sum(), "cell");
        let took = format!("Took {} as missing, in {cells} of {names}", codes.join(" and "));
        Topic::Values.guess(took, Setting::Missing.to("none"))
    });
    let with_na = names(|survey| survey.convention.marks == Marks::AllButNa).map(|names| {
        Topic::Values.guess(
            format!("Took NA as one of the two-letter codes of {names}"),
            Setting::Missing.to("NA"),
        )
    });
    let cased = names(|survey| survey.is_cased).map(|names| {
        Topic::Values.notice(format!(
            "Kept apart the common values of {names} that differ only in letter case"
        ))
    });
    let variants = used(columns, surveys).filter(|(column, survey)| {
        matches!(column.role, Role::Categorical | Role::Target)
            && !survey.convention.apart.is_empty()
    });
    let variants = variants.map(|(column, survey)| {
        let apart = listed(&survey.convention.apart);
        Topic::Values
            .notice(format!("Kept {apart} of {} apart from other spellings", quoted(&column.name)))
    });
    let notations = used(columns, surveys).flat_map(notation_notices);
    [coded, with_na, cased]
        .into_iter()
        .flatten()
        .chain(variants)
        .chain(notations)
        .chain(used(columns, surveys).filter_map(undated_notice))
        .collect()
}

/// Says how the words of a column of numbers were read.
fn notation_notices((column, survey): (&Column, &Survey)) -> Vec<Notice> {
    let Some(notation) = survey
        .convention
        .notation
        .as_ref()
        .filter(|_| matches!(column.role, Role::Numeric | Role::Target))
    else {
        return Vec::new();
    };
    let name = quoted(&column.name);
    let unit = match &notation.unit {
        Unit::None => None,
        Unit::Named(unit) | Unit::Leading(unit) => {
            Some(format!("Read {name} as numbers of {}", quoted(unit)))
        }
        Unit::Abbreviated => {
            Some(format!("Read k, M and B in {name} as thousands, millions and billions"))
        }
        Unit::Seconds => Some(format!("Read {name} as lengths of time, in seconds")),
    };
    let bounds = (survey.profile.bounds > 0).then(|| {
        format!(
            "Took the bound as the value, in {} of {name} such as <1 or 10+",
            counted(survey.profile.bounds, "cell")
        )
    });
    unit.into_iter().chain(bounds).map(|text| Topic::Values.notice(text)).collect()
}

fn undated_notice((column, survey): (&Column, &Survey)) -> Option<Notice> {
    let cells = listed(survey.undated.never.iter().chain(&survey.undated.unread));
    let took = || format!("Took {cells} as missing, among the dates of {}", quoted(&column.name));
    (column.role == Role::Date && !cells.is_empty()).then(|| Topic::Values.notice(took()))
}
