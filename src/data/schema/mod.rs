//! Gives each column of a table its role, and says what was guessed.

mod answers;
mod dates;
mod evidence;
mod kind;
mod name;
mod profile;
mod roles;
mod target;
mod wishes;

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::cell::Matching;
use super::column::{Column, ColumnOptions, Role};
use super::heading::Heading;
use super::limits;
use super::table::Table;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::message::{Notice, Topic, message};
use crate::setting::Setting;
use crate::text::{listed, quoted};
use evidence::Evidence;
use profile::Profile;
use roles::{Decision, Reason};
use wishes::Wish;

pub(crate) use answers::labelled_answers;
pub(crate) use dates::Timeline;
pub(crate) use roles::TINY;
pub(crate) use target::Target;

pub(crate) struct Schema {
    pub(crate) columns: Vec<Column>,
    pub(crate) target: Target,
    pub(crate) matching: Matching,
    /// Columns whose words are missing values, because the user says that they are numbers.
    pub(crate) lenient: Vec<usize>,
    /// Columns whose rare values the user wants apart.
    pub(crate) unpooled: Vec<usize>,
    /// Each row's class number or value, or NaN where it has no label.
    pub(crate) answers: Matrix,
    /// About how many values each feature has.
    pub(crate) cardinalities: Vec<usize>,
    pub(crate) timeline: Option<Timeline>,
}

impl Schema {
    /// About how many inputs its features make.
    pub(crate) fn estimated_width(&self) -> usize {
        let features = self.columns.iter().filter(|column| column.is_feature());
        let width = |(column, &values): (&Column, &usize)| {
            if column.role == Role::Numeric { 1 } else { values.min(limits::CATEGORIES) }
        };
        features.zip(&self.cardinalities).map(width).sum()
    }

    pub(crate) fn infer(
        table: &Table,
        options: &ColumnOptions,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let (heading, matching) = (&table.heading, options.matching);
        let width = heading.names.len();
        let position = target_position(heading, options, notices)?;
        let wishes = wishes::wishes(heading, options, position)?;
        let profile = Profile::new(table, position, matching, None);
        let target = Target::infer(table, position, &profile, options, notices)?;
        let answers = answers::answers(table, &target, position, matching)?;
        target.check_last_label(table, &answers)?;
        notices.extend(answers::unlabelled_notice(&answers));

        let profile = |index| Profile::new(table, index, matching, Some(&answers));
        let profiles: Vec<Profile> = (0..width).into_par_iter().map(profile).collect();
        let others: Vec<usize> = (0..width).filter(|&index| index != position).collect();
        let decide = |&index: &usize| {
            let (profile, classes) = (&profiles[index], target.classes.len());
            let column = Evidence { table, index, profile, answers: &answers, classes, matching };
            roles::decide(&column, wishes[index])
        };
        let decisions: Vec<Result<Decision>> = others.par_iter().map(decide).collect();
        let mut decisions: Vec<Decision> = decisions.into_iter().collect::<Result<_>>()?;
        roles::keep_one(&mut decisions);
        let columns = columns(heading, others.iter().copied().zip(decisions), notices)?;

        let is_time = |&&index: &&usize| {
            let profile = &profiles[index];
            dates::is_dates(table, index, profile)
                || profile.strays == 0 && dates::is_numeric_time(&heading.names[index], profile)
        };
        let used = (0..width).filter(|&index| columns[index].is_feature());
        Ok(Self {
            cardinalities: used.map(|index| profiles[index].distinct()).collect(),
            timeline: others
                .iter()
                .filter(is_time)
                .find_map(|&index| dates::timeline(table, index)),
            unpooled: options
                .keep
                .iter()
                .map(|column| heading.find(column))
                .collect::<Result<_>>()?,
            lenient: (0..width)
                .filter(|&index| wishes[index] == Some(Wish::Use(Role::Numeric)))
                .collect(),
            columns,
            target,
            matching,
            answers,
        })
    }
}

fn target_position(
    heading: &Heading,
    options: &ColumnOptions,
    notices: &mut Vec<Notice>,
) -> Result<usize> {
    let [_, .., last] = &heading.names[..] else {
        return Err(heading.place().error(message![
            "there is only one column, and training needs a feature and a target",
            ". If the cells were not split, use ",
            Setting::Separator,
        ]));
    };
    if let Some(target) = &options.target {
        return heading.find(target);
    }
    let took = format!("Took the last column, {}, as the target", quoted(last));
    notices.push(Topic::Target.guess(took, Setting::Target));
    Ok(heading.names.len() - 1)
}

/// Every column with its role. The one without a decision is the target.
fn columns(
    heading: &Heading,
    decisions: impl Iterator<Item = (usize, Decision)>,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Column>> {
    let mut columns: Vec<Column> =
        heading.names.iter().map(|name| Column::new(name, Role::Target)).collect();
    let mut left_out: BTreeMap<Reason, Vec<&str>> = BTreeMap::new();
    for (index, decision) in decisions {
        notices.extend(decision.notice);
        columns[index].role = decision.kind;
        if let Some(reason) = decision.left_out {
            columns[index].role = Role::Ignored;
            columns[index].reason = Some(reason.text().to_owned());
            left_out.entry(reason).or_default().push(&heading.names[index]);
        }
    }
    left_out.remove(&Reason::Asked);
    let left_out = left_out.into_iter().map(|(reason, names)| {
        Topic::Columns
            .guess(format!("Left out {}: {}", listed(names), reason.text()), Setting::Keep)
    });
    if !columns.iter().any(Column::is_feature) {
        let problem = message!["no column is left to learn from"];
        let problem =
            left_out.fold(problem, |problem, notice| message![problem, ". ", notice.message]);
        return Err(heading.place().error(problem));
    }
    notices.extend(left_out);
    Ok(columns)
}
