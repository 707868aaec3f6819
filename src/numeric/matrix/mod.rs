//! Numbers on the host: what goes into a function and what comes out.

mod sparse;

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::buffer::{Buffer, LINE};
use super::precision::{Precision, Real};
use crate::common::{Error, Result, Shape};
use sparse::SparseMatrix;

pub(crate) use sparse::{Entry, SharedRows, Span, SparseRows};

/// Rows of `f32` or `f64` numbers. Cloning is cheap.
///
/// A function converts an input of the other precision on every call, so give large data the
/// function's precision once, with [`Matrix::to_precision`].
///
/// ```
/// use rosenblatt::Matrix;
///
/// let m = Matrix::from([[1.0, 2.0], [3.0, 4.0]]);
/// assert_eq!(m.get(1, 0), Some(3.0));
/// assert_eq!(m, Matrix::new(2, 2, &[1.0f32, 2.0, 3.0, 4.0])?);
/// assert_eq!(format!("{m:.1}"), "[[1.0, 2.0], [3.0, 4.0]]");
/// # Ok::<(), rosenblatt::Error>(())
/// ```
#[derive(Clone)]
pub struct Matrix {
    shape: Shape,
    precision: Precision,
    store: Store,
}

/// A spare line follows dense numbers, as [`Buffer::zeroed`] explains.
#[derive(Clone)]
enum Store {
    /// Returning a cost from a call allocates nothing.
    Inline([u64; (INLINE + LINE) / 8]),
    Heap(Arc<Heap>),
    Sparse(Arc<SparseMatrix>),
}

struct Heap {
    buffer: Buffer,
    /// On a device, so that every epoch and function shares one upload.
    copy: Mutex<Option<Box<dyn Any + Send>>>,
}

/// The most bytes of numbers that a matrix holds in itself.
const INLINE: usize = 32;

impl Matrix {
    /// A matrix of `values`, given row by row, in their own precision.
    pub fn new<T: Real>(rows: usize, columns: usize, values: &[T]) -> Result<Self> {
        let shape = Shape::new(rows, columns);
        if rows.checked_mul(columns) != Some(values.len()) {
            let found = values.len();
            return Err(Error::MatrixSize { shape, found });
        }
        Ok(Self::build(shape, |target| target.copy_from_slice(values)))
    }

    /// A matrix whose entry at (`row`, `column`) is `entry(row, column)`, filled row by row.
    pub fn from_fn<T: Real>(
        rows: usize,
        columns: usize,
        mut entry: impl FnMut(usize, usize) -> T,
    ) -> Self {
        Self::build(Shape::new(rows, columns), |target| {
            for (row, values) in target.chunks_mut(columns.max(1)).enumerate() {
                for (column, value) in values.iter_mut().enumerate() {
                    *value = entry(row, column);
                }
            }
        })
    }

    /// A matrix of so many `columns` that holds only the entries that `rows` list, each by its column
    /// from 0. As an input of a function, its products cost what those entries cost.
    ///
    /// ```
    /// let m = rosenblatt::Matrix::sparse(3, [vec![(2, 5.0)], vec![]])?;
    /// assert_eq!(m, [[0.0, 0.0, 5.0], [0.0; 3]].into());
    /// # Ok::<(), rosenblatt::Error>(())
    /// ```
    pub fn sparse<T: Real>(
        columns: usize,
        rows: impl IntoIterator<Item: IntoIterator<Item = (usize, T)>>,
    ) -> Result<Self> {
        let mut all = SparseRows::<T>::with_capacity(0);
        let count = columns.min(u32::MAX as usize);
        for row in rows {
            let mut row = Vec::from_iter(row);
            row.sort_by_key(|&(column, _)| column);
            for same in row.chunk_by(|a, b| a.0 == b.0) {
                if same[0].0 >= count {
                    return Err(Error::IndexOutOfRange { found: same[0].0 as f64, count });
                }
                all.push(same[0].0, same.iter().map(|&(_, value)| value.into()).sum());
            }
            all.end_row();
        }
        Ok(Self::of_sparse(columns, all))
    }

    pub(crate) fn of_sparse<T: Real>(columns: usize, rows: SparseRows<T>) -> Self {
        Self::of_parts(columns, T::PRECISION, vec![rows.finished()])
    }

    /// `parts`, one below the other.
    pub(crate) fn of_parts(columns: usize, precision: Precision, parts: Vec<SharedRows>) -> Self {
        let sparse = SparseMatrix::new(parts, columns, precision);
        Self {
            shape: Shape::new(sparse.spans.len(), columns),
            precision,
            store: Store::Sparse(Arc::new(sparse)),
        }
    }

