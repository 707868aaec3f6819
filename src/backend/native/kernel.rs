//! Matrix products at the processor's full vector width, called from compiled code.
//!
//! A step's matrices are small and already lie as the kernels want them, so nothing is packed.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::simd::{Lanes, Level};
use crate::matrix::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// Each entry is a dot product. Both factors are contiguous along the inner axis.
    Dots,
    /// Each line is a sum of the right factor's rows, which are contiguous, scaled by the left's.
    ScaledSums,
}

/// The sizes and strides, in numbers, of `result = base + sign · scale · left · right`.
pub(super) struct Product {
    pub(super) form: Form,
    pub(super) level: Level,
    pub(super) precision: Precision,
    /// The result is `lines` by `length`, and the inner size is `depth`.
    pub(super) lines: usize,
    pub(super) length: usize,
    pub(super) depth: usize,
    pub(super) left_line: usize,
    pub(super) left_depth: usize,
    /// Along the right factor's axis that is not contiguous.
    pub(super) right: usize,
    /// Between the lines of the result and of the base, which are padded to whole cache lines.
    pub(super) pitch: usize,
    pub(super) scale_line: usize,
    pub(super) sign: f64,
}

/// Where a product's matrices are. Only [`Form::ScaledSums`] has a base or a scale.
#[derive(Clone, Copy)]
struct Matrices<T> {
    left: *const T,
    right: *const T,
    result: *mut T,
    /// May be null, or the same as `result`.
    base: *const T,
    /// May be null.
    scale: *const T,
}

/// The entry point for compiled code.
///
/// # Safety
/// Each pointer must address a matrix of the size that `product` gives it, followed by a spare
/// cache line. `result` may overlap nothing but an identical `base`.
pub(super) unsafe extern "C" fn multiply(
    product: &Product,
    left: *const u8,
    right: *const u8,
    result: *mut u8,
    base: *const u8,
    scale: *const u8,
) {
    let matrices = Matrices { left, right, result, base, scale };
    let part = Part { product, matrices, lines: 0..product.lines, length: 0..product.length };
    product.level.0.dispatch(part);
}

/// A rectangle of a product's result. Only [`multiply`] makes one, from its caller's promise.
struct Part<'a> {
    product: &'a Product,
    matrices: Matrices<u8>,
    lines: Range<usize>,
    length: Range<usize>,
}

impl WithSimd for Part<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // SAFETY: `multiply`'s caller vouches for the matrices, whose type is `precision`.
        unsafe {
            match self.product.precision {
                Precision::F32 => self.run::<S, f32>(simd),
                Precision::F64 => self.run::<S, f64>(simd),
            }
        }
    }
}

/// A tile's lines. With 4 vectors across, that fills 24 of 32 registers; with 2, 12 of 16.
const TILE_LINES: usize = 6;

/// Rows of the right factor that stay in the first-level cache while all lines pass over them.
const DEPTH_BLOCK: usize = 128;

/// Bytes of the right factor that stay in the second-level cache while all lines pass over them.
const DOTS_BLOCK: usize = 512 << 10;

