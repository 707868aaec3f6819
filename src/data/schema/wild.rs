//! Finds the few cells of a column that lie far beyond all its others, as a typing slip does.

use super::profile::Profile;
use crate::common::{Place, figure};
use crate::data::table::{Convention, Table};
use crate::numeric::Range;

/// A column's wild cells.
#[derive(Clone)]
pub(crate) struct Outliers {
    /// That of the wildest, and its value.
    place: Place,
    value: f64,
    count: usize,
    /// Where the column's other values lie.
    pub(crate) ordinary: Range,
}

/// How far beyond the others a feature's cell is wild, in the widths of their range.
pub(super) const FEATURE_GAP: f64 = 3.0;

/// A target's long tail is often what matters most, as with insurance claims.
pub(super) const TARGET_GAP: f64 = 10.0;

/// A column of few values, such as a rare count, has a range too small to judge by.
const FEW_VALUES_GAP: f64 = 100.0;

impl Outliers {
    /// "t.csv, line 9, column "rain": 9000 lies far from the other values, 0 to 2.37"
    pub(crate) fn description(&self) -> String {
        let [value, low, high] = [self.value, self.ordinary.low, self.ordinary.high].map(figure);
        let subject = match self.count - 1 {
            0 => format!("{value} lies"),
            more => format!("{value} and {more} more lie"),
        };
        format!("{}: {subject} far from the other values, {low} to {high}", self.place)
    }
}

#[derive(Clone, Copy)]
struct Extreme {
    /// Its value, negated at the low end, so that further out is larger at both.
    outward: f64,
    block: usize,
    row: usize,
}

pub(super) fn find(
    table: &Table,
    column: usize,
    convention: &Convention,
    profile: &Profile,
    gap: f64,
) -> Option<Outliers> {
    let most = (profile.numbers / 50).clamp(1, 16);
    let has_few_values = profile.distinct_numbers <= (profile.numbers / 3).min(30);
    let gap = if has_few_values { FEW_VALUES_GAP } else { gap };
    let ends = [-1.0, 1.0].map(|sign| outermost(table, column, convention, sign, most + 1));
    // From the cells that are surely ordinary, go outwards until a gap is too wide.
    let mut reach = [ends[0].get(most)?.outward, ends[1].get(most)?.outward];
    let mut wild: Vec<(f64, Extreme)> = Vec::new();
    for (side, sign) in [-1.0, 1.0].into_iter().enumerate() {
        let mut beyond = &ends[side][..most];
        while let [rest @ .., next] = beyond {
            let width = reach[0] + reach[1];
            if width > 0.0 && next.outward - reach[side] > gap * width {
                break;
            }
            (reach[side], beyond) = (next.outward, rest);
        }
        wild.extend(beyond.iter().map(|&cell| (sign, cell)));
    }
    let &(sign, wildest) = wild.iter().max_by(|a, b| a.1.outward.total_cmp(&b.1.outward))?;
    Some(Outliers {
        place: table.heading.at(&table.blocks[wildest.block], wildest.row, column),
        value: sign * wildest.outward,
        count: wild.len(),
        ordinary: Range { low: -reach[0], high: reach[1] },
    })
}

/// The `count` cells at one end, the outermost first. Most blocks can be passed over by their range.
fn outermost(
    table: &Table,
    column: usize,
    convention: &Convention,
    sign: f64,
    count: usize,
) -> Vec<Extreme> {
    let end = |block: usize| {
        let numbers = &table.blocks[block].columns[column].numbers;
        match convention.notation {
            // Its range is only that of its plain numbers.
            Some(_) => f64::INFINITY,
            None if sign < 0.0 => -numbers.low,
            None => numbers.high,
        }
    };
    let mut blocks: Vec<usize> = (0..table.blocks.len()).collect();
    blocks.sort_by(|&a, &b| end(b).total_cmp(&end(a)));
    let mut found = Vec::<Extreme>::new();
    let mut least = f64::NEG_INFINITY;
    for block in blocks {
        if end(block) <= least {
            break;
        }
        for (row, value) in table.blocks[block].values(column, convention).into_iter().enumerate() {
            let outward = sign * value;
            if outward > least {
                found.insert(
                    found.partition_point(|cell| cell.outward >= outward),
                    Extreme { outward, block, row },
                );
                found.truncate(count);
                least = found.get(count - 1).map_or(least, |cell| cell.outward);
            }
        }
    }
    found
}
