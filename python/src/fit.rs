//! A finished run.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rosenblatt::Table;
use rosenblatt::report::{self, Colour};

use crate::columns::{self, Columns};
use crate::errors::{exception, notes};
use crate::keywords::{self, keyword};
use crate::model::{Answers, Model};
use crate::threads;

#[pyclass(frozen, module = "rosenblatt._core")]
pub struct Fit(Box<rosenblatt::Fit>);

#[pymethods]
impl Fit {
    #[new]
    fn new(
        py: Python<'_>,
        columns: Columns<'_>,
        keywords: &Bound<'_, PyDict>,
        threads: usize,
    ) -> PyResult<Self> {
        let settings = keywords::settings(keywords)?;
        let columns = columns::borrowed(&columns);
        threads::run_until(py, threads, &settings.cancel, || {
            Ok(Self(
                rosenblatt::fit(&Table::from_columns(columns)?, &settings)?.spelled(keyword).into(),
            ))
        })
    }

    fn model(&self) -> PyResult<Model> {
        self.0.model().cloned().map(Model::from).map_err(exception)
    }

    fn notes(&self) -> Vec<String> {
        notes(&self.0.notices)
    }

    fn json(&self, py: Python<'_>) -> PyResult<String> {
        threads::run(py, 1, || Ok(serde_json::json!(self.0).to_string()))
    }

    fn summary(&self, py: Python<'_>) -> PyResult<String> {
        threads::run(py, 1, || Ok(report::summary(&self.0, Colour::Never)))
    }

    fn html(&self, py: Python<'_>) -> PyResult<String> {
        threads::run(py, 1, || report::html(&self.0, None))
    }

    fn held_out<'py>(
        &self,
        py: Python<'py>,
    ) -> Option<(Bound<'py, PyArray1<isize>>, Answers<'py>, Vec<usize>)> {
        let held = self.0.held_out()?;
        let rows = PyArray1::from_iter(py, held.rows.into_iter().map(usize::cast_signed));
        Some((rows, Answers::new(py, held.predictions), held.steps))
    }
}
