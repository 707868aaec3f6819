//! Every supported operation, as Burn code that runs both eagerly and under tracing.

use rosenblatt::burn::tensor::activation as f;
use rosenblatt::burn::tensor::module as m;
use rosenblatt::burn::tensor::module::linear;
use rosenblatt::burn::tensor::ops::{
    AvgPoolOptions, ConvOptions, ConvTransposeOptions, MaxPoolOptions,
};
use rosenblatt::burn::tensor::{Bool, FloatDType, IndexingUpdateOp, Int, Tensor, s};

type T = Tensor<2>;

/// The shape that an operation wants of its second operand, given the first.
#[derive(Clone, Copy, PartialEq)]
pub enum Second {
    Unused,
    Stretches,
    Same,
    Multiplies,
}

pub struct Operation {
    pub name: &'static str,
    pub second: Second,
    pub apply: fn(T, T) -> T,
}

/// `float()` would give the eager device's default type.
fn float_like(mask: Tensor<2, Bool>, x: &T) -> T {
    mask.cast(FloatDType::from(x.dtype()))
}

fn int_like(whole: Tensor<2, Int>, x: &T) -> T {
    whole.cast(FloatDType::from(x.dtype()))
}

fn first_and_last(x: &T, axis: usize) -> Tensor<1, Int> {
    let last = x.dims()[axis] as i64 - 1;
    Tensor::from_data([last, 0, last], &x.device())
}

/// A stack of two matrices.
fn stack(a: T, b: T) -> Tensor<3> {
    Tensor::stack(vec![a, b], 0)
}

/// Two images of two channels, each of which is at least 3 by 3. The factors have few bits, so that
/// sums of large entries cancel exactly, in any order.
fn images(a: T) -> Tensor<4> {
    let wide = Tensor::cat(vec![a.clone(), a.clone() * -0.5 + 0.25, a.narrow(1, 0, 1) * 1.5], 1);
    let tall = Tensor::cat(
        vec![wide.clone(), wide.clone().narrow(0, 0, 1) * 0.5 - 1.0, wide.narrow(0, 0, 1) * -1.5],
        0,
    );
    let image = stack(tall.clone(), 0.5 - tall * 0.5);
    Tensor::stack(vec![image.clone(), image * 2.0 + 0.25], 0)
}

fn sequences(a: T) -> Tensor<3> {
    images(a).flatten(2, 3)
}

/// Weights of these `dims`, which all depend on the last entry of `b`.
fn filters<const D: usize>(b: T, dims: [usize; D]) -> Tensor<D> {
    let steps: Vec<f64> =
        (0..dims.iter().product()).map(|i: usize| (i * 5 % 7) as f64 / 8.0 - 0.375).collect();
    let steps = Tensor::<1>::from_data(steps.as_slice(), (&b.device(), b.dtype()));
    (steps * b.slice(s![-1.., -1..]).reshape([1])).reshape(dims)
}

macro_rules! operations {
    ($($second:ident |$a:ident, $b:pat_param| { $($code:expr;)* })*) => {
        pub const OPERATIONS: &[Operation] = &[$($(Operation {
            name: stringify!($code),
            second: Second::$second,
            apply: |$a: T, $b: T| $code,
        },)*)*];
    };
}

