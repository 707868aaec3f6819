//! `exp`, `log` and `tanh` as inline vector code, within a few units in the last place.
//!
//! A call to the C library would spill every register and take one number at a time.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::vector::Vectors;
use crate::precision::Precision;

struct Format {
    mantissa_bits: i64,
    exponent_bias: u64,
    smallest_normal: f64,
    /// Outside this range, `exp` is 0 or infinite.
    exp_range: (f64, f64),
    /// ln 2 in two parts. The first has so few bits that its whole multiples are exact.
    ln_2: [f64; 2],
    /// `(exp(r) - 1 - r) / r²` for |r| ≤ ln 2 / 2, interpolated at Chebyshev's nodes.
    exp_series: &'static [f64],
    log_terms: usize,
}

const SINGLE: Format = Format {
    mantissa_bits: 23,
    exponent_bias: 127,
    smallest_normal: f32::MIN_POSITIVE as f64,
    exp_range: (-105.0, 89.0),
    ln_2: [0.693_359_375, LN_2 - 0.693_359_375],
    exp_series: &[0.5, 0.166665769, 0.0416665545, 0.00836319488, 0.00139262034],
    log_terms: 4,
};

const DOUBLE: Format = Format {
    mantissa_bits: 52,
    exponent_bias: 1023,
    smallest_normal: f64::MIN_POSITIVE,
    exp_range: (-746.0, 710.0),
    ln_2: [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10],
    exp_series: &[
        0.5000000000000001,
        0.16666666666666669,
        0.04166666666662404,
        0.008333333333330055,
        0.0013888888917258759,
        0.00019841269863088255,
        2.4801521225986432e-05,
        2.7557268406190795e-06,
        2.7620121717381933e-07,
        2.5100411082014903e-08,
    ],
    log_terms: 10,
};

/// `q` is `low + fourth·high`.
struct ExpParts {
    low: Value,
    fourth: Value,
    high: Value,
    n: Value,
    /// An integer whose low bits are `n` plus a bias.
    exponent: Value,
}

