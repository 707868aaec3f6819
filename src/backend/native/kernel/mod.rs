//! Matrix products at the processor's full vector width, called from compiled code.
//!
//! A step's matrices are small and already lie as the kernels want them, so nothing is packed. The
//! order in which an entry is summed never depends on the tile or the thread that it falls to.

mod tiles;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use pulp::{Simd, WithSimd};

use super::crew::{self, Crew};
use super::simd::{Lanes, Level};
use crate::buffer::LINE;
use crate::precision::Precision;
use tiles::{Dots, Kernel, Outer, ScaledSums, Tiles};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// Each entry is a dot product. Both factors are contiguous along the inner axis.
    Dots,
    /// Each line is a sum of the right factor's rows, which are contiguous, scaled by the left's.
    ScaledSums,
}

/// Multiply-adds that are worth a thread: about 10 µs.
pub(super) const WORK_PER_THREAD: usize = 1 << 20;

/// The sizes and strides, in numbers, of `result = base + sign · scale · left · right`.
pub(super) struct Product {
    pub(super) level: Level,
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
    pub(super) crew: Arc<Crew>,
    /// Whether threads divide the lines, or else the length.
    pub(super) shares_lines: bool,
}

impl Product {
    pub(super) fn work(&self) -> usize {
        self.lines.saturating_mul(self.length).saturating_mul(self.depth)
    }

    /// The [`multiply`] for compiled code to call.
    pub(super) fn entry(&self, form: Form, has_base: bool, precision: Precision) -> *const () {
        fn of<K: Kernel>(precision: Precision) -> *const () {
            match precision {
                Precision::F32 => multiply::<K, true> as *const (),
                Precision::F64 => multiply::<K, false> as *const (),
            }
        }
        match form {
            Form::Dots => of::<Dots>(precision),
            Form::ScaledSums if self.depth == 1 && has_base => of::<Outer>(precision),
            Form::ScaledSums => of::<ScaledSums>(precision),
        }
    }
}

/// Where a product's matrices are. [`Form::Dots`] has no base or scale.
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

// SAFETY: threads only read the factors, and write parts of the result that do not overlap.
unsafe impl<T> Sync for Matrices<T> {}

/// # Safety
/// Each pointer must address a matrix of the size that `product` gives it, of `f32` if `SINGLE` and
/// else of `f64`, followed by a spare cache line. `result` may overlap only an identical `base`.
unsafe extern "C" fn multiply<K: Kernel, const SINGLE: bool>(
    product: &Product,
    left: *const u8,
    right: *const u8,
    result: *mut u8,
    base: *const u8,
    scale: *const u8,
) {
    let matrices = &Matrices { left, right, result, base, scale };
    let run = |lines, length| {
        product.level.0.dispatch(Part::<K, SINGLE> {
            product,
            matrices,
            lines,
            length,
            kernel: PhantomData,
        });
    };
    match product.work() / WORK_PER_THREAD {
        ..=1 => run(0..product.lines, 0..product.length),
        threads => product.crew.share(threads, &|index, count| match product.shares_lines {
            true => run(crew::part(product.lines, 1, index, count), 0..product.length),
            // No vector of either precision straddles a cut.
            false => run(
                0..product.lines,
                crew::part(product.length, LINE / size_of::<f32>(), index, count),
            ),
        }),
    }
}

/// A rectangle of a product's result. Only [`multiply`] makes one, from its caller's promise.
struct Part<'a, K, const SINGLE: bool> {
    product: &'a Product,
    matrices: &'a Matrices<u8>,
    lines: Range<usize>,
    length: Range<usize>,
    kernel: PhantomData<K>,
}

impl<K: Kernel, const SINGLE: bool> Part<'_, K, SINGLE> {
    #[inline(always)]
    fn tiles<S: Simd, T: Lanes<S>>(&self, simd: S) -> Tiles<'_, S, T> {
        let Matrices { left, right, result, base, scale } = *self.matrices;
        let m = Matrices {
            left: left.cast(),
            right: right.cast(),
            result: result.cast(),
            base: base.cast(),
            scale: scale.cast(),
        };
        Tiles { simd, product: self.product, m }
    }
}

impl<K: Kernel, const SINGLE: bool> WithSimd for Part<'_, K, SINGLE> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (lines, length) = (self.lines.clone(), self.length.clone());
        // SAFETY: `multiply`'s caller vouches for the matrices, and the part lies within the result.
        unsafe {
            match SINGLE {
                _ if length.is_empty() => {}
                true => K::run(&self.tiles::<S, f32>(simd), lines, length),
                false => K::run(&self.tiles::<S, f64>(simd), lines, length),
            }
        }
    }
}
