//! What drives a model, and each of its answers.

use rosenblatt::{Fit, ModelChoice, Random, Settings, Validation, fit};

use crate::{assert_near, csv, linear, normal, numbers, train};

fn ranking(fit: &Fit) -> Vec<&str> {
    fit.importance.iter().map(|importance| importance.column.as_str()).collect()
}

#[test]
fn importance_is_the_rise_that_theory_gives() {
    let mut random = Random::new(1);
    let table = numbers((0..4000).map(|_| {
        let [a, b, c, noise] = [0; 4].map(|_| normal(&mut random));
        vec![a, b, c, 3.0 * b + c + noise]
    }));
    let fit = fit(&table, &linear()).unwrap();
    assert_eq!(ranking(&fit), ["x1", "x2", "x0"]);
    // Shuffling a term w·x adds 2w² to the mean squared error of 1.
    for (found, weight) in fit.importance.iter().zip([3.0f64, 1.0, 0.0]) {
        assert_near(
            found.loss_increase,
            (1.0 + 2.0 * weight * weight).sqrt() - 1.0,
            0.03 * weight + 0.002,
        );
        assert!(found.standard_error < 0.02 * weight + 0.001);
    }
    assert_eq!(fit.model().unwrap().importance().len(), 3);
}

#[test]
fn many_random_categories_never_outrank_a_true_driver() {
    for seed in 0..20 {
        let mut random = Random::new(seed);
        let text = csv("state,calls,plan,y", 600, |_| {
            let (state, calls, plan) = (random.below(60), normal(&mut random), random.below(2));
            let y = calls + 1.5 * plan as f64 + 1.5 * normal(&mut random) > 1.5;
            format!(
                "{}{},{calls},{},{y}",
                ["north", "south", "east"][state % 3],
                "x".repeat(state / 3),
                ["no", "yes"][plan]
            )
        });
        let model = if seed == 0 { ModelChoice::Network } else { ModelChoice::Linear };
        assert_eq!(
            ranking(&train(&text, &Settings { model, seed, ..Settings::default() }))[2],
            "state"
        );
    }
}

#[test]
fn columns_that_matter_only_together_are_found() {
    let mut random = Random::new(2);
    let table = numbers((0..400).map(|_| {
        let [a, b, c] = [0; 3].map(|_| normal(&mut random));
        vec![a, b, c, f64::from(a * c > 0.0)]
    }));
    for hidden in [vec![], vec![16]] {
        let importance =
            fit(&table, &Settings { hidden, ..Settings::default() }).unwrap().importance;
        assert_eq!(importance[2].column, "x1");
        assert!(importance[1].loss_increase > 1.0 && importance[2].loss_increase < 0.1);
    }
}

#[test]
fn a_rare_class_in_a_large_table_is_drawn_often_and_weighed_back() {
    let mut random = Random::new(3);
    let rows: Vec<Vec<f64>> = Vec::from_iter((0..40_000).map(|_| {
        let mut row: Vec<f64> =
            (0..20).map(|_| (100.0 * normal(&mut random)).round() / 100.0).collect();
        row.push(f64::from(random.uniform(0.0, 1.0) < 1.0 / (1.0 + (6.0 - 1.5 * row[0]).exp())));
        row
    }));
    // The rise in the true model's loss, when each row takes the value of the next.
    let loss = |x: f64, y: f64| ((6.0 - 1.5 * x) * (2.0 * y - 1.0)).exp().ln_1p();
    let rises =
        rows.windows(2).map(|pair| loss(pair[1][0], pair[0][20]) - loss(pair[0][0], pair[0][20]));
    let expected = rises.sum::<f64>() / 40_000.0;
    let found = &fit(&numbers(rows), &linear()).unwrap().importance[0];
    assert_eq!(found.column, "x0");
    assert_near(found.loss_increase / expected, 1.0, 0.2);
}

#[test]
fn without_validation_no_importance_is_claimed() {
    let settings = Settings { validation: Validation::None, ..Settings::default() };
    assert!(train(crate::IRIS, &settings).importance.is_empty());
}
