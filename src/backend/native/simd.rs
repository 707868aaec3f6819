//! The processor's instruction-set levels, and one vector interface over `f32` and `f64`.

use pulp::{Arch, Simd};

use crate::precision::Real;

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy)]
pub(crate) struct Level(pub(super) Arch);

/// `pulp` would list every processor feature.
impl std::fmt::Debug for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = format!("{:?}", self.0);
        f.write_str(text.split('(').next().unwrap_or_default())
    }
}

impl Level {
    pub(crate) fn best() -> Self {
        Self(Arch::new())
    }

    /// From the best to the plainest.
    pub(crate) fn available() -> Vec<Self> {
        let mut levels = vec![Self::best()];
        #[cfg(target_arch = "x86_64")]
        if let Arch::V4(_) = Arch::new() {
            levels.extend(pulp::x86::V3::try_new().map(|simd| Self(Arch::V3(simd))));
        }
        if !Self::best().is_plain() {
            levels.push(Self(Arch::Scalar));
        }
        levels
    }

    /// Whether it lacks fused multiply-add and wide vectors.
    pub(super) fn is_plain(self) -> bool {
        matches!(self.0, Arch::Scalar)
    }
}

/// A number type's vectors at level `S`.
pub(super) trait Lanes<S: Simd>: Real {
    type Vector: Copy;
    const COUNT: usize = size_of::<Self::Vector>() / size_of::<Self>();

    fn splat(simd: S, value: Self) -> Self::Vector;
    fn add(simd: S, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a·b + c`.
    fn mul_add(simd: S, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    fn sum(simd: S, vector: Self::Vector) -> Self;

    /// The first `count` lanes, then zeros.
    fn first(simd: S, vector: Self::Vector, count: usize) -> Self::Vector;
}

macro_rules! lanes {
    ($number:ty, $vector:ident, $splat:ident, $add:ident, $mul_add:ident, $sum:ident, $mask:ident, $select:ident) => {
        impl<S: Simd> Lanes<S> for $number {
            type Vector = S::$vector;

            #[inline(always)]
            fn splat(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn add(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$add(a, b)
            }

            #[inline(always)]
            fn mul_add(simd: S, a: S::$vector, b: S::$vector, c: S::$vector) -> S::$vector {
                simd.$mul_add(a, b, c)
            }

            #[inline(always)]
            fn sum(simd: S, vector: S::$vector) -> Self {
                simd.$sum(vector)
            }

            #[inline(always)]
            fn first(simd: S, vector: S::$vector, count: usize) -> S::$vector {
                simd.$select(simd.$mask(0, count as _).mask(), vector, simd.$splat(0.0))
            }
        }
    };
}

#[rustfmt::skip]
lanes!(f32, f32s, splat_f32s, add_f32s, mul_add_e_f32s, reduce_sum_f32s, mask_between_m32s, select_f32s);
#[rustfmt::skip]
lanes!(f64, f64s, splat_f64s, add_f64s, mul_add_e_f64s, reduce_sum_f64s, mask_between_m64s, select_f64s);

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(super) fn prefetch(address: *const u8) {
    // SAFETY: a prefetch never faults and changes nothing that a program can see.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
    let _ = address;
}
