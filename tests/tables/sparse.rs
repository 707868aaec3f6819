//! LIBSVM files, and categories with many values.

use std::io::Write;
use std::sync::Arc;

use rosenblatt::{
    Backend, Fit, Model, PredictOptions, Prediction, Random, Role, Settings, Validation,
};

use crate::{assert_names, assert_near, csv, linear, normal, read, train};

/// Rows of `width` numbers of which a few are not 0, as LIBSVM and as CSV. The first two decide the label.
fn both(rows: usize, width: usize) -> [String; 2] {
    let (mut random, mut sparse) = (Random::new(1), String::new());
    let header =
        Vec::from_iter((1..=width).map(|index| format!("feature {index}"))).join(",") + ",label";
    let dense = csv(&header, rows, |row| {
        let mut values = vec![0.0; width];
        for column in
            [row % 2].into_iter().chain((0..6).map(|place| 2 + (row * 6 + place) % (width - 2)))
        {
            values[column] = (1 + random.below(999)) as f64 / 1000.0;
        }
        let (label, pairs) =
            (["-1", "+1"][row % 2], values.iter().zip(1..).filter(|pair| *pair.0 != 0.0));
        sparse += &format!(
            "{label}{}\n",
            String::from_iter(pairs.map(|(value, index)| format!(" {index}:{value}")))
        );
        String::from_iter(values.iter().map(|value| format!("{value},"))) + label
    });
    [sparse, dense]
}

fn weights(fit: &Fit) -> Vec<f64> {
    fit.model()
        .unwrap()
        .layers()
        .iter()
        .flat_map(|layer| layer.weights.iter().chain(layer.bias.iter()))
        .collect()
}