operations! {
    Unused |a, _| {
        -a;
        a.abs();
        a.sign();
        a.exp();
        a.log();
        a.log1p();
        a.sqrt();
        a.recip();
        a.tanh();
        a.erf();
        a.sin();
        a.cos();
        a.floor();
        a.ceil();
        a.square();
        a.powi_scalar(3);
        a.powi_scalar(-2);
        a.powf_scalar(0.5);
        a.powf_scalar(1.7);
        a + 0.75;
        a - 1.5;
        a * 0.3;
        a * 0.0;
        a * 1.0;
        a * -1.0;
        a / 3.0;
        a / 4.0;
        a.clone() / a;
        a.clone() - a;
        a.clamp(-0.5, 1.0);
        a.clamp_min(0.25);
        a.clamp_max(0.25);
        a.clone() * a.detach();
        f::relu(a);
        f::leaky_relu(a, 0.1);
        f::gelu(a);
        f::sigmoid(a);
        f::log_sigmoid(a);
        f::silu(a);
        f::softplus(a, 1.0);
        f::softmax(a, 0);
        f::softmax(a, 1);
        f::log_softmax(a, 1);
        a.sum().unsqueeze();
        a.sum_dim(0);
        a.sum_dim(1);
        a.sum_dims(&[0, 1]);
        a.mean().unsqueeze();
        a.mean_dim(0);
        a.mean_dim(1);
        a.max().unsqueeze();
        a.min().unsqueeze();
        a.max_dim(0);
        a.max_dim(1);
        a.min_dim(1);
        a.clone() * int_like(a.clone().argmax(1), &a);
        a.clone() + int_like(a.clone().argmin(0), &a);
        a.clone() + int_like(a.clone().clamp(-900.0, 900.0).int() * 2 - 1, &a);
        a.transpose();
        a.permute([1, 0]);
        a.reshape([1, -1]);
        a.clone().reshape([a.dims()[1], a.dims()[0]]);
        a.flip([0, 1]);
        a.repeat_dim(1, 2);
        a.clone().sum_dim(1).expand(a.dims());
        a.slice(s![.., ..;2]);
        a.slice(s![..;-1, -1..]);
        a.clone().select(0, first_and_last(&a, 0));
        a.clone().select(1, first_and_last(&a, 1));
        a.cumsum(0);
        a.cumsum(1);
        a.clone().select(1, a.clone().argmax(1).squeeze_dim(1));
        m::embedding(a.clone(), a.argmin(0).repeat_dim(0, 2)).flatten(0, 1);
        a.clone().unfold::<3, _>(1, a.dims()[1].div_ceil(2), 2).flatten(0, 1);
        a.pad((1, 0, 0, 2), 0.5);
        a.clone().slice(s![0..1, ..]) * a.clone().slice(s![-1.., ..]) + a;
        m::max_pool1d(sequences(a), MaxPoolOptions::new([3]).with_stride([2]).with_padding([1])).flatten(0, 1);
        m::max_pool2d(images(a), MaxPoolOptions::new([2, 2]).with_stride([2, 2])).flatten(0, 2);
        m::max_pool2d(images(a), MaxPoolOptions::new([2, 3]).with_stride([1, 2]).with_padding([1, 1]).with_dilation([2, 1]).with_ceil_mode(true)).flatten(0, 2);
        m::avg_pool1d(sequences(a), AvgPoolOptions::new([3]).with_stride([2]).with_padding([1]).with_count_include_pad(true)).flatten(0, 1);
        m::avg_pool2d(images(a), AvgPoolOptions::new([3, 2]).with_stride([2, 2]).with_padding([1, 0]).with_count_include_pad(false).with_ceil_mode(true)).flatten(0, 2);
        m::adaptive_avg_pool1d(sequences(a), 4).flatten(0, 1);
        m::adaptive_avg_pool2d(images(a), [2, 1]).flatten(0, 2);
        a.clone() + a.ones_like() + a.zeros_like() + a.full_like(0.5);
        a.clone().mask_fill(a.greater_elem(0.5), -2.0);
        a.clone().mask_fill(a.lower_equal_elem(0.0), 2.0);
        a.clone().mask_fill(a.is_nan(), 3.0);
        a.clone().mask_fill(a.is_inf(), 3.0);
        a.clone().mask_fill(a.not_equal_elem(0.0).bool_not(), 1.0);
    }
    Stretches |a, b| {
        a + b;
        a - b;
        b - a;
        a * b;
        a / b;
        b / a;
        a.abs().powf(b);
        a.clone() * float_like(a.clone().lower(b), &a);
        a.clone() + float_like(a.clone().greater_equal(b), &a);
    }
    Same |a, b| {
        a.max_pair(b);
        a.min_pair(b);
        a.clone().mask_where(a.greater(b.clone()), b);
        a.clone().mask_fill(a.clone().lower_equal(b.clone()).bool_and(b.lower_elem(1.0)), 0.5);
        a.clone().mask_fill(a.clone().equal(b.clone()).bool_or(b.greater_equal_elem(1.0)), 0.5);
        a.clone().mask_fill(a.clone().not_equal(b.clone()).bool_xor(b.equal_elem(0.0)), 0.5);
        Tensor::cat(vec![a, b], 0);
        Tensor::cat(vec![a.clone(), b, a], 1);
        a.slice_assign(s![0..1, ..], b.slice(s![-1.., ..]));
        a.gather(1, b.argmax(1));
        a.gather(0, b.argmin(0));
        a.scatter(1, b.clone().argmax(1), b.sum_dim(1), IndexingUpdateOp::Add);
        a.clone().select_assign(0, b.clone().argmax(0).squeeze_dim(0), b.clone().transpose().matmul(a), IndexingUpdateOp::Add);
        m::conv1d(sequences(a), filters(b.clone(), [3, 2, 3]), Some(filters(b, [3])), ConvOptions::new([2], [1], [2], 1)).flatten(0, 1);
        m::conv2d(images(a), filters(b.clone(), [3, 2, 2, 3]), Some(filters(b, [3])), ConvOptions::new([1, 1], [0, 0], [1, 1], 1)).flatten(0, 2);
        m::conv2d(images(a), filters(b, [4, 1, 2, 2]), None, ConvOptions::new([2, 1], [0, 0], [1, 2], 2)).flatten(0, 2);
        m::conv_transpose1d(sequences(a), filters(b, [2, 1, 3]), None, ConvTransposeOptions::new([1], [0], [0], [2], 2)).flatten(0, 1);
        m::conv_transpose2d(images(a), filters(b.clone(), [2, 1, 3, 2]), Some(filters(b, [1])), ConvTransposeOptions::new([2, 1], [1, 0], [1, 0], [1, 1], 1)).flatten(0, 2);
        m::batch_norm_train(sequences(a), filters(b.clone(), [2]), filters(b, [2]), 0.1).output.flatten(0, 1);
        stack(a.clone(), b.clone()).swap_dims(0, 1).matmul(stack(b, a).permute([1, 2, 0])).flatten(0, 1);
        stack(a, b).sum_dim(1).squeeze_dim(1);
        stack(a, b).permute([2, 0, 1]).max_dim(1).squeeze_dim(1);
        (stack(a.clone(), b) * a.unsqueeze()).mean_dim(0).squeeze_dim(0);
    }
    Multiplies |a, b| {
        a.matmul(b);
        b.transpose().matmul(a.transpose());
        linear(a, b.clone(), Some(b.sum_dim(0).squeeze_dim(0)));
        linear(stack(a.clone(), -a), b, None).flatten(0, 1);
        stack(a.clone(), a * 2.0).matmul(stack(b.clone(), b + 1.0)).flatten(0, 1);
    }
}
