//! Burn's own modules and losses, compiled, against the same steps under eager autodiff.

use rosenblatt::burn;
use rosenblatt::burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use rosenblatt::burn::nn::attention::generate_autoregressive_mask;
use rosenblatt::burn::nn::conv::Conv2dConfig;
use rosenblatt::burn::nn::loss::{
    BinaryCrossEntropyLossConfig, CrossEntropyLossConfig, MseLoss, Reduction,
};
use rosenblatt::burn::nn::pool::AvgPool2dConfig;
use rosenblatt::burn::nn::transformer::{TransformerEncoderConfig, TransformerEncoderInput};
use rosenblatt::burn::nn::{
    BatchNormConfig, DropoutConfig, EmbeddingConfig, Gelu, GruConfig, LayerNorm, LayerNormConfig,
    Linear, LinearConfig, LstmConfig,
};
use rosenblatt::burn::tensor::activation::relu;
use rosenblatt::burn::tensor::{Device, Gradients, Tensor};
use rosenblatt::{
    Activation, Answer, Backend, Init, Layer, Loss, Matrix, Objective, Perceptron, Precision,
    Random, SharedModule, function,
};

use crate::{assert_close, backends, eager, numbers};

#[derive(Module, Debug)]
struct Net {
    first: Linear,
    gelu: Gelu,
    frozen: Linear,
    norm: LayerNorm,
    last: Linear,
}

impl Net {
    fn new(device: &Device) -> Self {
        Self {
            first: LinearConfig::new(4, 9).init(device),
            gelu: Gelu::new(),
            frozen: LinearConfig::new(9, 8).init(device).no_grad(),
            norm: LayerNormConfig::new(8).init(device),
            last: LinearConfig::new(8, 3).init(device),
        }
    }

    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        let hidden = self.frozen.forward(self.gelu.forward(self.first.forward(x)));
        self.last.forward(relu(self.norm.forward(hidden)))
    }

    fn weights(&self) -> Vec<f64> {
        let layers = [&self.first, &self.frozen, &self.last].into_iter();
        let biases = layers.clone().flat_map(|layer| numbers(&layer.bias.as_ref().unwrap().val()));
        let weights = layers.flat_map(|layer| numbers(&layer.weight.val()));
        weights.chain(biases).chain(numbers(&self.norm.gamma.val())).collect()
    }
}

/// One step of eager gradient descent.
struct Descend(Gradients);

impl ModuleMapper for Descend {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        param.map(|value| match value.grad(&self.0) {
            Some(gradient) => Tensor::from_inner(value.inner() - gradient * 0.1).require_grad(),
            None => value,
        })
    }
}

/// Takes five steps both ways, and returns the eager module and the compiled one.
fn train_both_ways<M: Module>(
    backend: &Backend,
    start: &M,
    [x, t]: [&Matrix; 2],
    cost: impl Fn(&M, Tensor<2>, Tensor<2>) -> Tensor<1> + Sync,
) -> (M, M) {
    let mut expected = start.clone().train();
    let shared = SharedModule::new(start.clone());
    let mut train = function(backend, |g, [x, t]| {
        let gradients = g.grads(&cost(&g.module(&shared), x, t), shared.parameters());
        for (parameter, gradient) in shared.parameters().iter().zip(gradients) {
            g.update(parameter, g.get(parameter) - gradient * 0.1);
        }
    });
    for _ in 0..5 {
        train.call([x, t]).unwrap();
        let [x, t] = [x, t].map(|matrix| eager(matrix, backend.precision()));
        let gradients = cost(&expected, x, t).backward();
        expected = expected.map(&mut Descend(gradients));
    }
    (expected, shared.module())
}

