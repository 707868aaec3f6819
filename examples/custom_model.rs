//! Your own Burn model and loss, compiled by wrapping the training step. Run it with `--release`.

use std::time::Instant;

use rosenblatt::burn;
use rosenblatt::burn::module::{Module, ModuleMapper, Param};
use rosenblatt::burn::nn::{Linear, LinearConfig};
use rosenblatt::burn::tensor::activation::{log_softmax, relu};
use rosenblatt::burn::tensor::{Device, Gradients, Tensor};
use rosenblatt::{Backend, Batches, Matrix, Random, SharedModule, function};

const ROWS: usize = 300;
const EPOCHS: usize = 10;
const RATE: f64 = 0.05;

/// An ordinary Burn model, which knows nothing of this crate.
#[derive(Module, Debug)]
struct Net {
    hidden: Linear,
    output: Linear,
}

impl Net {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.output.forward(relu(self.hidden.forward(x)))
    }
}

/// Focal loss, -(1 - p)²·log p of the true class, which neither Burn nor this crate has.
fn focal_loss(scores: Tensor<2>, classes: Tensor<2>) -> Tensor<1> {
    let log_p = log_softmax(scores, 1).gather(1, classes.int());
    -((log_p.clone().exp() - 1).square() * log_p).mean()
}

/// The eager way to take a step.
struct Descend(Gradients);

impl ModuleMapper for Descend {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|p| {
            let gradient = p.grad(&self.0).expect("the loss uses every parameter");
            Tensor::from_inner(p.inner() - gradient * RATE).require_grad()
        })
    }
}

fn main() -> rosenblatt::Result<()> {
    let device = Device::flex().autodiff();
    device.seed(1);
    let mut net = Net {
        hidden: LinearConfig::new(4, 8).init(&device),
        output: LinearConfig::new(8, 3).init(&device),
    };

    // Three overlapping clouds.
    let mut random = Random::new(1);
    let mut point = |row: usize| {
        std::array::from_fn(|i| (random.uniform(-1.0, 1.0) + f64::from(i == row % 3)) as f32)
    };
    let points: Vec<[f32; 4]> = (0..ROWS).map(&mut point).collect();
    let (x, t) = (Matrix::from(&points[..]), Matrix::from_fn(ROWS, 1, |row, _| (row % 3) as f32));

    // The compiled way: share the module, and wrap the step in `function`.
    let shared = SharedModule::new(net.clone());
    let mut train = function(&Backend::default(), |g, [x, t]| {
        let loss = focal_loss(g.module(&shared).forward(x), t);
        for (p, gradient) in shared.parameters().iter().zip(g.grads(&loss, shared.parameters())) {
            g.update(p, g.get(p) - gradient * RATE);
        }
        loss
    });
    let compiled = time("compiled", || Ok(train.scan([&x, &t], Batches::of(1))?.sum()))?;

    let pair = |(row, &point): (usize, &[f32; 4])| {
        (
            Tensor::<2>::from_data([point], &device),
            Tensor::<2>::from_data([[(row % 3) as f32]], &device),
        )
    };
    let pairs: Vec<_> = points.iter().enumerate().map(pair).collect();
    let eager = time("eager Burn", || {
        let mut total = 0.0;
        for (x, t) in pairs.iter().cloned() {
            let loss = focal_loss(net.forward(x), t);
            net = net.clone().map(&mut Descend(loss.backward()));
            total += loss.into_scalar::<f64>();
        }
        Ok(total)
    })?;

    // The result is an ordinary module again.
    let trained: Net = shared.module();
    let gap: f32 =
        (trained.output.weight.val() - net.output.weight.val()).abs().max().into_scalar();
    println!(
        "Compiled is {:.0} times as fast. The output weights differ by at most {gap:.0e}",
        eager / compiled
    );
    Ok(())
}

/// Runs every epoch, and returns the seconds for a step. The first epoch, which compiles, is untimed.
fn time(name: &str, mut epoch: impl FnMut() -> rosenblatt::Result<f64>) -> rosenblatt::Result<f64> {
    let first = epoch()? / ROWS as f64;
    let started = Instant::now();
    let last = (1..EPOCHS).try_fold(first, |_, _| epoch())? / ROWS as f64;
    let step = started.elapsed().as_secs_f64() / ((EPOCHS - 1) * ROWS) as f64;
    println!("{name:>10}: loss {first:.6} → {last:.6}, {:.0} ns a step", step * 1e9);
    Ok(step)
}
