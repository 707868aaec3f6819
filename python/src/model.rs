//! A trained model.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use numpy::PyArray1;
use pyo3::prelude::*;
use rosenblatt::trained::{Interval, Predictions};
use rosenblatt::{OutputFile, OwnedPredictor, Prediction, Result, Table, report};
use serde_json::json;

use crate::columns::{self, Columns, Plain};
use crate::errors::{exception, notes};
use crate::threads;

type Array<'py> = Bound<'py, PyArray1<f64>>;

/// [`Predictions`], as a tuple.
#[derive(IntoPyObject)]
pub struct Answers<'py>(Array<'py>, Array<'py>, Vec<String>);

impl<'py> Answers<'py> {
    pub fn new(py: Python<'py>, all: Predictions) -> Self {
        Self(
            PyArray1::from_vec(py, all.answers),
            PyArray1::from_vec(py, all.probabilities),
            notes(&all.notices),
        )
    }
}

#[pyclass(frozen, module = "rosenblatt._core")]
pub struct Model {
    model: Box<rosenblatt::Model>,
    /// Made for the first few rows, and kept.
    predictor: Mutex<Option<Box<OwnedPredictor>>>,
}

/// The LIBSVM indices of one row, each with its effect.
type IndexEffects = Vec<(u32, f64)>;

impl From<rosenblatt::Model> for Model {
    fn from(model: rosenblatt::Model) -> Self {
        Self { model: model.into(), predictor: Mutex::default() }
    }
}

type NamedCells = (String, Vec<Plain>);

/// Each row's lower and upper one.
fn bounds<'py>(py: Python<'py>, intervals: &[Interval]) -> Array<'py> {
    PyArray1::from_iter(py, intervals.iter().flat_map(|interval| [interval.lower, interval.upper]))
}

/// What `work` makes of the table that has these `columns`.
fn with_table<T: Send>(
    py: Python<'_>,
    columns: Columns<'_>,
    threads: usize,
    work: impl FnOnce(&Table) -> Result<T> + Send,
) -> PyResult<T> {
    let columns = columns::borrowed(&columns);
    threads::run(py, threads, || work(&Table::from_columns(columns)?))
}

