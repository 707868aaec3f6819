//! Theano's way of working: shared variables, `grad`, `update`, `function` and `scan`.

mod abort;
mod check;
mod lower;
mod module;
mod outputs;
mod shared;
mod tracer;

use burn::tensor::Tensor;
use smallvec::SmallVec;

use crate::backend::{Backend, Program, Results, Rows, Steps};
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::matrix::Matrix;
use crate::shape::Shape;
use lower::{IndexLimit, Lowered};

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

struct Compiled {
    shapes: Vec<Shape>,
    output_columns: Vec<usize>,
    variables: Vec<Shared>,
    limits: Vec<IndexLimit>,
    program: Program,
}

/// Which rows [`Function::scan`] visits, and how many at a time.
#[derive(Clone, Debug)]
pub struct Batches<'a> {
    size: usize,
    order: Option<Rows<'a>>,
}

impl<'a> Batches<'a> {
    /// All rows from first to last, `size` at a time. The last batch may be shorter.
    pub fn of(size: usize) -> Self {
        Self { size, order: None }
    }

    /// Only these rows, numbered from 0, in this order. A row may come more than once.
    #[must_use]
    pub fn rows(self, order: &'a [u32]) -> Self {
        Self { order: Some(Rows::Listed(order)), ..self }
    }

    /// Only the rows in `range`, in order.
    #[must_use]
    pub fn range(self, range: std::ops::Range<usize>) -> Self {
        Self { order: Some(Rows::Range(range)), ..self }
    }
}

/// A function's graph for one set of input shapes.
#[derive(Clone, Debug)]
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
        let compiled = self.compiled(inputs.map(Matrix::shape))?;
        let mut results = Results::default();
        compiled.check_indices(&inputs, None)?;
        compiled.run(&inputs, &Steps::ONCE, &mut results)?;
        Ok(O::values(&mut results.read()?))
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
        let rows = batches.order.unwrap_or(Rows::Range(0..available));
        if batches.size == 0 || rows.len() == 0 {
            return Err(Error::Scan("it needs at least one row, in batches of at least one"));
        }
        let short = rows.len() % batches.size;
        let (full, last) = rows.split_at(rows.len() - short);

        let mut parts = Vec::new();
        let mut columns = None;
        for (rows, size) in [(full, batches.size), (last, short)] {
            if rows.len() == 0 {
                continue;
            }
            let steps = Steps::batches(rows.clone(), size, available)?;
            let shapes = inputs.map(|input| Shape::new(size, input.shape().columns));
            let compiled = self.compiled(shapes)?;
            compiled.check_indices(&inputs, Some(&rows))?;
            if *columns.get_or_insert_with(|| compiled.output_columns.clone())
                != compiled.output_columns
            {
                return Err(Error::Scan("an output's columns change with the batch size"));
            }
            parts.push((shapes, steps));
        }

        let mut results = [Results::default(), Results::default()];
        for ((shapes, steps), results) in parts.into_iter().zip(&mut results) {
            self.compiled(shapes)?.run(&inputs, &steps, results)?;
        }
        let [full, last] = &mut results;
        let (full, mut last) = (full.read()?, last.read()?);
        let mut stacked =
            full.map(|full| last.next().map_or(full.clone(), |last| full.stacked(&last)));
        Ok(O::values(&mut stacked))
    }

    /// Traces and compiles for inputs of these shapes now, rather than in the first call.
    pub fn compile(&mut self, shapes: [Shape; N]) -> Result<()> {
        self.compiled(shapes).map(drop)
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

    #[inline]
    fn compiled(&mut self, shapes: [Shape; N]) -> Result<&mut Compiled> {
        let known = self.compiled.iter().position(|known| known.shapes == shapes);
        let index = match known {
            Some(index) => index,
            None => self.add(shapes)?,
        };
        Ok(&mut self.compiled[index])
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

impl Compiled {
    fn new(lowered: Lowered, backend: &Backend) -> Result<Self> {
        let graph = lowered.graph.optimized();
        Ok(Self {
            program: backend.compile(&graph)?,
            output_columns: graph.outputs.iter().map(|&id| graph.shape(id).columns).collect(),
            shapes: graph.inputs,
            variables: lowered.variables,
            limits: lowered.limits,
        })
    }

    /// Checks the inputs that the graph uses as indices, such as class numbers.
    #[inline]
    fn check_indices(&self, inputs: &[&Matrix], rows: Option<&Rows<'_>>) -> Result<()> {
        for limit in &self.limits {
            let input = inputs[limit.input];
            let columns = input.shape().columns;
            let check_row = |row: usize| {
                let values = (row * columns..(row + 1) * columns).map(|index| input.at(index));
                lower::check_indices(values, limit.count)
            };
            match rows {
                Some(Rows::Listed(rows)) => {
                    rows.iter().try_for_each(|&row| check_row(row as usize))?
                }
                Some(Rows::Range(rows)) => rows.clone().try_for_each(check_row)?,
                None => (0..input.shape().rows).try_for_each(check_row)?,
            }
        }
        Ok(())
    }

    fn run(&mut self, inputs: &[&Matrix], steps: &Steps<'_>, results: &mut Results) -> Result<()> {
        if abort::is_tracing() {
            let what = "calling one function inside another: share a plain Rust function instead";
            abort::fail(Error::Unsupported(what.into()));
        }
        let mut states: SmallVec<[_; 8]> = SmallVec::new();
        for variable in &self.variables {
            states.push(variable.lock());
        }
        self.program.run(inputs, &mut states, steps, results)
    }
}
