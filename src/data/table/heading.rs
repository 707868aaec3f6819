//! Column names, and how users refer to columns.

use foldhash::HashMap;

use super::block::Block;
use super::cell::{Cell, Decimal, Matching};
use crate::common::{Error, Place, Result, listed, quoted};

/// A file's name and the names of its columns.
#[derive(Clone, Debug)]
pub(crate) struct Heading {
    pub(crate) file: String,
    /// No two are the same, and none is empty.
    pub(crate) names: Vec<String>,
    pub(crate) has_header: bool,
    /// Whether its first column holds lists of pairs.
    pub(crate) has_pairs: bool,
    /// Whether it is LIBSVM's for ranking, so that its last column is each row's `qid`.
    pub(crate) has_queries: bool,
    pub(crate) decimal: Decimal,
    /// For each column, what its source says that it holds.
    pub(crate) declared: Vec<Option<Declared>>,
    by_key: HashMap<String, Vec<usize>>,
}

/// A column's type, as an ARFF file or a data frame gives it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Declared {
    Numbers,
    /// Every spelling is one of its own, even `null`.
    Categories,
}

/// Column names match whatever their letter case, spacing or Unicode form.
pub(crate) fn name_key(name: &str) -> String {
    Matching::Loose.key(Cell::Word(name)).into_owned()
}

impl Heading {
    pub(crate) fn new(
        file: &str,
        header: Option<&[String]>,
        width: usize,
        decimal: Decimal,
    ) -> Self {
        let mut taken = foldhash::HashSet::default();
        let mut by_key: HashMap<String, Vec<usize>> = HashMap::default();
        let mut names = Vec::new();
        for index in 0..width {
            let given = header.map(|names| &names[index]).filter(|name| !name.is_empty());
            let mut name = given.cloned().unwrap_or_else(|| Self::default_name(index));
            while !taken.insert(name.clone()) {
                name = format!("{name} (column {})", index + 1);
            }
            by_key.entry(name_key(&name)).or_default().push(index);
            names.push(name);
        }
        Self {
            file: file.to_owned(),
            names,
            has_header: header.is_some(),
            has_pairs: false,
            has_queries: false,
            declared: vec![None; width],
            decimal,
            by_key,
        }
    }

    /// That of columns which come from no file.
    pub(crate) fn in_memory(names: &[String]) -> Self {
        Self::new(Place::IN_MEMORY, Some(names), names.len(), Decimal::Point)
    }

    pub(crate) fn default_name(index: usize) -> String {
        format!("column {}", index + 1)
    }

    pub(crate) fn place(&self) -> Place {
        Place::file(&self.file)
    }

    /// The place of one cell.
    pub(crate) fn at(&self, block: &Block, row: usize, column: usize) -> Place {
        self.place().line(block.line(row)).column(&self.names[column])
    }

    /// The column with this name. Its exact spelling matters only between names that are alike.
    pub(crate) fn named(&self, name: &str) -> Option<usize> {
        match self.by_key.get(&name_key(name))?[..] {
            [only] => Some(only),
            ref alike => alike.iter().copied().find(|&index| self.names[index] == name),
        }
    }

    /// The column that a user means by a name or a position from 1. A name wins.
    pub(crate) fn find(&self, column: &str) -> Result<usize> {
        let position = column.trim().parse::<usize>().ok();
        let by_position =
            position.filter(|at| (1..=self.names.len()).contains(at)).map(|at| at - 1);
        self.named(column).or(by_position).ok_or_else(|| {
            let choices = match self.has_header {
                true => format!("Its columns are {}", listed(&self.names)),
                false => {
                    format!("It has no header, so give a position from 1 to {}", self.names.len())
                }
            };
            Error::Settings(
                format!("{} has no column {}. {choices}", self.place(), quoted(column)).into(),
            )
        })
    }
}