fn predicted(model: &Model, text: &str) -> String {
    let mut output = Vec::new();
    model.predict_csv("new", text.as_bytes(), &PredictOptions::default(), &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

#[test]
fn a_narrow_libsvm_file_is_the_table_that_it_spells() {
    let [sparse, dense] = both(120, 12);
    let [a, b] = [&sparse, &dense].map(|text| train(text, &linear()));
    assert!(weights(&a) == weights(&b) && a.classes == ["-1", "+1"] && a.scores.headline() > 0.9);
    let model = a.model().unwrap();
    assert_eq!(predicted(model, &sparse), predicted(b.model().unwrap(), &dense));
    // Other files may lack the label, lack indices, or have new ones.
    assert_eq!(predicted(model, "2:0.9 77:1\n"), predicted(model, "-1 2:0.9\n"));
    let other = read("+1 2:0.9\n-1 1:0.9 99:1\n").unwrap();
    assert_eq!(model.evaluate(&other).unwrap().scores.headline(), 1.0);
    let validation = Validation::Table(Arc::new(other));
    assert_eq!(train(&sparse, &Settings { validation, ..linear() }).scores.headline(), 1.0);
}

#[test]
fn wide_rows_give_the_dense_model_on_any_backend() {
    let [sparse, dense] = both(200, 1100);
    let backends = [Backend::native(), Backend::ndarray(), Backend::flex()].into_iter();
    let backends =
        Vec::from_iter(backends.chain(cfg!(feature = "wgpu").then(|| Backend::wgpu().unwrap())));
    let plain = Settings {
        textbook: true,
        epochs: Some(2),
        batch: Some(50),
        rates: vec![2.0],
        l2: vec![0.01],
        clip: Some(0.2),
        ..Settings::default()
    };
    let lasso = Settings { l1: vec![0.002], ..plain.clone() };
    for settings in [Settings { hidden: vec![3], ..plain.clone() }, lasso, plain] {
        let expected = weights(&train(&dense, &settings));
        for backend in &backends {
            let fit = train(&sparse, &Settings { backend: backend.clone(), ..settings.clone() });
            assert!(fit.columns[0].role == Role::Sparse && weights(&fit).len() == expected.len());
            weights(&fit)
                .iter()
                .zip(&expected)
                .for_each(|(&found, &expected)| assert_near(found, expected, 1e-5));
        }
    }
}

#[test]
fn libsvm_as_people_write_it_gives_the_clean_files_model() {
    let [clean, _] = both(200, 1100);
    let expected = weights(&train(&clean, &linear()));
    let each_line =
        |change: fn(&str) -> String| String::from_iter(clean.lines().map(change)).into_bytes();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(clean.as_bytes()).unwrap();
    for variant in [
        gzip.finish().unwrap(),
        format!("\u{feff}# made by hand\n\n{}", clean.trim_end()).into_bytes(),
        each_line(|line| format!("{line} \r\n")),
        each_line(|line| format!("{line}\r")),
        each_line(|line| format!("{} # a note: 1:2\n", line.replace(' ', "\t"))),
        each_line(|line| {
            format!("{} 5000:0\n", line.replacen(' ', " qid:7  ", 1).replace(":0.", ":+."))
        }),
    ] {
        assert_eq!(
            weights(&rosenblatt::fit(&read(variant).unwrap(), &linear()).unwrap()),
            expected
        );
    }
}

#[test]
fn any_spelling_of_a_value_and_any_index_is_read_exactly() {
    let [text, _] = both(200, 1100);
    let text = text.replace(" 1:", " 0:").replace(" 2:", " 4294967295:");
    let fit = train(
        &text.replace("+1 ", "2.5 "),
        &Settings {
            columns: rosenblatt::ColumnOptions {
                task: Some(rosenblatt::Task::Regression),
                ..Default::default()
            },
            ..linear()
        },
    );
    let (model, mut random) = (fit.model().unwrap(), Random::new(2));
    let (effects, intercept) = (model.effects(), model.intercepts()[0]);
    assert_eq!([&effects[0].input, &effects[1099].input], ["feature 0", "feature 4294967295"]);
    let mut predictor = model.predictor();
    for _ in 0..2000 {
        let (value, decimals) = (random.uniform(-2.0, 12.0), random.below(18));
        let written =
            if decimals == 17 { format!("{value:E}") } else { format!("{value:.decimals$}") };
        let Prediction::Number(found) =
            predictor.predict(&[&*format!("0:{written} 99999999:1 2000:1")]).unwrap()
        else {
            panic!()
        };
        assert_near(
            found,
            intercept + effects[0].weights[0] * written.parse::<f64>().unwrap(),
            1e-12,
        );
    }
}

#[test]
fn a_bad_libsvm_line_gets_its_number_and_its_cause() {
    for (line, cause) in [
        ("1 1:1 2", "index:value"),
        ("1 1:1 2:", "finite number"),
        ("1 1:1 2:0,5", "decimal point"),
        ("1 1:1 2:nan 3:1 4:1", "finite number"),
        ("1 1:1 -2:1", "whole number"),
        ("1 1:1 4294967296:1", "whole number"),
        ("1 3:1 2:1 3:2", "index 3 twice"),
        ("1,2 1:1 2:1", "several labels"),
    ] {
        let good = "1 1:0.5 2:1\n0 2:1 3:0.25\n";
        assert_names(read(format!("{good}\n{line}\n{good}")), &["line 4", cause]);
        assert_names(read(format!("{line}\n{good}")), &["line 1", cause]);
    }
    // A time of day is no pair.
    assert_eq!(read("day time\n1 12:30\n2 13:45\n3 9:10\n").unwrap().columns(), ["day", "time"]);
    for table in [
        "1 12:30\n2 09:45\n",
        "1 12:30 4.5\n2 13:45 6\n",
        "3,2020-01-01 12:30\n4,2020-01-02 13:45\n",
    ] {
        assert_eq!(read(table).unwrap().columns()[0], "column 1");
    }
}

#[test]
fn each_of_thousands_of_categories_gets_its_own_weight() {
    let mut random = Random::new(3);
    let effects = Vec::from_iter((0..2500).map(|_| normal(&mut random)));
    let text = csv("colour,size,y", 25_000, |_| {
        let (colour, size) = (random.below(2500), normal(&mut random));
        format!("shade {colour},{size},{}", effects[colour] + size)
    });
    let columns = rosenblatt::ColumnOptions { group: rosenblatt::Pick::None, ..Default::default() };
    // The commonest 1,000 would explain about half of the colours' part.
    let fit = train(&text, &Settings { columns, ..linear() });
    assert!(fit.scores.headline() > 0.97 && fit.importance.len() == 2, "{}", fit.scores.headline());
    let new = read("colour,size\nshade 2499,1\nmauve,0\n").unwrap();
    let answers = fit.model().unwrap().predict(&new).unwrap();
    for (answer, expected) in answers.iter().zip([effects[2499] + 1.0, 0.0]) {
        assert_near(answer.to_string().parse().unwrap(), expected, 0.3);
    }
}
