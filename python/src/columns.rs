//! The columns that `_columns.py` makes, read where they lie.

use numpy::PyReadonlyArray1 as Array;
use pyo3::prelude::*;
use pyo3::types::PyString;
use rosenblatt::data::Spelled;
use rosenblatt::{Cell, Values};

/// `None`, a float, or a string that is read as a file's cell would be.
#[derive(IntoPyObject)]
pub enum Plain {
    Number(f64),
    Text(String),
}

impl<'py> FromPyObject<'_, 'py> for Plain {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match value.cast::<PyString>() {
            Ok(text) => Self::Text(text.to_string_lossy().into_owned()),
            Err(_) => Self::Number(value.extract::<Option<f64>>()?.unwrap_or(f64::NAN)),
        })
    }
}

impl From<Cell<'_>> for Plain {
    fn from(cell: Cell<'_>) -> Self {
        match cell {
            Cell::Number(value) => Self::Number(value),
            Cell::Word(word) => Self::Text(word.into()),
            Cell::Missing => Self::Number(f64::NAN),
        }
    }
}

impl Plain {
    pub fn cell(&self) -> Spelled<'_> {
        match self {
            Self::Number(value) => (*value).into(),
            Self::Text(text) => text.as_str().into(),
        }
    }
}

#[derive(FromPyObject)]
pub enum Column<'py> {
    Doubles(Array<'py, f64>),
    Floats(Array<'py, f32>),
    /// For each row, the place of its value, or -1.
    Coded {
        codes: Array<'py, i64>,
        values: Vec<Plain>,
        are_categories: bool,
    },
    Sparse {
        starts: Array<'py, i64>,
        columns: Array<'py, u32>,
        values: Array<'py, f64>,
    },
}

/// Those of a table, with their names.
pub type Columns<'py> = Vec<(String, Column<'py>)>;

/// They no longer need the GIL.
pub fn borrowed<'a>(columns: &'a Columns<'_>) -> Vec<(&'a str, Values<'a>)> {
    columns.iter().map(|(name, column)| (name.as_str(), column.values())).collect()
}

impl Column<'_> {
    fn values(&self) -> Values<'_> {
        match self {
            Self::Doubles(numbers) => {
                let numbers = numbers.as_array();
                Values::numbers_from_fn(numbers.len(), move |row| numbers[row])
            }
            Self::Floats(numbers) => {
                let numbers = numbers.as_array();
                Values::numbers_from_fn(numbers.len(), move |row| numbers[row].into())
            }
            Self::Coded { codes, values, are_categories } => {
                let codes = codes.as_array();
                let cells = Vec::from_iter(values.iter().map(Plain::cell));
                let rows = codes.len();
                let cell = move |row: usize| {
                    cells.get(codes[row] as usize).copied().unwrap_or(Cell::Missing.into())
                };
                match are_categories {
                    true => Values::categories_from_fn(rows, cell),
                    false => Values::cells_from_fn(rows, cell),
                }
            }
            Self::Sparse { starts, columns, values } => {
                let starts = starts.as_array();
                let columns = columns.as_array();
                let values = values.as_array();
                Values::sparse(starts.len().saturating_sub(1), move |row| {
                    (starts[row] as usize..starts[row + 1] as usize)
                        .map(move |at| (columns[at], values[at]))
                })
            }
        }
    }
}
