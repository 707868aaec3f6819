//! The rows in which a leak is looked for.

use crate::data::schema::Schema;
use crate::data::schema::facts::Treatment;
use crate::data::schema::target::Target;
use crate::data::table::{Cell, Role, Table, Task};
use crate::numeric::{Random, odd_stride};

/// Cells that are looked at, and the fewest and the most rows.
const CELLS: usize = 1 << 17;
const ROWS: (usize, usize) = (100, 1000);
/// With fewer rows than this for each class or term, a perfect match can be luck.
pub(super) const FEWEST_ROWS: usize = 8;

/// Some rows in a random order, with as many of each class as the table allows.
pub(super) struct LeakSample {
    pub(super) answers: Vec<f64>,
    pub(super) task: Task,
    /// The target as numbers, unless its classes are words or only two.
    pub(super) numbers: Option<Vec<f64>>,
    /// The features, apart from an id and any that the user vouches for.
    pub(super) columns: Vec<SampledColumn>,
}

pub(super) struct SampledColumn {
    pub(super) position: usize,
    pub(super) role: Role,
    /// A number, or the code of a category. It is NaN where the cell is blank, and 0 for any date or text.
    pub(super) values: Vec<f64>,
}

impl LeakSample {
    /// `None` if the target hardly varies in it.
    pub(super) fn new(table: &Table, schema: &Schema) -> Option<Self> {
        let rows = drawn_rows(schema);
        let sample = table.select(&rows);
        let block = sample.blocks.first()?;
        let mut order = Vec::from_iter(0..rows.len());
        Random::new(0).shuffle(&mut order);

        let answers = Vec::from_iter(order.iter().map(|&place| schema.answers.at(rows[place])));
        let unlike_the_first = answers.iter().filter(|&&answer| answer != answers[0]).count();
        let Target { classes, cells, position, .. } = &schema.target;
        if unlike_the_first < FEWEST_ROWS
            || classes.len() == 2 && answers.len() - unlike_the_first < FEWEST_ROWS
        {
            return None;
        }
        let shuffled = |values: Vec<f64>| Vec::from_iter(order.iter().map(|&place| values[place]));
        let features = schema.features().filter(|(_, column, facts)| {
            !facts.is_kept && facts.treatment != Treatment::Ids && column.role != Role::Sparse
        });
        let columns = features.map(|(position, column, facts)| SampledColumn {
            position,
            role: column.role,
            values: shuffled(match column.role {
                Role::Numeric => block.values(position, &facts.convention),
                Role::Categorical => block.categories(position, &facts.convention),
                _ => sample.map_cells(position, |cell| {
                    if facts.convention.cell(cell) == Cell::Missing { f64::NAN } else { 0.0 }
                }),
            }),
        });
        let numbers = shuffled(block.values(*position, cells));
        Some(Self {
            task: schema.target.task(),
            numbers: (classes.len() != 2 && !numbers.iter().any(|number| number.is_nan()))
                .then_some(numbers),
            columns: columns.collect(),
            answers,
        })
    }
}

/// In order. A leak may show only in the rows of a rare class.
fn drawn_rows(schema: &Schema) -> Vec<usize> {
    let strata = schema.target.classes.len().max(1);
    let wanted = (CELLS / schema.columns.len()).clamp(ROWS.0, ROWS.1).div_ceil(strata);
    let labelled = || schema.answers.iter().enumerate().filter(|(_, answer)| !answer.is_nan());
    let stratum = |answer: f64| if strata == 1 { 0 } else { answer as usize };
    let mut left = vec![0usize; strata];
    labelled().for_each(|(_, answer)| left[stratum(answer)] += 1);
    let strides = Vec::from_iter(left.iter().map(|&rows| odd_stride(rows / wanted)));
    let is_drawn = |&(_, answer): &(usize, f64)| {
        left[stratum(answer)] -= 1;
        left[stratum(answer)].is_multiple_of(strides[stratum(answer)])
    };
    labelled().filter(is_drawn).map(|(row, _)| row).collect()
}
