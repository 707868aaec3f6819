//! Theano's way of working: shared variables, `grad`, `update`, `function` and `scan`.

mod abort;
mod check;
mod compiled;
mod lower;
mod module;
mod outputs;
mod shared;
mod tracer;
mod transaction;

use burn::tensor::Tensor;

use crate::backend::{Backend, Order, Steps};
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::matrix::Matrix;
use crate::shape::Shape;
use compiled::{Compiled, Results};
use lower::Lowered;

pub use check::{GradientCheck, check_gradient};
pub use module::SharedModule;
pub use outputs::Outputs;
pub use shared::Shared;
pub use tracer::Tracer;

/// Makes a function from a closure of ordinary Burn tensor code.
///
/// The closure gets a [`Tracer`] and one matrix for each input. It runs once for each new set of
/// input shapes, to be recorded and compiled, and never sees numbers. So whatever changes between
/// calls must be an input or a [`Shared`] variable.
///
/// ```
/// use rosenblatt::{Backend, Matrix, Shared, function};
///
/// let w = Shared::new([[0.0]]);
/// let mut train = function(&Backend::default(), |g, [x, t]| {
///     let cost = (x.matmul(g.get(&w)) - t).square().mean();
///     let [gw] = g.grad(&cost, [&w]);
///     g.update(&w, g.get(&w) - gw * 0.1);
///     cost
/// });
/// let (x, t) = (Matrix::from([[1.0], [2.0]]), Matrix::from([[3.0], [6.0]]));
/// for _ in 0..50 {
///     train.call([&x, &t])?;
/// }
/// assert_eq!(format!("{:.3}", w.value()), "3.000");
/// # Ok::<(), rosenblatt::Error>(())
/// ```
pub fn function<'a, const N: usize, O: Outputs>(
    backend: &Backend,
    body: impl Fn(&Tracer, [Tensor<2>; N]) -> O + Send + 'a,
) -> Function<'a, N, O> {
    Function { backend: backend.clone(), body: Box::new(body), compiled: Vec::new() }
}

type Body<'a, const N: usize, O> = dyn Fn(&Tracer, [Tensor<2>; N]) -> O + Send + 'a;

/// A closure with `N` inputs, and its compiled code for the shapes seen so far. See [`function`].
pub struct Function<'a, const N: usize, O> {
    backend: Backend,
    body: Box<Body<'a, N, O>>,
    /// The oldest first.
    compiled: Vec<Compiled>,
}

/// Beyond this many sets of shapes, the oldest code is freed, to be compiled again if need be.
const MAX_COMPILED: usize = 32;

/// Which rows [`Function::scan`] visits, and how many at a time.
#[derive(Clone, Debug)]
pub struct Batches<'a> {
    size: usize,
    order: Option<Order<'a>>,
}

impl<'a> Batches<'a> {
    /// All rows from first to last, `size` at a time. The last batch may be shorter.
    pub fn of(size: usize) -> Self {
        Self { size, order: None }
    }

    /// Only these rows, numbered from 0, in this order. A row may come more than once.
    #[must_use]
    pub fn rows(self, order: &'a [u32]) -> Self {
        Self { order: Some(Order::Listed(order)), ..self }
    }

    /// Only the rows in `range`, in order.
    #[must_use]
    pub fn range(self, range: std::ops::Range<usize>) -> Self {
        Self { order: Some(Order::Range(range)), ..self }
    }
}

/// A function's graph for one set of input shapes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Graphs {
    /// As Burn recorded it, the backward pass included, in primitive operations.
    pub traced: Graph,
    /// After the rewrites: what the backend runs.
    pub optimized: Graph,
}

