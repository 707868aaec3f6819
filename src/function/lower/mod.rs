//! Translates what Burn recorded into a graph of primitives.

mod formulas;
mod operations;
mod tensor;

use burn::backend::ir::{OperationIr, TensorId, TensorIr};
use burn::tensor::DType;
use foldhash::{HashMap, HashSet};

use super::shared::Shared;
use super::tracer::Recording;
use crate::backend::dtype;
use crate::error::{Error, Result};
use crate::graph::{Graph, Id, Op, State};
use crate::precision::Precision;
use crate::shape::Shape;
use tensor::{Tensors, Value};

pub(super) use tensor::matrix_shape;

pub(super) struct Lowered {
    pub(super) graph: Graph,
    /// One for each of the graph's states.
    pub(super) variables: Vec<Shared>,
    pub(super) limits: Vec<IndexLimit>,
}

/// An input whose entries are indices into an axis of length `count`.
#[derive(PartialEq)]
pub(super) struct IndexLimit {
    pub(super) input: usize,
    pub(super) count: usize,
}

pub(super) fn check_indices(mut values: impl Iterator<Item = f64>, count: usize) -> Result<()> {
    match values.find(|value| !(0.0..count as f64).contains(value)) {
        Some(found) => Err(Error::IndexOutOfRange { found, count }),
        None => Ok(()),
    }
}

/// What is known of a node that holds whole numbers.
#[derive(Clone, Copy)]
enum Integers {
    Below(usize),
    CastFrom(Id),
}

struct Lowering {
    t: Tensors,
    values: HashMap<TensorId, Value>,
    integers: HashMap<Id, Integers>,
    limits: Vec<IndexLimit>,
}

pub(super) fn lower(recording: Recording, precision: Precision) -> Result<Lowered> {
    let states = recording.variables.iter().enumerate().map(|(index, (shared, ..))| State {
        name: shared.name().map_or_else(|| format!("shared{index}"), str::to_owned),
        shape: shared.shape(),
        update: None,
    });
    let shapes = recording.inputs.iter().map(|&(_, shape)| shape).collect();
    let graph = Graph::new(precision, shapes, states.collect());
    let mut lowering = Lowering {
        t: Tensors { graph },
        values: HashMap::default(),
        integers: HashMap::default(),
        limits: Vec::new(),
    };
    for (index, &(tensor, shape)) in recording.inputs.iter().enumerate() {
        lowering.leaf(tensor, Op::Input(index), shape);
    }
    for (index, (shared, tensor, _)) in recording.variables.iter().enumerate() {
        lowering.leaf(*tensor, Op::State(index), shared.shape());
    }

    let updates = recording.variables.iter().filter_map(|&(_, _, update)| update);
    let mut wanted = recording.outputs.iter().copied().chain(updates).collect();
    let operations = needed(&recording.captured.graph.operations, &mut wanted);
    for (&tensor, data) in (recording.captured.values.iter()).filter(|(id, _)| wanted.contains(id))
    {
        let value = lowering.t.constant(data.shape().as_slice(), data.iter::<f64>());
        lowering.values.insert(tensor, value);
    }
    for operation in operations {
        lowering.operation(operation)?;
    }

    let Lowering { t, values, limits, .. } = lowering;
    let mut graph = t.graph;
    let node = |tensor: &TensorId| values.get(tensor).map(|v| v.id).ok_or(Error::ForeignTensor);
    graph.outputs = recording.outputs.iter().map(node).collect::<Result<_>>()?;
    for (state, (_, _, update)) in graph.states.iter_mut().zip(&recording.variables) {
        state.update = update.as_ref().map(node).transpose()?;
    }
    if graph.nodes().any(|(_, node)| node.shape.size() == 0) {
        return Err(empty_tensor());
    }
    graph.verify()?;
    Ok(Lowered {
        graph,
        variables: recording.variables.into_iter().map(|(shared, ..)| shared).collect(),
        limits,
    })
}

