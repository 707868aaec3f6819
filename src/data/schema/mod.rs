//! Gives each column of a table its role, and says what was guessed.

mod answers;
mod contrast;
mod dating;
mod evidence;
mod extent;
mod facts;
mod flow;
mod group_effect;
mod groups;
mod kind;
mod labels;
mod leak;
mod missing;
mod name;
mod nominees;
mod overrides;
mod periods;
mod phrases;
mod profile;
mod prose;
mod quantities;
mod related;
mod roles;
mod structure;
mod subject;
mod survey;
mod target;
mod time;
mod transform;
mod variants;
mod weights;
mod wild;
mod words;

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::limits;
use super::table::{Column, ColumnOptions, Heading, Pick, Role, Table};
use crate::common::{Notice, Result, Setting, Topic, listed, message, overruled_by, quoted};
use crate::numeric::Matrix;
use evidence::Evidence;
use overrides::ColumnOverride;
use roles::{Reason, RoleDecision};
use subject::Subject;
use survey::Survey;

pub(crate) use answers::Labels;
pub(crate) use extent::Extent;
pub(crate) use facts::{Facts, Treatment};
pub(crate) use group_effect::{GroupSums, MOST_INDICATORS, indicate};
pub(crate) use groups::Groups;
pub(crate) use leak::{Leak, find_leak};
pub(crate) use nominees::{Nominee, nominees, ranks_by_value};
pub(crate) use periods::period_edges;
pub(crate) use phrases::phrase_columns;
pub(crate) use related::related_columns;
pub(crate) use structure::Structure;
pub(crate) use target::Target;
pub(crate) use time::{PART_RADIX, Timeline, is_named_as_a_period, part_value};
pub(crate) use transform::Transform;
pub(crate) use weights::Weights;

#[derive(Clone)]
pub(crate) struct Schema {
    pub(crate) columns: Vec<Column>,
    /// For each of `columns`.
    pub(crate) facts: Vec<Facts>,
    pub(crate) target: Target,
    /// Each row's class number or value, or NaN where it has no label.
    pub(crate) answers: Matrix,
    pub(crate) weights: Weights,
    pub(crate) structure: Structure,
}

impl Schema {
    /// The columns that are features, with their positions.
    pub(crate) fn features(&self) -> impl Iterator<Item = (usize, &Column, &Facts)> {
        let all = self.columns.iter().zip(&self.facts).enumerate();
        all.filter(|(_, (column, _))| column.is_feature())
            .map(|(index, (column, facts))| (index, column, facts))
    }

    /// The same, with the columns at these `positions` left out.
    pub(crate) fn without(&self, positions: &[usize]) -> Self {
        let mut schema = self.clone();
        positions.iter().for_each(|&position| schema.columns[position].role = Role::Ignored);
        schema
    }

    /// The same, with this `treatment` of the column at `position`.
    pub(crate) fn treating(&self, position: usize, treatment: Treatment) -> Self {
        let mut schema = self.clone();
        let facts = &mut schema.facts[position];
        match (&treatment, &self.structure.groups) {
            (Treatment::Ids, Some(groups)) => {
                schema.columns[position].role = Role::Categorical;
                facts.distinct = groups.count;
                facts.extent = Extent { width: groups.count, entries: 1 };
                facts.convention.is_prefix = groups.by_prefix;
            }
            (Treatment::Periods(edges), _) => {
                facts.extent.width += edges.len();
                facts.extent.entries += edges.len();
            }
            _ => {}
        }
        facts.treatment = treatment;
        schema
    }

    /// The same, with its rows in these `groups`.
    pub(crate) fn grouped_by(&self, groups: Groups) -> Self {
        let mut schema = self.clone();
        schema.columns[groups.column] = Column::new(&self.columns[groups.column].name, Role::Group);
        schema.structure.groups = Some(groups.into());
        schema
    }

    /// That of all its features.
    pub(crate) fn extent(&self) -> Extent {
        self.features().map(|(_, _, facts)| facts.extent).sum()
    }

    /// Whether a feature is text or a list of pairs.
    pub(crate) fn has_lists(&self) -> bool {
        self.columns.iter().any(|column| column.role.is_a_list())
    }

    pub(crate) fn has_text(&self) -> bool {
        self.columns.iter().any(|column| column.role == Role::Text)
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.has_lists() || self.extent().is_mostly_zeros()
    }

