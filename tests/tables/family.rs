//! Losses, update rules and stopping rules, against arithmetic written out here.

use rosenblatt::burn::tensor::Device;
use rosenblatt::{
    Activation, Answer, Backend, Fit, Init, Loss, Matrix, Objective, Optimizer, Perceptron,
    Precision, Random, Schedule, Scores, Settings, SharedModule, Validation, Verdict,
    check_gradient, fit, function,
};

use crate::{IRIS, assert_names, assert_near, csv, normal, numbers, read, train};

const LOSSES: [Loss; 6] =
    [Loss::CrossEntropy, Loss::Squared, Loss::Rmse, Loss::Cosine, Loss::Hinge, Loss::Perceptron];
const AND: &str = "a,b,y\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n";

fn weights(fit: &Fit) -> Vec<f64> {
    fit.model().unwrap().layers().iter().flat_map(|layer| layer.iter()).collect()
}

fn textbook() -> Settings {
    Settings { textbook: true, ..Settings::default() }
}

#[test]
fn every_loss_passes_the_gradient_check() {
    let mut random = Random::new(1);
    let mut checked = 0;
    for (answer, activation) in [
        (Answer::Number, Activation::Tanh),
        (Answer::TwoClasses, Activation::Relu),
        (Answer::Classes(3), Activation::Sigmoid),
    ] {
        for objective in LOSSES.into_iter().filter_map(|loss| Objective::new(loss, answer).ok()) {
            let layers = Init::Glorot.layers(&[2, 5, answer.outputs()], &mut random).unwrap();
            let model = SharedModule::new(Perceptron::new(&layers, activation, &Device::flex()));
            let x = Matrix::from_fn(6, 2, |_, _| normal(&mut random));
            let t = Matrix::from_fn(6, 1, |row, _| (row % answer.outputs().max(2)) as f64);
            let check =
                check_gradient(&Backend::default(), model.parameters(), [&x, &t], |g, [x, t]| {
                    objective.cost(objective.per_row(g.module(&model).forward(x), t).sum_dim(0), 6)
                });
            assert!(check.as_ref().unwrap().passed(), "{objective:?}: {check:?}");
            checked += 1;
        }
    }
    assert_eq!(checked, 14);
}

#[test]
fn every_loss_has_its_textbook_value() {
    let value = |loss: Loss, answer: Answer, z: Matrix, t: f64| {
        let objective = Objective::new(loss, answer).unwrap();
        let backend = Backend::default().with_precision(Precision::F64);
        function(&backend, |_, [z, t]| objective.cost(objective.per_row(z, t), 1))
            .call([&z, &t.into()])
            .unwrap()
            .sum()
    };
    // These scores give probabilities of (1/4, 3/4) and (1/8, 2/8, 5/8).
    let (ln2, ln3, ln5) = (2f64.ln(), 3f64.ln(), 5f64.ln());
    let two = [2.0 * ln2, 9.0 / 16.0, 0.75, 1.0 - 1.0 / 10f64.sqrt(), 1.0 + ln3, ln3];
    let three = [
        2.0 * ln2,
        62.0 / 64.0,
        62f64.sqrt() / 8.0,
        1.0 - 2.0 / 30f64.sqrt(),
        1.0 + ln5 - ln2,
        ln5 - ln2,
    ];
    for (index, loss) in LOSSES.into_iter().enumerate() {
        assert_near(value(loss, Answer::TwoClasses, ln3.into(), 0.0), two[index], 1e-14);
        assert_near(
            value(loss, Answer::Classes(3), [[0.0, ln2, ln5]].into(), 1.0),
            three[index],
            1e-14,
        );
    }
    assert_eq!(
        [Loss::Squared, Loss::Rmse].map(|loss| value(loss, Answer::Number, 5.0.into(), 2.0)),
        [4.5, 3.0]
    );
}

#[test]
fn every_loss_learns_iris() {
    for loss in LOSSES {
        let fit = train(
            IRIS,
            &Settings { loss: Some(loss), validation: Validation::None, ..Settings::default() },
        );
        assert!(fit.scores.headline() > 0.93, "{loss:?}: {}", fit.scores.headline());
        // Nothing is wrong with its curves, and nothing was validated.
        assert_eq!(fit.diagnosis.verdict, Verdict::Inconclusive, "{loss:?}");
    }
}

