//! Several costs, gradients of inputs, and gradients of gradients.

use rosenblatt::burn::tensor::Tensor;
use rosenblatt::burn::tensor::activation::sigmoid;
use rosenblatt::{Backend, Matrix, Precision, Random, Shared, Tracer, check_gradient, function};

use crate::operations::{OPERATIONS, Second};
use crate::support::assert_names;
use crate::{assert_close, backends};

#[test]
fn costs_on_one_trunk_each_get_their_gradient_on_any_backend() {
    for backend in backends(Precision::F32) {
        let (w, unused) = (Shared::new(3.0), Shared::new(1.0));
        let mut slopes = function(&backend, |g, [x]| {
            let trunk = g.get(&w).square() * x.clone();
            let (first, second) = (trunk.clone().square(), trunk.clone().detach() * trunk);
            let [of_first] = g.grad(&first, [&w]);
            let of_second = g.grads(&second, &[w.clone(), unused.clone()]);
            [of_first, of_second[0].clone(), of_second[1].clone(), g.grad_of(&first, &x)]
        });
        // The first is w⁴x², and the second has half its slope.
        assert_eq!(
            slopes.call([&2.0.into()]).unwrap().map(|slope| slope.sum()),
            [432.0, 216.0, 0.0, 324.0]
        );
    }
}

#[test]
fn higher_and_mixed_derivatives_match_their_formulas_on_any_backend() {
    for backend in backends(Precision::F32) {
        let mut derivatives = function(&backend, |g, [x, y]| {
            let first = g.grad_of(&(sigmoid(x.clone()) * y.clone().square()).sum(), &x);
            let second = g.grad_of(&first.clone().sum(), &x);
            [g.grad_of(&first.sum(), &y), g.grad_of(&second.sum(), &x)]
        });
        let [mixed, third] = derivatives
            .call([&Matrix::from([[0.0, 3f64.ln()]]), &Matrix::from([[2.0, 1.0]])])
            .unwrap();
        // With s = 1/2 and 3/4, the slope is s(1 - s), and the third derivative that times 1 - 6s + 6s².
        assert_close(&mixed.to_vec(), &[1.0, 0.375], 1e-5, 0.0, "mixed");
        assert_close(&third.to_vec(), &[-0.5, -0.0234375], 1e-4, 0.0, "third");
    }
}

/// A penalty on the slope at the input is a gradient of a gradient, through each operation.
#[test]
fn second_derivatives_of_each_operation_match_finite_differences() {
    let mut random = Random::new(3);
    let mut matrix = || Matrix::from_fn(4, 4, |_, _| random.uniform(0.3, 1.7));
    let (x, w, b) = (matrix(), Shared::new(matrix()), matrix());
    let is_differentiable =
        |name: &str| !["detach", "sign", "floor", "ceil()"].iter().any(|word| name.contains(word));
    for operation in OPERATIONS.iter().filter(|operation| is_differentiable(operation.name)) {
        let penalty = |g: &Tracer, [x, b]: [Tensor<2>; 2]| {
            let b = if operation.second == Second::Unused { b } else { b * x.clone().sqrt() };
            let y = (operation.apply)(x.clone() * g.get(&w), b);
            (g.grad_of(&(y * 0.3).sin().sum(), &x) * g.get(&w)).square().mean()
        };
        let check =
            check_gradient(&Backend::default(), [&w], [&x, &b], penalty).expect(operation.name);
        assert!(check.passed(), "{}: {check}", operation.name);
    }
}

#[test]
fn a_leaf_that_is_made_inside_takes_a_gradient_penalty() {
    let w = Shared::new(3.0);
    let mut slope = function(&Backend::default(), |g, [x]| {
        let between = (x * g.get(&w)).detach().require_grad();
        let steepness = g.grad_of(&(between.clone().square() * g.get(&w)), &between);
        g.grad(&steepness.square(), [&w])
    });
    // The steepness is 2·6·w, with the 6 held still.
    assert_eq!(slope.call([&2.0.into()]).unwrap()[0].sum(), 864.0);
}

#[test]
fn a_second_derivative_through_detach_is_refused() {
    let w = Shared::new(3.0);
    let mut slope = function(&Backend::default(), |g, [x]| {
        let held = g.get(&w).square().detach();
        let steepness = g.grad_of(&(held * x.clone().square() * g.get(&w)), &x);
        g.grad(&steepness, [&w])
    });
    assert_names(slope.call([&2.0.into()]), &["`detach`"]);
}
