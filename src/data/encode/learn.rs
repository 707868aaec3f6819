//! Learns how to encode each feature, from the training rows alone.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use super::cycles::{Cycle, DAYS_PER_YEAR};
use super::feature::{Affine, Categorical, Date, Feature, Kind, Numeric, Scaling};
use super::indexed::Indexed;
use crate::common::{Notice, Setting, Topic, counted, overruled_by, quoted};
use crate::data::limits::TINY;
use crate::data::schema::Transform;
use crate::data::schema::{Facts, Schema, Treatment};
use crate::data::table::{Block, Calendar, Column, Role, Table};
use crate::data::text::Text;
use crate::numeric::{Moments, Range, vectorised};

/// Learns each feature from the rows that `is_training` picks.
pub(crate) fn learn_features(
    table: &Table,
    schema: &Schema,
    scaling: Scaling,

    is_training: &(impl Fn(usize) -> bool + Sync),
) -> Vec<Feature> {
    let blocks: Vec<(usize, &Block)> = table.numbered_blocks().collect();
    // The rows to leave out of each block.
    let held: Vec<Vec<u32>> = (blocks.par_iter())
        .map(|&(first, block)| {
            (0..block.rows as u32).filter(|&row| !is_training(first + row as usize)).collect()
        })
        .collect();
    let feature = |(position, column): (usize, &Column)| {
        let source =
            TrainingColumn { table, position, held: &held, facts: &schema.facts[position] };
        let kind = match column.role {
            Role::Exposure => Kind::Numeric(Numeric {
                transform: source.facts.transform,
                ..Numeric::plain(0.0, Affine::IDENTITY)
            }),
            Role::Numeric => Kind::Numeric(numeric(&source, scaling)),
            Role::Categorical => Kind::Categorical(categorical(&source)),
            Role::Date => Kind::Date(date(&source)?),
            Role::Text => Kind::Text(text(&source)),
            Role::Sparse => Kind::Sparse(indexed(&source, scaling)),
            Role::Target | Role::Group | Role::Weight | Role::Ignored => return None,
        };
        Some(Feature { position, cells: source.facts.convention.clone(), kind })
    };
    schema.columns.par_iter().enumerate().filter_map(feature).collect()
}

/// One column of the training table.
struct TrainingColumn<'a> {
    table: &'a Table,
    position: usize,
    /// The rows to leave out of each block.
    held: &'a [Vec<u32>],
    facts: &'a Facts,
}

/// How far a value may lie beyond those of training, in their range's widths, and still count in full.
const REACH: f64 = 3.0;

fn numeric(
    &TrainingColumn { table, position, held, facts }: &TrainingColumn<'_>,
    scaling: Scaling,
) -> Numeric {
    let ordinary = if scaling == Scaling::Standard { facts.ordinary() } else { Range::ALL };
    let transform = if scaling == Scaling::Standard { facts.transform } else { Transform::None };
    let mut moments = Moments::default();
    let mut seen = Range::EMPTY;
    let mut rows = 0;
    let mut numbers = Vec::new();
    for (block, held) in table.blocks.iter().zip(held) {
        numbers.resize(block.rows, 0.0);
        block.read_numbers(position, &facts.convention, 0, &mut numbers);
        held.iter().for_each(|&row| numbers[row as usize] = f64::NAN);
        if !transform.is_none() {
            numbers.iter_mut().for_each(|value| *value = transform.apply(*value));
        }
        vectorised(
            #[inline(always)]
            || {
                numbers.iter_mut().for_each(|value| *value = ordinary.clamp(*value));
                seen = seen.including(&numbers);
            },
        );
        (moments, rows) = (moments.merge(Moments::of(&numbers)), rows + block.rows - held.len());
    }
    treated(
        Numeric { transform, ..numeric_of(moments, seen, rows, ordinary, scaling) },
        seen,
        facts,
    )
}

/// `numeric`, whose values lay in `seen`, held within those or at its mean if it is to carry no trend on.
fn treated(numeric: Numeric, seen: Range, facts: &Facts) -> Numeric {
    let bounds = match facts.treatment {
        Treatment::HeldTrend if seen.low <= seen.high => seen,
        Treatment::WithoutTrend => Range { low: numeric.fill, high: numeric.fill },
        _ => return numeric,
    };
    Numeric { bounds: Some(bounds), ..numeric }
}

fn date(&TrainingColumn { table, position, held, facts }: &TrainingColumn<'_>) -> Option<Date> {
    let format = facts.date_format?;
    let moments =
        table.map_cells(position, |cell| format.moment(facts.convention.cell(cell), Calendar::Iso));
    let mut counts: BTreeMap<i32, usize> = BTreeMap::new();
    for offset in moments.iter().filter_map(|moment| moment.as_ref()?.offset) {
        *counts.entry(offset).or_default() += 1;
    }
    let mut offsets = Vec::from_iter(counts.keys().copied());
    offsets.sort_by_key(|offset| Reverse(counts[offset]));
    let mut days =
        Vec::from_iter(moments.iter().map(|moment| moment.map_or(f64::NAN, |moment| moment.days)));
    for ((first, _), held) in table.numbered_blocks().zip(held) {
        held.iter().for_each(|&row| days[first + row as usize] = f64::NAN);
    }
    let rows = days.len() - held.iter().map(Vec::len).sum::<usize>();
    let seen = Range::EMPTY.including(&days);
    // Even where numbers are left as they are, days since 1970 are ours and not the user's.
    let trend = numeric_of(Moments::of(&days), seen, rows, Range::ALL, Scaling::Standard);
    let periods =
        if let Treatment::Periods(edges) = &facts.treatment { edges.clone() } else { Vec::new() };
    let mut cycles = Cycle::found_in(&days);
    // Over so few years, the seasons would stand in for the trend.
    if facts.treatment == Treatment::WithoutTrend && seen.width() < 3.0 * DAYS_PER_YEAR {
        cycles.retain(|cycle| !matches!(cycle, Cycle::Year { .. }));
    }
    Some(Date {
        format,
        calendar: Calendar::Iso,
        offsets,
        trend: treated(trend, seen, facts),
        cycles,
        periods,
    })
}