#[test]
fn rosenblatts_rule_learns_and_in_eleven_updates_and_stops() {
    let fit =
        train(AND, &Settings { loss: Some(Loss::Perceptron), record_steps: true, ..textbook() });
    assert_eq!(weights(&fit), [2.0, 1.0, -3.0]);
    let mut steps = Vec::new();
    fit.write_steps(&mut steps).unwrap();
    let rows: Vec<Vec<&str>> =
        str::from_utf8(&steps).unwrap().lines().map(|line| line.split(',').collect()).collect();
    let column = |name| rows[0].iter().position(|&heading| heading == name).unwrap();
    let mistakes: Vec<bool> =
        rows[1..].iter().map(|row| row[column("prediction")] != row[column("target")]).collect();
    assert_eq!(mistakes.iter().filter(|&&wrong| wrong).count(), 11);
    assert_eq!(
        mistakes.chunks(4).position(|epoch| !epoch.contains(&true)),
        Some(mistakes.len() / 4 - 1)
    );
}

#[test]
fn rosenblatts_rule_keeps_its_best_weights_where_no_line_separates() {
    let mut random = Random::new(2);
    let table = numbers((0..200).map(|row| {
        vec![normal(&mut random) + f64::from(row % 2), normal(&mut random), f64::from(row % 2)]
    }));
    let fit = fit(
        &table,
        &Settings {
            loss: Some(Loss::Perceptron),
            validation: Validation::None,
            ..Settings::default()
        },
    )
    .unwrap();
    let mut history = Vec::new();
    fit.write_history(&mut history).unwrap();
    let errors: Vec<f64> = str::from_utf8(&history)
        .unwrap()
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(6).unwrap().parse().unwrap())
        .collect();
    let best = errors.iter().copied().fold(1.0, f64::min);
    assert!(errors.len() == 200 && errors[199] > best);
    assert_near(
        fit.model().unwrap().evaluate(&table).unwrap().scores.headline(),
        1.0 - best,
        1e-12,
    );
}

/// The whole recipe on a line through three points, with the gradient worked out by hand.
#[test]
fn momentum_adam_clipping_penalty_and_decay_match_a_reference() {
    let points = [(1.0, 2.5), (2.0, 3.5), (-1.0, 0.25)];
    for optimizer in [Optimizer::Sgd, Optimizer::Momentum, Optimizer::Adam] {
        let (mut p, mut m, mut v, mut step) = ([0.5, -0.5], [0.0; 2], [0.0; 2], 0);
        for batch in (0..10).flat_map(|_| points.chunks(2)) {
            let sum = |factor: fn(f64) -> f64| {
                batch.iter().map(|&(x, t)| (p[0] * x + p[1] - t) * factor(x)).sum::<f64>() / 2.0
            };
            let g = [sum(|x| x), sum(|_| 1.0)];
            let shrink = (1.5 / g[0].hypot(g[1])).min(1.0);
            let g = [g[0] * shrink + 0.1 * p[0], g[1] * shrink];
            let rate = 0.05 * (1.0 - f64::from(step) / 20.0);
            step += 1;
            for i in 0..2 {
                m[i] = 0.9 * m[i] + if optimizer == Optimizer::Adam { 0.1 * g[i] } else { g[i] };
                v[i] = 0.999 * v[i] + 0.001 * g[i] * g[i];
                p[i] -= rate
                    * match optimizer {
                        Optimizer::Sgd => g[i],
                        Optimizer::Momentum => m[i],
                        _ => {
                            m[i] / (1.0 - 0.9f64.powi(step))
                                / ((v[i] / (1.0 - 0.999f64.powi(step))).sqrt() + 1e-8)
                        }
                    };
            }
        }
        let settings = Settings {
            optimizer: Some(optimizer),
            init: Some(Init::Given(vec![0.5, -0.5])),
            rates: vec![0.05],
            l2: vec![0.1],
            clip: Some(1.5),
            batch: Some(2),
            epochs: Some(10),
            schedule: Some(Schedule::Linear),
            ..textbook()
        };
        let fit = fit(&numbers(points.map(|(x, t)| vec![x, t])), &settings).unwrap();
        weights(&fit)
            .into_iter()
            .zip(p)
            .for_each(|(found, expected)| assert_near(found, expected, 1e-12));
    }
}

