//! The default model uses every column: text and many values beside curves, and trends past its data.

use rosenblatt::{Fit, Model, ModelChoice, ModelKind, Random, Role, Settings, Validation};

use crate::{assert_near, assert_notice, csv, linear, normal, number_for, read, score_on, train};

fn word(number: usize) -> String {
    [number % 26, number / 26 % 26, number / 676]
        .map(|letter| char::from(b'a' + letter as u8))
        .iter()
        .collect()
}

/// Half of its variance is in the words, and half in a curve.
fn reviews(rows: usize, seed: u64) -> String {
    let mut random = Random::new(seed);
    csv("comment,heat,y", rows, |_| {
        let words = Vec::from_fn(6, |_| random.uniform(0.0, 30.0) as usize);
        let heat = random.uniform(-3.0, 3.0);
        let tone = words.iter().map(|&word| (word % 3) as f64 - 1.0).sum::<f64>();
        let comment = Vec::from_iter(words.into_iter().map(word)).join(" ");
        format!("{comment},{heat},{}", tone + 3.0 * (2.0 * heat).cos() + 0.2 * normal(&mut random))
    })
}

#[test]
fn text_and_a_curve_are_learned_together() {
    let networks = Settings { model: ModelChoice::Network, ..Settings::default() };
    let held_out = Settings { validation: Validation::Fraction(0.2), ..Settings::default() };
    for settings in [Settings::default(), networks, held_out] {
        let fit = train(&reviews(1200, 1), &settings);
        let score = score_on(&fit, &reviews(500, 2));
        assert!(fit.kind == ModelKind::Network && score > 0.95, "{score}");
        assert_near(fit.scores.headline(), score, 0.03);
        let model = fit.model().unwrap();
        assert!(!model.telling_words(3).is_empty());
        assert!(fit.importance.iter().all(|column| column.loss_increase > 1.0));
        let table = read(reviews(5, 3)).unwrap();
        for (why, answer) in
            model.explain(&table).unwrap().iter().zip(model.predict_all(&table).unwrap().answers)
        {
            assert_near(why.typical + why.effects.iter().sum::<f64>(), answer, 1e-6);
        }
    }
}

#[test]
fn many_values_and_a_curve_are_learned_together() {
    let towns = |rows, seed| {
        let mut random = Random::new(seed);
        csv("town,x,y", rows, |_| {
            let town = random.uniform(0.0, 600.0) as usize;
            let x = random.uniform(-2.0, 2.0);
            let level = normal(&mut Random::new(town as u64));
            format!("town {},{x},{}", word(town), level + x * x + 0.1 * normal(&mut random))
        })
    };
    let score = score_on(&train(&towns(6000, 1), &Settings::default()), &towns(1000, 2));
    assert!(score > 0.98, "{score}");
}

/// Each title is seen about once, but its words are common.
fn staff(rows: usize, seed: u64, words_tell: bool) -> String {
    let mut random = Random::new(seed);
    csv("title,years,y", rows, |_| {
        let [rank, trade] = [0; 2].map(|_| random.uniform(0.0, 20.0) as usize);
        let years = random.uniform(0.0, 10.0);
        let worth = f64::from(words_tell) * (rank % 4 + trade % 3) as f64;
        format!(
            "{} {},{years},{}",
            word(rank),
            word(700 + trade),
            worth + 0.2 * years + 0.2 * normal(&mut random) - 5.0
        )
    })
}

#[test]
fn phrases_are_read_as_text_only_where_their_words_tell() {
    let role = |fit: &Fit| fit.model().unwrap().columns()[0].role;
    let fit = train(&staff(600, 1, true), &Settings::default());
    assert_notice(&fit.notices, &["title", "as text"]);
    assert!(score_on(&fit, &staff(300, 2, true)) > 0.95);
    assert_eq!(role(&fit), Role::Text);

    assert_ne!(role(&train(&staff(600, 1, false), &linear())), Role::Text);
    let mut whole = linear();
    whole.columns.categorical = vec!["title".into()];
    assert_ne!(role(&train(&staff(600, 1, true), &whole)), Role::Text);
}

