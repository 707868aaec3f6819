//! Learns how to encode each feature, from the training rows alone.

use foldhash::HashMap;
use rayon::prelude::*;

use super::block::Block;
use super::cell::Cell;
use super::column::{Column, Role};
use super::feature::{Feature, Kind, Scaling};
use super::limits;
use super::schema::Schema;
use super::table::Table;
use crate::message::{Notice, Topic};
use crate::moments::Moments;
use crate::setting::Setting;
use crate::text::{counted, quoted};

/// Learns each feature from the rows that `is_training` picks.
pub(crate) fn learn(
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
        let kind = match column.role {
            Role::Numeric => {
                let mut numbers = Vec::new();
                let moments = table.blocks.iter().zip(&held).map(|(block, held)| {
                    numbers.resize(block.rows, 0.0);
                    block.read_numbers(position, 0, &mut numbers);
                    held.iter().for_each(|&row| numbers[row as usize] = f64::NAN);
                    Moments::of(&numbers)
                });
                let moments = moments.fold(Moments::default(), Moments::merge);
                Kind::Numeric {
                    fill: moments.mean(),
                    affine: scaling.of(moments),
                    lenient: schema.lenient.contains(&position),
                }
            }
            Role::Categorical => categories(table, position, &held, schema),
            Role::Target | Role::Ignored => return None,
        };
        Some(Feature { position, kind })
    };
    schema.columns.par_iter().enumerate().filter_map(feature).collect()
}

fn categories(table: &Table, column: usize, held: &[Vec<u32>], schema: &Schema) -> Kind {
    let mut found: HashMap<String, (usize, String)> = HashMap::default();
    for (block, held) in table.blocks.iter().zip(held) {
        let levels = block.levels(column);
        let mut counts = levels.counts();
        held.iter().for_each(|&row| counts[levels.codes[row as usize] as usize] -= 1);
        for (&(cell, _), count) in levels.cells.iter().zip(counts).filter(|&(_, count)| count > 0) {
            let spelled = |key: &String| {
                (0, if let Cell::Word(word) = cell { word.to_owned() } else { key.clone() })
            };
            found.entry(schema.matching.key(cell).into_owned()).or_insert_with_key(spelled).0 +=
                count;
        }
    }
    // A value needs a few rows for its weight to mean anything, but a small table has no more.
    let rows: usize = found.values().map(|(count, _)| count).sum();
    let enough = if schema.unpooled.contains(&column) { 1 } else { rows.div_ceil(200).min(5) };
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by(|(a, (a_count, _)), (b, (b_count, _))| b_count.cmp(a_count).then(a.cmp(b)));
    let common = found.partition_point(|(_, (count, _))| *count >= enough).min(limits::CATEGORIES);
    let rare = found.split_off(if common + 1 == found.len() { found.len() } else { common });
    found.sort();
    let counts = found.iter().map(|(_, (count, _))| *count);
    let pooled = (!rare.is_empty()).then(|| rare.iter().map(|(_, (count, _))| count).sum());
    let shares = counts.chain(pooled).map(|count| count as f64 / rows as f64).collect();
    let (keys, categories) = found.into_iter().map(|(key, (_, spelling))| (key, spelling)).unzip();
    Kind::Categorical {
        categories,
        keys,
        rare: rare.into_iter().map(|(key, _)| key).collect(),
        shares,
    }
}

/// Says which columns had values pooled.
pub(crate) fn pooling_notices(features: &[Feature], names: &[String]) -> Vec<Notice> {
    let notice = |feature: &Feature| match &feature.kind {
        Kind::Categorical { rare, .. } if !rare.is_empty() => {
            let (values, name) = (counted(rare.len(), "rare value"), &names[feature.position]);
            Some(Topic::Values.guess(format!("Pooled {values} of {}", quoted(name)), Setting::Keep))
        }
        _ => None,
    };
    features.iter().filter_map(notice).collect()
}