impl Part<'_> {
    /// # Safety
    /// The matrices must hold numbers of type `T`.
    #[inline(always)]
    unsafe fn run<S: Simd, T: Lanes<S>>(&self, simd: S) {
        let (product, m) = (self.product, self.matrices);
        let tiles = Tiles::<S, T> {
            simd,
            product,
            m: Matrices {
                left: m.left.cast(),
                right: m.right.cast(),
                result: m.result.cast(),
                base: m.base.cast(),
                scale: m.scale.cast(),
            },
        };
        // SAFETY: every range below lies within the part, and the part within the result.
        unsafe {
            match product.form {
                Form::Dots => {
                    let block = (DOTS_BLOCK / (product.depth * size_of::<T>())).max(1);
                    for columns in blocks(self.length.clone(), block.next_multiple_of(4)) {
                        for lines in even_tiles(self.lines.clone()) {
                            tiles.strip::<Dots>(lines, columns.clone(), 0..product.depth);
                        }
                    }
                }
                Form::ScaledSums => {
                    let vectors = self.length.start / T::COUNT..self.length.end.div_ceil(T::COUNT);
                    // With few lines there is nothing to reuse, and whole lines stream best.
                    let panel = if product.depth < 8 { vectors.len() } else { 4 };
                    for depth in blocks(0..product.depth, DEPTH_BLOCK) {
                        for vectors in blocks(vectors.clone(), panel) {
                            for lines in even_tiles(self.lines.clone()) {
                                tiles.strip::<ScaledSums>(lines, vectors.clone(), depth.clone());
                            }
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn blocks(mut range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = range.start;
        range.start = range.end.min(start + size);
        (start < range.end).then_some(start..range.start)
    })
}

/// Splits 8 lines as 4 + 4 rather than 6 + 2, since a thin tile waits on memory.
#[inline(always)]
fn even_tiles(mut range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let (start, left) = (range.start, range.len());
        range.start += match left {
            ..=TILE_LINES => left,
            _ if left < 2 * TILE_LINES => left.div_ceil(2),
            _ => TILE_LINES,
        };
        (left > 0).then_some(start..range.start)
    })
}

struct Tiles<'a, S, T> {
    simd: S,
    product: &'a Product,
    m: Matrices<T>,
}

/// Computes `LINES` lines by `WIDTH` entries or vectors of the result in registers.
trait Tile {
    /// # Safety
    /// The tile and `depth` must lie within the product.
    unsafe fn compute<S: Simd, T: Lanes<S>, const LINES: usize, const WIDTH: usize>(
        tiles: &Tiles<'_, S, T>,
        line: usize,
        across: usize,
        depth: Range<usize>,
    );
}

impl<S: Simd, T: Lanes<S>> Tiles<'_, S, T> {
    /// # Safety
    /// The ranges must lie within the product, and `lines` be at most [`TILE_LINES`] long.
    #[inline(always)]
    unsafe fn strip<K: Tile>(
        &self,
        lines: Range<usize>,
        across: Range<usize>,
        depth: Range<usize>,
    ) {
        let line = lines.start;
        // SAFETY: passed on from the caller.
        unsafe {
            match lines.len() {
                1 => self.strip_of::<K, 1>(line, across, depth),
                2 => self.strip_of::<K, 2>(line, across, depth),
                3 => self.strip_of::<K, 3>(line, across, depth),
                4 => self.strip_of::<K, 4>(line, across, depth),
                5 => self.strip_of::<K, 5>(line, across, depth),
                _ => self.strip_of::<K, TILE_LINES>(line, across, depth),
            }
        }
    }

    /// # Safety
    /// As for [`Self::strip`].
    #[inline(always)]
    unsafe fn strip_of<K: Tile, const LINES: usize>(
        &self,
        line: usize,
        mut across: Range<usize>,
        depth: Range<usize>,
    ) {
        // SAFETY: each tile is no wider than what is left of `across`.
        unsafe {
            while const { S::REGISTER_COUNT >= 32 } && across.len() >= 4 {
                K::compute::<S, T, LINES, 4>(self, line, across.start, depth.clone());
                across.start += 4;
            }
            while across.len() >= 2 {
                K::compute::<S, T, LINES, 2>(self, line, across.start, depth.clone());
                across.start += 2;
            }
            if !across.is_empty() {
                K::compute::<S, T, LINES, 1>(self, line, across.start, depth);
            }
        }
    }

    /// # Safety
    /// A whole vector must be readable at `from`.
    #[inline(always)]
    unsafe fn load(&self, from: *const T) -> T::Vector {
        // SAFETY: passed on from the caller.
        unsafe { from.cast::<T::Vector>().read_unaligned() }
    }

    #[inline(always)]
    fn splat(&self, value: f64) -> T::Vector {
        T::splat(self.simd, T::nearest(value))
    }
}

struct Dots;