    /// Whether it holds only the entries that are not 0.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        matches!(self.store, Store::Sparse(_))
    }

    /// A sparse copy, with each column times its scale.
    pub(crate) fn with_scaled_columns(&self, scales: &[f64]) -> Self {
        fn scaled<T: Real>(matrix: &Matrix, scales: &[f64]) -> Matrix {
            let mut rows = SparseRows::<T>::with_capacity(matrix.entry_count());
            for row in 0..matrix.shape.rows {
                matrix
                    .entries(row)
                    .for_each(|(column, value)| rows.push(column, value * scales[column]));
                rows.end_row();
            }
            Matrix::of_sparse(matrix.shape.columns, rows)
        }
        match self.precision {
            Precision::F32 => scaled::<f32>(self, scales),
            Precision::F64 => scaled::<f64>(self, scales),
        }
    }

    /// The same numbers, with all zeros written out.
    pub fn to_dense(&self) -> Self {
        if !self.is_sparse() {
            return self.clone();
        }
        let mut dense = Self::zeroed(self.shape, self.precision);
        let columns = self.shape.columns;
        let bytes = dense.padded_bytes_mut();
        for row in 0..self.shape.rows {
            self.entries(row).for_each(|(column, value)| {
                self.precision.write(bytes, row * columns + column, value)
            });
        }
        dense
    }

    /// The column and the value of each entry of `row` that it holds, in no order.
    #[inline]
    pub(crate) fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let columns = self.shape.columns;
        let (sparse, dense) = match &self.store {
            Store::Sparse(sparse) => (Some(sparse.row(row)), (&[][..], 0)),
            _ => (None, (&self.bytes()[row * columns * self.precision.size()..], columns)),
        };
        let dense = (0..dense.1).map(move |column| (column, self.precision.read(dense.0, column)));
        sparse.into_iter().flatten().chain(dense)
    }

    /// How many entries it holds.
    pub(crate) fn entry_count(&self) -> usize {
        match &self.store {
            Store::Sparse(sparse) => sparse.entry_count,
            _ => self.shape.size(),
        }
    }

    /// That of each row, if it is sparse.
    #[inline]
    pub(crate) fn spans(&self) -> Option<&[Span]> {
        let Store::Sparse(sparse) = &self.store else { return None };
        Some(&sparse.spans)
    }

    /// Only these `rows`, in `f64` and as sparse as it is.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let columns = self.shape.columns;
        match self.is_sparse() {
            true => self.sparse_rows::<f64>(rows.iter().copied()),
            false => Self::from_fn(rows.len(), columns, |row, column| {
                self.at(rows[row] * columns + column)
            }),
        }
    }

    fn sparse_rows<T: Real>(&self, rows: impl Iterator<Item = usize>) -> Self {
        let mut all = SparseRows::<T>::with_capacity(0);
        for row in rows {
            self.entries(row).for_each(|(column, value)| all.push(column, value));
            all.end_row();
        }
        Self::of_sparse(self.shape.columns, all)
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self::zeroed(Shape::new(rows, columns), Precision::F64)
    }

    #[inline]
    pub(crate) fn zeroed(shape: Shape, precision: Precision) -> Self {
        // The native backend trusts a shape to match its memory, so this must not wrap.
        let bytes = (shape.rows.checked_mul(shape.columns))
            .and_then(|size| size.checked_mul(precision.size()))
            .filter(|&bytes| bytes < isize::MAX as usize / 2)
            .expect("a matrix must fit in the address space");
        let store = match bytes {
            ..=INLINE => Store::Inline(Default::default()),
            _ => Store::Heap(Arc::new(Heap {
                buffer: Buffer::zeroed(bytes),
                copy: Mutex::new(None),
            })),
        };
        Self { shape, precision, store }
    }

    /// A matrix that starts as zeros and is then written by `fill`.
    pub(crate) fn build<T: Real>(shape: Shape, fill: impl FnOnce(&mut [T])) -> Self {
        let mut matrix = Self::zeroed(shape, T::PRECISION);
        fill(&mut bytemuck::cast_slice_mut(matrix.padded_bytes_mut())[..shape.size()]);
        matrix
    }

    /// [`Matrix::build`], with a `fill` that can fail.
    #[inline]
    pub(crate) fn try_build<T: Real>(
        shape: Shape,
        fill: impl FnOnce(&mut [T]) -> Result<()>,
    ) -> Result<Self> {
        let mut outcome = Ok(());
        let matrix = Self::build(shape, |values| outcome = fill(values));
        outcome.map(|()| matrix)
    }

    /// A matrix of `entry(row, column)`, rounded to `precision`.
    pub(crate) fn computed(
        shape: Shape,
        precision: Precision,
        entry: impl Fn(usize, usize) -> f64,
    ) -> Self {
        match precision {
            Precision::F32 => Self::from_fn(shape.rows, shape.columns, |i, j| entry(i, j) as f32),
            Precision::F64 => Self::from_fn(shape.rows, shape.columns, entry),
        }
    }

    /// How many rows and columns it has.
    #[inline]
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The type of its numbers.
    #[inline]
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// One entry, or `None` outside the matrix.
    pub fn get(&self, row: usize, column: usize) -> Option<f64> {
        (row < self.shape.rows && column < self.shape.columns)
            .then(|| self.at(row * self.shape.columns + column))
    }

    /// Every entry, row by row.
    pub fn iter(&self) -> impl Iterator<Item = f64> + Clone + '_ {
        let single = self.as_slice::<f32>().unwrap_or_default().iter();
        let double = self.as_slice::<f64>().unwrap_or_default().iter();
        let sparse =
            (0..if self.is_sparse() { self.shape.size() } else { 0 }).map(|index| self.at(index));
        single.map(|&v| f64::from(v)).chain(double.copied()).chain(sparse)
    }

    /// Every entry, row by row.
    pub fn to_vec(&self) -> Vec<f64> {
        let mut values = Vec::new();
        self.to_dense().copy_into(&mut values);
        values
    }

    /// Replaces `values` with every entry of a dense matrix, reusing their memory.
    #[inline]
    pub(crate) fn copy_into(&self, values: &mut Vec<f64>) {
        values.clear();
        values.extend(self.as_slice::<f32>().unwrap_or_default().iter().map(|&v| f64::from(v)));
        values.extend(self.as_slice::<f64>().unwrap_or_default());
    }

    /// The sum of each column, added in `f64`.
    pub(crate) fn column_sums(&self) -> Vec<f64> {
        if self.shape.columns == 1 {
            return vec![self.sum()];
        }
        fn add<T: Real>(sums: &mut [f64], values: Option<&[T]>) {
            for row in values.unwrap_or_default().chunks_exact(sums.len().max(1)) {
                sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += value.into());
            }
        }
        let mut sums = vec![0.0; self.shape.columns];
        add::<f32>(&mut sums, self.as_slice());
        add::<f64>(&mut sums, self.as_slice());
        for row in (0..self.shape.rows).take_while(|_| self.is_sparse()) {
            self.entries(row).for_each(|(column, value)| sums[column] += value);
        }
        sums
    }

    /// The entries, row by row, or `None` if they are sparse or not of type `T`.
    #[inline]
    pub fn as_slice<T: Real>(&self) -> Option<&[T]> {
        (T::PRECISION == self.precision && !self.is_sparse())
            .then(|| bytemuck::cast_slice(self.bytes()))
    }

    /// The sum of all entries, added in `f64`. For a cost, that is its value.
    #[inline]
    pub fn sum(&self) -> f64 {
        fn of<T: Real>(values: &[T]) -> f64 {
            // Separate running sums do not wait for one another.
            let (chunks, rest) = values.as_chunks::<8>();
            let add = |sums: [f64; 8], chunk: &[T; 8]| {
                std::array::from_fn(|lane| sums[lane] + chunk[lane].into())
            };
            let whole = if chunks.is_empty() {
                0.0
            } else {
                chunks.iter().fold([0.0; 8], add).iter().sum()
            };
            rest.iter().fold(whole, |sum, &value| sum + value.into())
        }
        match self.precision {
            _ if self.is_sparse() => {
                (0..self.shape.rows).flat_map(|row| self.entries(row)).map(|(_, value)| value).sum()
            }
            Precision::F32 => of::<f32>(bytemuck::cast_slice(self.bytes())),
            Precision::F64 => of::<f64>(bytemuck::cast_slice(self.bytes())),
        }
    }

    /// The same numbers in another precision.
    pub fn to_precision(&self, precision: Precision) -> Self {
        fn convert<T: Real>(source: &Matrix) -> Matrix {
            if source.is_sparse() {
                return source.sparse_rows::<T>(0..source.shape.rows);
            }
            Matrix::build(source.shape, |target: &mut [T]| {
                for (slot, value) in target.iter_mut().zip(source.iter()) {
                    *slot = T::nearest(value);
                }
            })
        }
        match precision {
            same if same == self.precision => self.clone(),
            Precision::F32 => convert::<f32>(self),
            Precision::F64 => convert::<f64>(self),
        }
    }

    /// The entry at a row-major position.
    #[inline]
    pub(crate) fn at(&self, index: usize) -> f64 {
        match &self.store {
            Store::Sparse(sparse) => {
                let mut row = sparse.row(index / self.shape.columns);
                row.find(|&(column, _)| column == index % self.shape.columns)
                    .map_or(0.0, |(_, value)| value)
            }
            _ => self.precision.read(self.bytes(), index),
        }
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.padded_bytes()[..self.shape.size() * self.precision.size()]
    }

    /// A dense matrix's numbers, and at least one spare line.
    #[inline]
    pub(crate) fn padded_bytes(&self) -> &[u8] {
        match &self.store {
            Store::Inline(words) => bytemuck::cast_slice(words),
            Store::Heap(heap) => heap.buffer.values(),
            Store::Sparse(_) => unreachable!("sparse rows have no such bytes"),
        }
    }

    /// For filling in a new matrix, before it has been cloned.
    #[inline]
    pub(crate) fn padded_bytes_mut(&mut self) -> &mut [u8] {
        match &mut self.store {
            Store::Inline(words) => bytemuck::cast_slice_mut(words),
            Store::Sparse(_) => unreachable!("sparse rows have no such bytes"),
            Store::Heap(heap) => {
                Arc::get_mut(heap).expect("only a new matrix is written to").buffer.values_mut()
            }
        }
    }

    /// The copy that a backend has kept of these numbers, if it is `usable`, or else a new one.
    pub(crate) fn copy_for_backend<T: Any + Clone + Send>(
        &self,
        usable: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> T {
        let Store::Heap(heap) = &self.store else { return make() };
        // The lock is not held while a backend works, which may need it again.
        let kept = || heap.copy.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier: Option<T> = kept().as_ref().and_then(|copy| copy.downcast_ref()).cloned();
        earlier.filter(usable).unwrap_or_else(|| {
            let copy = make();
            *kept() = Some(Box::new(copy.clone()));
            copy
        })
    }

    /// `self` above `below`, which has the same columns and precision.
    pub(crate) fn stacked(&self, below: &Self) -> Self {
        let shape = Shape::new(self.shape.rows + below.shape.rows, self.shape.columns);
        let mut both = Self::zeroed(shape, self.precision);
        let (top, rest) = both.padded_bytes_mut().split_at_mut(self.bytes().len());
        top.copy_from_slice(self.bytes());
        rest[..below.bytes().len()].copy_from_slice(below.bytes());
        both
    }
}

