//! Finds a model's columns in another file.

use super::block::Block;
use super::column::{Column, Role};
use super::heading::Heading;
use crate::common::{Notice, Result, Topic, listed};

/// Where the columns of the training table are in another file.
#[derive(Clone)]
pub(crate) struct Binding {
    /// By position in the training table.
    positions: Vec<Option<usize>>,
    /// Whether this is the training table, whose stray words the schema has judged already.
    pub(crate) is_checked: bool,
    pub(crate) notices: Vec<Notice>,
}

impl Binding {
    /// For the training table itself.
    pub(crate) fn identity(width: usize) -> Self {
        Self { positions: (0..width).map(Some).collect(), is_checked: true, notices: Vec::new() }
    }

    /// Finds those of `columns` that `heading` names, and needs none of them.
    pub(crate) fn by_name(columns: &[Column], heading: &Heading) -> Self {
        let positions = columns.iter().map(|column| heading.named(&column.name)).collect();
        Self { positions, is_checked: false, notices: Vec::new() }
    }

    /// Matches by name where both files have names, and otherwise by position.
    pub(crate) fn new(columns: &[Column], had_header: bool, heading: &Heading) -> Result<Self> {
        if had_header && heading.has_header {
            let binding = Self::by_name(columns, heading);
            let missing = columns
                .iter()
                .zip(&binding.positions)
                .filter(|(column, at)| column.is_feature() && at.is_none());
            let missing: Vec<&str> = missing.map(|(column, _)| column.name.as_str()).collect();
            if !missing.is_empty() {
                let problem = format!(
                    "the model needs {}, which it lacks. It has {}",
                    listed(missing),
                    listed(&heading.names)
                );
                return Err(heading.place().error(problem));
            }
            return Ok(binding);
        }

        type IsPresent = fn(&Column) -> bool;
        let layouts: [(&str, IsPresent); 4] = [
            ("as in training", |_| true),
            ("as in training, without the target", |column| column.role != Role::Target),
            ("only the features", Column::is_feature),
            ("only the id and the features", |column| {
                column.is_feature() || column.role == Role::Group
            }),
        ];
        let count = |is_present: &IsPresent| columns.iter().filter(|c| is_present(c)).count();
        let Some((description, is_present)) =
            layouts.iter().find(|(_, is)| count(is) == heading.names.len())
        else {
            return Err(heading.place().error(format!(
                "without names, columns are matched by position, so there must be {} (or {} without the target), not {}",
                columns.len(),
                columns.len() - 1,
                heading.names.len()
            )));
        };
        let mut next = 0..;
        let positions =
            columns.iter().map(|column| is_present(column).then(|| next.next()).flatten());
        Ok(Self {
            positions: positions.collect(),
            is_checked: false,
            notices: vec![
                Topic::Reading.notice(format!("Matched the columns by position: {description}")),
            ],
        })
    }

    /// Where the training table's column at `position` is, if the file has it.
    pub(crate) fn find(&self, position: usize) -> Option<usize> {
        self.positions[position]
    }
}

/// A block, with what it takes to find the model's columns in it.
#[derive(Clone, Copy)]
pub(crate) struct Bound<'a> {
    pub(crate) heading: &'a Heading,
    pub(crate) binding: &'a Binding,
    pub(crate) block: &'a Block,
}
