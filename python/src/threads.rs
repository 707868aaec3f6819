//! Runs the library's work without the GIL, on threads of its own.
//!
//! They end with the call. Rayon's global pool would ignore `n_jobs`, and be dead after a fork.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};
use rosenblatt::{Cancel, Result};

use crate::errors::exception;

/// How often Python may handle a signal.
const PATIENCE: Duration = Duration::from_millis(50);

/// What `work` gives on so many `threads`, where 0 is one for each core.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    run_until(py, threads, &Cancel::default(), work)
}

/// [`run`], which requests `cancel` on Ctrl-C.
pub fn run_until<T: Send>(
    py: Python<'_>,
    threads: usize,
    cancel: &Cancel,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let watch = |pool: &ThreadPool| {
        let (sender, outcome) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work())));
            loop {
                match outcome.recv_timeout(PATIENCE) {
                    Ok(outcome) => return outcome.map_err(exception),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| cancel.request())?
                    }
                    // The scope passes the panic on in place of this.
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(PyRuntimeError::new_err("a panic"));
                    }
                }
            }
        })
    };
    let outcome = py.detach(|| {
        ThreadPoolBuilder::new().num_threads(threads).build_scoped(ThreadBuilder::run, watch)
    });
    outcome.map_err(|cause| PyRuntimeError::new_err(format!("cannot start threads: {cause}")))?
}
