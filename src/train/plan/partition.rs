//! Decides which rows score a model, and says so.

use super::question::{AskedGroups, AskedTime, Question};
use super::style::Style;
use crate::common::{Error, Notice, Result, Setting, Topic, counted, message, quoted};
use crate::data::{Folds, Groups, Pick, Share, TINY, Use};
use crate::score::Unseen;
use crate::train::dataset::Dataset;
use crate::train::settings::{Settings, Validation};

/// Above this many rows, one hold-out is precise enough.
const MOST_ROWS_FOR_FOLDS: usize = 50_000;
const FOLDS: usize = 5;
const HOLD_OUT: f64 = 0.2;
/// Later rows count as so many stretches of time, within each of which errors go together. With fewer
/// than the second number, they count one by one.
const STRETCHES: (usize, usize) = (16, 5);

/// The rows, dealt into folds.
pub(crate) struct Partition {
    pub(crate) folds: Folds,
    /// Which rows are validated on, in words, if any are.
    pub(crate) description: Option<String>,
    pub(crate) unseen: Unseen,
    /// For each row, the group or the stretch of time with which it errs. Empty if rows err alone.
    pub(crate) clusters: Vec<u32>,
    pub(crate) notices: Vec<Notice>,
}

impl Partition {
    /// `None` if too few rows are left to ask that `question`.
    pub(crate) fn new(
        settings: &Settings,
        dataset: &Dataset<'_>,
        question: Question,
    ) -> Option<Self> {
        let schema = &dataset.schema;
        let mut notices = Vec::new();
        let Some(share) = share(settings, dataset.labelled, question, &mut notices) else {
            return Some(Self { notices, ..Self::of_whole_tables(dataset) });
        };
        let timeline =
            schema.structure.timeline.as_ref().filter(|_| question.time == AskedTime::Later);
        let moments = timeline.map(|timeline| &timeline.moments[..]);
        let groups = schema.structure.groups.as_deref();
        let new_groups = groups.filter(|_| question.groups == AskedGroups::New);
        let mut folds = match (question.time, new_groups) {
            (AskedTime::Same, None) => {
                Folds::stratified(dataset.table(), schema, share, settings.seed, &mut notices)
            }
            (AskedTime::Same, Some(groups)) => Folds::grouped(schema, groups, share, settings.seed),
            (AskedTime::Later, None) => Folds::ordered(schema, share, moments),
            (AskedTime::Later, Some(groups)) => {
                Folds::ordered(schema, share, Some(&group_order(groups, moments)))
                    .of_new_groups(groups)
            }
        };
        if let Some(groups) = groups.filter(|_| question.groups == AskedGroups::Known) {
            folds = folds.of_known_groups(groups);
        }
        let has_both_sides = |fold| {
            [Use::Training, Use::Validation].map(|side| folds.rows(fold, side).next().is_some())
                == [true; 2]
        };
        if folds.count == 0 || !folds.scored().into_iter().all(has_both_sides) {
            return None;
        }

        let name = |column: usize| quoted(&schema.columns[column].name);
        let rows = counted(folds.rows(Some(0), Use::Validation).count(), "row");
        let mut description = match (share, question.time) {
            (Share::Folds(_), AskedTime::Later) => {
                format!("{} folds in order, each after its training rows", folds.count)
            }
            (Share::Folds(_), AskedTime::Same) => format!("{}-fold cross-validation", folds.count),
            (Share::HoldOut(_), _) if let Some(timeline) = timeline => {
                format!("the latest {rows}, by {}", name(timeline.parts[0]))
            }
            (Share::HoldOut(_), AskedTime::Later) => format!("the last {rows}"),
            (Share::HoldOut(_), AskedTime::Same) => format!("{rows} held out"),
        };
        if let Some(groups) = groups {
            let seen = if new_groups.is_some() { "never saw" } else { "also had" };
            description += &format!(", on values of {} that training {seen}", name(groups.column));
        }
        let (unseen, clusters) = match (question.time, new_groups) {
            (AskedTime::Same, None) => (Unseen::Alike, Vec::new()),
            (AskedTime::Same, Some(groups)) => (Unseen::OtherGroups, groups.of_row.clone()),
            (AskedTime::Later, None) => (Unseen::Later, stretches(&folds, dataset.rows(), moments)),
            (AskedTime::Later, Some(groups)) => (Unseen::Later, groups.of_row.clone()),
        };
        Some(Self { folds, description: Some(description), unseen, clusters, notices })
    }

