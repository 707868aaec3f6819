//! Truth values, integers and bounds follow Burn's rules, though the graph holds them as floats.

use rosenblatt::burn::tensor::{DType, FloatDType, IndexingUpdateOp, Int, IntDType, Tensor};
use rosenblatt::{Backend, Matrix, Precision, function};

use crate::support::assert_names;
use crate::{assert_close, backends, eager, numbers};

/// `code` gives what it gives under eager Burn, on every backend.
#[track_caller]
fn assert_as_eager(x: impl Into<Matrix>, code: impl Fn(Tensor<2>) -> Tensor<2> + Sync) {
    let x = x.into();
    let expected = numbers(&code(eager(&x, Precision::F64)));
    for backend in backends(Precision::F64) {
        let found = function(&backend, |_, [x]| code(x)).call([&x]).unwrap();
        assert_close(&found.to_vec(), &expected, 0.0, 0.0, &backend.to_string());
    }
}

#[test]
fn truth_values_that_are_scattered_onto_one_place_are_joined_by_or() {
    let x = [[1.0, 1.0, 0.0]];
    assert_as_eager(x, |x| {
        let places = Tensor::<2, Int>::from_data([[0, 0, 2]], &x.device());
        let mask = x.greater_elem(0.5);
        mask.clone().scatter(1, places, mask, IndexingUpdateOp::Add).cast(FloatDType::F64)
    });
    assert_as_eager(x, |x| {
        let places = Tensor::<1, Int>::from_data([1, 2, 1], &x.device());
        let mask = x.greater_elem(0.5);
        mask.clone().select_assign(1, places, mask, IndexingUpdateOp::Add).cast(FloatDType::F64)
    });
}

#[test]
fn a_cast_from_float_saturates_at_the_ends_of_the_integer_type() {
    use IntDType::{I8, I16, I32, I64, U8, U16, U32, U64};
    let x = [[-1e30, -7e4, -200.5, -1.5, 0.9, 200.5, 300.0, 7e4, 5e9, f64::INFINITY, f64::NAN]];
    for kind in [I8, I16, I32, I64, U8, U16, U32, U64] {
        assert_as_eager(x, |x| x.cast(kind).cast(FloatDType::F64));
    }
}

#[test]
fn a_cast_between_integers_that_could_wrap_is_refused() {
    let x = Matrix::from([[-1.0, 300.0]]);
    for (from, to) in [(IntDType::I32, IntDType::U32), (IntDType::U8, IntDType::I8)] {
        let mut cast = function(&Backend::default(), |_, [x]| x.cast(from).cast(to).float());
        assert_names(cast.call([&x]), &["a cast from", "wrap"]);
    }
    assert_as_eager(x, |x| x.cast(IntDType::U8).cast(IntDType::I16).cast(FloatDType::F64));
}

/// Burn's autodiff clamps with comparisons, which ignore such a bound. Without it, all is NaN.
#[test]
fn a_clamp_with_a_bound_of_nan_is_as_in_burn() {
    let clamps: [fn(Tensor<2>) -> Tensor<2>; 4] = [
        |x| x.clamp(f64::NAN, 1.0),
        |x| x.clamp(0.0, f64::NAN),
        |x| x.clamp_min(f64::NAN),
        |x| x.clamp_max(f64::NAN),
    ];
    for clamp in clamps {
        assert_as_eager([[-1.0, 0.5, 2.0, f64::NAN]], clamp);
        assert_as_eager([[0.0]], |x| {
            let plain = x.device().without_autodiff();
            x + clamp(Tensor::full([1, 1], 0.5, (&plain, DType::F64)))
        });
    }
}
