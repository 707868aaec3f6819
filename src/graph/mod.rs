//! One step of a computation as a graph of primitive operations, with its rewrites and printing.

mod op;
mod print;
mod rewrite;

use std::ops::Index;

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::precision::Precision;
use crate::shape::Shape;

pub(crate) use op::{Axis, Binary, Id, Node, Op, Reduction, Unary, Values};

/// Far more than any memory holds, and far less than would overflow an address.
const MOST_ENTRIES: usize = usize::MAX >> (usize::BITS / 2 - 8);

/// The operations of one step of a function.
///
/// It prints as text, one operation a line, and [`Graph::to_dot`] gives it for Graphviz.
/// [`Function::graphs`](crate::Function::graphs) has an example.
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) precision: Precision,
    pub(crate) inputs: Vec<Shape>,
    pub(crate) states: Vec<State>,
    pub(crate) outputs: Vec<Id>,
    nodes: Vec<Node>,
    /// Finds a node by its content, so that no computation appears twice.
    known: HashMap<Node, Id>,
}

/// A shared variable, as the graph sees it.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub(crate) name: String,
    pub(crate) shape: Shape,
    pub(crate) update: Option<Id>,
}

impl Graph {
    pub(crate) fn new(precision: Precision, inputs: Vec<Shape>, states: Vec<State>) -> Self {
        Self {
            precision,
            inputs,
            states,
            outputs: Vec::new(),
            nodes: Vec::new(),
            known: HashMap::default(),
        }
    }

    /// How many nodes it has, inputs and constants included.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Every node, each after its operands.
    pub(crate) fn nodes(&self) -> impl DoubleEndedIterator<Item = (Id, &Node)> {
        self.nodes.iter().enumerate().map(|(i, node)| (Id(i), node))
    }

    /// The nodes that a step must compute: its outputs and updates.
    pub(crate) fn results(&self) -> impl Iterator<Item = Id> {
        let updates = self.states.iter().filter_map(|state| state.update);
        self.outputs.iter().copied().chain(updates)
    }

    pub(crate) fn shape(&self, id: Id) -> Shape {
        self[id].shape
    }

    /// The value of a constant that is one number.
    pub(crate) fn as_scalar(&self, id: Id) -> Option<f64> {
        match &self[id].op {
            Op::Constant(Values(values)) if values.len() == 1 => Some(values[0]),
            _ => None,
        }
    }

    pub(crate) fn add(&mut self, op: Op, shape: Shape) -> Id {
        let next = Id(self.nodes.len());
        let entry = self.known.entry(Node { op, shape });
        *entry.or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            next
        })
    }

    pub(crate) fn constant(&mut self, shape: Shape, values: impl IntoIterator<Item = f64>) -> Id {
        let values = values.into_iter().map(|v| self.precision.round(v));
        self.add(Op::Constant(Values(values.collect())), shape)
    }

    pub(crate) fn scalar(&mut self, value: f64) -> Id {
        self.constant(Shape::SCALAR, [value])
    }

    /// Adds an element-wise operation, in the shape that its operands stretch to.
    pub(crate) fn elementwise(&mut self, op: Op) -> Id {
        let shape = self.stretched(&op);
        self.add(op, shape)
    }

    pub(crate) fn unary(&mut self, kind: Unary, x: Id) -> Id {
        self.elementwise(Op::Unary(kind, x))
    }

    pub(crate) fn binary(&mut self, kind: Binary, a: Id, b: Id) -> Id {
        self.elementwise(Op::Binary(kind, a, b))
    }

    pub(crate) fn broadcast(&mut self, x: Id, shape: Shape) -> Id {
        if self.shape(x) == shape {
            return x;
        }
        self.add(Op::Broadcast(x), shape)
    }

    pub(crate) fn reshape(&mut self, x: Id, shape: Shape) -> Id {
        if self.shape(x) == shape {
            return x;
        }
        self.add(Op::Reshape(x), shape)
    }

    pub(crate) fn transpose(&mut self, x: Id) -> Id {
        self.add(Op::Transpose(x), self.shape(x).transposed())
    }

    pub(crate) fn reduce(&mut self, kind: Reduction, axis: Axis, x: Id) -> Id {
        self.add(Op::Reduce(kind, axis, x), axis.collapse(self.shape(x)))
    }

    pub(crate) fn matmul(&mut self, a: Id, b: Id) -> Id {
        let shape = Shape::new(self.shape(a).rows, self.shape(b).columns);
        self.add(Op::MatMul(a, b), shape)
    }

    fn stretched(&self, op: &Op) -> Shape {
        let shapes = op.operands().into_iter().map(|id| self.shape(id));
        shapes.fold(Shape::SCALAR, |a, b| Shape::new(a.rows.max(b.rows), a.columns.max(b.columns)))
    }

    /// Checks every shape and position. The native backend's memory safety rests on this.
    pub(crate) fn verify(&self) -> Result<()> {
        if let Some((id, node)) = self.nodes().find(|(id, node)| !self.is_valid(*id, node)) {
            let problem = format!("node {} is malformed: {node:?}", id.0);
            return Err(Error::Compiler(problem));
        }
        let fits = |state: &State| state.update.is_none_or(|id| self.shape(id) == state.shape);
        if self.results().any(|id| id.0 >= self.nodes.len()) || !self.states.iter().all(fits) {
            return Err(Error::Compiler("a result is malformed".into()));
        }
        Ok(())
    }

    fn is_valid(&self, id: Id, Node { op, shape }: &Node) -> bool {
        let shape = *shape;
        let size = shape.rows.checked_mul(shape.columns);
        if size.is_none_or(|size| size == 0 || size > MOST_ENTRIES)
            || op.operands().iter().any(|&operand| operand >= id)
        {
            return false;
        }
        let stretches = |&x: &Id| {
            let Shape { rows, columns } = self.shape(x);
            [1, shape.rows].contains(&rows) && [1, shape.columns].contains(&columns)
        };
        match op {
            Op::Input(input) => self.inputs.get(*input) == Some(&shape),
            Op::State(state) => self.states.get(*state).is_some_and(|s| s.shape == shape),
            Op::Constant(values) => values.0.len() == shape.size(),
            Op::Unary(..) | Op::Binary(..) | Op::Select(..) => {
                op.operands().iter().all(stretches) && self.stretched(op) == shape
            }
            Op::Broadcast(x) => stretches(x),
            Op::Transpose(x) => self.shape(*x).transposed() == shape,
            Op::Reshape(x) => self.shape(*x).size() == shape.size(),
            Op::Take(x, positions) => {
                let size = self.shape(*x).size();
                positions.len() == shape.size() && positions.iter().all(|&p| p < size)
            }
            Op::Concat(a, b) => {
                shape == Shape::new(1, self.shape(*a).size() + self.shape(*b).size())
            }
            Op::Reduce(_, axis, x) => axis.collapse(self.shape(*x)) == shape,
            Op::MatMul(a, b) => {
                let (a, b) = (self.shape(*a), self.shape(*b));
                a.columns == b.rows && shape == Shape::new(a.rows, b.columns)
            }
        }
    }
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0]
    }
}