    /// About how many numbers an encoded row holds.
    pub(crate) fn row_size(&self) -> usize {
        if self.is_sparse() { self.extent().entries } else { self.extent().width }
    }

    /// About how many of its inputs the default networks would see.
    pub(crate) fn network_width(&self) -> usize {
        let seen = self
            .features()
            .filter(|(_, column, _)| !column.role.is_a_list() && column.role != Role::Exposure);
        seen.map(|(_, _, facts)| facts.extent.width.min(limits::NETWORK_CATEGORIES)).sum()
    }

    /// Whether it has text, or values so many that the networks cannot see them all.
    pub(crate) fn has_rare_inputs(&self) -> bool {
        self.has_lists()
            || self.features().any(|(_, _, facts)| facts.extent.width > limits::MANY_VALUES)
    }

    /// The position of the column that the target is proportional to.
    pub(crate) fn exposure(&self) -> Option<usize> {
        self.columns.iter().position(|column| column.role == Role::Exposure)
    }

    /// Names the columns whose logarithms are taken.
    pub(crate) fn logarithm_notice(&self) -> Option<Notice> {
        let logged = self
            .features()
            .filter(|(_, _, facts)| matches!(facts.transform, Transform::Log { .. }));
        let names = listed(logged.map(|(_, column, _)| &column.name));
        (!names.is_empty()).then(|| {
            Topic::Values.guess(
                format!("Took the logarithm of {names}, whose values span many decades"),
                Setting::Keep,
            )
        })
    }

    /// Names the wild cell of the first column that has any, the target before all, and the other columns.
    pub(crate) fn wild_notice(&self) -> Option<Notice> {
        let places =
            [self.target.position].into_iter().chain(self.features().map(|(place, ..)| place));
        let mut wild = places.filter_map(|place| {
            Some((&self.columns[place].name, self.facts[place].wild.as_ref()?))
        });
        let mut text = format!("{}, so its effect was capped", wild.next()?.1.description());
        let others = listed(wild.map(|(name, _)| name));
        if !others.is_empty() {
            text += &format!(", as were wild cells of {others}");
        }
        Some(Topic::Values.guess(text, Setting::Keep))
    }

    pub(crate) fn infer(
        table: &Table,
        options: &ColumnOptions,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let heading = &table.heading;
        let position = target_position(table, options, notices)?;
        let mut overrides = overrides::overrides(heading, options, position)?;
        if let Some(query) = overrides.last_mut().filter(|_| heading.has_queries) {
            // Each file numbers its queries afresh, so they can only make groups.
            query.get_or_insert(ColumnOverride::Ignore);
        }
        let subject = Subject { table, index: position, answers: None };
        let mut own_survey = match overrides[position] {
            Some(ColumnOverride::Keep) => Survey::as_written(subject, options),
            _ => Survey::new(subject, options),
        };
        let target = Target::infer(subject, &mut own_survey, options, notices)?;
        let mut answers = answers::answers(table, &target, position)?;
        target.check_last_label(table, &answers)?;
        notices.extend(answers::unlabelled_notice(&answers));
        let weight =
            overrides.iter().position(|&asked| asked == Some(ColumnOverride::Use(Role::Weight)));
        let weights = match weight {
            Some(column) => weights(table, column, &target, &mut answers)?,
            None => Weights::default(),
        };

        let mut others: Vec<usize> =
            (0..heading.names.len()).filter(|&index| index != position).collect();
        let survey = |&index: &usize| {
            Survey::new(Subject { table, index, answers: Some(&answers) }, options)
        };
        let mut surveys: Vec<Survey> = others.par_iter().map(survey).collect();
        surveys.insert(position, own_survey);
        let exposure =
            overrides.iter().position(|&asked| asked == Some(ColumnOverride::Use(Role::Exposure)));
        let set_apart = [(weight, Role::Weight), (exposure, Role::Exposure)]
            .into_iter()
            .filter_map(|(index, role)| Some((index?, role)));
        others.retain(|&index| set_apart.clone().all(|(other, _)| other != index));
        if others.is_empty() {
            return Err(heading.place().error(
                "no column is left to learn from, beside the target and its weights or exposures",
            ));
        }
        let evidence = |&index: &usize| {
            let survey = &surveys[index];
            Evidence {
                table,
                index,
                profile: &survey.profile,
                convention: &survey.convention,
                answers: &answers,
                classes: target.classes.len(),
                date_format: survey.date_format,
                has_distinct_numerals: survey.has_distinct_numerals,
            }
        };
        let evidence: Vec<Evidence<'_>> = others.par_iter().map(evidence).collect();
        let decide = |column: &Evidence<'_>| roles::decide(column, overrides[column.index]);
        let decisions: Vec<Result<RoleDecision>> = evidence.par_iter().map(decide).collect();
        let mut decisions: Vec<RoleDecision> = decisions.into_iter().collect::<Result<_>>()?;
        roles::keep_one(&mut decisions);
        let time = match &options.time {
            Pick::Column(name) => Some(heading.find(name)?),
            _ => None,
        };
        for (column, decision) in evidence.iter().zip(&decisions) {
            let is_used = decision.kind == Role::Date && decision.left_out.is_none()
                || time == Some(column.index);
            if let Some(format) = column.date_format.filter(|_| is_used) {
                dating::check_order(Subject { index: column.index, ..subject }, format)?;
            }
        }
        let structure = Structure::new(&evidence, &mut decisions, &overrides, options)?;

        let set_apart = set_apart.map(|(index, role)| (index, RoleDecision::to_use_as(role)));
        let columns =
            columns(heading, others.iter().copied().zip(decisions).chain(set_apart), notices)?;

        notices.extend(facts::notices(&columns, &surveys));
        let kept: Vec<usize> =
            options.keep.iter().map(|column| heading.find(column)).collect::<Result<_>>()?;
        let facts = facts::gather(table, &columns, surveys, &target, &answers, &overrides, &kept);

        Ok(Self { columns, facts, target, answers, weights, structure })
    }
}