    /// `folds` that need no words.
    pub(crate) fn plain(folds: Folds) -> Self {
        Self {
            folds,
            description: None,
            unseen: Unseen::Alike,
            clusters: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// Those of some `rows`, or none.
    pub(crate) fn clusters_of(&self, rows: impl Iterator<Item = usize>) -> Vec<u32> {
        rows.map_while(|row| self.clusters.get(row).copied()).collect()
    }

    /// Trains on all of the training table, and validates on all of the other, if there is one.
    fn of_whole_tables(dataset: &Dataset<'_>) -> Self {
        let folds = Folds::none(dataset.schema.answers.iter());
        let Some(other) = &dataset.validation else {
            return Self::plain(folds);
        };
        let folds = folds.with_validation(dataset.answers.iter().skip(dataset.table().rows()));
        let held = counted(folds.rows(Some(0), Use::Validation).count(), "row");
        Self {
            description: Some(format!("{held} of {}", other.table.heading.place())),
            unseen: Unseen::OtherTable,
            ..Self::plain(folds)
        }
    }

    /// For a table of which no question can be asked.
    pub(crate) fn without_enough_rows(settings: &Settings, dataset: &Dataset<'_>) -> Result<Self> {
        if let Validation::Auto = settings.validation {
            let told = "There are too few distinct rows to validate on, so trained on all without validation";
            return Ok(Self {
                notices: vec![Topic::Validation.notice(told)],
                ..Self::of_whole_tables(dataset)
            });
        }
        Err(Error::Settings(message![
            dataset.table().heading.place().to_string(),
            ": there are too few rows, in each class or group, for that validation. Use fewer ",
            Setting::Folds,
            ", or ",
            Setting::Validation.to(0),
        ]))
    }
}

/// How much of the training table to validate on, if any.
fn share(
    settings: &Settings,
    rows: usize,
    question: Question,
    notices: &mut Vec<Notice>,
) -> Option<Share> {
    let is_picked = |pick| matches!(pick, &Pick::Column(_));
    let is_asked = settings.split.is_some()
        || is_picked(&settings.columns.group)
        || is_picked(&settings.columns.time);
    match settings.validation {
        Validation::None | Validation::Table(_) => None,
        Validation::Fraction(fraction) => Some(Share::HoldOut(fraction)),
        Validation::Folds(count) => Some(Share::Folds(count)),
        Validation::Auto
            if !is_asked && !Style::new(settings, &mut Vec::new()).validates_unasked =>
        {
            None
        }
        Validation::Auto if !is_asked && rows < TINY => {
            let guess =
                format!("With only {}, trained on all without validation", counted(rows, "row"));
            notices.push(Topic::Validation.guess(guess, Setting::Folds));
            None
        }
        Validation::Auto if question.time == AskedTime::Later || rows > MOST_ROWS_FOR_FOLDS => {
            Some(Share::HoldOut(HOLD_OUT))
        }
        Validation::Auto => Some(Share::Folds(FOLDS)),
    }
}

/// For each row, the place of its group in the order in which the groups began.
fn group_order(groups: &Groups, moments: Option<&[f64]>) -> Vec<f64> {
    let mut firsts = vec![f64::NAN; groups.count];
    for (row, &group) in groups.of_row.iter().enumerate() {
        let first = &mut firsts[group as usize];
        *first = first.min(moments.map_or(row as f64, |moments| moments[row]));
    }
    let mut order = Vec::from_iter((0..groups.count).filter(|&group| !firsts[group].is_nan()));
    order.sort_by(|&a, &b| firsts[a].total_cmp(&firsts[b]));
    order.into_iter().enumerate().for_each(|(place, group)| firsts[group] = place as f64);
    groups.of_row.iter().map(|&group| firsts[group as usize]).collect()
}

/// For each of so many `rows` that is validated on, its stretch of time. Rows of one moment share one.
fn stretches(folds: &Folds, rows: usize, moments: Option<&[f64]>) -> Vec<u32> {
    let moment = |row: usize| moments.map_or(row as f64, |moments| moments[row]);
    let mut sorted = Vec::from_iter(folds.validated().map(moment));
    sorted.sort_unstable_by(f64::total_cmp);
    let mut starts =
        Vec::from_fn(STRETCHES.0, |stretch| sorted[stretch * sorted.len() / STRETCHES.0]);
    starts.dedup();
    let stretch = |row| starts.partition_point(|&start| start <= moment(row)) as u32;
    if starts.len() < STRETCHES.1 { Vec::new() } else { Vec::from_fn(rows, stretch) }
}
