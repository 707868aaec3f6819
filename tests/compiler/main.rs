//! The compiler, tested through its public API. Each suite runs on every backend.
//!
//! One binary holds them all, because linking Burn takes seconds each time.

mod casts;
mod conformance;
mod functions;
mod gradients;
mod loops;
mod misuse;
mod modules;
mod operations;
mod randomness;
mod reference;
mod rewrites;
mod safety;
mod sparse;
#[path = "../support/mod.rs"]
mod support;

use rosenblatt::burn::tensor::{DType, Device, Tensor, TensorData};
use rosenblatt::{Backend, Matrix, Precision};

/// Every backend that has `precision`, and the native one at each of this processor's levels.
fn backends(precision: Precision) -> Vec<Backend> {
    let all = Backend::native_levels().into_iter().chain([Backend::ndarray(), Backend::flex()]);
    let all = all.chain(cfg!(feature = "wgpu").then(|| Backend::wgpu().unwrap()));
    all.filter(|backend| backend.supports(precision))
        .map(|backend| backend.with_precision(precision))
        .collect()
}

/// `matrix` for plain eager Burn autodiff on Flex, the reference for everything compiled.
fn eager(matrix: &Matrix, precision: Precision) -> Tensor<2> {
    let dtype = match precision {
        Precision::F32 => DType::F32,
        Precision::F64 => DType::F64,
    };
    let data = TensorData::new(matrix.to_vec(), [matrix.shape().rows, matrix.shape().columns]);
    Tensor::from_data(data, (&Device::flex().autodiff(), dtype))
}

fn numbers<const D: usize>(tensor: &Tensor<D>) -> Vec<f64> {
    tensor.to_data().iter::<f64>().collect()
}

/// Within `relative` of `expected`, plus `absolute`. NaN and the infinities match only themselves.
fn is_close(found: f64, expected: f64, relative: f64, absolute: f64) -> bool {
    match expected.is_finite() {
        true => (found - expected).abs() <= relative * expected.abs() + absolute,
        false => found == expected || found.is_nan() && expected.is_nan(),
    }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], relative: f64, absolute: f64, context: &str) {
    assert_eq!(found.len(), expected.len(), "{context}");
    for (index, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let matches = is_close(found, expected, relative, absolute);
        assert!(matches, "{context}: entry {index} is {found:e}, not {expected:e}");
    }
}
