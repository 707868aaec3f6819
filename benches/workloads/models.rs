//! Eight small models from Burn's own modules: one step of Adam, compiled and in eager Burn.

use std::time::Instant;

use rosenblatt::burn::module::Module;
use rosenblatt::burn::nn::conv::{Conv2d, Conv2dConfig};
use rosenblatt::burn::nn::loss::CrossEntropyLossConfig;
use rosenblatt::burn::nn::pool::{MaxPool2d, MaxPool2dConfig};
use rosenblatt::burn::nn::transformer::{
    TransformerEncoder, TransformerEncoderConfig, TransformerEncoderInput,
};
use rosenblatt::burn::nn::{
    BatchNorm, BatchNormConfig, Dropout, DropoutConfig, Embedding, EmbeddingConfig, Gru, GruConfig,
    LayerNorm, LayerNormConfig, Linear, LinearConfig, Lstm, LstmConfig,
};
use rosenblatt::burn::tensor::activation::{gelu, relu, softplus};
use rosenblatt::burn::tensor::{Device, Distribution, Tensor, s};
use rosenblatt::{
    Backend, Batches, Matrix, Optimizer, Random, Shape, SharedModule, Tracer, Updates, function,
};

use crate::{best, eager, report};

/// Steps in one scan.
const STEPS: usize = 32;
const RATE: f64 = 1e-3;

/// A row for each example of all steps, with numbers from `low` up to `high`.
fn rows(batch: usize, columns: usize, low: f64, high: f64) -> Matrix {
    let mut random = Random::new((columns as f64 + high) as u64);
    Matrix::from_fn(STEPS * batch, columns, |_, _| random.uniform(low, high) as f32)
}

fn noise(batch: usize, columns: usize) -> Matrix {
    rows(batch, columns, -1.0, 1.0)
}

fn linear(inputs: usize, outputs: usize) -> Linear {
    LinearConfig::new(inputs, outputs).init(&Device::flex())
}

fn squared_error<const D: usize>(y: Tensor<D>, t: Tensor<2>) -> Tensor<1> {
    (y.reshape(t.dims()) - t).square().mean()
}

fn compiled<M: Module + 'static, const N: usize>(
    name: &str,
    model: M,
    data: &[Matrix; N],
    cost: impl Fn(&Tracer, &M, [Tensor<2>; N]) -> Tensor<1> + Sync,
) {
    let (model, batch) = (SharedModule::new(model), data[0].shape().rows / STEPS);
    let adam = Updates::new(Optimizer::Adam, model.parameters());
    let mut train = function(&Backend::default(), |g, inputs| {
        let cost = cost(g, &g.module(&model), inputs);
        adam.apply(g, g.grads(&cost, model.parameters()), g.constant(RATE));
        cost
    });
    let started = Instant::now();
    train.compile(data.each_ref().map(|input| Shape::new(batch, input.shape().columns))).unwrap();
    let compiling = started.elapsed().as_secs_f64();
    let mut scan = || train.scan(data.each_ref(), Batches::of(batch)).unwrap().sum();
    let (first, mut last) = (scan(), f64::NAN);
    let repeats = (1.0 / best(1, || last = scan())).clamp(3.0, 2000.0) as usize;
    report(name, "rosenblatt", best(repeats, || last = scan()) / STEPS as f64);
    report(name, "compiling", compiling);
    assert!(last < first, "{name} went from {first} to {last}");
}

fn compare<M: Module + 'static, const N: usize>(
    name: &str,
    model: M,
    data: [Matrix; N],
    cost: fn(&M, [Tensor<2>; N]) -> Tensor<1>,
) {
    compiled(name, model.clone(), &data, |_, model, inputs| cost(model, inputs));
    report(
        name,
        "eager burn",
        eager::adam_step(model, &data, data[0].shape().rows / STEPS, RATE, cost),
    );
}

fn dense_layers() -> [Linear; 3] {
    [linear(32, 128), linear(128, 128), linear(128, 1)]
}

#[derive(Module, Debug)]
struct GeluMlp {
    layers: [Linear; 3],
    norms: [LayerNorm; 2],
}

pub fn gelu_mlp() {
    let model = GeluMlp {
        layers: dense_layers(),
        norms: [0; 2].map(|_| LayerNormConfig::new(128).init(&Device::flex())),
    };
    compare("gelu_mlp", model, [noise(64, 32), noise(64, 1)], |m, [x, t]| {
        let h = m
            .layers
            .iter()
            .zip(&m.norms)
            .fold(x, |x, (layer, norm)| gelu(norm.forward(layer.forward(x))));
        squared_error(m.layers[2].forward(h), t)
    });
}

#[derive(Module, Debug)]
struct DropoutMlp {
    layers: [Linear; 3],
    norms: [BatchNorm; 2],
    dropout: Dropout,
}

