//! Recognises a table that has a regular time, and one row for each series and period.

use std::collections::BTreeMap;

use super::cadence::Cadence;
use super::keys::key_sets;
use super::layout::{Clock, CovariateColumn, SourceColumn};
use super::panel::{Panel, Placement};
use super::seasons::seasons;
use crate::common::{Message, Result, Setting, counted, listed, message, quoted};
use crate::data::limits::TINY;
use crate::data::schema::{Schema, is_named_as_a_period};
use crate::data::table::{Binding, Bound, ColumnOptions, Pick, Role, Table};

/// The share of rows that may repeat a slot, as the hour does when clocks go back.
const MOST_REPEATS: f64 = 0.01;

/// Bounds on the covariates: of all columns together, and of the categories of one.
const MOST_COVARIATES: usize = 24;
const MOST_CATEGORIES: usize = 12;

/// What a table must have.
struct Demands {
    periods: usize,
    rows_per_series: usize,
    /// The share of its series' slots that have a value.
    fill: f64,
}

const IF_GUESSED: Demands = Demands { periods: 16, rows_per_series: 8, fill: 0.7 };
const IF_ASKED: Demands = Demands { periods: 6, rows_per_series: 2, fill: 0.1 };

pub(crate) struct FoundPanel {
    pub(crate) panel: Panel,
    pub(crate) placement: Placement,
    /// Rows that share a series and a period with another.
    pub(crate) repeats: usize,
}

/// The series of `table`, with the usual horizon, or why it has none. More is allowed if a forecast `is_asked` for.
pub(crate) fn find_panel(
    table: &Table,
    schema: &Schema,
    options: &ColumnOptions,
    is_asked: bool,
) -> Result<Result<FoundPanel, Message>> {
    let named = options.series.iter().filter_map(|pick| match pick {
        Pick::Column(name) => Some(table.heading.find(name)),
        _ => None,
    });
    let search = PanelSearch {
        table,
        schema,
        named_keys: named.collect::<Result<_>>()?,
        demands: if is_asked { IF_ASKED } else { IF_GUESSED },
    };
    if table.rows() < TINY {
        return Ok(Err(format!("it needs {TINY} rows").into()));
    }
    let mut first_reason = None;
    for clock in clocks(schema) {
        match search.by(clock)? {
            Ok(found) => return Ok(Ok(found)),
            Err(reason) => first_reason = first_reason.or(Some(reason)),
        }
    }
    Ok(Err(first_reason.unwrap_or_else(|| {
        message![
            "no column that is used is a date, or numbers the periods. Name one with ",
            Setting::Time
        ]
    })))
}

fn source(schema: &Schema, position: usize) -> SourceColumn {
    SourceColumn { position, cells: schema.facts[position].convention.clone() }
}

/// The table's timeline or, without one, each column of numbers that is named as a period.
fn clocks(schema: &Schema) -> Vec<Clock> {
    let Some(timeline) = &schema.structure.timeline else {
        let periods = schema.features().filter(|(_, column, _)| {
            column.role == Role::Numeric && is_named_as_a_period(&column.name)
        });
        return periods.map(|(position, ..)| Clock::Numbers(source(schema, position))).collect();
    };
    let clock = match (&timeline.parts[..], schema.facts[timeline.parts[0]].date_format) {
        (&[position], Some(format)) => (schema.columns[position].role == Role::Date)
            .then(|| Clock::Dates(source(schema, position), format)),
        (&[position], None) => Some(Clock::Numbers(source(schema, position))),
        (parts, _) => Some(Clock::Parts(parts.iter().map(|&part| source(schema, part)).collect())),
    };
    Vec::from_iter(clock)
}

struct PanelSearch<'a> {
    table: &'a Table,
    schema: &'a Schema,
    named_keys: Vec<usize>,
    demands: Demands,
}

