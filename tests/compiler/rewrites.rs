//! What the rewrites do to a graph. `conformance` checks the same expressions at extreme values.

use rosenblatt::burn::tensor::Tensor;
use rosenblatt::{Backend, Matrix, Precision, Shape, Shared, Tracer, function};

/// The operations left of `body`, for an input of 3 by 2.
fn optimized(body: fn(&Tracer, Tensor<2>) -> Tensor<2>) -> Vec<String> {
    let traced = function(&Backend::default(), |g, [x]| body(g, x));
    let text = traced.graphs([Shape::new(3, 2)]).unwrap().optimized.to_string();
    let operations = text.lines().filter_map(|line| line.split_once(" = ")?.1.rsplit_once(" ["));
    operations.map(|(operation, _)| operation.trim().to_owned()).collect()
}

#[test]
fn identities_and_double_negations_go() {
    assert_eq!(optimized(|_, x| -(-(x * 1.0 / 1.0 - 0.0)).transpose().transpose()), [""; 0]);
    assert_eq!(optimized(|_, x| x.clone() + x.exp() * -1.0), ["exp(input0)", "sub(input0, %1)"]);
}

#[test]
fn constants_fold_and_broadcasts_wait() {
    assert_eq!(optimized(|g, x| x * (g.constant(2.0).square() + 1)), ["mul(input0, 5)"]);
    assert_eq!(optimized(|_, x| x.ones_like() * 3.0 * x), ["mul(3, input0)"]);
}

#[test]
fn duplicates_merge_and_dead_nodes_go() {
    let merged = optimized(|_, x| {
        let _unused = x.clone().tanh();
        x.clone().exp() * x.exp()
    });
    assert_eq!(merged, ["exp(input0)", "mul(%1, %1)"]);
}

#[test]
fn only_exact_divisions_become_multiplications() {
    assert_eq!(optimized(|_, x| x / 4.0), ["mul(input0, 0.25)"]);
    assert_eq!(optimized(|_, x| x / 3.0), ["div(input0, 3)"]);
}

#[test]
fn nothing_hides_a_nan() {
    assert_eq!(optimized(|_, x| x * 0.0), ["mul(input0, 0)"]);
    assert_eq!(optimized(|_, x| x.clone() / x), ["div(input0, input0)"]);
    assert_eq!(optimized(|_, x| x.clone() - x), ["sub(input0, input0)"]);
}

#[test]
fn fusing_a_multiplication_leaves_no_residue() {
    let mut residues = function(&Backend::default(), |_, [a, b]| {
        let y = a.clone() * b.clone();
        [y.clone() - y.abs(), (a.clone() + 1) * b.clone() - b * (a + 1)]
    });
    let residues = residues.call([&0.1.into(), &0.7.into()]).unwrap();
    assert_eq!(residues.map(|m| m.sum()), [0.0, 0.0]);
}

#[test]
fn a_step_prints_as_text_and_as_dot() {
    let w = Shared::named("w\"", [[1.0], [2.0]]);
    let step = function(&Backend::default(), |g, [x]| {
        let cost = x.matmul(g.get(&w)).sum();
        let [gradient] = g.grad(&cost, [&w]);
        g.update(&w, g.get(&w) - gradient);
        cost
    });
    let graphs = step.graphs([Shape::new(1, 2)]).unwrap();
    assert!(graphs.traced.node_count() > graphs.optimized.node_count());
    let text = graphs.optimized.to_string();
    assert!(text.starts_with("f32 step of input0 [1, 2], w\" [2, 1]\n"), "{text}");
    assert!(text.contains("%1 = matmul(input0, w\")") && text.contains("output 0: %1"), "{text}");
    let dot = graphs.optimized.to_dot();
    assert!(
        dot.contains(r#"n1 [label="w\"\n[2, 1]""#) && dot.contains("n1 -> n2 [label=\"2\"];"),
        "{dot}"
    );
}

#[test]
fn one_rows_clipped_and_penalised_step_never_forms_its_gradient() {
    for (backend, inputs) in crate::backends(Precision::F64)
        .into_iter()
        .flat_map(|backend| [(backend.clone(), 3), (backend, 90)])
    {
        let start = Matrix::from_fn(inputs, 2, |row, column| (row + column) as f64 / 50.0);
        let (w, x) = (
            Shared::new(start.clone()),
            Matrix::from_fn(1, inputs, |_, column| 1.0 - column as f64 / 2.0),
        );
        let mut step = function(&backend, |g, [x, d]| {
            let gradient = x.transpose().matmul(d);
            let clipped = gradient.clone() * gradient.square().sum().sqrt().recip().unsqueeze();
            let [penalty] = g.grad(&(g.get(&w).square() * 0.15).sum(), [&w]);
            g.update(&w, g.get(&w) - (clipped + penalty) * 0.1);
        });
        let text = step.graphs([x.shape(), Shape::new(1, 2)]).unwrap().optimized.to_string();
        // The product, the decay, their sum and the new weights.
        assert_eq!(
            text.lines().skip(1).filter(|line| line.ends_with(&format!("[{inputs}, 2]"))).count(),
            4,
            "{text}"
        );
        step.call([&x, &Matrix::from([[3.0, -4.0]])]).unwrap();
        let norm = 5.0 * x.iter().map(|x| x * x).sum::<f64>().sqrt();
        let moved = |i, j: usize| {
            0.97 * start.get(i, j).unwrap() - 0.1 * x.get(0, i).unwrap() * [3.0, -4.0][j] / norm
        };
        crate::assert_close(
            &w.value().to_vec(),
            &Matrix::from_fn(inputs, 2, moved).to_vec(),
            0.0,
            1e-13,
            "the step",
        );
    }
}
