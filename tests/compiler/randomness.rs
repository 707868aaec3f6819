//! Dropout and sampling.

use rosenblatt::burn::nn::DropoutConfig;
use rosenblatt::burn::tensor::{Distribution, Int, Tensor};
use rosenblatt::{Backend, Batches, Matrix, Precision, Shared, function};

use crate::{assert_close, backends};

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().sum::<f64>() / values.count() as f64
}

#[test]
fn dropout_is_the_same_on_any_backend_and_in_both_passes_but_new_in_each_step() {
    let (ones, mut first) = (Matrix::from_fn(2, 4000, |_, _| 1.0), None);
    for backend in [backends(Precision::F32), backends(Precision::F64)].concat() {
        let (w, dropout) =
            (Shared::new(Matrix::from_fn(1, 4000, |_, _| 1.0)), DropoutConfig::new(0.2).init());
        let mut step = function(&backend, |g, [x]| {
            let y = dropout.forward(x.clone() * g.get(&w));
            // A second cost is traced apart, and must see the same mask.
            let [[once], [again]] =
                [y.clone().sum(), y.clone().sum() * 1.0].map(|cost| g.grad(&cost, [&w]));
            [y, once, again, dropout.forward(x)]
        });
        let [scanned, once, again, other] = step.scan([&ones], Batches::of(1)).unwrap();
        assert!(scanned == once && scanned == again);
        let called = step.scan([&ones], Batches::of(1).range(0..1)).unwrap()[0].to_vec();
        let all = [scanned.to_vec(), other.to_vec(), called].concat();
        let masks: Vec<&[f64]> = all.chunks(4000).collect();
        for (index, mask) in masks.iter().enumerate() {
            assert!(mask.iter().all(|&kept| kept == 0.0 || kept == 1.25));
            assert!((mean(mask.iter().map(|&kept| f64::from(kept == 0.0))) - 0.2).abs() < 0.025);
            for other in &masks[..index] {
                let differing = mean(mask.iter().zip(*other).map(|(a, b)| f64::from(a != b)));
                assert!((differing - 2.0 * 0.2 * 0.8).abs() < 0.03);
            }
        }
        assert!(*first.get_or_insert_with(|| all.clone()) == all, "{backend:?}");
        for (seed, is_same) in [(0, true), (1, false)] {
            step.seed(seed);
            assert_eq!(step.scan([&ones], Batches::of(1)).unwrap()[0] == scanned, is_same);
        }
    }
}

#[test]
fn samples_have_their_distributions_on_any_backend() {
    const COUNT: usize = 40_000;
    let draw = |backend: &Backend| {
        let mut sample = function(backend, |g, []| {
            let whole =
                Tensor::<1, Int>::random([COUNT], Distribution::Uniform(2.0, 8.0), g.device());
            let [normal, uniform] =
                [Distribution::Normal(3.0, 2.0), Distribution::Uniform(-1.0, 5.0)]
                    .map(|law| Tensor::<1>::random([COUNT], law, g.device()));
            [normal, uniform, whole.float()]
        });
        sample.call([]).unwrap().map(|sample| sample.to_vec())
    };
    let samples = draw(&Backend::default());
    // The mean, the variance and the kurtosis.
    for (sample, expected) in
        samples.iter().zip([[3.0, 4.0, 3.0], [2.0, 3.0, 1.8], [4.5, 35.0 / 12.0, 1.731]])
    {
        let center = mean(sample.iter().copied());
        let moment = |power| mean(sample.iter().map(|value| (value - center).powi(power)));
        assert_close(
            &[center, moment(2), moment(4) / moment(2).powi(2)],
            &expected,
            0.025,
            0.0,
            "moments",
        );
        let neighbours =
            mean(sample.windows(2).map(|pair| (pair[0] - center) * (pair[1] - center)));
        assert!(neighbours.abs() < 0.02 * moment(2));
    }
    for backend in backends(Precision::F32) {
        assert_close(
            &draw(&backend)[..2].concat(),
            &samples[..2].concat(),
            0.0,
            2e-3,
            &format!("{backend:?}"),
        );
    }
}
