//! Sparse inputs give what the same rows give when they are dense.

use rosenblatt::burn::tensor::Tensor;
use rosenblatt::{
    Backend, Batches, Error, Matrix, Optimizer, Precision, Random, Shared, Tracer, Updates,
    function,
};

use crate::{assert_close, backends};

const WIDTH: usize = 90;

/// Of 0 to 7 entries each, with some columns twice.
fn rows(count: usize) -> Matrix {
    let mut random = Random::new(1);
    let row = |row: usize| {
        Vec::from_iter(
            (0..row % 8)
                .map(|_| (random.below(WIDTH).min(random.below(WIDTH)), random.uniform(-1.0, 1.0))),
        )
    };
    Matrix::sparse(WIDTH, (0..count).map(row)).unwrap()
}

/// Updates `w` from the rows and the gradient of their cost, and returns anything else to compare.
type Rule = fn(&Tracer, &Shared, Tensor<2>, Tensor<2>) -> Tensor<2>;

fn clipped_and_penalised(g: &Tracer, w: &Shared, _: Tensor<2>, gradient: Tensor<2>) -> Tensor<2> {
    let norms = gradient.clone().square().sum_dim(0).sqrt().clamp_min(0.1);
    let l2 =
        g.constant(Matrix::from_fn(1, w.shape().columns, |_, column| 0.3 / (1 + column) as f64));
    let [pull] = g.grad(&(g.get(w).square() * l2 / 2).sum(), [w]);
    g.update(w, g.get(w) - (gradient * 0.1 / norms.clone() + pull) * 0.2);
    norms.sum_dim(1)
}

const RULES: [Rule; 6] = [
    clipped_and_penalised,
    // A factor that soon falls out of range, and one that is 0 at once.
    |g, w, _, gradient| {
        g.update(w, g.get(w) * 0.1 - gradient);
        g.constant(0.0)
    },
    |g, w, _, gradient| {
        g.update(w, -gradient);
        g.constant(0.0)
    },
    // The weights and the rows are also read in ways that need their zeros.
    |g, w, x, gradient| {
        g.update(w, g.get(w) * 0.9 - gradient * 0.1);
        (g.get(w).abs().mean() + x.cos().mean()).unsqueeze()
    },
    |g, w, x, gradient| {
        let moved = g.get(w) * 0.9 - gradient * 0.1;
        g.update(w, moved.clone());
        x.matmul(moved).sum().unsqueeze()
    },
    |g, w, _, gradient| {
        g.update(w, g.get(w) - gradient.tanh() * 0.1);
        g.constant(0.0)
    },
];

fn trained(backend: &Backend, x: &Matrix, outputs: usize, batch: usize, rule: Rule) -> Vec<f64> {
    let w = Shared::new(Matrix::from_fn(WIDTH, outputs, |row, column| {
        ((row + 3 * column) as f64).sin()
    }));
    let mut step = function(backend, |g, [x, t]| {
        let cost = (x.clone().matmul(g.get(&w)).tanh() - t).square().mean();
        let [gradient] = g.grad(&cost, [&w]);
        rule(g, &w, x, gradient) + cost.unsqueeze()
    });
    let t = Matrix::from_fn(x.shape().rows, outputs, |row, column| ((row * column) as f64).cos());
    let order: Vec<u32> = (0..13).map(|step| step * 7 % 15).collect();
    let shuffled = step.scan([x, &t], Batches::of(batch).rows(&order)).unwrap();
    let in_order = step.scan([x, &t], Batches::of(batch).range(2..9)).unwrap();
    [shuffled, in_order, step.call([x, &t]).unwrap(), w.value()]
        .iter()
        .flat_map(Matrix::to_vec)
        .collect()
}

#[test]
fn sparse_rows_train_as_dense_ones_on_any_backend() {
    let x = rows(15);
    let cases = RULES.into_iter().enumerate().flat_map(|rule| [(rule, 1, 1), (rule, 3, 4)]);
    for ((number, rule), outputs, batch) in
        cases.chain([((0, RULES[0]), 95, 1), ((0, RULES[0]), 1, 4)])
    {
        let expected = trained(
            &Backend::flex().with_precision(Precision::F64),
            &x.to_dense(),
            outputs,
            batch,
            rule,
        );
        for (precision, tolerance) in [(Precision::F32, 1e-4), (Precision::F64, 1e-11)] {
            for backend in backends(precision)
                .into_iter()
                .filter(|backend| number == 0 || backend.name() != "wgpu")
            {
                let context =
                    format!("rule {number}, {outputs} outputs, batch {batch}, {backend:?}");
                assert_close(
                    &trained(&backend, &x, outputs, batch, rule),
                    &expected,
                    tolerance,
                    tolerance,
                    &context,
                );
            }
        }
    }
}

#[test]
fn a_clipped_and_penalised_sparse_step_touches_its_weights_only_in_the_update() {
    for batch in [1, 4] {
        let w = [Shared::new(Matrix::zeros(WIDTH, 3))];
        let sgd = Updates::new(Optimizer::Sgd, &w).with_clipping(1.0).with_weight_decay(0.01);
        let step = function(&Backend::default(), |g, [x]| {
            sgd.apply(g, g.grads(&x.matmul(g.get(&w[0])).exp().sum(), &w), g.constant(0.1));
        });
        let text = step.graphs_of([&rows(batch)]).unwrap().optimized.to_string();
        let wide: Vec<&str> = text
            .lines()
            .skip(1)
            .filter(|line| line.contains("[90,") || line.contains("90]"))
            .collect();
        assert!(matches!(wide[..], [only] if only.contains("input0.update")), "{text}");
    }
}

#[test]
fn a_sparse_matrix_reads_as_its_dense_self_and_refuses_a_column_beyond_it() {
    let (sparse, dense) = (
        Matrix::sparse(3, [vec![(2, 1.0), (0, 4.0), (2, 0.5)], vec![]]).unwrap(),
        Matrix::from([[4.0, 0.0, 1.5], [0.0; 3]]),
    );
    assert!(sparse.is_sparse() && sparse == dense && sparse.to_precision(Precision::F32) == dense);
    assert_eq!(
        (sparse.sum(), sparse.to_string(), sparse.to_vec()),
        (5.5, dense.to_string(), dense.to_vec())
    );
    assert_eq!(Shared::new(sparse).value(), dense);
    assert!(matches!(
        Matrix::sparse(3, [[(3, 1.0)]]),
        Err(Error::IndexOutOfRange { count: 3, .. })
    ));
}
