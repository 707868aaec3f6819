//! The kernels' loops, which compute a tile of the result at a time in registers.

use std::ops::Range;

use pulp::Simd;

use super::super::simd::Lanes;
use super::{Matrices, Product};

/// A tile's lines. With 4 vectors across, that fills 24 of 32 registers; with 2, 12 of 16.
const TILE_LINES: usize = 6;

/// Rows of the right factor that stay in the first-level cache while all lines pass over them.
const DEPTH_BLOCK: usize = 128;

/// Bytes of the right factor that stay in the second-level cache while all lines pass over them.
const DOTS_BLOCK: usize = 256 << 10;

pub(super) trait Kernel {
    /// Computes a rectangle of the result.
    ///
    /// # Safety
    /// It must lie within the product, and `length` start on a whole vector.
    unsafe fn run<S: Simd, T: Lanes<S>>(
        tiles: &Tiles<'_, S, T>,
        lines: Range<usize>,
        length: Range<usize>,
    );
}

impl Kernel for Dots {
    #[inline(always)]
    unsafe fn run<S: Simd, T: Lanes<S>>(
        tiles: &Tiles<'_, S, T>,
        lines: Range<usize>,
        length: Range<usize>,
    ) {
        let depth = tiles.product.depth;
        let block = ((DOTS_BLOCK / size_of::<T>()) >> depth.ilog2()).max(4);
        for columns in blocks(length, block) {
            for lines in even_tiles(lines.clone()) {
                // SAFETY: these ranges lie within the caller's.
                unsafe { tiles.strip::<Self>(lines, columns.clone(), 0..depth) };
            }
        }
    }
}

impl Kernel for ScaledSums {
    #[inline(always)]
    unsafe fn run<S: Simd, T: Lanes<S>>(
        tiles: &Tiles<'_, S, T>,
        lines: Range<usize>,
        length: Range<usize>,
    ) {
        let vectors = length.start / T::COUNT..length.end.div_ceil(T::COUNT);
        // With few rows there is nothing to reuse, and whole lines stream best.
        let panel = if tiles.product.depth < 8 { vectors.len() } else { 4 };
        for depth in blocks(0..tiles.product.depth, DEPTH_BLOCK) {
            for vectors in blocks(vectors.clone(), panel) {
                for lines in even_tiles(lines.clone()) {
                    // SAFETY: these ranges lie within the caller's.
                    unsafe { tiles.strip::<Self>(lines, vectors.clone(), depth.clone()) };
                }
            }
        }
    }
}

/// A column times a row, added to the base: the update for a single row of data.
pub(super) struct Outer;

impl Kernel for Outer {
    #[inline(always)]
    unsafe fn run<S: Simd, T: Lanes<S>>(
        tiles: &Tiles<'_, S, T>,
        lines: Range<usize>,
        length: Range<usize>,
    ) {
        let Tiles { simd, product, m } = *tiles;
        let Product { left_line, pitch, .. } = *product;
        let vectors = length.start / T::COUNT..length.end.div_ceil(T::COUNT);
        for line in lines {
            // SAFETY: as for the tiles of `ScaledSums`, and this kernel is chosen only with a base.
            unsafe {
                let factor =
                    tiles.splat(tiles.scale(line) * (*m.left.add(line * left_line)).into());
                let (base, result) = (m.base.add(line * pitch), m.result.add(line * pitch));
                for at in vectors.clone().map(|vector| vector * T::COUNT) {
                    let value = T::mul_add(
                        simd,
                        factor,
                        tiles.load(m.right.add(at)),
                        tiles.load(base.add(at)),
                    );
                    result.add(at).cast::<T::Vector>().write_unaligned(value);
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

pub(super) struct Tiles<'a, S, T> {
    pub(super) simd: S,
    pub(super) product: &'a Product,
    pub(super) m: Matrices<T>,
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

    /// What `line` of the product is multiplied by.
    ///
    /// # Safety
    /// The line must lie within the product.
    #[inline(always)]
    unsafe fn scale(&self, line: usize) -> f64 {
        let Product { sign, scale_line, .. } = *self.product;
        if self.m.scale.is_null() {
            return sign;
        }
        // SAFETY: passed on from the caller.
        let scale = unsafe { *self.m.scale.add(line * scale_line) };
        sign * scale.into()
    }

    #[inline(always)]
    fn splat(&self, value: f64) -> T::Vector {
        T::splat(self.simd, T::nearest(value))
    }
}

pub(super) struct Dots;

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
        // SAFETY: a row's last vector may reach into the next row, padding or the spare line. Those
        // lanes are zeroed.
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
            // A single line has too few sums to hide the latency of an addition: keep two sets.
            if LINES == 1 && product.lines == 1 {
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
                accumulate!(sums, k, |from| T::first(simd, tiles.load(from), depth.end - k));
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

pub(super) struct ScaledSums;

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
                let scale = tiles.splat(tiles.scale(line + i));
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
