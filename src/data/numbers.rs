//! A run of one column's numbers, packed so that a table is smaller than its encoded matrix.

/// Whether long fractions must keep all their digits.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    Exact,
    /// As much as training in `f32` can use.
    Single,
}

/// NaN stands for a cell that holds no number.
pub(super) enum Numbers {
    Absent,
    /// Whole multiples of `1 / scale` above `lowest`, in `width` bytes each, and then 4 spare
    /// bytes. This is exact. The largest code is NaN.
    Decimals {
        bytes: Vec<u8>,
        width: usize,
        lowest: f64,
        scale: f64,
    },
    Single(Vec<f32>),
    Double(Vec<f64>),
}

/// Adding and subtracting this rounds to a whole number, without a call or a new instruction set.
const ROUNDER: f64 = (3u64 << 51) as f64;

fn whole(value: f64) -> f64 {
    value + ROUNDER - ROUNDER
}

/// The least and greatest of `values`, ignoring NaN.
pub(super) fn range(values: &[f64]) -> (f64, f64) {
    // Separate lanes and plain comparisons let this vectorise.
    let mut lanes = [(f64::INFINITY, f64::NEG_INFINITY); 8];
    for chunk in values.chunks(lanes.len()) {
        for ((low, high), &value) in lanes.iter_mut().zip(chunk) {
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        }
    }
    lanes.into_iter().fold(lanes[0], |(a, b), (low, high)| (a.min(low), b.max(high)))
}

impl Numbers {
    pub(super) fn pack(values: &[f64], keep: Keep) -> Self {
        let (low, high) = range(values);
        if low > high {
            return Self::Absent;
        }
        let size = low.abs().max(high.abs());
        let is_exact = |values: &[f64], scale: f64| {
            let fits = |v: f64| (whole(v * scale) / scale == v) | v.is_nan();
            values.iter().fold(true, |all, &v| all & fits(v))
        };
        let scale = std::iter::successors(Some(1.0), |scale| Some(scale * 10.0))
            .take(16)
            .take_while(|scale| size * scale < 1e15 && (high - low) * scale < 4e9)
            .find(|&scale| {
                is_exact(&values[..values.len().min(8)], scale) && is_exact(values, scale)
            });
        match scale {
            Some(scale) => Self::decimals(values, (low, high), scale),
            // Standardising would lay bare the rounding of large numbers that differ little.
            None if keep == Keep::Single
                && (1e-30..1e30).contains(&size)
                && high - low > size / 64.0 =>
            {
                Self::Single(values.iter().map(|&v| v as f32).collect())
            }
            None => Self::Double(values.to_vec()),
        }
    }

    fn decimals(values: &[f64], (low, high): (f64, f64), scale: f64) -> Self {
        let lowest = whole(low * scale);
        let codes = (whole(high * scale) - lowest) as u64 + 1;
        let width = codes.ilog2() as usize / 8 + 1;
        let mut bytes = vec![0; values.len() * width + 4];
        for (index, &value) in values.iter().enumerate() {
            let code = (value * scale + (ROUNDER - lowest)).to_bits() as u32;
            let code = if value.is_nan() { u32::MAX } else { code };
            bytes[index * width..][..4].copy_from_slice(&code.to_le_bytes());
        }
        Self::Decimals { bytes, width, lowest, scale }
    }

    /// Whether these numbers, which unpack to `values`, have no fractions.
    pub(super) fn is_whole(&self, values: &[f64]) -> bool {
        match self {
            Self::Decimals { scale, .. } => *scale == 1.0,
            _ => values.iter().all(|value| value.is_nan() || value.fract() == 0.0),
        }
    }

    /// Fills `values` with the numbers from row `start` on.
    pub(super) fn unpack(&self, start: usize, values: &mut [f64]) {
        match self {
            Self::Absent => values.fill(f64::NAN),
            Self::Decimals { bytes, width, lowest, scale } => {
                let nan = u32::MAX >> (32 - 8 * width);
                let windows = bytes[start * width..].windows(4).step_by(*width);
                for (value, window) in values.iter_mut().zip(windows) {
                    let code =
                        u32::from_le_bytes([window[0], window[1], window[2], window[3]]) & nan;
                    *value = if code == nan { f64::NAN } else { f64::from(code) + lowest };
                }
                if *scale != 1.0 {
                    values.iter_mut().for_each(|value| *value /= scale);
                }
            }
            Self::Single(single) => {
                values.iter_mut().zip(&single[start..]).for_each(|(value, &v)| *value = v.into());
            }
            Self::Double(double) => values.copy_from_slice(&double[start..][..values.len()]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn packing_is_exact() {
        let mut random = Random::new(1);
        for _ in 0..2000 {
            let (center, size) =
                (10f64.powi(random.below(16) as i32), 2f64.powi(random.below(40) as i32));
            let decimals = random.below(9);
            let mut value = |_| match random.below(10) {
                0 => f64::NAN,
                _ => {
                    format!("{:.decimals$}", center + random.uniform(-size, size))
                        .parse::<f64>()
                        .unwrap()
                        + 0.0
                }
            };
            let values: Vec<f64> = (0..20).map(&mut value).collect();
            let mut unpacked = [0.0; 17];
            Numbers::pack(&values, Keep::Exact).unpack(3, &mut unpacked);
            assert_eq!(format!("{unpacked:?}"), format!("{:?}", &values[3..]));
        }
    }

    #[test]
    fn the_largest_code_of_a_width_is_not_taken_for_nan() {
        for high in [254.0, 255.0, 256.0, 65535.0] {
            let mut unpacked = [0.0; 2];
            Numbers::pack(&[0.0, high], Keep::Exact).unpack(0, &mut unpacked);
            assert_eq!(unpacked, [0.0, high]);
        }
    }
}
