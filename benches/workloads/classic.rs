//! The two classic runs, compiled and under plain eager Burn.

use rosenblatt::burn::tensor::activation::sigmoid;
use rosenblatt::burn::tensor::{DType, Device, Tensor, TensorData};
use rosenblatt::{Backend, Batches, Function, Matrix, Precision, Shared, function};

use crate::{best, report};

/// A sigmoid unit with squared error, as both classic runs train it.
struct Classic {
    start: (Matrix, Matrix),
    cost_factor: f64,
    w: Shared,
    b: Shared,
}

impl Classic {
    fn new(w: impl Into<Matrix>, b: f64, cost_factor: f64) -> Self {
        let start: (Matrix, Matrix) = (w.into(), b.into());
        let (w, b) = (Shared::new(start.0.clone()), Shared::new(b));
        Self { start, cost_factor, w, b }
    }

    fn cost(&self, [x, t, w, b]: [Tensor<2>; 4]) -> Tensor<1> {
        (sigmoid(x.matmul(w) + b) - t).square().sum() * self.cost_factor
    }

    fn restart(&self) {
        self.w.set(self.start.0.clone()).unwrap();
        self.b.set(self.start.1.clone()).unwrap();
    }

    fn compiled(&self) -> Function<'_, 2, Tensor<1>> {
        let Self { w, b, .. } = self;
        function(&Backend::native().with_precision(Precision::F64), |g, [x, t]| {
            let cost = self.cost([x, t, g.get(w), g.get(b)]);
            let [gw, gb] = g.grad(&cost, [w, b]);
            g.update(w, g.get(w) - gw * 0.1);
            g.update(b, g.get(b) - gb * 0.1);
            cost
        })
    }

    /// Times plain eager Burn on `rounds` passes over `batches`, whose last must cost `expected`.
    fn eager(&self, workload: &str, batches: &[[Matrix; 2]], rounds: usize, expected: f64) {
        let device = Device::flex().autodiff();
        let tensor = |m: &Matrix| {
            let data = TensorData::new(m.to_vec(), [m.shape().rows, m.shape().columns]);
            Tensor::<2>::from_data(data, (&device, DType::F64))
        };
        let batches: Vec<_> = batches.iter().map(|batch| batch.each_ref().map(tensor)).collect();
        let seconds = best(5, || {
            let mut weights = [&self.start.0, &self.start.1].map(|m| tensor(m).require_grad());
            let mut total = 0.0;
            for _ in 0..rounds {
                total = 0.0;
                for [x, t] in &batches {
                    let cost = self.cost([x, t, &weights[0], &weights[1]].map(Tensor::clone));
                    let gradients = cost.backward();
                    total += cost.into_scalar::<f64>();
                    weights = weights.map(|p| {
                        let step = p.grad(&gradients).unwrap() * 0.1;
                        Tensor::from_inner(p.inner() - step).require_grad()
                    });
                }
            }
            assert!((total - expected).abs() < 1e-6, "eager {workload} ended at {total}");
        });
        report(workload, "eager burn (flex)", seconds);
    }
}

pub fn and_gate() {
    const FINAL_COST: f64 = 0.044754;
    let x = Matrix::from([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]);
    let t = Matrix::from([[0.0], [0.0], [0.0], [1.0]]);
    let run = Classic::new([[4.391090363535727], [2.0011188664803337]], 0.0, 0.5);
    let mut train = run.compiled();
    let seconds = best(200, || {
        run.restart();
        let last = (0..1000).fold(0.0, |_, _| train.call([&x, &t]).unwrap().sum());
        assert!((last - FINAL_COST).abs() < 1e-6, "and_gate ended at {last}");
    });
    report("and_gate", "rosenblatt", seconds);
    run.eager("and_gate", &[[x, t]], 1000, FINAL_COST);
}

pub fn iris() {
    const LAST_EPOCH_COST: f64 = 0.04389059;
    let lines: Vec<&str> = include_str!("../../datasets/iris.csv").lines().skip(1).collect();
    let cell =
        |row: usize, column| lines[row].split(',').nth(column).unwrap().parse::<f64>().unwrap();
    let rows: Vec<usize> = (0..40).chain(50..90).collect();
    let batch = |rows: &[usize]| {
        let x = Matrix::from_fn(rows.len(), 4, |i, j| cell(rows[i], j));
        [x, Matrix::from_fn(rows.len(), 1, |i, _| f64::from(rows[i] < 50))]
    };
    let ([x, t], singles) = (batch(&rows), rows.chunks(1).map(batch).collect::<Vec<_>>());
    let order: Vec<u32> = (0..4800).map(|step| step % 80).collect();
    let run = Classic::new([[0.1], [0.15], [0.2], [0.25]], 0.3, 1.0);
    let mut train = run.compiled();
    let seconds = best(200, || {
        run.restart();
        let costs = train.scan([&x, &t], Batches::of(1).rows(&order)).unwrap();
        let last: f64 = costs.as_slice::<f64>().unwrap()[4720..].iter().sum();
        assert!((last - LAST_EPOCH_COST).abs() < 1e-6, "iris ended at {last}");
    });
    report("iris", "rosenblatt", seconds);
    run.eager("iris", &singles, 60, LAST_EPOCH_COST);
    let compile = || drop(run.compiled().call(singles[0].each_ref()).unwrap());
    report("iris, tracing and compiling", "rosenblatt", best(20, compile));
}