impl<const N: usize, O: Outputs> Function<'_, N, O> {
    /// Runs one step on whole inputs, makes its updates and returns its outputs.
    #[inline]
    pub fn call(&mut self, inputs: [&Matrix; N]) -> Result<O::Values> {
        let precision = self.backend.precision();
        if inputs.iter().any(|input| input.precision() != precision) {
            return self.call(inputs.map(|input| input.to_precision(precision)).each_ref());
        }
        let index = self.index(inputs.map(Matrix::shape))?;
        let compiled = &mut self.compiled[index];
        let mut results = Results::default();
        compiled.check_indices(&inputs, None)?;
        compiled::run(&mut [(compiled, Steps::ONCE)], &inputs, &mut results)?;
        Ok(O::values(&mut results.drain(..)))
    }

    /// Runs a step for each batch of rows, with the loop inside the backend. Each step sees the
    /// updates of the one before. Returns each output stacked over the steps.
    ///
    /// If it fails, no step has run.
    ///
    /// ```
    /// use rosenblatt::{Backend, Batches, Matrix, Shared, function};
    ///
    /// let total = Shared::new(0.0);
    /// let mut add = function(&Backend::default(), |g, [x]| {
    ///     let sum = g.get(&total) + x.sum_dim(0);
    ///     g.update(&total, sum.clone());
    ///     sum
    /// });
    /// let x = Matrix::from([[1.0], [20.0], [300.0]]);
    /// let sums = add.scan([&x], Batches::of(2).rows(&[2, 0, 1]))?;
    /// assert_eq!(sums.to_vec(), [301.0, 321.0]);
    /// # Ok::<(), rosenblatt::Error>(())
    /// ```
    pub fn scan(&mut self, inputs: [&Matrix; N], batches: Batches<'_>) -> Result<O::Values> {
        let inputs = inputs.map(|input| input.to_precision(self.backend.precision()));
        let inputs = inputs.each_ref();
        let available = common_rows(&inputs)?;
        let rows = batches.order.unwrap_or(Order::Range(0..available));
        if batches.size == 0 || rows.len() == 0 {
            return Err(Error::Scan("it needs at least one row, in batches of at least one"));
        }
        let short = rows.len() % batches.size;
        let (full, last) = rows.split_at(rows.len() - short);

        // The full batches, then any short one. Each part's code becomes the newest.
        let mut parts = Vec::new();
        for (rows, size) in [(full, batches.size), (last, short)] {
            if rows.len() > 0 {
                parts.push(Steps::batches(rows.clone(), size, available)?);
                let index =
                    self.index(inputs.map(|input| Shape::new(size, input.shape().columns)))?;
                self.compiled[index].check_indices(&inputs, Some(&rows))?;
                self.compiled[index..].rotate_left(1);
            }
        }
        let first = self.compiled.len() - parts.len();
        let compiled = &mut self.compiled[first..];
        if compiled.iter().any(|part| part.output_columns != compiled[0].output_columns) {
            return Err(Error::Scan("an output's columns change with the batch size"));
        }

        let (outputs, mut results) = (compiled[0].output_columns.len(), Results::default());
        compiled::run(&mut Vec::from_iter(compiled.iter_mut().zip(parts)), &inputs, &mut results)?;
        let (full, last) = results.split_at(outputs);
        let stacked = |(output, full): (usize, &Matrix)| {
            last.get(output).map_or_else(|| full.clone(), |last| full.stacked(last))
        };
        Ok(O::values(&mut full.iter().enumerate().map(stacked)))
    }

    /// Traces and compiles for inputs of these shapes now, rather than in the first call.
    pub fn compile(&mut self, shapes: [Shape; N]) -> Result<()> {
        self.index(shapes).map(drop)
    }

    /// The graph for inputs of these shapes, before and after the rewrites. Nothing runs.
    ///
    /// ```
    /// use rosenblatt::{Backend, Shape, function};
    ///
    /// let double = function(&Backend::default(), |_, [x]| -(-x * 1.0) * 2.0);
    /// let graphs = double.graphs([Shape::new(3, 2)])?;
    /// assert!(graphs.traced.to_string().contains("neg(input0)"));
    /// assert!(graphs.optimized.to_string().contains("%1 = mul(input0, 2)"));
    /// assert!(graphs.optimized.to_dot().starts_with("digraph"));
    /// # Ok::<(), rosenblatt::Error>(())
    /// ```
    pub fn graphs(&self, shapes: [Shape; N]) -> Result<Graphs> {
        let traced = self.trace(shapes)?.graph;
        let optimized = traced.optimized();
        Ok(Graphs { traced, optimized })
    }

    fn trace(&self, shapes: [Shape; N]) -> Result<Lowered> {
        if let Some((input, &shape)) =
            shapes.iter().enumerate().find(|(_, s)| s.rows.min(s.columns) == 0)
        {
            return Err(Error::EmptyInput { input, shape });
        }
        let precision = self.backend.precision();
        let recording = tracer::record(precision, shapes, |tracer, inputs| {
            let mut ids = outputs::Ids::default();
            (self.body)(tracer, inputs).ids(&mut ids);
            ids.0
        })?;
        lower::lower(recording, precision)
    }

    /// Where the code for `shapes` is, after compiling it if need be.
    #[inline]
    fn index(&mut self, shapes: [Shape; N]) -> Result<usize> {
        let known = self.compiled.iter().position(|known| known.shapes == shapes);
        known.map_or_else(|| self.add(shapes), Ok)
    }

    #[cold]
    fn add(&mut self, shapes: [Shape; N]) -> Result<usize> {
        let compiled = Compiled::new(self.trace(shapes)?, &self.backend)?;
        if self.compiled.len() == MAX_COMPILED {
            self.compiled.remove(0);
        }
        self.compiled.push(compiled);
        Ok(self.compiled.len() - 1)
    }
}

fn common_rows(inputs: &[&Matrix]) -> Result<usize> {
    let mut counts = inputs.iter().map(|input| input.shape().rows).enumerate();
    let (_, expected) = counts.next().ok_or(Error::Scan("it needs an input"))?;
    match counts.find(|&(_, found)| found != expected) {
        Some((input, found)) => Err(Error::RowCountsDiffer { input, expected, found }),
        None => Ok(expected),
    }
}