#[test]
fn settings_side_by_side_match_each_alone_and_one_that_diverges_spoils_no_other() {
    let mut random = Random::new(3);
    let table = numbers((0..100).map(|_| {
        let x = [0; 3].map(|_| normal(&mut random));
        vec![x[0], x[1], x[2], x[0] - x[1] + 0.1 * normal(&mut random)]
    }));
    for clip in [0.0, 0.5] {
        let settings = Settings {
            clip: Some(clip),
            epochs: Some(20),
            precision: Some(Precision::F64),
            validation: Validation::Folds(2),
            ..Settings::default()
        };
        let all = fit(
            &table,
            &Settings { rates: vec![0.01, 0.3, 1e9], l2: vec![0.5, 0.0], ..settings.clone() },
        )
        .unwrap();
        assert_eq!(
            (all.trials.len(), all.chosen, all.trials[4].diagnosis.verdict),
            (6, 3, Verdict::Diverged)
        );
        let alone = fit(&table, &Settings { rates: vec![0.3], l2: vec![0.0], ..settings }).unwrap();
        assert_near(all.scores.headline(), alone.scores.headline(), 1e-12);
        assert_eq!(weights(&all), weights(&alone));
    }
}

#[test]
fn until_stops_at_a_cost_and_patience_keeps_the_best_epoch() {
    let fit = train(AND, &Settings { until: Some(0.2), ..textbook() });
    let [.., before, last] = fit.trials[0].training.losses[..] else { panic!() };
    assert!(before > 0.2 && last <= 0.2);

    let mut random = Random::new(4);
    let mut table = |rows: i32| {
        numbers((0..rows).map(|row| {
            (0..30)
                .map(|j| normal(&mut random) + f64::from(j == 0 && row % 2 == 1))
                .chain([f64::from(row % 2)])
                .collect()
        }))
    };
    let (training, held) = (table(40), std::sync::Arc::new(table(200)));
    let settings = Settings {
        rates: vec![0.003],
        epochs: Some(300),
        validation: Validation::Table(held.clone()),
        ..textbook()
    };
    let full = rosenblatt::fit(&training, &settings).unwrap();
    let curve = &full.trials[0].validation.as_ref().unwrap().losses;
    let best = (0..curve.len()).min_by(|&a, &b| curve[a].total_cmp(&curve[b])).unwrap();
    let patient = rosenblatt::fit(&training, &Settings { patience: Some(5), ..settings }).unwrap();
    assert!((2..250).contains(&best));
    assert_eq!(patient.trials[0].median_epochs(), best);
    let Scores::Classes(scores) = patient.model().unwrap().evaluate(&held).unwrap().scores else {
        panic!()
    };
    assert_near(scores.log_loss.unwrap(), curve[best], 1e-12);
}

#[test]
fn a_loss_without_probabilities_is_balanced_by_weights() {
    // A third of the rows with x = 1 are positive, and no others.
    let text =
        csv("x,y", 600, |row| format!("{},{}", u8::from(row % 10 < 3), u8::from(row % 10 == 0)));
    for (balance, label) in [(false, "0"), (true, "1")] {
        let fit =
            train(&text, &Settings { balance, loss: Some(Loss::Hinge), ..Settings::default() });
        assert_eq!(fit.model().unwrap().predictor().predict(&[1.0]).unwrap().to_string(), label);
    }
}

#[test]
fn combinations_that_make_no_sense_are_refused_with_the_reason() {
    let (classes, number) = (read(AND).unwrap(), read("x,y\n1,0.5\n2,1.5\n3,4.5\n").unwrap());
    let with = Settings::default;
    assert_names(
        fit(&number, &Settings { loss: Some(Loss::Hinge), ..with() }),
        &["hinge", "a number"],
    );
    assert_names(
        fit(&number, &Settings { loss: Some(Loss::Cosine), ..with() }),
        &["cosine", "only a sign"],
    );
    assert_names(fit(&number, &Settings { balance: true, ..with() }), &["`balance`"]);
    assert_names(
        fit(&classes, &Settings { loss: Some(Loss::Perceptron), hidden: vec![4], ..with() }),
        &["single layer"],
    );
    assert_names(
        fit(&classes, &Settings { init: Some(Init::Zeros), hidden: vec![4], ..with() }),
        &["zeros", "hidden"],
    );
    assert_names(
        fit(&classes, &Settings { init: Some(Init::Given(vec![1.0])), ..with() }),
        &["2 weights"],
    );
    assert_names(
        fit(&classes, &Settings { patience: Some(3), ..with() }),
        &["`patience`", "validation"],
    );
    assert_names(fit(&classes, &Settings { record_steps: true, ..with() }), &["`batch: 1`"]);
    assert_names(fit(&classes, &Settings { rates: vec![f64::NAN], ..with() }), &["`rates`"]);
    assert_names(fit(&classes, &Settings { hidden: vec![usize::MAX], ..with() }), &["limit"]);
    assert_names(
        fit(&classes, &Settings { validation: Validation::Folds(9), ..with() }),
        &["too few rows"],
    );
}