impl Tile for Dots {
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the indices are the mathematics")]
    unsafe fn compute<S: Simd, T: Lanes<S>, const LINES: usize, const WIDTH: usize>(
        tiles: &Tiles<'_, S, T>,
        line: usize,
        column: usize,
        depth: Range<usize>,
    ) {
        let Tiles { simd, product, m } = *tiles;
        let zeros = [[tiles.splat(0.0); WIDTH]; LINES];
        // SAFETY: whole vectors are loaded below `depth.end`, and the rest under a mask.
        unsafe {
            let left = m.left.add(line * product.left_line);
            let right = m.right.add(column * product.right);
            macro_rules! accumulate {
                ($sums:ident, $k:expr, |$from:ident| $load:expr) => {{
                    let mut b = zeros[0];
                    for j in 0..WIDTH {
                        let $from = right.add(j * product.right + $k);
                        b[j] = $load;
                    }
                    for i in 0..LINES {
                        let $from = left.add(i * product.left_line + $k);
                        let a = $load;
                        for j in 0..WIDTH {
                            $sums[i][j] = T::mul_add(simd, a, b[j], $sums[i][j]);
                        }
                    }
                }};
            }

            let (mut sums, mut k) = (zeros, depth.start);
            // A small tile has too few sums to hide the latency of an addition: keep two sets.
            if const { LINES * WIDTH <= 4 } {
                let mut odd = zeros;
                while k + 2 * T::COUNT <= depth.end {
                    accumulate!(sums, k, |from| tiles.load(from));
                    accumulate!(odd, k + T::COUNT, |from| tiles.load(from));
                    k += 2 * T::COUNT;
                }
                for i in 0..LINES {
                    for j in 0..WIDTH {
                        sums[i][j] = T::add(simd, sums[i][j], odd[i][j]);
                    }
                }
            }
            while k + T::COUNT <= depth.end {
                accumulate!(sums, k, |from| tiles.load(from));
                k += T::COUNT;
            }
            if k < depth.end {
                accumulate!(sums, k, |from| T::load_first(simd, from, depth.end - k));
            }
            for i in 0..LINES {
                for j in 0..WIDTH {
                    *m.result.add((line + i) * product.pitch + column + j) =
                        T::sum(simd, sums[i][j]);
                }
            }
        }
    }
}

struct ScaledSums;

impl Tile for ScaledSums {
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the indices are the mathematics")]
    unsafe fn compute<S: Simd, T: Lanes<S>, const LINES: usize, const WIDTH: usize>(
        tiles: &Tiles<'_, S, T>,
        line: usize,
        vector: usize,
        depth: Range<usize>,
    ) {
        let Tiles { simd, product, m } = *tiles;
        let zeros = [tiles.splat(0.0); WIDTH];
        let column = vector * T::COUNT;
        // Later blocks of the inner axis add to what the earlier ones left.
        let base = if depth.start == 0 { m.base } else { m.result };
        // SAFETY: a row's last vector may reach past its end: in `right` into the next row or the
        // spare line, and in `base` and `result` into padding. Those lanes only reach padding.
        unsafe {
            let left = m.left.add(line * product.left_line);
            let mut sums = [zeros; LINES];
            for k in depth {
                let mut b = zeros;
                for j in 0..WIDTH {
                    b[j] = tiles.load(m.right.add(k * product.right + column + j * T::COUNT));
                }
                for i in 0..LINES {
                    let a =
                        T::splat(simd, *left.add(i * product.left_line + k * product.left_depth));
                    for j in 0..WIDTH {
                        sums[i][j] = T::mul_add(simd, a, b[j], sums[i][j]);
                    }
                }
            }
            for i in 0..LINES {
                let scale = match m.scale.is_null() {
                    true => tiles.splat(product.sign),
                    false => tiles.splat(
                        product.sign * (*m.scale.add((line + i) * product.scale_line)).into(),
                    ),
                };
                for j in 0..WIDTH {
                    let offset = (line + i) * product.pitch + column + j * T::COUNT;
                    let value = match base.is_null() {
                        true => sums[i][j],
                        false => T::mul_add(simd, scale, sums[i][j], tiles.load(base.add(offset))),
                    };
                    m.result.add(offset).cast::<T::Vector>().write_unaligned(value);
                }
            }
        }
    }
}