#[pymethods]
impl Model {
    /// From the bytes of its file, which is how it is unpickled.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        rosenblatt::Model::from_reader("the pickle", bytes).map(Self::from).map_err(exception)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        let mut bytes = Vec::new();
        self.model.write(&mut bytes)?;
        Ok((bytes,))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        threads::run(py, 1, || rosenblatt::Model::load(path).map(Self::from))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        threads::run(py, 1, || self.model.save(path))
    }

    fn export(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        threads::run(py, 1, || {
            let bytes = self.model.to_onnx()?;
            OutputFile::write(path, |file| file.write_all(&bytes))
        })
    }

    fn with_threshold(&self, probability: f64) -> PyResult<Self> {
        self.model.with_threshold(probability).map(Self::from).map_err(exception)
    }

    fn with_recent(&self, py: Python<'_>, columns: Columns<'_>, threads: usize) -> PyResult<Self> {
        with_table(py, columns, threads, |table| self.model.with_recent(table).map(Self::from))
    }

    /// The next so many `periods`: their columns by name, their answers, and their bounds at any `level`.
    fn forecast<'py>(
        &self,
        py: Python<'py>,
        periods: usize,
        level: Option<f64>,
        threads: usize,
    ) -> PyResult<(Vec<NamedCells>, Answers<'py>, Array<'py>)> {
        let (next, all, intervals) = threads::run(py, threads, || {
            let next = self.model.next_periods(periods)?;
            let all = self.model.predict_all(&next)?;
            let intervals = level.map(|level| self.model.intervals(&next, level)).transpose()?;
            Ok((next, all, intervals))
        })?;
        let column = |(index, name): (usize, &String)| {
            let mut cells = Vec::new();
            next.each_cell(index, |cell| cells.push(Plain::from(cell)));
            (name.clone(), cells)
        };
        Ok((
            next.columns().iter().enumerate().map(column).collect(),
            Answers::new(py, all),
            bounds(py, &intervals.unwrap_or_default()),
        ))
    }

    fn json(&self) -> String {
        let model = &self.model;
        let facts = json!({
            "model": model.kind(),
            "target": model.target(),
            "classes": model.classes(),
            "has_probabilities": model.has_probabilities(),
            "has_names": model.has_names(),
        "horizon": model.horizon(),
            "columns": model.columns(),
            "features": Vec::from_iter(model.features()),
            "importance": model.importance(),
            "first_index": model.indices().first(),
            "last_index": model.indices().last(),
        });
        facts.to_string()
    }

    fn summary(&self, py: Python<'_>) -> PyResult<String> {
        threads::run(py, 1, || Ok(report::inspection(&self.model)))
    }

    fn class_of(&self, label: Plain) -> Option<usize> {
        self.model.class_of(label.cell())
    }

    fn find_features(&self, names: Vec<String>) -> PyResult<Vec<usize>> {
        self.model.find_features(&names).map_err(exception)
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        columns: Columns<'_>,
        threads: usize,
    ) -> PyResult<Answers<'py>> {
        Ok(Answers::new(
            py,
            with_table(py, columns, threads, |table| self.model.predict_all(table))?,
        ))
    }

    /// For a few `rows`, which take less time than starting a thread would.
    fn predict_rows<'py>(&self, py: Python<'py>, rows: Vec<Vec<Plain>>) -> PyResult<Answers<'py>> {
        let mut kept = self.predictor.lock().unwrap_or_else(PoisonError::into_inner);
        let predictor = kept.get_or_insert_with(|| self.model.clone().into_predictor().into());
        let mut all = Predictions::default();
        let outcome = rows.iter().try_for_each(|row| {
            match predictor.predict(&Vec::from_iter(row.iter().map(Plain::cell)))? {
                Prediction::Number(number) => all.answers.push(number),
                Prediction::Class { label, probabilities } => {
                    let class = self.model.classes().iter().position(|known| known == label);
                    all.answers.extend(class.map(|class| class as f64));
                    all.probabilities.extend(probabilities);
                }
            }
            Ok(())
        });
        all.notices = predictor.take_notices();
        // Making arrays may let another thread have the GIL.
        drop(kept);
        outcome.map(|()| Answers::new(py, all)).map_err(exception)
    }

    /// Each row's scores.
    fn raw_scores<'py>(
        &self,
        py: Python<'py>,
        columns: Columns<'_>,
        threads: usize,
    ) -> PyResult<Array<'py>> {
        Ok(PyArray1::from_vec(
            py,
            with_table(py, columns, threads, |table| self.model.raw_scores(table))?,
        ))
    }

    /// The first layer's weights for each input, by its name, in the columns' own units.
    fn weights(&self) -> HashMap<String, Vec<f64>> {
        self.model.effects().into_iter().map(|effect| (effect.input, effect.weights)).collect()
    }

    fn intercepts(&self) -> Vec<f64> {
        self.model.intercepts()
    }

    /// Each row's lower and upper bound.
    fn intervals<'py>(
        &self,
        py: Python<'py>,
        columns: Columns<'_>,
        level: f64,
        threads: usize,
    ) -> PyResult<Array<'py>> {
        let all = with_table(py, columns, threads, |table| self.model.intervals(table, level))?;
        Ok(bounds(py, &all))
    }

    /// Each row's typical answer and then its effects, and for sparse rows each index's own part.
    fn explain<'py>(
        &self,
        py: Python<'py>,
        columns: Columns<'_>,
        threads: usize,
    ) -> PyResult<(Array<'py>, Vec<IndexEffects>)> {
        let all = with_table(py, columns, threads, |table| self.model.explain(table))?;
        let figures =
            all.iter().flat_map(|why| [&why.typical].into_iter().chain(&why.effects).copied());
        let figures = PyArray1::from_iter(py, figures);
        let is_sparse = !self.model.indices().is_empty();
        Ok((figures, all.into_iter().take_while(|_| is_sparse).map(|why| why.by_index).collect()))
    }

    /// The scores as JSON, and the notes.
    fn evaluate(
        &self,
        py: Python<'_>,
        columns: Columns<'_>,
        threads: usize,
    ) -> PyResult<(String, Vec<String>)> {
        let evaluation = with_table(py, columns, threads, |table| self.model.evaluate(table))?;
        Ok((json!(evaluation.scores).to_string(), notes(&evaluation.notices)))
    }
}