impl<T: Real, const ROWS: usize, const COLUMNS: usize> From<[[T; COLUMNS]; ROWS]> for Matrix {
    fn from(rows: [[T; COLUMNS]; ROWS]) -> Self {
        Self::from(rows.as_slice())
    }
}

impl<T: Real, const COLUMNS: usize> From<&[[T; COLUMNS]]> for Matrix {
    fn from(rows: &[[T; COLUMNS]]) -> Self {
        Self::from_fn(rows.len(), COLUMNS, |row, column| rows[row][column])
    }
}

impl From<f64> for Matrix {
    fn from(value: f64) -> Self {
        Self::from([[value]])
    }
}

/// Compares shapes and values, whatever the precisions.
impl PartialEq for Matrix {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.iter().eq(other.iter())
    }
}

/// Prints a single number bare, and passes a precision such as `{:.6}` on to each entry.
impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = |index: usize, f: &mut fmt::Formatter<'_>| match self.precision {
            Precision::F32 => fmt::Display::fmt(&(self.at(index) as f32), f),
            Precision::F64 => fmt::Display::fmt(&self.at(index), f),
        };
        if self.shape == Shape::SCALAR {
            return entry(0, f);
        }
        f.write_str("[")?;
        for row in 0..self.shape.rows {
            f.write_str(if row == 0 { "[" } else { ", [" })?;
            for column in 0..self.shape.columns {
                f.write_str(if column == 0 { "" } else { ", " })?;
                entry(row * self.shape.columns + column, f)?;
            }
            f.write_str("]")?;
        }
        f.write_str("]")
    }
}

impl fmt::Debug for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {self}", self.precision, self.shape)
    }
}
