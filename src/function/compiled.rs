//! A function's code for one set of input shapes, and running it on the shared variables.

use smallvec::SmallVec;

use super::abort;
use super::lower::{self, IndexLimit, Lowered};
use super::shared::Shared;
use super::transaction::{self, Part};
use crate::backend::{Backend, Order, Program, Steps, Storage};
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::shape::Shape;

pub(super) struct Compiled {
    pub(super) shapes: Vec<Shape>,
    pub(super) output_columns: Vec<usize>,
    /// In the order to lock them in.
    variables: Vec<Shared>,
    /// For each variable, whether a step updates it.
    updates: Vec<bool>,
    limits: Vec<IndexLimit>,
    program: Program,
}

/// A run's outputs. The usual one or two need no allocation.
pub(super) type Results = SmallVec<[Matrix; 2]>;

impl Compiled {
    pub(super) fn new(lowered: Lowered, backend: &Backend) -> Result<Self> {
        let graph = lowered.graph.optimized();
        Ok(Self {
            program: backend.compile(&graph)?,
            output_columns: graph.outputs.iter().map(|&id| graph.shape(id).columns).collect(),
            updates: graph.states.iter().map(|state| state.update.is_some()).collect(),
            shapes: graph.inputs,
            variables: lowered.variables,
            limits: lowered.limits,
        })
    }

    /// Checks the inputs that the graph uses as indices, such as class numbers.
    #[inline]
    pub(super) fn check_indices(&self, inputs: &[&Matrix], rows: Option<&Order<'_>>) -> Result<()> {
        for limit in &self.limits {
            let input = inputs[limit.input];
            let columns = input.shape().columns;
            let check_row = |row: usize| {
                let values = (row * columns..(row + 1) * columns).map(|index| input.at(index));
                lower::check_indices(values, limit.count)
            };
            match rows {
                Some(Order::Listed(rows)) => {
                    rows.iter().try_for_each(|&row| check_row(row as usize))?
                }
                Some(Order::Range(rows)) => rows.clone().try_for_each(check_row)?,
                None => (0..input.shape().rows).try_for_each(check_row)?,
            }
        }
        Ok(())
    }
}

/// Runs each of `parts` in turn, and appends its outputs to `results`.
#[inline]
pub(super) fn run(
    parts: &mut [(&mut Compiled, Steps<'_>)],
    inputs: &[&Matrix],
    results: &mut Results,
) -> Result<()> {
    if abort::is_tracing() {
        let what = "calling one function inside another: share a plain Rust function instead";
        abort::fail(Error::Unsupported(what.into()));
    }
    let mut on_device = Vec::new();
    for (Compiled { program, variables, updates, .. }, steps) in parts {
        match program {
            Program::Native(program) => {
                let mut states = SmallVec::new();
                lock_on_the_host(variables, &mut states);
                program.run(inputs, &mut states, steps, results)?;
            }
            Program::Device(program) => on_device.push(Part { program, variables, updates, steps }),
        }
    }
    if !on_device.is_empty() {
        results.extend(transaction::run(&on_device, inputs)?);
    }
    Ok(())
}

/// Locks all of `variables`, after reading back, with none locked, any that a device wrote last.
#[inline]
fn lock_on_the_host<'a>(
    variables: &'a [Shared],
    states: &mut SmallVec<[std::sync::MutexGuard<'a, Storage>; 8]>,
) {
    while let Some(variable) = variables.get(states.len()) {
        let storage = variable.lock();
        if storage.is_only_on_a_device() {
            drop(storage);
            states.clear();
            variable.value();
        } else {
            states.push(storage);
        }
    }
}
