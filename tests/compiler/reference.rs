//! The two classic runs, against figures computed with NumPy and PyTensor.

use rosenblatt::burn::tensor::Tensor;
use rosenblatt::burn::tensor::activation::sigmoid;
use rosenblatt::{Backend, Batches, Matrix, Precision, Shared, function};

use crate::{assert_close, backends};

/// The numbers after `key`, in each line of `table` that starts with it.
fn rows(table: &str, key: &str) -> Vec<Vec<f64>> {
    let lines = table.lines().skip(1).filter_map(|line| line.strip_prefix(key));
    lines.map(|line| line.split(',').map_while(|cell| cell.parse().ok()).collect()).collect()
}

#[test]
fn and_gate_reproduces_both_starts() {
    let x = Matrix::from([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]);
    let t = Matrix::from([[0.0], [0.0], [0.0], [1.0]]);
    let starts = [
        ("glorot,", [[4.391090363535727], [2.0011188664803337]], [0.0, 0.0, 0.0, 1.0]),
        ("saturated,", [[10.75593080511482], [4.901720137533479]], [0.0, 0.0, 1.0, 1.0]),
    ];
    for backend in backends(Precision::F64) {
        for (start, weights, predictions) in starts {
            let (w, b) = (Shared::new(weights), Shared::new(0.0));
            let mut train = function(&backend, |g, [x, t]| {
                let cost = (t - sigmoid(x.matmul(g.get(&w)) + g.get(&b))).square().sum() / 2;
                let [gw, gb] = g.grad(&cost, [&w, &b]);
                g.update(&w, g.get(&w) - gw * 0.1);
                g.update(&b, g.get(&b) - gb * 0.1);
                cost
            });
            let found: Vec<Vec<f64>> = (1..=1000)
                .map(|step| {
                    let cost = train.call([&x, &t]).unwrap();
                    [vec![f64::from(step)], cost.to_vec(), w.value().to_vec(), b.value().to_vec()]
                        .concat()
                })
                .collect();
            let expected = rows(include_str!("../fixtures/and_steps.csv"), start);
            assert_eq!(expected.last().unwrap()[0], 1000.0);
            for row in expected {
                assert_close(
                    &found[row[0] as usize - 1],
                    &row,
                    1e-9,
                    0.0,
                    &format!("{start} {backend:?}"),
                );
            }
            let mut predict = function(&backend, |g, [x]| {
                sigmoid(x.matmul(g.get(&w)) + g.get(&b)).greater_elem(0.5).float()
            });
            assert_eq!(predict.call([&x]).unwrap().to_vec(), predictions);
        }
    }
}

struct Iris {
    x: Matrix,
    t: Matrix,
    training: Vec<u32>,
    validation: Vec<u32>,
    w: Shared,
    b: Shared,
}

impl Iris {
    fn new() -> Self {
        let flowers = rows(include_str!("../../datasets/iris.csv"), "");
        Self {
            x: Matrix::from_fn(100, 4, |row, column| flowers[row][column]),
            t: Matrix::from_fn(100, 1, |row, _| f64::from(row < 50)),
            training: (0..40).chain(50..90).collect(),
            validation: (40..50).chain(90..100).collect(),
            w: Shared::new([[0.1], [0.15], [0.2], [0.25]]),
            b: Shared::new(0.3),
        }
    }

    fn check_epochs(&self, backend: &Backend, rate: f64, tolerance: f64) {
        let Self { x, t, w, b, .. } = self;
        let error = |g: &rosenblatt::Tracer, [x, t]: [Tensor<2>; 2]| {
            (sigmoid(x.matmul(g.get(w)) + g.get(b)) - t).square()
        };
        let mut validate = function(backend, error);
        let mut train = function(backend, |g, inputs| {
            let error = error(g, inputs);
            let [gw, gb] = g.grad(&error, [w, b]);
            g.update(w, g.get(w) - gw * rate);
            g.update(b, g.get(b) - gb * rate);
            error
        });
        let epochs = rows(include_str!("../fixtures/iris_epochs.csv"), &format!("{rate},"));
        assert_eq!(epochs.len(), 60);
        for expected in epochs {
            let training = train.scan([x, t], Batches::of(1).rows(&self.training)).unwrap();
            let validation = validate.scan([x, t], Batches::of(7).rows(&self.validation)).unwrap();
            let found =
                [vec![training.sum(), validation.sum()], w.value().to_vec(), b.value().to_vec()];
            let context = format!("epoch {} at rate {rate} on {backend:?}", expected[0]);
            assert_close(&found.concat(), &expected[1..], tolerance, 0.0, &context);
        }
    }
}

#[test]
fn iris_reproduces_every_epoch() {
    for (precision, rate, tolerance) in
        [(Precision::F64, 0.1, 1e-9), (Precision::F64, 0.8, 1e-6), (Precision::F32, 0.1, 1e-4)]
    {
        for backend in backends(precision) {
            Iris::new().check_epochs(&backend, rate, tolerance);
        }
    }
}

#[test]
fn iris_reproduces_every_step_of_the_first_epoch() {
    for backend in backends(Precision::F64) {
        let Iris { x, t, w, b, training, .. } = Iris::new();
        let mut train = function(&backend, |g, [x, t]| {
            let z = x.matmul(g.get(&w)) + g.get(&b);
            let y = sigmoid(z.clone());
            let error = (y.clone() - t.clone()).square();
            let [gw, gb] = g.grad(&error, [&w, &b]);
            let (new_w, new_b) = (g.get(&w) - gw.clone() * 0.1, g.get(&b) - gb.clone() * 0.1);
            g.update(&w, new_w.clone());
            g.update(&b, new_b.clone());
            let prediction = y.clone().greater_elem(0.5).float();
            Tensor::cat(
                vec![z, y, prediction, t, error, gw.transpose(), gb, new_w.transpose(), new_b],
                1,
            )
        });
        let found = train.scan([&x, &t], Batches::of(1).rows(&training)).unwrap();
        let steps = rows(include_str!("../fixtures/iris_steps.csv"), "");
        let expected: Vec<f64> = steps.iter().flat_map(|step| step[1..].to_vec()).collect();
        assert_close(&found.to_vec(), &expected, 1e-9, 0.0, &format!("{backend:?}"));
    }
}