/// For `rows` rows, whose values have these `moments` and lie in `seen`.
fn numeric_of(
    moments: Moments,
    seen: Range,
    rows: usize,
    ordinary: Range,
    scaling: Scaling,
) -> Numeric {
    let is_guarded = scaling == Scaling::Standard;
    let reach = REACH * seen.width();
    let bounds =
        Range { low: ordinary.clamp(seen.low - reach), high: ordinary.clamp(seen.high + reach) };
    let missing = rows - moments.count as usize;
    Numeric {
        transform: Transform::None,
        seen: Some(seen),
        fill: moments.mean(),
        affine: scaling.of(moments),
        // A handful of rows says too little of what is far.
        bounds: (is_guarded && moments.count >= TINY as f64).then_some(bounds),
        missing_share: (is_guarded && missing >= rows.div_ceil(50).min(5))
            .then(|| missing as f64 / rows as f64),
    }
}

fn text(&TrainingColumn { table, position, held, facts }: &TrainingColumn<'_>) -> Text {
    let mut texts = Vec::new();
    for (block, held) in table.blocks.iter().zip(held) {
        let rows = (0..block.rows).filter(|&row| held.binary_search(&(row as u32)).is_err());
        texts.extend(rows.map(|row| facts.convention.text(block.cell(row, position))));
    }
    Text::learn(&Vec::from_iter(texts.iter().map(|text| &**text)), facts.most_terms)
}

fn indexed(
    &TrainingColumn { table, position, held, .. }: &TrainingColumn<'_>,
    scaling: Scaling,
) -> Indexed {
    let pairs = table.blocks.iter().filter_map(|block| block.columns[position].pairs.as_ref());
    Indexed::learn(
        &Vec::from_iter(pairs.zip(held.iter().map(Vec::as_slice))),
        scaling == Scaling::Standard,
    )
}

fn categorical(
    &TrainingColumn { table, position: column, held, facts }: &TrainingColumn<'_>,
) -> Categorical {
    let are_ids = facts.treatment == Treatment::Ids;
    let mut found: HashMap<String, (usize, String)> = HashMap::default();
    for (block, held) in table.blocks.iter().zip(held) {
        let levels = block.levels(column);
        let mut counts = levels.counts();
        // An id with two rows needs its input in the fold that holds one of them out.
        held.iter()
            .filter(|_| !are_ids)
            .for_each(|&row| counts[levels.codes[row as usize] as usize] -= 1);
        for (&(_, row), count) in levels.cells.iter().zip(counts).filter(|&(_, count)| count > 0) {
            let written = block.spelled(row, column);
            let key = facts.convention.key(written).into_owned();
            let spelling = if key.is_empty() || facts.convention.is_prefix {
                key.as_str().into()
            } else {
                written.text()
            };
            let spelling = spelling.into_owned();
            found.entry(key).or_insert_with(|| (0, spelling)).0 += count;
        }
    }
    // A value needs a few rows for its weight to mean anything, but a small table has no more.
    let rows: usize = found.values().map(|(count, _)| count).sum();
    let keeps_all = facts.is_kept || table.rows() < TINY;
    let enough =
        if keeps_all { 1 } else { rows.div_ceil(200).clamp(2, if are_ids { 2 } else { 5 }) };
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by(|(a, (a_count, _)), (b, (b_count, _))| b_count.cmp(a_count).then(a.cmp(b)));
    let common = found.partition_point(|(_, (count, _))| *count >= enough);
    let needs_no_pool = matches!(found[common..], [(_, (2.., _))]);
    let rare = found.split_off(if needs_no_pool { found.len() } else { common });
    found.sort();
    let counts = found.iter().map(|(_, (count, _))| *count);
    let pooled = (!rare.is_empty()).then(|| rare.iter().map(|(_, (count, _))| count).sum());
    let shares = counts.chain(pooled).map(|count| count as f64 / rows as f64).collect();
    let (keys, categories) = found.into_iter().map(|(key, (_, spelling))| (key, spelling)).unzip();
    let repeated = rare.iter().filter(|(_, (count, _))| *count > 1).map(|(key, _)| key.clone());
    let listed = (!rare.is_empty()).then(|| repeated.collect());
    Categorical { categories, keys, rare: listed, pooled: rare.len(), shares }
}

/// Says which columns had values pooled.
pub(crate) fn pooling_notices(features: &[Feature], columns: &[Column]) -> Vec<Notice> {
    let notice = |feature: &Feature| match &feature.kind {
        &Kind::Categorical(Categorical { pooled: pooled @ 1.., .. }) => {
            let values = counted(pooled, "rare value");
            let name = &columns[feature.position].name;
            Some(
                Topic::Values
                    .guess(format!("Pooled {values} of {}", quoted(name)), Setting::Keep)
                    .or_among("Pooled the rare values of ", name, overruled_by(Setting::Keep)),
            )
        }
        _ => None,
    };
    features
        .iter()
        .filter(|feature| columns[feature.position].role != Role::Group)
        .filter_map(notice)
        .collect()
}