#[test]
fn a_derived_module_trains_with_each_of_burns_losses() {
    let mut random = Random::new(4);
    let x = Matrix::from_fn(6, 4, |_, _| random.uniform(-1.0, 1.0));
    let classes = Matrix::from_fn(6, 1, |row, _| (row % 3) as f64);
    let flags = Matrix::from_fn(6, 3, |_, _| random.below(2) as f64);
    type Loss = fn(Tensor<2>, Tensor<2>) -> Tensor<1>;
    let losses: [(Loss, &Matrix); 4] = [
        (|z, t| MseLoss::new().forward(z, t, Reduction::Mean), &flags),
        (
            |z, t| {
                BinaryCrossEntropyLossConfig::new()
                    .with_logits(true)
                    .init(&z.device())
                    .forward(z, t.int())
            },
            &flags,
        ),
        (
            |z, t| {
                CrossEntropyLossConfig::new().init(&z.device()).forward(z, t.int().squeeze_dim(1))
            },
            &classes,
        ),
        (
            |z, t| {
                let loss = CrossEntropyLossConfig::new().with_weights(Some(vec![1.0, 2.0, 0.5]));
                loss.with_smoothing(Some(0.1)).init(&z.device()).forward(z, t.int().squeeze_dim(1))
            },
            &classes,
        ),
    ];
    for device in [Device::flex(), Device::flex().autodiff()] {
        device.seed(1);
        let start = Net::new(&device);
        let before = start.weights();
        for backend in backends(Precision::F32) {
            for (index, (loss, t)) in losses.into_iter().enumerate() {
                let (expected, found) =
                    train_both_ways(&backend, &start, [&x, t], |net, x, t| loss(net.forward(x), t));
                assert_close(
                    &found.weights(),
                    &expected.weights(),
                    0.0,
                    1e-5,
                    &format!("loss {index} on {backend:?}"),
                );
                assert_ne!(found.weights(), before);
                assert_eq!(
                    numbers(&found.frozen.weight.val()),
                    numbers(&start.frozen.weight.val())
                );
                let found = found.train();
                assert!(
                    found.first.weight.val().is_require_grad()
                        && !found.frozen.weight.val().is_require_grad()
                );
            }
        }
    }
}

#[test]
fn dropout_and_running_statistics_never_vanish_silently() {
    let (backend, x) = (Backend::default(), Matrix::from([[1.0, 2.0], [3.0, 5.0]]));
    let through = |dropout| {
        let shared = SharedModule::<burn::nn::Dropout>::new(dropout);
        function(&backend, |g, [x]| g.module(&shared).forward(x)).call([&x])
    };
    let dropout = DropoutConfig::new(0.5).init();
    assert_eq!(through(dropout.valid()).unwrap(), x);
    assert_ne!(through(dropout).unwrap(), x);
}

#[test]
fn a_modules_plain_tensors_are_constants() {
    let loss = CrossEntropyLossConfig::new().with_weights(Some(vec![1.0, 3.0]));
    let loss = SharedModule::new(loss.init(&Device::flex().autodiff()));
    let mut cost = function(&Backend::default(), |g, [z, t]| {
        g.module(&loss).forward(z, t.int().squeeze_dim(1))
    });
    let found =
        cost.call([&[[0.0, 0.0], [0.0, 3f64.ln()]].into(), &[[0.0], [1.0]].into()]).unwrap();
    assert_close(&found.to_vec(), &[(2f64.ln() - 3.0 * 0.75f64.ln()) / 4.0], 1e-6, 0.0, "weighted");
}

#[test]
fn the_perceptron_trains_to_the_same_weights_eagerly_and_compiled() {
    let mut random = Random::new(5);
    let x = Matrix::from_fn(7, 4, |_, _| random.uniform(-1.0, 1.0));
    let t = Matrix::from_fn(7, 1, |row, _| (row % 3) as f64);
    let layers = Init::Glorot.layers(&[4, 8, 3], &mut random).unwrap();
    let objective = Objective::new(Loss::CrossEntropy, Answer::Classes(3)).unwrap();
    let weights = |model: Perceptron| -> Vec<f64> {
        SharedModule::new(model).parameters().iter().flat_map(|p| p.value().to_vec()).collect()
    };
    for (precision, tolerance) in [(Precision::F32, 1e-6), (Precision::F64, 1e-14)] {
        let layers: Vec<Layer> = layers.iter().map(|layer| layer.to_precision(precision)).collect();
        let start = Perceptron::new(&layers, Activation::Tanh, &Device::flex());
        for backend in backends(precision) {
            let (expected, found) = train_both_ways(&backend, &start, [&x, &t], |model, x, t| {
                objective.per_row(model.forward(x), t).mean()
            });
            assert_ne!(weights(found.clone()), weights(start.clone()));
            assert_close(
                &weights(found),
                &weights(expected),
                0.0,
                tolerance,
                &format!("{backend:?}"),
            );
        }
    }
}

#[test]
fn any_burn_device_is_a_backend() {
    let backend = Backend::device(&Device::flex().autodiff()).with_precision(Precision::F64);
    let third = function(&backend, |_, [x]| x / 3).call([&1.0.into()]).unwrap();
    assert_eq!((backend.name(), third.sum()), ("device", 1.0 / 3.0));
}

/// Every parameter and running statistic.
fn all_numbers(module: &impl Module) -> Vec<f64> {
    struct Numbers(Vec<f64>);
    impl ModuleVisitor for Numbers {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            self.0.extend(numbers(&param.val()));
        }
    }
    let mut all = Numbers(Vec::new());
    module.valid().visit(&mut all);
    all.0
}

