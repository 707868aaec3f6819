//! The L1 penalty.

use rosenblatt::{Optimizer, Random, Settings, Validation, fit};

use crate::{assert_near, normal, numbers};

/// With uncorrelated standard columns, each weight is its plain one, moved by the penalty towards 0.
#[test]
fn weights_shrink_by_the_penalty_and_stop_at_exactly_zero() {
    let slopes = [0.8, -0.5, 0.3, 0.1, -0.1, 0.0];
    let table = numbers((0..1024).map(|row| {
        let x = [0, 1, 2, 3, 4, 5].map(|bit| f64::from((row >> bit & 1) * 2 - 1));
        // The squares of the slopes add up to 1, so the target is standard too.
        [&x[..], &[x.iter().zip(slopes).map(|(x, slope)| x * slope).sum()]].concat()
    }));
    for (optimizer, tolerance) in
        [(None, 1e-4), (Some(Optimizer::Sgd), 0.01), (Some(Optimizer::Momentum), 0.01)]
    {
        let settings = Settings {
            l1: vec![0.2],
            optimizer,
            validation: Validation::None,
            ..Settings::default()
        };
        let effects = fit(&table, &settings).unwrap().model().unwrap().effects();
        for (effect, expected) in effects.iter().zip([0.6, -0.3, 0.1, 0.0, 0.0, 0.0]) {
            assert_near(effect.weights[0], expected, if expected == 0.0 { 0.0 } else { tolerance });
        }
    }
}

#[test]
fn validation_picks_among_penalties_and_the_best_drops_noise() {
    let mut random = Random::new(1);
    let table = numbers((0..150).map(|_| {
        let x = Vec::from_iter((0..60).map(|_| normal(&mut random)));
        [&x[..], &[f64::from(x[0] - x[1] + 0.5 * normal(&mut random) > 0.0)]].concat()
    }));
    let fit =
        fit(&table, &Settings { l1: vec![0.0001, 0.03, 1.0], ..Settings::default() }).unwrap();
    assert_eq!((fit.trials[fit.chosen].l1, fit.trials[fit.chosen].l2), (0.03, 0.0));
    let effects = fit.model().unwrap().effects();
    assert!(
        effects[0].weights[0] > 1.0
            && effects.iter().filter(|effect| effect.weights[0] == 0.0).count() > 40
    );
}
