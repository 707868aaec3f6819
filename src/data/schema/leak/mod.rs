//! Finds a few columns from which the target follows almost exactly. `docs/verdict.md` gives the rules.

mod cells;
mod formula;
mod relation;
mod sample;

use super::Schema;
use crate::common::{column_argument, listed};
use crate::data::table::Table;
use relation::{Dependence, Relation};
use sample::LeakSample;

/// The most columns that are named for giving the target away each on its own.
const MOST_ALONE: usize = 12;

pub(crate) struct Leak {
    /// In the table, in order.
    pub(crate) positions: Vec<usize>,
    names: Vec<String>,
    relation: Relation,
}

impl Leak {
    pub(crate) fn names(&self) -> String {
        listed(&self.names)
    }

    /// Its columns as the value of an option.
    pub(crate) fn argument(&self) -> String {
        let columns = self.names.iter().zip(&self.positions);
        Vec::from_iter(columns.map(|(name, &position)| column_argument(name, position))).join(",")
    }

    pub(crate) fn description(&self) -> String {
        let names = self.names();
        let each = if self.names.len() > 1 { "each of " } else { "" };
        match self.relation {
            Relation::Alone | Relation::Curve if each.is_empty() => {
                format!("{names} alone gives the target away")
            }
            Relation::Alone | Relation::Curve => {
                format!("Each of {names} alone gives the target away")
            }
            Relation::Blanks => format!("Whether {each}{names} is blank gives the target away"),
            Relation::Flags => format!("Together, {names} give the target away"),
            Relation::Total => format!("The sum of {names} gives the target away"),
            Relation::WeightedSum(_) => format!("A weighted sum of {names} gives the target away"),
            Relation::Product(_) => format!("A product or ratio of {names} gives the target away"),
        }
    }

    /// Whether a law of nature would look the same. A leak is a copy or a total, or else one of
    /// its columns was worked out from the target and another.
    pub(crate) fn could_be_a_law(&self) -> bool {
        matches!(
            self.relation,
            Relation::Curve
                | Relation::WeightedSum(Dependence::Independent)
                | Relation::Product(Dependence::Independent)
        )
    }
}

pub(crate) fn find_leak(table: &Table, schema: &Schema) -> Option<Leak> {
    let sample = LeakSample::new(table, schema)?;
    let alone = sample.columns.iter().filter_map(|column| {
        let relation = cells::alone(&sample, column).or_else(|| formula::alone(&sample, column))?;
        Some((column.position, relation))
    });
    let (mut positions, relations): (Vec<usize>, Vec<Relation>) = alone.take(MOST_ALONE).unzip();
    let relation = match relations[..] {
        [first, ..] if relations.iter().all(|&other| other == first) => first,
        [_, ..] => Relation::Alone,
        [] => {
            let relation;
            (positions, relation) = formula::together(&sample)
                .or_else(|| Some((cells::together(&sample)?, Relation::Flags)))?;
            relation
        }
    };
    positions.sort_unstable();
    let names = positions.iter().map(|&position| schema.columns[position].name.clone()).collect();
    Some(Leak { positions, names, relation })
}
