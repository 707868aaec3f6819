//! Burn's own modules and losses, compiled, against the same steps under eager autodiff.

use rosenblatt::burn;
use rosenblatt::burn::module::{Module, ModuleMapper, Param};
use rosenblatt::burn::nn::loss::{
    BinaryCrossEntropyLossConfig, CrossEntropyLossConfig, MseLoss, Reduction,
};
use rosenblatt::burn::nn::{
    BatchNormConfig, DropoutConfig, Gelu, LayerNorm, LayerNormConfig, Linear, LinearConfig,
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
    assert!(through(dropout).unwrap_err().to_string().contains("Dropout"));

    let norm = SharedModule::new(BatchNormConfig::new(2).init(&Device::flex()));
    let refused = function(&backend, |g, [x]| g.module(&norm).forward(x)).call([&x]);
    assert!(refused.unwrap_err().to_string().contains("BatchNorm"));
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
