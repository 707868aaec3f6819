//! The library's errors and notices, in Python's terms.

use pyo3::PyErr;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use rosenblatt::{Error, Notice, report};

use crate::keywords::keyword;

pub fn exception(error: Error) -> PyErr {
    let error = error.spelled(keyword);
    let text = report::notice(&error.to_string());
    match error {
        Error::Data { .. } | Error::Settings(_) => PyValueError::new_err(text),
        Error::Io { cause, .. } => std::io::Error::new(cause.kind(), text).into(),
        _ => PyRuntimeError::new_err(text),
    }
}

pub fn notes(notices: &[Notice]) -> Vec<String> {
    notices.iter().map(|notice| report::notice(&notice.spelled(keyword))).collect()
}
