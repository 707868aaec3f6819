//! Plain SGD at a constant rate on large tables, written with the library as a user would.
//!
//! As for the peers, shuffling and the running loss are timed, and compiling is not.

use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use rosenblatt::burn::tensor::{Device, Tensor};
use rosenblatt::{
    Activation, Answer, Backend, Batches, Cell, Function, Init, Layer, Loss, Matrix, Objective,
    Optimizer, Perceptron, Precision, Random, SharedModule, Table, Updates, function,
};

use crate::{best, report};

/// The features times `scale`, and the last column.
fn read(path: &Path, scale: f64) -> [Matrix; 2] {
    let table = Table::read(path).unwrap();
    let (rows, width) = (table.rows(), table.columns().len() - 1);
    let mut columns = Vec::with_capacity(rows * (width + 1));
    for column in 0..=width {
        table.each_cell(column, |cell| match cell {
            Cell::Number(value) => {
                columns.push((value * if column < width { scale } else { 1.0 }) as f32)
            }
            other => panic!("{other:?} in {}", path.display()),
        });
    }
    [
        Matrix::from_fn(rows, width, |i, j| columns[j * rows + i]),
        Matrix::new(rows, 1, &columns[width * rows..]).unwrap(),
    ]
}

struct Training {
    start: Vec<Layer>,
    model: SharedModule<Perceptron>,
    step: Function<'static, 2, Tensor<2>>,
    batch: usize,
}

impl Training {
    /// Several `rates` are columns of one weight matrix.
    fn new(sizes: &[usize], answer: Answer, batch: usize, rates: &[f64]) -> Self {
        let init = if sizes.len() > 2 { Init::Glorot } else { Init::Zeros };
        let start = init.layers(sizes, &mut Random::new(0)).unwrap();
        let start: Vec<Layer> =
            start.iter().map(|layer| layer.to_precision(Precision::F32)).collect();
        let model = SharedModule::new(Perceptron::new(&start, Activation::Relu, &Device::flex()));
        let objective = Objective::new(Loss::CrossEntropy, answer).unwrap();
        let (shared, rates) = (model.clone(), Matrix::new(1, rates.len(), rates).unwrap());
        let sgd = Updates::new(Optimizer::Sgd, model.parameters());
        let backend =
            std::env::var("BACKEND").map_or(Backend::native(), |name| name.parse().unwrap());
        let step = function(&backend, move |g, [x, t]| {
            let losses = objective.per_row(g.module(&shared).forward(x), t).sum_dim(0);
            let cost = objective.cost(losses.clone(), batch).sum();
            sgd.apply(g, g.grads(&cost, shared.parameters()), g.constant(rates.clone()));
            losses
        });
        Self { start, model, step, batch }
    }

    /// Trains from the start, and checks that the last epoch's mean loss, over all rates, is below `bound`.
    fn run(&mut self, [x, t]: &[Matrix; 2], order: &mut [u32], epochs: usize, bound: f64) {
        let start = self.start.iter().flat_map(|layer| [&layer.weights, &layer.bias]);
        self.model
            .parameters()
            .iter()
            .zip(start)
            .for_each(|(shared, value)| shared.set(value.clone()).unwrap());
        let (mut random, mut loss) = (Random::new(0), f64::NAN);
        for _ in 0..epochs {
            random.shuffle(order);
            let losses = self.step.scan([x, t], Batches::of(self.batch).rows(order)).unwrap();
            loss = losses.sum() / (order.len() * losses.shape().columns) as f64;
        }
        assert!(loss < bound, "the loss ended at {loss}, not below {bound}");
    }
}

fn time(name: &str, data: &[Matrix; 2], mut training: Training, epochs: usize, bound: f64) {
    let mut order: Vec<u32> = (0..data[0].shape().rows as u32).collect();
    report(name, "rosenblatt", best(5, || training.run(data, &mut order, epochs, bound)));
}

pub fn tall(folder: &Path) {
    let data = read(&folder.join("tall.csv"), 1.0);
    time("tall", &data, Training::new(&[28, 1], Answer::TwoClasses, 1, &[0.001]), 5, 0.45);
}

fn fashion(name: &str, folder: &Path, sizes: &[usize], batch: usize, rate: f64, bound: f64) {
    let data = read(&folder.join("fashion.csv"), 1.0 / 255.0);
    time(name, &data, Training::new(sizes, Answer::Classes(10), batch, &[rate]), 2, bound);
}

pub fn wide(folder: &Path) {
    fashion("wide", folder, &[784, 10], 1, 0.001, 0.55);
}

pub fn batched(folder: &Path) {
    fashion("batched", folder, &[784, 10], 32, 0.03, 0.55);
}

pub fn mlp(folder: &Path) {
    fashion("mlp", folder, &[784, 128, 10], 128, 0.03, 0.65);
}

/// The rates share lanes within a fold, and the folds share threads.
pub fn sweep(folder: &Path) {
    const RATES: [f64; 8] = [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0];
    let data = read(&folder.join("sweep.csv"), 1.0);
    let fold = |fold: u32| {
        let rows: Vec<u32> =
            (0..data[0].shape().rows as u32).filter(|row| row % 5 != fold).collect();
        (rows, Training::new(&[57, RATES.len()], Answer::TwoClasses, 1, &RATES))
    };
    let mut folds: Vec<_> = (0..5).map(fold).collect();
    let run = |(rows, training): &mut (Vec<u32>, Training)| {
        training.run(&data, rows, 20, f64::INFINITY);
        // High rates never settle, so the check is on one that does.
        let costs =
            training.step.scan([&data[0], &data[1]], Batches::of(1).rows(&rows[..200])).unwrap();
        let loss = costs.iter().skip(2).step_by(RATES.len()).sum::<f64>() / 200.0;
        assert!(loss < 0.5, "rate 0.003 ended at a loss of {loss}");
    };
    report("sweep", "rosenblatt", best(9, || folds.par_iter_mut().with_max_len(1).for_each(run)));
}

pub fn sparse(folder: &Path) {
    let text = std::fs::read_to_string(folder.join("sparse.libsvm")).unwrap();
    let pair = |word: &str| {
        let (index, value) = word.split_once(':').unwrap();
        (index.parse::<usize>().unwrap() - 1, value.parse::<f32>().unwrap())
    };
    let x =
        Matrix::sparse(50_000, text.lines().map(|line| line.split(' ').skip(1).map(pair))).unwrap();
    let labels = Vec::from_iter(text.lines().map(|line| f32::from(!line.starts_with('-'))));
    let data = [x, Matrix::new(labels.len(), 1, &labels).unwrap()];
    time("sparse", &data, Training::new(&[50_000, 1], Answer::TwoClasses, 1, &[0.3]), 5, 0.45);
}

/// The whole process, from the `file` on disk to a trained model.
fn process(name: &str, file: &Path, rate: &str) {
    let options =
        "--schedule constant --l2 0 --clip 0 --validation 0 --batch 1 --epochs 5 --json --rate";
    let mut command = Command::new(env!("CARGO_BIN_EXE_rosenblatt"));
    command.arg("train").arg(file).args(options.split(' ')).arg(rate);
    let seconds = best(3, || {
        let summary: serde_json::Value =
            serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
        assert!(summary["training"]["log_loss"].as_f64().unwrap() < 0.45, "{summary}");
    });
    report(name, "rosenblatt", seconds);
}

pub fn csv(folder: &Path) {
    process("csv", &folder.join("tall.csv"), "0.001");
}

pub fn libsvm(folder: &Path) {
    process("libsvm", &folder.join("sparse.libsvm"), "0.3");
}
