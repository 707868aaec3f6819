//! Tensors of any rank, on a graph that has only matrices.
//!
//! A tensor is the matrix whose columns are its last axis. What that cannot express directly
//! becomes a `Take` of fixed positions.

use crate::graph::{Axis, Binary, Graph, Id, Op, Reduction, Unary};
use crate::shape::Shape;

#[derive(Clone)]
pub(super) struct Value {
    pub(super) id: Id,
    pub(super) dims: Vec<usize>,
}

pub(in crate::function) fn matrix_shape(dims: &[usize]) -> Shape {
    match dims.split_last() {
        Some((&columns, leading)) => Shape::new(leading.iter().product(), columns),
        None => Shape::SCALAR,
    }
}

pub(super) fn with_length(dims: &[usize], axis: usize, length: usize) -> Vec<usize> {
    let mut dims = dims.to_vec();
    dims[axis] = length;
    dims
}

/// The row-major position of `index`.
pub(super) fn position(dims: &[usize], index: impl IntoIterator<Item = usize>) -> usize {
    (dims.iter().zip(index)).fold(0, |position, (length, at)| position * length + at)
}

/// `visit` of each index within `dims`, in row-major order.
pub(super) fn map_indices<T>(dims: &[usize], mut visit: impl FnMut(&[usize]) -> T) -> Vec<T> {
    let mut index = vec![0; dims.len()];
    let entry = |mut rest: usize| {
        for (at, length) in index.iter_mut().zip(dims).rev() {
            (*at, rest) = (rest % length, rest / length);
        }
        visit(&index)
    };
    (0..dims.iter().product()).map(entry).collect()
}

/// An operand of an element-wise operation: a tensor or a number.
pub(super) trait Term {
    fn value(self, tensors: &mut Tensors) -> Value;
}

impl Term for &Value {
    fn value(self, _: &mut Tensors) -> Value {
        self.clone()
    }
}

impl Term for f64 {
    fn value(self, tensors: &mut Tensors) -> Value {
        let id = tensors.graph.scalar(self);
        Value { id, dims: vec![] }
    }
}

pub(super) struct Tensors {
    pub(super) graph: Graph,
}

macro_rules! binary {
    ($($name:ident => $kind:ident),*) => {$(
        pub(super) fn $name(&mut self, a: impl Term, b: impl Term) -> Value {
            self.binary(Binary::$kind, a, b)
        }
    )*};
}

impl Tensors {
    binary!(add => Add, sub => Sub, mul => Mul, div => Div, pow => Pow);
    binary!(less => Less, less_equal => LessEqual, equal => Equal);

    pub(super) fn constant(
        &mut self,
        dims: &[usize],
        values: impl IntoIterator<Item = f64>,
    ) -> Value {
        let (id, dims) = (self.graph.constant(matrix_shape(dims), values), dims.to_vec());
        Value { id, dims }
    }

    /// 0, 1, 2, … along `axis` of a tensor like `dims`.
    pub(super) fn counting(&mut self, dims: &[usize], axis: usize) -> Value {
        let length = dims[axis];
        let dims = with_length(&vec![1; dims.len()], axis, length);
        self.constant(&dims, (0..length).map(|i| i as f64))
    }

    pub(super) fn unary(&mut self, kind: Unary, x: &Value) -> Value {
        let (id, dims) = (self.graph.unary(kind, x.id), x.dims.clone());
        Value { id, dims }
    }

    pub(super) fn binary(&mut self, kind: Binary, a: impl Term, b: impl Term) -> Value {
        let operands = [a.value(self), b.value(self)];
        self.elementwise(operands, |[a, b]| Op::Binary(kind, a, b))
    }

    pub(super) fn select(&mut self, mask: &Value, then: impl Term, otherwise: impl Term) -> Value {
        let operands = [mask.clone(), then.value(self), otherwise.value(self)];
        self.elementwise(operands, |[mask, a, b]| Op::Select(mask, a, b))
    }

    fn elementwise<const K: usize>(
        &mut self,
        operands: [Value; K],
        op: impl Fn([Id; K]) -> Op,
    ) -> Value {
        let rank = operands.iter().map(|x| x.dims.len()).max().unwrap_or(0);
        let mut dims = vec![1; rank];
        for x in &operands {
            for (length, own) in dims.iter_mut().rev().zip(x.dims.iter().rev()) {
                *length = (*length).max(*own);
            }
        }
        let operands = operands.map(|x| self.stretchable(&x, &dims));
        let id = self.graph.elementwise(op(operands));
        Value { id, dims }
    }

    /// A node that stretches, as a matrix, the way that `x` stretches to `dims`.
    fn stretchable(&mut self, x: &Value, dims: &[usize]) -> Id {
        let shape = matrix_shape(&x.dims);
        if [1, matrix_shape(dims).rows].contains(&shape.rows) {
            return x.id;
        }
        let skipped = dims.len() - x.dims.len();
        let dims = with_length(dims, dims.len() - 1, shape.columns);
        self.take(x, &dims, |index, axis| index[skipped + axis] % x.dims[axis]).id
    }

