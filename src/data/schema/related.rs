//! Finds columns that nearly determine each other, such as a date and its month, or five copies of one reading.

use super::Schema;
use super::groups::Groups;
use crate::data::table::{Block, Role, Table};
use crate::numeric::{Moments, Random, add_scaled, dot, odd_stride};

/// Cells that are looked at, and bounds on the rows that those make.
const CELLS: usize = 1 << 16;
const ROWS: (usize, usize) = (300, 1000);
/// The most columns of each sort that are compared, since each is compared with all.
const MOST_COLUMNS: usize = 300;
/// The share of a number's variance that one other must explain, and that several must. A lower
/// bar for several would chain most of a table of like measurements into one set.
const EXPLAINED_BY_ONE: f64 = 0.9;
const EXPLAINED_BY_SEVERAL: f64 = 0.99;
/// The weight, in standard deviations, from which a column has a part in that.
const LEAST_WEIGHT: f64 = 0.3;
/// Pairs of rows that are compared, at least and at most.
const PAIRS: (usize, usize) = (20, 200);

/// Pairs of a block's rows within the same groups, and pairs from different ones.
pub(super) struct RowPairs {
    together: Vec<[usize; 2]>,
    apart: Vec<[usize; 2]>,
}

impl RowPairs {
    pub(super) fn of(groups: &Groups) -> Self {
        let mut last = vec![None; groups.count];
        let rows = groups.of_row.iter().enumerate();
        let together = Vec::from_iter(
            rows.filter_map(|(row, &group)| Some([last[group as usize].replace(row)?, row])),
        );
        let thinned = |pairs: Vec<[usize; 2]>| {
            pairs.iter().copied().step_by(pairs.len().div_ceil(PAIRS.1).max(1)).collect()
        };
        let mut shuffled = Vec::from_iter(0..groups.of_row.len());
        Random::new(0).shuffle(&mut shuffled);
        let apart = shuffled
            .array_windows()
            .copied()
            .filter(|&[a, b]| groups.of_row[a] != groups.of_row[b]);
        Self { together: thinned(together), apart: thinned(apart.collect()) }
    }

    /// Whether the `block`'s `column` stays the same within each group, and differs between them.
    pub(super) fn fix(&self, block: &Block, column: usize) -> bool {
        let differ = |&&[a, b]: &&[usize; 2]| block.cell(a, column) != block.cell(b, column);
        self.together.len() >= PAIRS.0
            && self.together.iter().filter(differ).nth(self.together.len() / 50).is_none()
            && 3 * self.apart.iter().filter(differ).count() >= self.apart.len().max(1)
    }
}

/// The places among `positions`, in sets of columns that belong together. Most sets have only one.
pub(crate) fn related_columns(
    table: &Table,
    schema: &Schema,
    positions: &[usize],
) -> Vec<Vec<usize>> {
    let wanted = (CELLS / schema.columns.len()).clamp(ROWS.0, ROWS.1);
    let sample =
        table.select(&Vec::from_iter((0..table.rows()).step_by(odd_stride(table.rows() / wanted))));
    let block = &sample.blocks[0];
    let with_role = |roles: &[Role]| {
        let places = Vec::from_iter(
            (0..positions.len())
                .filter(|&place| roles.contains(&schema.columns[positions[place]].role)),
        );
        if places.len() <= MOST_COLUMNS { places } else { Vec::new() }
    };
    let convention = |place: usize| &schema.facts[positions[place]].convention;

    let numbers = with_role(&[Role::Numeric]);
    let values = Vec::from_iter(
        numbers
            .iter()
            .map(|&place| standardised(block.values(positions[place], convention(place)))),
    );
    let mut links = Vec::from_iter(
        linear_links(&values).into_iter().map(|pair| pair.map(|index| numbers[index])),
    );
    let categories = with_role(&[Role::Categorical, Role::Date]);
    for &place in &categories {
        let pairs = RowPairs::of(&Groups::in_table(&sample, positions[place], convention(place)));
        let fixed = categories
            .iter()
            .chain(&numbers)
            .filter(|&&other| other != place && pairs.fix(block, positions[other]));
        links.extend(fixed.map(|&other| [place, other]));
    }

    let mut sets = Vec::from_iter(0..positions.len());
    for link in links {
        let [kept, merged] = link.map(|place| sets[place]);
        sets.iter_mut().filter(|set| **set == merged).for_each(|set| *set = kept);
    }
    let mut members = vec![Vec::new(); sets.len()];
    sets.into_iter().enumerate().for_each(|(place, set)| members[set].push(place));
    members.retain(|set| !set.is_empty());
    members
}

/// With a mean of 0, which a missing value takes, and a length of 1 unless they are all the same.
fn standardised(values: Vec<f64>) -> Vec<f64> {
    let moments = Moments::of(&values);
    let length = (moments.variance() * moments.count).sqrt();
    values
        .iter()
        .map(|value| (value - moments.mean()) / length)
        .map(|value| if value.is_finite() { value } else { 0.0 })
        .collect()
}

/// Pairs of `columns` of which the first is explained by the second, alone or with others.
fn linear_links(columns: &[Vec<f64>]) -> Vec<[usize; 2]> {
    let mut links = Vec::new();
    // The columns that no earlier ones explain, each with its row of the Cholesky factor of their correlations.
    let mut basis: Vec<(usize, Vec<f64>)> = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let correlations = Vec::from_iter(columns[..index].iter().map(|other| dot(column, other)));
        if let Some(copied) =
            correlations.iter().position(|correlation| correlation.powi(2) >= EXPLAINED_BY_ONE)
        {
            links.push([index, copied]);
            continue;
        }
        // With few rows for each column, any of them can be explained by chance.
        if 5 * basis.len() > column.len() {
            continue;
        }
        let mut row = Vec::new();
        for (other, factor) in &basis {
            row.push((correlations[*other] - dot(&row, &factor[..row.len()])) / factor[row.len()]);
        }
        let explained = dot(&row, &row);
        if explained < EXPLAINED_BY_SEVERAL {
            row.push((1.0 - explained).sqrt());
            basis.push((index, row));
            continue;
        }
        for (place, (other, factor)) in basis.iter().enumerate().rev() {
            let weight = row[place] / factor[place];
            add_scaled(&mut row[..place], -weight, factor);
            links.extend((weight.abs() >= LEAST_WEIGHT).then_some([index, *other]));
        }
    }
    links
}
