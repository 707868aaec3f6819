//! Burn's compound operations as primitives, with Flex's results at NaN and the infinities.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use burn::tensor::Slice;

use super::tensor::{Tensors, Term, Value, map_indices, position, with_length};
use crate::graph::{Reduction, Unary};

impl Tensors {
    pub(super) fn neg(&mut self, x: &Value) -> Value {
        self.unary(Unary::Neg, x)
    }

    pub(super) fn not(&mut self, mask: &Value) -> Value {
        self.equal(mask, 0.0)
    }

    pub(super) fn not_equal(&mut self, a: impl Term, b: impl Term) -> Value {
        let equal = self.equal(a, b);
        self.not(&equal)
    }

    pub(super) fn sign(&mut self, x: &Value) -> Value {
        let (above, below) = (self.less(0.0, x), self.less(x, 0.0));
        self.sub(&above, &below)
    }

    pub(super) fn at_least(&mut self, x: &Value, low: f64) -> Value {
        if low.is_nan() {
            return self.expand(low, &x.dims);
        }
        let below = self.less_equal(x, low);
        self.select(&below, low, x)
    }

    pub(super) fn at_most(&mut self, x: &Value, high: f64) -> Value {
        if high.is_nan() {
            return self.expand(high, &x.dims);
        }
        let above = self.less_equal(high, x);
        self.select(&above, high, x)
    }

    pub(super) fn ceil(&mut self, x: &Value) -> Value {
        let negated = self.neg(x);
        let floor = self.unary(Unary::Floor, &negated);
        self.neg(&floor)
    }

    /// Towards 0, and NaN to 0, as a cast to an integer does.
    pub(super) fn whole(&mut self, x: &Value) -> Value {
        let (floor, ceil) = (self.unary(Unary::Floor, x), self.ceil(x));
        let (above, below) = (self.less(0.0, x), self.less_equal(x, -1.0));
        let rest = self.select(&below, &ceil, 0.0);
        self.select(&above, &floor, &rest)
    }

    /// `exp(-|x|)`, which never overflows. A logistic loss and its gradient share it.
    fn decay(&mut self, x: &Value) -> Value {
        let size = self.unary(Unary::Abs, x);
        let negated = self.neg(&size);
        self.unary(Unary::Exp, &negated)
    }

    /// `1 + exp(…)` must be rounded once, as it is here: a saturated unit's gradient hangs on the last
    /// bit of `1 - y`.
    pub(super) fn sigmoid(&mut self, x: &Value) -> Value {
        let (decay, negative) = (self.decay(x), self.less(x, 0.0));
        let (above, below) = (self.select(&negative, &decay, 1.0), self.add(&decay, 1.0));
        self.div(&above, &below)
    }

    pub(super) fn log_sigmoid(&mut self, x: &Value) -> Value {
        let (decay, linear) = (self.decay(x), self.at_most(x, 0.0));
        let log = self.unary(Unary::Log1p, &decay);
        self.sub(&linear, &log)
    }

    /// The standard normal distribution's cumulative probability.
    pub(super) fn normal_probability(&mut self, x: &Value) -> Value {
        let scaled = self.mul(x, FRAC_1_SQRT_2);
        let erf = self.unary(Unary::Erf, &scaled);
        let shifted = self.add(&erf, 1.0);
        self.mul(&shifted, 0.5)
    }

    /// Burn's `GeluBackward`.
    pub(super) fn gelu_backward(&mut self, x: &Value, gradient: &Value) -> Value {
        let square = self.mul(x, x);
        let exponent = self.mul(&square, -0.5);
        let bell = self.unary(Unary::Exp, &exponent);
        let density = self.mul(&bell, TAU.sqrt().recip());
        let (probability, tail) = (self.normal_probability(x), self.mul(x, &density));
        let slope = self.add(&probability, &tail);
        self.mul(gradient, &slope)
    }

    pub(super) fn max(&mut self, x: &Value, axis: Option<usize>) -> Value {
        self.reduce_over(Reduction::Max, x, axis)
    }

    pub(super) fn min(&mut self, x: &Value, axis: Option<usize>) -> Value {
        let negated = self.neg(x);
        let max = self.max(&negated, axis);
        self.neg(&max)
    }

    pub(super) fn sum(&mut self, x: &Value, axis: Option<usize>) -> Value {
        self.reduce_over(Reduction::Sum, x, axis)
    }

    pub(super) fn mean(&mut self, x: &Value, axis: Option<usize>) -> Value {
        let count = axis.map_or(x.dims.iter().product(), |axis| x.dims[axis]);
        let sum = self.sum(x, axis);
        self.div(&sum, count as f64)
    }