pub fn dropout_mlp() {
    let norms = [0; 2].map(|_| BatchNormConfig::new(128).init(&Device::flex()));
    let model =
        DropoutMlp { layers: dense_layers(), norms, dropout: DropoutConfig::new(0.2).init() };
    compare("dropout_mlp", model, [noise(64, 32), noise(64, 1)], |m, [x, t]| {
        let h =
            m.layers.iter().zip(&m.norms).fold(x, |x, (layer, norm)| {
                m.dropout.forward(relu(norm.forward(layer.forward(x))))
            });
        squared_error(m.layers[2].forward(h), t)
    });
}

pub fn embedding() {
    let model: [Embedding; 2] =
        [1000, 1700].map(|count| EmbeddingConfig::new(count, 16).init(&Device::flex()));
    compare(
        "embedding",
        model,
        [rows(32, 1, 0.0, 999.9), rows(32, 1, 0.0, 1699.9), noise(32, 1)],
        |[users, items], [user, item, t]| {
            squared_error((users.forward(user.int()) * items.forward(item.int())).sum_dim(2), t)
        },
    );
}

pub fn lstm() {
    let model: (Lstm, Linear) = (LstmConfig::new(8, 32, true).init(&Device::flex()), linear(32, 1));
    compare("lstm", model, [noise(16, 100 * 8), noise(16, 100)], |(cell, head), [x, t]| {
        squared_error(head.forward(cell.forward(x.reshape([16, 100, 8]), None).0), t)
    });
}

/// Shows how the cost grows with the length of a sequence.
pub fn gru() {
    for steps in [100, 1000] {
        let model: (Gru, Linear) =
            (GruConfig::new(8, 32, true).init(&Device::flex()), linear(32, 1));
        compiled(
            &format!("gru_{steps}"),
            model,
            &[noise(16, steps * 8), noise(16, steps)],
            |_, (cell, head), [x, t]| {
                squared_error(head.forward(cell.forward(x.reshape([16, steps, 8]), None)), t)
            },
        );
    }
}

pub fn transformer() {
    let model: TransformerEncoder =
        TransformerEncoderConfig::new(32, 64, 4, 1).with_dropout(0.0).init(&Device::flex());
    compare("transformer", model, [noise(8, 16 * 32), rows(8, 16 * 32, -1.0, 2.0)], |m, [x, t]| {
        squared_error(m.forward(TransformerEncoderInput::new(x.reshape([8, 16, 32]))), t)
    });
}

#[derive(Module, Debug)]
struct LeNet {
    convolutions: [Conv2d; 2],
    pool: MaxPool2d,
    layers: [Linear; 2],
}

pub fn lenet() {
    let model = LeNet {
        convolutions: [[1, 6], [6, 16]]
            .map(|channels| Conv2dConfig::new(channels, [5, 5]).init(&Device::flex())),
        pool: MaxPool2dConfig::new([2, 2]).with_strides([2, 2]).init(),
        layers: [linear(256, 120), linear(120, 10)],
    };
    compare("lenet", model, [noise(16, 28 * 28), rows(16, 1, 0.0, 9.99)], |m, [x, t]| {
        let h = m
            .convolutions
            .iter()
            .fold(x.reshape([16, 1, 28, 28]), |x, conv| m.pool.forward(relu(conv.forward(x))));
        let z = m.layers[1].forward(relu(m.layers[0].forward(h.reshape([16, 256]))));
        CrossEntropyLossConfig::new().init(&z.device()).forward(z, t.int().squeeze_dim(1))
    });
}

pub fn vae() {
    let model = [linear(784, 128), linear(128, 16), linear(8, 128), linear(128, 784)];
    compare("vae", model, [rows(32, 784, 0.0, 1.0)], |layers, [x]| {
        let code = layers[1].forward(relu(layers[0].forward(x.clone())));
        let (mean, log_variance) = (code.clone().slice(s![.., ..8]), code.slice(s![.., 8..]));
        let z = mean.clone()
            + (log_variance.clone() / 2).exp() * mean.random_like(Distribution::Normal(0.0, 1.0));
        let logits = layers[3].forward(relu(layers[2].forward(z)));
        let divergence = (mean.square() + log_variance.clone().exp() - log_variance - 1).sum() / 2;
        ((softplus(logits.clone(), 1.0) - x * logits).sum() + divergence) / 32
    });
}

/// Eager Burn has no second derivatives to compare with.
pub fn pinn() {
    compiled(
        "pinn",
        [linear(1, 32), linear(32, 32), linear(32, 1)],
        &[noise(64, 1)],
        |g, layers, [x]| {
            let u =
                layers[2].forward(layers[1].forward(layers[0].forward(x.clone()).tanh()).tanh());
            let curvature = g.grad_of(&g.grad_of(&u.clone().sum(), &x).sum(), &x);
            squared_error(curvature + u, x.sin())
        },
    );
}