/// Those in `column`, if they leave something to learn.
fn weights(table: &Table, column: usize, target: &Target, answers: &mut Matrix) -> Result<Weights> {
    let weights = Weights::read(table, column, answers)?;
    let place = table.heading.place();
    let mut counted = answers.iter().filter(|answer| !answer.is_nan());
    let first = counted.next();
    if counted.all(|answer| Some(answer) == first) {
        let what = if target.classes.is_empty() { "value" } else { "class" };
        return Err(place.error(format!(
            "every row with a weight has the same {what}, so there is nothing to learn"
        )));
    }
    Ok(weights)
}

fn target_position(
    table: &Table,
    options: &ColumnOptions,
    notices: &mut Vec<Notice>,
) -> Result<usize> {
    let heading = &table.heading;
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
    if heading.has_queries {
        return Ok(heading.names.len() - 2);
    }
    // Texts often stand after their labels.
    let is_a_text = |index: usize| {
        prose::has_sentences(table, index)
            && Survey::new(Subject { table, index, answers: None }, options)
                .profile
                .is_mostly_distinct()
    };
    if let Some(index) = (0..heading.names.len())
        .rev()
        .find(|&index| !is_a_text(index))
        .filter(|index| index + 1 < heading.names.len())
    {
        let took = format!(
            "Took the last column that is not text, {}, as the target",
            quoted(&heading.names[index])
        );
        notices.push(Topic::Target.guess(took, Setting::Target));
        return Ok(index);
    }
    let took = format!("Took the last column, {}, as the target", quoted(last));
    notices.push(Topic::Target.guess(took, Setting::Target));
    Ok(heading.names.len() - 1)
}

/// Every column with its role. The one without a decision is the target.
fn columns(
    heading: &Heading,
    decisions: impl Iterator<Item = (usize, RoleDecision)>,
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
            columns[index].reason = Some(reason.to_string());
            left_out.entry(reason).or_default().push(&heading.names[index]);
        }
    }
    left_out.remove(&Reason::Asked);
    let left_out = left_out.into_iter().map(|(reason, names)| {
        let left_out = format!("Left out {}: {reason}", listed(names));
        match reason {
            Reason::FreeText => Topic::Columns.notice(message![
                left_out,
                overruled_by(Setting::Keep),
                ". ",
                Setting::Text,
                " learns from its spelling"
            ]),
            _ => Topic::Columns.guess(left_out, Setting::Keep),
        }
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
