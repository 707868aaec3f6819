//! Every supported operation, as Burn code that runs both eagerly and under tracing.

use rosenblatt::burn::tensor::activation as f;
use rosenblatt::burn::tensor::module::linear;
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
