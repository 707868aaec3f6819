//! What drives a model, and each of its answers.

use rosenblatt::{
    Fit, Loss, Model, ModelChoice, PredictOptions, Prediction, Random, Settings, Validation, fit,
};

use crate::{assert_near, csv, linear, normal, numbers, read, train};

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

#[test]
fn effects_match_the_terms_of_an_additive_problem() {
    let mut random = Random::new(4);
    let terms = |x: &[f64]| [2.0 * x[0], 3.0 * x[1] * x[1] - 1.0, (4.0 * x[2]).sin(), 0.0];
    let rows: Vec<Vec<f64>> = Vec::from_iter((0..1000).map(|_| {
        let x = [0; 4].map(|_| random.uniform(-1.0, 1.0));
        [&x[..], &[terms(&x).iter().sum::<f64>() + 0.05 * normal(&mut random)]].concat()
    }));
    let table = numbers(rows.clone());
    let fit = fit(&table, &Settings::default()).unwrap();
    let (model, mut errors) = (fit.model().unwrap(), [0; 4].map(|_| Vec::new()));
    for ((row, why), answer) in
        rows.iter().zip(model.explain(&table).unwrap()).zip(model.predict(&table).unwrap())
    {
        let Prediction::Number(answer) = answer else { panic!() };
        assert_near(why.typical + why.effects.iter().sum::<f64>(), answer, 1e-9);
        for (column, term) in terms(row).into_iter().enumerate() {
            errors[column].push(why.effects[column] - term);
        }
    }
    // A term is known only up to a constant. Their own deviations are 1.15, 0.89 and 0.66.
    for errors in errors {
        let mean = errors.iter().sum::<f64>() / 1000.0;
        assert_near(
            (errors.iter().map(|error| (error - mean).powi(2)).sum::<f64>() / 1000.0).sqrt(),
            0.0,
            0.08,
        );
    }
}

#[test]
fn a_single_layers_effects_are_its_weights_times_the_distance_from_the_mean() {
    let table = numbers((0..200).map(|row| {
        let [a, b] = [row % 10, row / 10].map(f64::from);
        vec![a, b, 100.0 + 3.0 * a - 0.5 * b + 0.1 * f64::from(row % 3)]
    }));
    let why = &fit(&table, &linear()).unwrap().model().unwrap().explain(&table).unwrap()[9];
    assert_near(why.effects[0], 3.0 * (9.0 - 4.5), 0.02);
    assert_near(why.effects[1], -0.5 * (0.0 - 9.5), 0.02);
}

#[test]
fn effects_of_classes_add_up_to_the_probability_or_the_score() {
    let table = read(crate::IRIS).unwrap();
    for settings in [
        linear(),
        Settings { hidden: vec![8, 8], ..Settings::default() },
        Settings { loss: Some(Loss::Hinge), ..linear() },
    ] {
        let fit = fit(&table, &settings).unwrap();
        let model = fit.model().unwrap();
        let explanations = model.explain(&table).unwrap();
        for (why, answer) in explanations.iter().zip(model.predict(&table).unwrap()) {
            let Prediction::Class { probabilities, .. } = answer else { panic!() };
            if let Some(largest) = probabilities.into_iter().reduce(f64::max) {
                assert_near(why.typical + why.effects.iter().sum::<f64>(), largest, 1e-9);
            }
        }
        // The last flowers are told by their large petals.
        let by_petals = |why: &&rosenblatt::trained::Explanation| {
            why.largest(1)[0] >= 2 && why.effects[why.largest(1)[0]] > 0.0
        };
        assert!(explanations[100..].iter().filter(by_petals).count() >= 42);
    }
}