impl Vectors<'_, '_> {
    fn format(&self) -> &'static Format {
        match self.precision {
            Precision::F32 => &SINGLE,
            Precision::F64 => &DOUBLE,
        }
    }

    /// Estrin's scheme, whose chain of dependent instructions is logarithmic in the degree.
    fn polynomial(&mut self, mut x: Value, coefficients: impl Iterator<Item = f64>) -> Value {
        let mut terms: Vec<Value> = coefficients.map(|c| self.constant(c)).collect();
        loop {
            let pairs = terms.chunks(2).map(|pair| match *pair {
                [low, high] => self.mul_add(high, x, low),
                _ => pair[0],
            });
            terms = pairs.collect();
            if let [result] = terms[..] {
                return result;
            }
            x = self.mul(x, x);
        }
    }

    /// Splits `exp(x)` as `2ⁿ·(1 + q)`. The parts of ln 2 in `ln_2` are all that reach `q`.
    fn exp_parts(&mut self, x: Value, bias: u64, ln_2: &[f64]) -> ExpParts {
        let format = self.format();
        // Adding 1.5·2^mantissa rounds to a whole number, and leaves it in the low bits.
        let rounder = self.constant(((3u64 << (format.mantissa_bits - 1)) + bias) as f64);
        let log2_e = self.constant(LOG2_E);
        let shifted = self.mul_add(x, log2_e, rounder);
        let n = self.sub(shifted, rounder);
        let r = ln_2.iter().fold(x, |r, part| {
            let part = self.constant(-part);
            self.mul_add(n, part, r)
        });
        let square = self.mul(r, r);
        let (first, rest) = format.exp_series.split_at(2);
        let [first, high] = [first, rest].map(|series| self.polynomial(r, series.iter().copied()));
        let (low, fourth) = (self.mul_add(square, first, r), self.mul(square, square));
        ExpParts { low, fourth, high, n, exponent: self.bits_of(shifted) }
    }

    /// `base + scale·q`, with the scale folded in where that costs no time.
    fn scaled(&mut self, parts: &ExpParts, scale: Value, base: Value) -> Value {
        let (low, factor) = (self.mul_add(scale, parts.low, base), self.mul(scale, parts.fourth));
        self.mul_add(factor, parts.high, low)
    }

    fn power_of_two(&mut self, biased_exponent: Value) -> Value {
        let shift = self.format().mantissa_bits;
        let bits = self.ins().ishl_imm_u(biased_exponent, shift);
        self.floats_of(bits)
    }

    /// 2ⁿ as two factors, so that results overflow and fade out as they should. The exponent's
    /// bias is doubled.
    fn halves(&mut self, exponent: Value) -> (Value, Value) {
        let half = self.ins().ushr_imm_u(exponent, 1);
        let rest = self.ins().isub(exponent, half);
        (self.power_of_two(half), self.power_of_two(rest))
    }

    pub(super) fn exp(&mut self, x: Value) -> Value {
        let format = self.format();
        let x = self.at_least(x, format.exp_range.0);
        let x = self.at_most(x, format.exp_range.1);
        let parts = self.exp_parts(x, 2 * format.exponent_bias, &format.ln_2);
        let (first, second) = self.halves(parts.exponent);
        let scaled = self.scaled(&parts, first, first);
        self.mul(scaled, second)
    }

    /// `exp` where `x` is not positive, which is on the critical path of most training steps.
    /// Nothing can overflow, so all but `q` is worked out beside that path.
    pub(super) fn exp_of_negative(&mut self, x: Value) -> Value {
        if !self.has_fma {
            return self.exp(x);
        }
        let format = self.format();
        let x = self.at_least(x, format.exp_range.0);
        // Fused, a multiple of ln 2 as rounded is exact, and what rounding lost is tiny.
        let rounded = self.precision.round(LN_2);
        let lost = self.constant(rounded - format.ln_2[0] - format.ln_2[1]);
        let parts = self.exp_parts(x, 2 * format.exponent_bias, &[rounded]);
        let (first, second) = self.halves(parts.exponent);
        let correction = self.mul(parts.n, lost);
        let first = self.mul_add(first, correction, first);
        let scale = self.mul(first, second);
        self.scaled(&parts, scale, scale)
    }

    /// `-m / (m + 2)` with `m = exp(-2|x|) - 1`, which keeps its digits near 0.
    pub(super) fn tanh(&mut self, x: Value) -> Value {
        let [one, minus_two] = [1.0, -2.0].map(|c| self.constant(c));
        let size = self.abs(x);
        let argument = self.mul(size, minus_two);
        let argument = self.at_least(argument, -60.0);
        let format = self.format();
        let parts = self.exp_parts(argument, format.exponent_bias, &format.ln_2);
        let scale = self.power_of_two(parts.exponent);
        let whole = self.sub(scale, one);
        let m = self.scaled(&parts, scale, whole);
        let divisor = self.sub(minus_two, m);
        let size = self.div(m, divisor);
        let sign = self.constant(-0.0);
        self.ins().bitselect(sign, x, size)
    }

    pub(super) fn log(&mut self, x: Value) -> Value {
        let format = self.format();
        let is_subnormal = self.compare(x, FloatCC::LessThan, format.smallest_normal);
        let [boost, undo, zero] = [2f64.powi(60), -60.0, 0.0].map(|c| self.constant(c));
        let boosted = self.mul(x, boost);
        let normal = self.select(is_subnormal, boosted, x);
        let excess = self.select(is_subnormal, undo, zero);
        let result = self.log_of_normal(normal, Some(excess));
        self.with_log_limits(x, result)
    }

    pub(super) fn log1p(&mut self, x: Value) -> Value {
        let one = self.constant(1.0);
        let sum = self.add(x, one);
        let log = self.log_of_normal(sum, None);
        // What `1 + x` rounded away, times the slope of the logarithm there.
        let kept = self.sub(sum, one);
        let lost = self.sub(x, kept);
        let correction = self.div(lost, sum);
        let result = self.add(log, correction);
        let result = self.with_log_limits(sum, result);
        let is_zero = self.compare(x, FloatCC::Equal, 0.0);
        self.select(is_zero, x, result)
    }

    /// Splits `x` as `2ᵉ·m` with `m` near 1, where `log m = 2·atanh((m - 1) / (m + 1))`.
    fn log_of_normal(&mut self, x: Value, extra_exponent: Option<Value>) -> Value {
        let format = self.format();
        let root_half = self.pattern(FRAC_1_SQRT_2);
        let whole = (1u64 << format.mantissa_bits) as f64;
        let [shift, fraction, root_half, whole_bits] = [
            self.pattern(1.0) - root_half,
            (1 << format.mantissa_bits) - 1,
            root_half,
            self.pattern(whole),
        ]
        .map(|bits| self.integer(bits));
        let bits = self.bits_of(x);
        let bits = self.ins().iadd(bits, shift);

        let exponent = self.ins().ushr_imm_u(bits, format.mantissa_bits);
        let exponent = self.ins().bor(exponent, whole_bits);
        let exponent = self.floats_of(exponent);
        let offset = self.constant(whole + format.exponent_bias as f64);
        let exponent = self.sub(exponent, offset);
        let exponent = extra_exponent.map_or(exponent, |extra| self.add(exponent, extra));

        let m = self.ins().band(bits, fraction);
        let m = self.ins().iadd(m, root_half);
        let m = self.floats_of(m);
        let [one, ln_2] = [1.0, LN_2].map(|c| self.constant(c));
        let (above, below) = (self.sub(m, one), self.add(m, one));
        let s = self.div(above, below);
        let square = self.mul(s, s);
        let series = (0..=format.log_terms).map(|term| 2.0 / (2 * term + 1) as f64);
        let series = self.polynomial(square, series);
        let log_m = self.mul(s, series);
        self.mul_add(exponent, ln_2, log_m)
    }

    /// `result` where `x` is positive and finite; elsewhere -∞, ∞ or NaN.
    fn with_log_limits(&mut self, x: Value, result: Value) -> Value {
        let limits = [
            (FloatCC::Equal, 0.0, f64::NEG_INFINITY),
            (FloatCC::Equal, f64::INFINITY, f64::INFINITY),
            (FloatCC::UnorderedOrLessThan, 0.0, f64::NAN),
        ];
        limits.into_iter().fold(result, |result, (condition, bound, limit)| {
            let (applies, limit) = (self.compare(x, condition, bound), self.constant(limit));
            self.select(applies, limit, result)
        })
    }
}
