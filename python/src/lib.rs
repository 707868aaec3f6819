//! `rosenblatt._core`: carries Python's values to the library and back. `_core.pyi` has its types.

mod columns;
mod errors;
mod fit;
mod keywords;
mod model;
mod threads;

#[pyo3::pymodule]
mod _core {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{fit::Fit, model::Model};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command(py: Python<'_>, words: Vec<OsString>) -> u8 {
        py.detach(|| rosenblatt::cli::main(words))
    }
}
