//! Gives each column of a table its role, and says what was guessed.

mod dates;
mod profile;
mod roles;
mod target;

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cell::Matching;
use super::encoder::Binding;
use super::heading::Heading;
use super::limits;
use super::table::Table;
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::precision::Real;
use crate::shape::Shape;
use crate::text::{counted, listed, quoted};
use profile::Profile;
use roles::{Candidate, Reason};

pub(crate) use dates::Timeline;
pub(crate) use roles::TINY;
pub(crate) use target::Target;
pub use target::Task;

/// Overrules what would be inferred about the columns. Each is a name or a position from 1.
#[derive(Clone, Debug, Default)]
pub struct ColumnOptions {
    /// What to predict. By default, the last column.
    pub target: Option<String>,
    /// By default, classes for text or for at most 20 distinct whole numbers.
    pub task: Option<Task>,
    /// The class that is 1, of two. By default, the later one in sorted order.
    pub positive: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to use even though they look like ids, free text or the target. Their rare
    /// values are not pooled.
    pub keep: Vec<String>,
    /// Columns to use as categories.
    pub categorical: Vec<String>,
    /// Columns to use as numbers. Words in them are missing values.
    pub numeric: Vec<String>,
    /// When two spellings are the same label or category.
    pub matching: Matching,
}

/// What a column is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// A feature that is a number.
    Numeric,
    /// A feature with one input for each of its values.
    Categorical,
    /// What is predicted.
    Target,
    /// Left out.
    Ignored,
}

/// A column of the training table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    /// From the header, or `column 1` and so on.
    pub name: String,
    /// What it is used for.
    pub role: Role,
    /// Why it is left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Column {
    pub(crate) fn is_feature(&self) -> bool {
        matches!(self.role, Role::Numeric | Role::Categorical)
    }
}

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

/// The lower-case words of a name such as `PassengerId` or `order_date`.
fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' '));
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    spaced.to_lowercase().split_whitespace().map(str::to_owned).collect()
}

/// What the user said of one column.
#[derive(Clone, Copy, PartialEq)]
enum Wish {
    Ignore,
    Keep,
    Use(Role),
}

fn wishes(heading: &Heading, options: &ColumnOptions, target: usize) -> Result<Vec<Option<Wish>>> {
    let mut wishes = vec![None; heading.names.len()];
    for (option, columns, wish) in [
        ("--keep", &options.keep, Wish::Keep),
        ("--categorical", &options.categorical, Wish::Use(Role::Categorical)),
        ("--numeric", &options.numeric, Wish::Use(Role::Numeric)),
        ("--ignore", &options.ignore, Wish::Ignore),
    ] {
        for column in columns {
            let index = heading.find(column)?;
            let refuse = |why: &str| {
                Err(Error::Settings(format!(
                    "{option} names {}, which {why}",
                    quoted(&heading.names[index])
                )))
            };
            match (wishes[index].replace(wish), wish) {
                _ if index == target => {
                    return refuse("is the target. --task says how to read that");
                }
                (None, _) | (Some(Wish::Keep), Wish::Use(_)) => {}
                (Some(earlier), _) if earlier == wish => {}
                _ => return refuse("another option gives another role"),
            }
        }
    }
    Ok(wishes)
}

/// A column's kind, why it would be left out, and a notice of how its kind was guessed.
struct Decision {
    kind: Role,
    reason: Option<Reason>,
    notice: Option<String>,
}