    pub(super) fn expand(&mut self, x: impl Term, dims: &[usize]) -> Value {
        let x = x.value(self);
        let small = self.stretchable(&x, dims);
        let (id, dims) = (self.graph.broadcast(small, matrix_shape(dims)), dims.to_vec());
        Value { id, dims }
    }

    pub(super) fn reshape(&mut self, x: &Value, dims: &[usize]) -> Value {
        let (id, dims) = (self.graph.reshape(x.id, matrix_shape(dims)), dims.to_vec());
        Value { id, dims }
    }

    /// A tensor of `dims` whose entry at `index` is at `source(index, axis)` along each axis of `x`.
    pub(super) fn take(
        &mut self,
        x: &Value,
        dims: &[usize],
        source: impl Fn(&[usize], usize) -> usize,
    ) -> Value {
        let from =
            |index: &[usize]| position(&x.dims, (0..x.dims.len()).map(|axis| source(index, axis)));
        self.take_positions(x.id, dims, map_indices(dims, from))
    }

    pub(super) fn take_positions(&mut self, x: Id, dims: &[usize], positions: Vec<usize>) -> Value {
        let id = self.graph.add(Op::Take(x, positions.into()), matrix_shape(dims));
        let dims = dims.to_vec();
        Value { id, dims }
    }

    /// The entries of `first` and then of each of `rest`, as one row.
    pub(super) fn chain(&mut self, first: &Value, rest: &[Value]) -> Id {
        rest.iter().fold(first.id, |a, b| {
            let size = self.graph.shape(a).size() + self.graph.shape(b.id).size();
            self.graph.add(Op::Concat(a, b.id), Shape::new(1, size))
        })
    }

    /// Axis `i` of the result is axis `axes[i]` of `x`.
    pub(super) fn permute(&mut self, x: &Value, axes: &[usize]) -> Value {
        let dims: Vec<usize> = axes.iter().map(|&axis| x.dims[axis]).collect();
        if axes == [1, 0] {
            let id = self.graph.transpose(x.id);
            return Value { id, dims };
        }
        if axes.iter().filter(|&&axis| x.dims[axis] > 1).is_sorted() {
            return self.reshape(x, &dims);
        }
        let mut moved_to = vec![0; axes.len()];
        axes.iter().enumerate().for_each(|(to, &from)| moved_to[from] = to);
        self.take(x, &dims, |index, axis| index[moved_to[axis]])
    }

    pub(super) fn swap(&mut self, x: &Value, a: usize, b: usize) -> Value {
        let mut axes: Vec<usize> = (0..x.dims.len()).collect();
        axes.swap(a, b);
        self.permute(x, &axes)
    }

    /// Reduces `axis` to length 1.
    pub(super) fn reduce(&mut self, kind: Reduction, x: &Value, axis: usize) -> Value {
        let (last, dims) = (x.dims.len() - 1, with_length(&x.dims, axis, 1));
        let id = if axis == last {
            self.graph.reduce(kind, Axis::Columns, x.id)
        } else if x.dims[..axis].iter().all(|&length| length == 1) {
            let matrix = self.reshape(x, &[x.dims[axis], dims.iter().product()]);
            self.graph.reduce(kind, Axis::Rows, matrix.id)
        } else {
            let axes: Vec<usize> = (0..=last).filter(|&a| a != axis).chain([axis]).collect();
            let moved = self.permute(x, &axes);
            self.graph.reduce(kind, Axis::Columns, moved.id)
        };
        let id = self.graph.reshape(id, matrix_shape(&dims));
        Value { id, dims }
    }

    pub(super) fn reduce_all(&mut self, kind: Reduction, x: &Value) -> Value {
        let longer = Axis::longer(self.graph.shape(x.id));
        let line = self.graph.reduce(kind, longer, x.id);
        let id = self.graph.reduce(kind, longer.other(), line);
        Value { id, dims: vec![1] }
    }

    /// `x` as the matrix that holds it.
    pub(super) fn flat(x: &Value) -> Value {
        let Shape { rows, columns } = matrix_shape(&x.dims);
        let (id, dims) = (x.id, vec![rows, columns]);
        Value { id, dims }
    }

    /// The product over the last two axes, with the result's `dims`.
    pub(super) fn matmul(&mut self, a: &Value, b: &Value, dims: &[usize]) -> Value {
        let id = if matrix_shape(&b.dims).rows == matrix_shape(&a.dims).columns {
            self.graph.matmul(a.id, b.id)
        } else {
            let leading = dims.len() - 2;
            let products = map_indices(&dims[..leading], |batch| {
                let [a, b] = [a, b].map(|x| {
                    self.take(x, &x.dims[leading..], |index, axis| match batch.get(axis) {
                        Some(at) => at % x.dims[axis],
                        None => index[axis - leading],
                    })
                });
                self.matmul(&a, &b, &dims[leading..])
            });
            self.chain(&products[0], &products[1..])
        };
        let (id, dims) = (self.graph.reshape(id, matrix_shape(dims)), dims.to_vec());
        Value { id, dims }
    }
}