    fn reduce_over(&mut self, kind: Reduction, x: &Value, axis: Option<usize>) -> Value {
        match axis {
            Some(axis) => self.reduce(kind, x, axis),
            None => self.reduce_all(kind, x),
        }
    }

    /// The first place along `axis` where `x` is `extreme`, or NaN.
    pub(super) fn place_of(&mut self, x: &Value, extreme: &Value, axis: usize) -> Value {
        let (is_extreme, is_number) = (self.equal(x, extreme), self.equal(x, x));
        let is_wanted = self.select(&is_number, &is_extreme, 1.0);
        let places = self.counting(&x.dims, axis);
        let candidates = self.select(&is_wanted, &places, f64::INFINITY);
        self.min(&candidates, Some(axis))
    }

    /// Whether each of `indices`, given a new axis after `axis`, names each of `count` places.
    /// Indexing as a masked sum needs no memory access that depends on data.
    fn hits(&mut self, indices: &Value, axis: usize, count: usize) -> Value {
        let indices = self.with_new_axis(indices, axis + 1);
        let places = self.counting(&with_length(&indices.dims, axis + 1, count), axis + 1);
        self.equal(&indices, &places)
    }

    fn with_new_axis(&mut self, x: &Value, axis: usize) -> Value {
        let mut dims = x.dims.clone();
        dims.insert(axis, 1);
        self.reshape(x, &dims)
    }

    pub(super) fn gather(
        &mut self,
        x: &Value,
        axis: usize,
        indices: &Value,
        dims: &[usize],
    ) -> Value {
        let (hits, x) = (self.hits(indices, axis, x.dims[axis]), self.with_new_axis(x, axis));
        let chosen = self.select(&hits, &x, 0.0);
        let sum = self.sum(&chosen, Some(axis + 1));
        self.reshape(&sum, dims)
    }

    pub(super) fn scatter_add(
        &mut self,
        x: &Value,
        axis: usize,
        indices: &Value,
        values: &Value,
    ) -> Value {
        let hits = self.hits(indices, axis, x.dims[axis]);
        let values = self.with_new_axis(values, axis + 1);
        let spread = self.select(&hits, &values, 0.0);
        let sum = self.sum(&spread, Some(axis));
        let sum = self.reshape(&sum, &x.dims);
        self.add(x, &sum)
    }

    /// Indices of rank 1 along `axis` of a tensor like `x`, so that `select` becomes `gather`.
    pub(super) fn along(&mut self, indices: &Value, x: &Value, axis: usize) -> Value {
        self.reshape(indices, &with_length(&vec![1; x.dims.len()], axis, indices.dims[0]))
    }

    pub(super) fn slice(&mut self, x: &Value, slices: &[Slice], dims: &[usize]) -> Value {
        if dims == x.dims && !slices.iter().any(Slice::is_reversed) {
            return x.clone();
        }
        self.take(x, dims, |index, axis| sliced(x, slices, index, axis))
    }

    pub(super) fn slice_assign(&mut self, x: &Value, slices: &[Slice], part: &Value) -> Value {
        let size: usize = x.dims.iter().product();
        let mut positions: Vec<usize> = (0..size).collect();
        let targets = map_indices(&part.dims, |index| {
            position(&x.dims, (0..index.len()).map(|axis| sliced(x, slices, index, axis)))
        });
        for (from, to) in targets.into_iter().enumerate() {
            positions[to] = size + from;
        }
        let both = self.chain(x, std::slice::from_ref(part));
        self.take_positions(both, &x.dims, positions)
    }

    pub(super) fn cat(&mut self, parts: &[Value], axis: usize, dims: &[usize]) -> Value {
        // For each place along `axis`: its part, the place within that, and where the part starts.
        let mut places = Vec::new();
        let mut start = 0;
        for part in parts {
            places.extend((0..part.dims[axis]).map(|place| (part, place, start)));
            start += part.dims.iter().product::<usize>();
        }
        let positions = map_indices(dims, |index| {
            let (part, place, start) = places[index[axis]];
            start + position(&part.dims, with_length(index, axis, place))
        });
        let all = self.chain(&parts[0], &parts[1..]);
        self.take_positions(all, dims, positions)
    }
}

/// Where `index` of a slice lies along `axis` of `x`. A negative step starts from the end.
fn sliced(x: &Value, slices: &[Slice], index: &[usize], axis: usize) -> usize {
    let Some(slice) = slices.get(axis) else {
        return index[axis];
    };
    let (range, step) = slice.to_range_and_step(x.dims[axis]);
    let distance = index[axis] * step.unsigned_abs();
    if step > 0 { range.start + distance } else { range.end - 1 - distance }
}