#[track_caller]
fn assert_trains_as_eager_burn<M: Module>(
    start: M,
    [x, t]: [Matrix; 2],
    cost: fn(&M, Tensor<2>, Tensor<2>) -> Tensor<1>,
) {
    let before = all_numbers(&start);
    for backend in backends(Precision::F32) {
        let (expected, found) = train_both_ways(&backend, &start, [&x, &t], cost);
        assert_close(
            &all_numbers(&found),
            &all_numbers(&expected),
            0.0,
            5e-5,
            &format!("{backend:?}"),
        );
        assert!(all_numbers(&found) != before && all_numbers(&start) == before);
    }
}

fn noise(rows: usize, columns: usize) -> Matrix {
    let mut random = Random::new(columns as u64);
    Matrix::from_fn(rows, columns, |_, _| random.uniform(-1.0, 1.0))
}

fn error<const D: usize>(y: Tensor<D>, t: Tensor<2>) -> Tensor<1> {
    (y.reshape(t.dims()) - t).square().mean()
}

#[test]
fn convolutions_and_batch_norm_train_on_any_backend() {
    let device = Device::flex();
    let start = (
        Conv2dConfig::new([1, 3], [3, 3]).init(&device),
        BatchNormConfig::new(3).init(&device),
        LinearConfig::new(27, 2).init(&device),
    );
    assert_trains_as_eager_burn(start, [noise(5, 64), noise(5, 2)], |(conv, norm, last), x, t| {
        let h = norm.forward(conv.forward(x.reshape([5, 1, 8, 8]))).tanh();
        error(last.forward(AvgPool2dConfig::new([2, 2]).init().forward(h).reshape([5, 27])), t)
    });
}

#[test]
fn sequences_train_on_any_backend() {
    let device = Device::flex();
    let start = (
        EmbeddingConfig::new(300, 6).init(&device),
        LstmConfig::new(6, 5, true).init(&device),
        GruConfig::new(5, 4, true).init(&device),
    );
    let tokens = Matrix::from_fn(3, 7, |row, column| ((row * 7 + column) * 41 % 150 * 2) as f64);
    assert_trains_as_eager_burn(start, [tokens, noise(3, 28)], |(words, first, second), x, t| {
        error(second.forward(first.forward(words.forward(x.int()), None).0, None), t)
    });
}

#[test]
fn masked_attention_trains_on_any_backend() {
    let start = TransformerEncoderConfig::new(12, 20, 3, 1).with_dropout(0.0).init(&Device::flex());
    assert_trains_as_eager_burn(
        start,
        [noise(2, 9 * 12), noise(1, 2 * 9 * 12)],
        |encoder, x, t| {
            let mask = generate_autoregressive_mask(2, 9, &x.device());
            error(
                encoder
                    .forward(TransformerEncoderInput::new(x.reshape([2, 9, 12])).mask_attn(mask)),
                t,
            )
        },
    );
}

#[test]
fn each_use_of_a_batch_norm_moves_its_statistics_and_valid_reads_them() {
    let model = (
        BatchNormConfig::new(1).with_momentum(0.5).init(&Device::flex()),
        DropoutConfig::new(0.9).init(),
    );
    let (shared, x) = (SharedModule::new(model), Matrix::from([[2.0], [6.0]]));
    let mut twice = function(&Backend::default(), |g, [x]| {
        let cost = (g.module(&shared).0.forward(x.clone())
            + g.module(&shared).0.forward(x.clone() * 2))
        .sum();
        (g.grads(&cost, shared.parameters()).remove(1), g.module(&shared).valid().1.forward(x))
    });
    assert_eq!(twice.call([&x]).unwrap(), (4.0.into(), x.clone()));
    // From 0 and 1, halfway to 4 and 4, and then to 8 and 16.
    assert_eq!(all_numbers(&shared.module()), [1.0, 0.0, 5.0, 9.25]);
    let mut judge = function(&Backend::default(), |g, [x]| {
        [g.valid(&shared), g.module(&shared).valid()]
            .map(|(norm, dropout)| dropout.forward(norm.forward(x.clone())))
    });
    for found in judge.call([&x]).unwrap() {
        assert_close(
            &found.to_vec(),
            &[-3.0, 1.0].map(|gap| gap / 9.25f64.sqrt()),
            1e-5,
            0.0,
            "valid",
        );
    }
    assert_eq!(all_numbers(&shared.module())[2..], [5.0, 9.25]);
}