#[test]
fn reasons_name_columns_and_say_what_they_are_changes_in() {
    let model = Model::load("tests/fixtures/model-v1.json").unwrap();
    let (options, mut output) = (
        PredictOptions { explain: Some(5), name: Some("y".into()), ..Default::default() },
        Vec::new(),
    );
    let notices = model
        .predict_csv("new.csv", &b"weight,colour\n6,red\n"[..], &options, &mut output)
        .unwrap();
    let output = String::from_utf8(output).unwrap();
    let (header, row) = output.trim_end().split_once('\n').unwrap();
    let row: Vec<&str> = row.split(',').collect();
    assert_eq!(
        (header, row[1], row[3]),
        ("y,reason_1,effect_1,reason_2,effect_2", "weight", "colour")
    );
    // From a score of 0.25, the weight moves it by -2 and red by 0.25.
    let sigmoid = |z: f64| 1.0 / (1.0 + (-z).exp());
    let worth = (sigmoid(-1.5) - sigmoid(0.25)) / -1.75;
    assert_near(row[2].parse().unwrap(), -2.0 * worth, 1e-6);
    assert_near(row[4].parse().unwrap(), 0.25 * worth, 1e-6);
    crate::assert_notice(&notices, &["probability of \"plum\"", "0.5622"]);
}

#[test]
fn near_copies_are_shuffled_together_and_rank_first() {
    let mut random = Random::new(1);
    let table = numbers((0..600).map(|_| {
        let [cause, other, part, noise] = [0; 4].map(|_| normal(&mut random));
        let copies = [0; 5].map(|_| cause + 0.02 * normal(&mut random));
        [&copies[..], &[other, part, other + part, cause + 0.6 * other + 0.5 * noise]].concat()
    }));
    let fit = fit(&table, &linear()).unwrap();
    assert_eq!(ranking(&fit), ["x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"]);
    assert_eq!(fit.importance[0].with, ["x1", "x2", "x3", "x4"]);
    assert_eq!(fit.importance[7].with, ["x5", "x6"]);
    assert_near(fit.importance[0].loss_increase, 2.25f64.sqrt() - 0.5, 0.1);
    let summary = rosenblatt::report::summary(&fit, rosenblatt::report::Colour::Never);
    assert!(summary.contains("x0 + x1 + x2 + x3 + x4") && summary.contains("shuffled together"));
}

#[test]
fn a_month_that_is_given_twice_gets_no_credit_for_cancelling_itself() {
    let mut random = Random::new(1);
    let text = csv("month,period,low,price", 900, |row| {
        let (month, low) =
            (char::from(b'a' + (row % 12) as u8), 500.0 + 200.0 * normal(&mut random));
        format!(
            "{month},{month}-{},{low:.0},{:.0}",
            ["p", "q", "r"][row / 12 % 3],
            low + 40.0 * normal(&mut random)
        )
    });
    let importance = train(&text, &Settings { l2: vec![0.0], ..Settings::default() }).importance;
    assert_eq!(
        (&importance[1].with[..], &importance[0].column[..]),
        (&["period".to_owned()][..], "low")
    );
    assert!(importance[1].loss_increase < 0.05 * importance[0].loss_increase);
}

#[test]
fn reasons_for_sparse_rows_name_their_indices() {
    let mut random = Random::new(1);
    let line =
        |row: usize| format!("{} {}:1 {}:1\n", row % 2, 1 + row % 2, 10 + random.below(90_000));
    let fit = train(&String::from_iter((0..2000).map(line)), &linear());
    let (options, mut output) = (
        PredictOptions { explain: Some(2), name: Some("y".into()), ..Default::default() },
        Vec::new(),
    );
    fit.model()
        .unwrap()
        .predict_csv("new.svm", &b"0 2:1\n0 1:1\n"[..], &options, &mut output)
        .unwrap();
    let output = String::from_utf8(output).unwrap();
    let lines = Vec::from_iter(output.lines());
    assert!(lines[1].starts_with("1,feature 2,0.") && lines[1].ends_with(",,"), "{output}");
    assert!(lines[2].starts_with("0,feature 1,-0."), "{output}");
}