#[test]
fn a_few_telling_words_are_spared_by_the_penalty() {
    let notes = |rows, seed| {
        let mut random = Random::new(seed);
        csv("note,y", rows, |row| {
            let mut words = Vec::from_fn(30, |_| word(random.uniform(40.0, 2000.0) as usize));
            let class = (row + usize::from(random.uniform(0.0, 1.0) < 0.1)) % 2;
            words.push(word(row % 20));
            format!("{},{}", words.join(" "), ["no", "yes"][class])
        })
    };
    let plain = Settings { l2: vec![1e-5, 1e-4, 3e-4, 1e-3, 3e-3], ..Settings::default() };
    let [scaled, plain] = [Settings::default(), plain]
        .map(|settings| score_on(&train(&notes(600, 1), &settings), &notes(1000, 2)));
    assert!(scaled > plain + 0.01, "{scaled} against {plain}");
}

#[test]
fn a_sharp_rule_gets_more_epochs_and_noise_does_not() {
    let epochs = |noise: f64| {
        let mut random = Random::new(6);
        let text = csv("a,b,c,y", 8000, |_| {
            let [a, b, c] = [0; 3].map(|_| random.uniform(-1.0, 1.0));
            let rule = (9.0 * (a + b)).sin() * (9.0 * (b - c)).sin();
            format!("{a},{b},{c},{}", rule + a + noise * normal(&mut random))
        });
        let fit =
            train(&text, &Settings { validation: Validation::Folds(2), ..Settings::default() });
        (fit.trials[0].training.losses.len() - 1, fit.scores.headline())
    };
    let ((sharp, score), (noisy, _)) = (epochs(0.02), epochs(3.0));
    assert!(sharp > 2 * noisy && score > 0.95, "{sharp} epochs for {score}, against {noisy}");
}

#[test]
fn a_steady_trend_goes_on_past_the_data_and_a_level_one_does_not() {
    let mut random = Random::new(4);
    let text = csv("size,dose,y", 800, |_| {
        let [size, dose] = [0; 2].map(|_| random.uniform(0.0, 10.0));
        format!(
            "{size},{dose},{}",
            10.0 * size + 30.0 * dose.min(3.0) + normal(&mut random) - 100.0
        )
    });
    let fit = train(&text, &Settings::default());
    assert_eq!(fit.kind, ModelKind::Network);
    assert_near(number_for(fit.model().unwrap(), &["18", "5"]), 170.0, 15.0);
    assert_near(number_for(fit.model().unwrap(), &["5", "18"]), 40.0, 15.0);
}

#[test]
fn a_column_of_many_decades_gets_its_logarithm_unless_it_is_a_line() {
    let doses = |rule: fn(f64) -> f64, seed| {
        let mut random = Random::new(seed);
        csv("dose,y", 400, |_| {
            let dose = 10f64.powf(random.uniform(-9.0, 3.0));
            format!("{dose:e},{}", rule(dose) + 0.1 * normal(&mut random))
        })
    };
    for settings in [linear(), Settings::default()] {
        let fit = train(&doses(f64::log10, 1), &settings);
        assert_notice(&fit.notices, &["logarithm", "dose"]);
        assert!(score_on(&fit, &doses(f64::log10, 2)) > 0.99);
    }
    let line = train(&doses(|dose| 3.0 * dose - 1.0, 3), &linear());
    assert_near(line.model().unwrap().effects()[0].weights[0], 3.0, 0.01);
}

#[test]
fn a_large_layer_is_packed_and_predicts_the_same() {
    let mut random = Random::new(5);
    let text = csv("note,y", 1500, |row| {
        let words = Vec::from_fn(6, |_| word(row % 60 * 40 + random.uniform(0.0, 60.0) as usize));
        format!("{},class {}", words.join(" "), row % 60)
    });
    let fit = train(&text, &Settings::default());
    let model = fit.model().unwrap();
    let mut bytes = Vec::new();
    model.write(&mut bytes).unwrap();
    let weights = model.layers()[0].iter().count();
    assert!(weights > 300_000 && bytes.len() < 3 * weights, "{} bytes for {weights}", bytes.len());
    assert_eq!(Model::from_reader("m.json", &bytes[..]).unwrap().layers(), model.layers());

    let start = bytes.windows(10).position(|key| key == b"packed-f32").unwrap();
    bytes[start + 500..][..4].copy_from_slice(b"AAAA");
    assert!(Model::from_reader("m.json", &bytes[..]).unwrap_err().to_string().contains("damaged"));
}