fn decide(candidate: &Candidate<'_>, wish: Option<Wish>) -> Result<Decision> {
    let reason = match wish {
        None => candidate.useless(),
        Some(wish) => (wish == Wish::Ignore).then_some(Reason::Asked),
    };
    let (kind, notice) = match wish {
        Some(Wish::Use(Role::Numeric))
            if let Some((place, word)) = &candidate.profile.first_stray =>
        {
            let words = counted(candidate.profile.strays, "word");
            (
                Role::Numeric,
                Some(format!(
                    "Took {words} as missing values, the first being {} at {place}",
                    quoted(word)
                )),
            )
        }
        Some(Wish::Use(kind)) => (kind, None),
        _ if reason.is_some() => {
            (candidate.kind().map_or(Role::Categorical, |(kind, _)| kind), None)
        }
        _ => candidate.kind()?,
    };
    let reason = reason.or_else(|| candidate.misleading(kind).filter(|_| wish.is_none()));
    Ok(Decision { kind, reason, notice: notice.filter(|_| reason.is_none()) })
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
        notices: &mut Vec<String>,
    ) -> Result<Self> {
        let (heading, matching) = (&table.heading, options.matching);
        let width = heading.names.len();
        if width < 2 {
            return Err(heading.place().error("there is only one column, and training needs a feature and a target. If the cells were not split, use --separator"));
        }
        let position =
            options.target.as_deref().map_or(Ok(width - 1), |name| heading.find(name))?;
        if options.target.is_none() {
            notices.push(format!(
                "Took the last column, {}, as the target (--target overrules)",
                quoted(&heading.names[position])
            ));
        }
        let wishes = wishes(heading, options, position)?;
        let target = Target::infer(
            table,
            position,
            &Profile::new(table, position, matching, None),
            options,
            notices,
        )?;
        let answers = answers(table, &target, position, matching)?;
        target.check_last_label(table, &answers)?;
        let profile = |index| Profile::new(table, index, matching, Some(&answers));
        let profiles: Vec<Profile> = (0..width).into_par_iter().map(profile).collect();
        notices.extend(unlabelled_notice(&answers));

        let classes = target.classes.len();
        let features: Vec<usize> = (0..width).filter(|&index| index != position).collect();
        let decisions = features.par_iter().map(|&index| {
            decide(
                &Candidate {
                    table,
                    index,
                    profile: &profiles[index],
                    answers: &answers,
                    classes,
                    matching,
                },
                wishes[index],
            )
        });
        let decisions: Vec<Result<Decision>> = decisions.collect();
        let mut decisions: Vec<Decision> = decisions.into_iter().collect::<Result<_>>()?;
        // With nothing else to learn from, a count or a copy of the target is the feature.
        if decisions.iter().all(|decision| decision.reason.is_some()) {
            let is_usable = |d: &&mut Decision| {
                d.reason <= Some(Reason::Target)
                    || d.reason == Some(Reason::Id) && d.kind == Role::Numeric && width == 2
            };
            let best =
                decisions.iter_mut().filter(is_usable).max_by_key(|decision| decision.reason);
            best.into_iter().for_each(|decision| decision.reason = None);
        }

        let mut columns: Vec<Column> = (heading.names.iter())
            .map(|name| Column { name: name.clone(), role: Role::Target, reason: None })
            .collect();
        let mut left_out: BTreeMap<Reason, Vec<&str>> = BTreeMap::new();
        for (&index, decision) in features.iter().zip(decisions) {
            columns[index].role = decision.reason.map_or(decision.kind, |_| Role::Ignored);
            columns[index].reason = decision.reason.map(|reason| reason.text().to_owned());
            decision
                .reason
                .into_iter()
                .for_each(|reason| left_out.entry(reason).or_default().push(&heading.names[index]));
            notices.extend(decision.notice);
        }
        let left_out: Vec<String> =
            (left_out.into_iter().filter(|&(reason, _)| reason != Reason::Asked))
                .map(|(reason, names)| {
                    format!("Left out {}: {} (--keep overrules)", listed(names), reason.text())
                })
                .collect();
        let used = || features.iter().filter(|&&index| columns[index].role != Role::Ignored);
        if used().next().is_none() {
            return Err(heading
                .place()
                .error(format!("no column is left to learn from. {}", left_out.join(". "))));
        }
        notices.extend(left_out);

        let is_time = |&&index: &&usize| {
            let profile = &profiles[index];
            dates::is_dates(table, index, profile)
                || profile.strays == 0 && dates::is_numeric_time(&heading.names[index], profile)
        };
        Ok(Self {
            cardinalities: used().map(|&index| profiles[index].distinct()).collect(),
            timeline: features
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

/// Each row's answer, from the column at `position` of `table`. Class numbers fit in `f32`.
fn answers(table: &Table, target: &Target, position: usize, matching: Matching) -> Result<Matrix> {
    fn collect<T: Real>(
        table: &Table,
        answers: impl Fn(usize) -> Result<Vec<f64>> + Sync,
    ) -> Result<Matrix> {
        Matrix::try_build(Shape::new(table.rows(), 1), |all: &mut [T]| {
            let fill = |(index, part): (usize, &mut [T])| {
                part.iter_mut()
                    .zip(answers(index)?)
                    .for_each(|(slot, answer)| *slot = T::nearest(answer));
                Ok(())
            };
            let outcomes = table.split_by_block(all).into_par_iter().enumerate().map(fill);
            outcomes.collect::<Vec<_>>().into_iter().collect()
        })
    }
    let of_block =
        |index: usize| target.answers(&table.heading, &table.blocks[index], position, matching);
    match target.task() {
        Task::Classification => collect::<f32>(table, of_block),
        Task::Regression => collect::<f64>(table, of_block),
    }
}

fn unlabelled_notice(answers: &Matrix) -> Option<String> {
    let count = answers.iter().filter(|answer| answer.is_nan()).count();
    (count > 0).then(|| format!("Skipped {} with no label", counted(count, "row")))
}

/// The answers of a table to score on, which must have some, and a notice of the rows without.
pub(crate) fn labelled_answers(
    table: &Table,
    binding: &Binding,
    target: &Target,
    matching: Matching,
) -> Result<(Matrix, Option<String>)> {
    let (place, name) = (table.heading.place(), quoted(&target.name));
    let Some(position) = binding.find(target.position) else {
        return Err(place.error(format!("scoring needs the target, {name}, which this file lacks")));
    };
    let answers = answers(table, target, position, matching)?;
    if answers.iter().all(f64::is_nan) {
        return Err(place.error(format!("no row has a value of the target, {name}")));
    }
    let notice = unlabelled_notice(&answers);
    Ok((answers, notice))
}