impl PanelSearch<'_> {
    fn by(&self, clock: Clock) -> Result<Result<FoundPanel, Message>> {
        let Self { table, schema, .. } = *self;
        let binding = &Binding::identity(schema.columns.len());
        let time = Vec::from_iter(clock.columns().iter().map(|column| column.position));
        let name = quoted(&schema.columns[time[0]].name);
        if self.named_keys.iter().any(|key| time.contains(key) || *key == schema.target.position) {
            return Ok(Err(message![Setting::Series, " names its time or its target"]));
        }

        let mut moments = Vec::with_capacity(table.rows());
        for block in &table.blocks {
            moments.extend(clock.moments(Bound { heading: &table.heading, binding, block }, None)?);
        }
        let known = || {
            moments
                .iter()
                .enumerate()
                .filter(|&(row, moment)| !(moment + schema.answers.at(row)).is_nan())
        };
        let mut sorted = Vec::from_iter(known().map(|(_, &moment)| moment));
        sorted.sort_unstable_by(f64::total_cmp);
        let counts =
            Vec::from_iter(sorted.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())));
        if counts.len() < self.demands.periods {
            return Ok(Err(format!(
                "{name} has only {}, and it needs {}",
                counted(counts.len(), "period"),
                self.demands.periods
            )
            .into()));
        }
        let distinct = Vec::from_iter(counts.iter().map(|&(moment, _)| moment));
        let cadence = if matches!(clock, Clock::Numbers(_)) {
            Cadence::of_numbers(&distinct)
        } else {
            Cadence::of_dates(&distinct)
        };
        let Some(cadence) = cadence else {
            return Ok(Err(format!("{name} does not go in regular steps. Add up the rows of each day, week or month first").into()));
        };

        let sets = if !self.named_keys.is_empty() {
            vec![self.named_keys.clone()]
        } else if has_few_repeats(sorted.len() - counts.len(), sorted.len()) {
            vec![Vec::new()]
        } else {
            // The busiest periods may be those with repeats, so these two are only fairly busy.
            let mut pairs = Vec::from_iter(counts.array_windows());
            pairs.sort_by_key(|[a, b]| a.1.min(b.1));
            let rows = pairs[pairs.len() * 3 / 4].map(|(wanted, _)| {
                Vec::from_iter(known().filter(|&(_, &moment)| moment == wanted).map(|(row, _)| row))
            });
            key_sets(table, schema, [&rows[0], &rows[1]], &time)
        };
        let mut reason = message![
            format!(
                "several rows share a value of {name}, and no columns tell their series apart. Add them up, or name the columns with "
            ),
            Setting::Series
        ];
        for keys in sets {
            match self.with_keys(clock.clone(), cadence, &keys)? {
                Ok(found) => return Ok(Ok(found)),
                Err(other) => reason = other,
            }
        }
        Ok(Err(reason))
    }

    fn with_keys(
        &self,
        clock: Clock,
        cadence: Cadence,
        keys: &[usize],
    ) -> Result<Result<FoundPanel, Message>> {
        let Self { table, schema, .. } = *self;
        let binding = &Binding::identity(schema.columns.len());
        let mut panel = Panel {
            clock,
            keys: keys.iter().map(|&position| source(schema, position)).collect(),
            covariates: Vec::new(),
            cadence,
            seasons: Vec::new(),
            horizon: 1,
            is_logged: !schema.answers.iter().any(|answer| answer < 0.0),
            series: Vec::new(),
        };
        let placement = panel.place(table, binding, &schema.answers, None)?;
        let (rows, repeats) = (placement.0.len(), placement.repeats());
        if !has_few_repeats(repeats, rows) {
            let names = listed(panel.positions().map(|position| &schema.columns[position].name));
            return Ok(Err(message![
                format!(
                    "{} have the same {names} as another. Add them up, or name more columns with ",
                    counted(repeats, "row")
                ),
                Setting::Series
            ]));
        }
        if rows < self.demands.rows_per_series * panel.series.len()
            || (rows as f64) < self.demands.fill * placement.slots(&panel)
        {
            return Ok(Err(format!("its series have too few of their periods, in steps of {}. Where nothing happened, add a row with 0", quoted(&cadence.name())).into()));
        }

        panel.covariates = self.covariates(&panel);
        panel.add(&placement, table, binding, &schema.answers);
        let changes = |place: usize| {
            let mut all = panel.series.iter().filter_map(|series| series.by_covariate().nth(place));
            all.any(|values| values.array_windows().any(|[a, b]| (a - b).abs() > 0.0))
        };
        let changing = Vec::from_fn(panel.covariates.len(), changes);
        panel.retain_covariates(|place| changing[place]);
        let periods = (panel.end() - panel.start() + 1) as usize;
        panel.seasons = seasons(cadence, periods, &panel.series);
        panel.horizon = usual_horizon(&panel).min(periods / 5).max(1);
        Ok(Ok(FoundPanel { panel, placement, repeats }))
    }

    /// Every other column of numbers, and the common values of those of a few categories.
    fn covariates(&self, panel: &Panel) -> Vec<CovariateColumn> {
        let others = self
            .schema
            .features()
            .filter(|&(position, ..)| !panel.positions().any(|own| own == position));
        let of_column = others.flat_map(|(position, column, facts)| {
            let covariate = |name, category| CovariateColumn {
                name,
                source: source(self.schema, position),
                category,
            };
            match column.role {
                Role::Numeric => vec![covariate(column.name.clone(), None)],
                Role::Categorical if facts.distinct <= MOST_CATEGORIES => {
                    let mut counts = BTreeMap::<String, usize>::new();
                    for block in &self.table.blocks {
                        let levels = block.levels(position);
                        for (&(_, row), count) in levels.cells.iter().zip(levels.counts()) {
                            *counts
                                .entry(
                                    facts.convention.key(block.spelled(row, position)).into_owned(),
                                )
                                .or_default() += count;
                        }
                    }
                    // The commonest value is what the others are measured against.
                    let usual =
                        counts.iter().max_by_key(|&(_, count)| count).map(|(key, _)| key.clone());
                    let keys = counts
                        .into_keys()
                        .filter(|key| Some(key) != usual.as_ref() && !key.is_empty());
                    keys.map(|key| covariate(format!("{} = {key}", column.name), Some(key)))
                        .collect()
                }
                _ => Vec::new(),
            }
        });
        of_column.take(MOST_COVARIATES).collect()
    }
}

fn has_few_repeats(repeats: usize, rows: usize) -> bool {
    repeats as f64 <= (MOST_REPEATS * rows as f64).max(1.0)
}

/// About as far as people plan with steps of that length.
fn usual_horizon(panel: &Panel) -> usize {
    let Some(days) = panel.cadence.days() else {
        return panel.seasons.first().map_or(10, |season| season.length as usize);
    };
    let reach = match days {
        ..1.0 => (2.0f64).min(200.0 * days),
        1.0..7.0 => 28.0,
        7.0..28.0 => 91.0,
        28.0..80.0 => 365.0,
        80.0..300.0 => 730.0,
        _ => 5.0 * days,
    };
    (reach / days).round() as usize
}