/// The operations that `wanted` tensors depend on, whose operands become wanted too. Burn also
/// records gradients that nobody asked for.
fn needed<'a>(
    operations: &'a [OperationIr],
    wanted: &mut HashSet<TensorId>,
) -> Vec<&'a OperationIr> {
    let is_needed = |operation: &&OperationIr| {
        let is_needed = operation.outputs().any(|output| wanted.contains(&output.id));
        if is_needed {
            wanted.extend(operation.inputs().map(|input| input.id));
        }
        is_needed
    };
    let mut needed: Vec<_> = operations.iter().rev().filter(is_needed).collect();
    needed.reverse();
    needed
}

fn empty_tensor() -> Error {
    Error::Unsupported("tensors with no entries".into())
}

impl Lowering {
    fn leaf(&mut self, tensor: TensorId, op: Op, shape: Shape) {
        let (id, dims) = (self.t.graph.add(op, shape), vec![shape.rows, shape.columns]);
        self.values.insert(tensor, Value { id, dims });
    }

    fn operation(&mut self, operation: &OperationIr) -> Result<()> {
        let Some(output) = operation.outputs().next() else {
            return Ok(());
        };
        for tensor in operation.nodes() {
            self.check_type(tensor)?;
        }
        if self.values.contains_key(&output.id) {
            return Ok(());
        }
        let operand = |tensor: &TensorIr| self.values.get(&tensor.id).cloned();
        let operands: Option<Vec<Value>> = operation.inputs().map(operand).collect();
        let operands = operands.ok_or(Error::ForeignTensor)?;
        let value = self.translate(operation, &operands, output.shape.as_slice())?;
        if value.dims != output.shape.as_slice() {
            return Err(Error::Compiler(format!("{:?} came of {operation:?}", value.dims)));
        }
        self.values.insert(output.id, value);
        Ok(())
    }

    fn check_type(&self, tensor: &TensorIr) -> Result<()> {
        let precision = self.t.graph.precision;
        let is_float = tensor.dtype.is_float() || matches!(tensor.dtype, DType::QFloat(_));
        if is_float && tensor.dtype != dtype(precision) {
            let kind = tensor.dtype.name();
            return Err(Error::Unsupported(format!("{kind} tensors in an {precision} function")));
        }
        match tensor.shape.num_elements() {
            0 => Err(empty_tensor()),
            _ => Ok(()),
        }
    }

    /// Refuses a row of targets against a column of outputs, which Burn would silently turn into
    /// a square.
    fn check_broadcast(&self, a: &Value, b: &Value, dims: &[usize]) -> Result<()> {
        let graph = &self.t.graph;
        for (x, other) in [(a, b), (b, a)] {
            if let Op::Input(input) = graph[x.id].op
                && dims.len() == 2
                && x.dims != dims
                && other.dims != dims
            {
                return Err(Error::CrossedBroadcast {
                    input,
                    shape: graph.shape(x.id),
                    other: graph.shape(other.id),
                });
            }
        }
        Ok(())
    }

    /// Makes sure that `indices` will be below `count`, now or before each run.
    fn limit(&mut self, indices: &Value, count: usize) -> Result<()> {
        let mut id = indices.id;
        loop {
            id = match (self.integers.get(&id), &self.t.graph[id].op) {
                (Some(&Integers::Below(bound)), _) if bound <= count => return Ok(()),
                (Some(&Integers::CastFrom(x)), _) => x,
                (_, &(Op::Reshape(x) | Op::Transpose(x) | Op::Broadcast(x))) => x,
                (_, Op::Constant(values)) => return check_indices(values.0.iter().copied(), count),
                (_, &Op::Input(input)) => {
                    let limit = IndexLimit { input, count };
                    if !self.limits.contains(&limit) {
                        self.limits.push(limit);
                    }
                    return Ok(());
                }
                _ => {
                    let what = "computed indices: use a whole input, a constant or an `argmax`";
                    return Err(Error::Unsupported(what.into()));
                }
            };
        }
    }
}
