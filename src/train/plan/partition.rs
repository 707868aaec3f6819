//! Decides how a run is validated, and says so.

use super::rows::Rows;
use super::settings::{Settings, Split, Validation};
use crate::data::{self, Binding, Folds, Schema, Share, TINY, Table, Use};
use crate::error::{Error, Result};
use crate::text::{counted, quoted};

/// Above this many rows, one hold-out is precise enough.
const MOST_ROWS_FOR_FOLDS: usize = 50_000;
const FOLDS: usize = 5;
const HOLD_OUT: f64 = 0.2;

/// The rows dealt out, and the method in words if any are validated on.
pub(super) fn deal<'a>(
    table: &'a Table,
    schema: &'a Schema,
    settings: &'a Settings,
    notices: &mut Vec<String>,
) -> Result<(Rows<'a>, Option<String>)> {
    let tables = vec![(table, Binding::identity(schema.columns.len()))];
    let rows = Rows {
        tables,
        schema,
        answers: schema.answers.clone(),
        windows: 1,
        folds: Folds::none(schema.answers.iter()),
    };
    let labelled = rows.folds.rows(None, Use::Training).count();
    let timeline = schema.timeline.as_ref();
    let is_ordered = settings.split.map_or(timeline.is_some(), |split| split == Split::Ordered);
    let share = match &settings.validation {
        Validation::Table(other) => return with_table(rows, other, notices),
        Validation::None => return Ok((rows, None)),
        Validation::Auto if settings.split.is_none() && settings.textbook => {
            return Ok((rows, None));
        }
        Validation::Auto if settings.split.is_none() && labelled < TINY => {
            notices.push(format!(
                "With only {}, trained on all without validation (--folds overrules)",
                counted(labelled, "row")
            ));
            return Ok((rows, None));
        }
        Validation::Auto if is_ordered || labelled > MOST_ROWS_FOR_FOLDS => {
            Share::HoldOut(HOLD_OUT)
        }
        Validation::Auto => Share::Folds(FOLDS),
        &Validation::Fraction(fraction) => Share::HoldOut(fraction),
        &Validation::Folds(count) => Share::Folds(count),
    };

    let newest_first = timeline.is_some_and(|timeline| timeline.newest_first);
    let folds = match is_ordered {
        true => Folds::ordered(schema, share, newest_first),
        false => Folds::stratified(table, schema, share, settings.seed, notices),
    };
    let held = folds.rows(Some(0), Use::Validation).count();
    if folds.count == 0 || held == 0 || folds.rows(Some(0), Use::Training).next().is_none() {
        if let Validation::Auto = settings.validation {
            notices.push("No class has enough distinct rows to validate on, so trained on all without validation".into());
            return Ok((rows, None));
        }
        let problem = "there are too few rows in each class for that validation. Use fewer --folds, or --validation 0";
        return Err(Error::Settings(format!("{}: {problem}", table.heading.place())));
    }
    let end = if newest_first { "first" } else { "last" };
    if let Some(timeline) = timeline.filter(|_| settings.split.is_none()) {
        let column = quoted(&timeline.column);
        notices.push(format!("{column} runs in time order, so validated on the {end} rows, the latest (--split random overrules)"));
    }
    let method = match (share, is_ordered) {
        (Share::Folds(_), false) => format!("{}-fold cross-validation", folds.count),
        (Share::Folds(_), true) => {
            format!("{} folds in order, each after its training rows", folds.count)
        }
        (Share::HoldOut(_), false) => format!("{} held out", counted(held, "row")),
        (Share::HoldOut(_), true) => format!("the {end} {}", counted(held, "row")),
    };
    Ok((Rows { folds, ..rows }, Some(method)))
}

fn with_table<'a>(
    mut rows: Rows<'a>,
    other: &'a Table,
    notices: &mut Vec<String>,
) -> Result<(Rows<'a>, Option<String>)> {
    let (schema, file) = (rows.schema, other.heading.place());
    let binding =
        Binding::new(&schema.columns, rows.tables[0].0.heading.has_header, &other.heading)?;
    let (answers, skipped) =
        data::labelled_answers(other, &binding, &schema.target, schema.matching)?;
    notices.extend(
        other
            .notices()
            .iter()
            .chain(&binding.notices)
            .chain(&skipped)
            .map(|notice| format!("{file}: {notice}")),
    );
    rows.folds = rows.folds.with_validation(answers.iter());
    rows.answers = rows.answers.stacked(&answers);
    rows.tables.push((other, binding));
    let held = rows.folds.rows(Some(0), Use::Validation).count();
    Ok((rows, Some(format!("{} of {file}", counted(held, "row")))))
}
