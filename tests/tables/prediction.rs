//! Using a model on new files.

use rosenblatt::{
    Backend, ColumnOptions, Model, Notice, PredictOptions, Prediction, Result, Settings, Task,
};

use crate::{IRIS, assert_names, assert_near, assert_notice, briefly, csv, linear, read, train};

/// The output and the notices.
fn predict(model: &Model, text: &str, with: &[&str]) -> Result<(String, Vec<Notice>)> {
    let options = PredictOptions {
        with: with.iter().map(|&name| name.into()).collect(),
        escape_controls: true,
        ..Default::default()
    };
    let mut output = Vec::new();
    let notices = model.predict_csv("new.csv", text.as_bytes(), &options, &mut output)?;
    Ok((String::from_utf8(output).unwrap(), notices))
}

fn fruit() -> Model {
    Model::load("tests/fixtures/model-v1.json").unwrap()
}

#[test]
fn columns_are_matched_by_name_or_else_by_position() {
    // The scores are 0 and -ln 3, to within f32.
    let expected = "prediction,p_Apple,p_plum\nApple,0.5,0.5\nApple,0.75,0.25\n";
    for text in [
        "weight,colour\n9,red\n6.802775423,red\n",
        "extra;COLOUR;fruit; Weight\nx;Red;?;9\ny;red.;?;6,802775423\n",
        "9,red\n6.802775423,red\n",
        "1,9,red\n2,6.802775423,red\n",
        "1,9,red,plum\n2,6.802775423,red,plum\n",
    ] {
        assert_eq!(predict(&fruit(), text, &[]).unwrap().0, expected, "{text}");
    }
    assert_names(
        predict(&fruit(), "weight,color\n9,red\n", &[]),
        &["new.csv", "needs \"colour\"", "\"color\""],
    );
    assert_names(predict(&fruit(), "1,2,3,4,5\n", &[]), &["by position", "not 5"]);
    assert_names(
        predict(&fruit(), "weight,colour\n9,red\nheavy,red\n", &[]),
        &["new.csv, line 3, column \"weight\"", "\"heavy\""],
    );
    assert_names(predict(&fruit(), "weight,colour\n", &[]), &["no row of data"]);
    assert_names(fruit().predictor().predict(&[1.0]), &["2 values", "\"colour\""]);
    assert_names(fruit().predictor().predict(&[f64::INFINITY, 1.0]), &["\"weight\"", "inf"]);
    assert_names(
        fruit().evaluate(&read("weight,colour\n9,red\n").unwrap()),
        &["\"fruit\"", "lacks"],
    );
    assert_names(
        fruit().evaluate(&read("weight,colour,fruit\n9,red,fig\n").unwrap()),
        &["line 2", "\"fig\"", "classes"],
    );
}

#[test]
fn unseen_categories_are_counted() {
    let (_, notices) =
        predict(&fruit(), "weight,colour\n9,teal\n9,pink\n9,Teal\n9,red\n", &[]).unwrap();
    assert_notice(&notices, &["2 rows", "\"colour\"", "unseen"]);
}

#[test]
fn every_row_of_a_large_file_comes_back_in_order() {
    let text = csv("id,weight,colour", 40_000, |row| format!("{row:08},{},red", [0, 20][row % 2]));
    let (output, _) = predict(&fruit(), &text, &["id"]).unwrap();
    assert_eq!(output.lines().count(), 40_001);
    assert!(
        output
            .lines()
            .skip(1)
            .enumerate()
            .all(|(row, line)| line
                .starts_with(&format!("{row:08},{},", ["Apple", "plum"][row % 2])))
    );
}

#[test]
fn text_from_a_file_stays_text() {
    let fit = train("x,y\n1,-1\n2,-1\n8,=1+2\n9,=1+2\n", &Settings::default());
    let notes = ["@SUM(A1)", "+1", "-2.5e3", "-A1", "\x1b[31mred", "\"a,\"\"b\"\"\""];
    let (output, _) = predict(
        fit.model().unwrap(),
        &csv("=note,x", 6, |row| format!("{},{}", notes[row], [9, 1][row % 2])),
        &["=note"],
    )
    .unwrap();
    let starts = [
        "'=note,prediction,p_-1,p_=1+2",
        "'@SUM(A1),'=1+2,",
        "+1,-1,",
        "-2.5e3,'=1+2,",
        "'-A1,-1,",
        "\\u{1b}[31mred,'=1+2,",
        "\"a,\"\"b\"\"\",-1,",
    ];
    assert_eq!(output.lines().count(), starts.len());
    output.lines().zip(starts).for_each(|(line, start)| assert!(line.starts_with(start), "{line}"));
}

#[test]
fn a_model_trained_on_any_backend_predicts_on_any_other() {
    let mut backends = vec![Backend::native(), Backend::ndarray(), Backend::flex()];
    backends.extend(cfg!(feature = "wgpu").then(|| Backend::wgpu().unwrap()));
    let table = read(IRIS).unwrap();
    let chances = |model: &Model| {
        let of = |prediction| {
            if let Prediction::Class { probabilities, .. } = prediction {
                probabilities
            } else {
                panic!()
            }
        };
        model.predict(&table).unwrap().into_iter().flat_map(of).collect::<Vec<f64>>()
    };
    let mut expected = None;
    for trained_on in &backends {
        let mut file = Vec::new();
        train(IRIS, &Settings { backend: trained_on.clone(), ..briefly() })
            .model()
            .unwrap()
            .write(&mut file)
            .unwrap();
        for backend in &backends {
            let found = chances(&Model::from_reader("m", &file[..]).unwrap().with_backend(backend));
            let expected: &Vec<f64> = expected.get_or_insert_with(|| found.clone());
            found
                .iter()
                .zip(expected)
                .for_each(|(&found, &expected)| assert_near(found, expected, 1e-4));
        }
    }
}

#[test]
fn a_model_is_shared_between_threads() {
    let model = fruit();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                assert_eq!(
                    model.predict(&read("weight,colour\n20,red\n").unwrap()).unwrap()[0]
                        .to_string(),
                    "plum"
                )
            });
        }
    });
}

#[test]
fn an_unseen_category_counts_as_average() {
    let text = csv("shop,sales", 200, |row| {
        if row % 4 == 0 { "north,100.5" } else { "south,20.5" }.into()
    });
    let fit = train(
        &text,
        &Settings {
            columns: ColumnOptions { task: Some(Task::Regression), ..Default::default() },
            ..Settings::default()
        },
    );
    for (shop, sales) in [("north", 100.5), ("south", 20.5), ("west", 40.5)] {
        let Prediction::Number(found) = fit.model().unwrap().predictor().predict(&[shop]).unwrap()
        else {
            panic!()
        };
        assert_near(found, sales, 1.0);
    }
}

#[test]
fn what_the_model_expects_settles_how_a_small_file_is_read() {
    // The last cell is a missing colour, not a trailing separator after the weight 1.
    let (output, _) = predict(&fruit(), "1,20,\n", &[]).unwrap();
    assert!(output.contains("\nplum,"), "{output}");

    let fit = train("shade,y\ndark red,a\npale blue,b\n", &Settings::default());
    let (output, _) =
        predict(fit.model().unwrap(), "shade\npale blue\npale blue\ndark red\n", &[]).unwrap();
    assert_eq!(output.lines().skip(1).map(|line| &line[..1]).collect::<String>(), "bba");
}

#[test]
fn every_record_gets_a_row_even_if_blank_or_called_total() {
    let (output, _) = predict(&fruit(), "colour,weight\nred,9\n,\nTotal,4\n", &["weight"]).unwrap();
    let weights: Vec<_> = output.lines().filter_map(|line| line.split(',').next()).collect();
    assert_eq!(weights, ["weight", "9", "", "4"]);
}

#[test]
fn a_model_remembers_its_decimal_mark_and_names_odd_columns() {
    let fit = train(&csv("a;b;y", 50, |row| format!("{row}00,5;{};{row},25", row % 3)), &linear());
    let model = fit.model().unwrap();
    let (output, _) = predict(model, "a;b\n4.500;1\n", &[]).unwrap();
    assert_near(output.lines().nth(1).unwrap().parse().unwrap(), 45.25, 1.0);
    let (_, notices) = predict(model, "a;b\n9000000,5;\n8000000,5;\n", &[]).unwrap();
    assert_notice(&notices, &["\"a\"", "far out of its range"]);
    assert_notice(&notices, &["\"b\"", "missing in every row"]);
}

#[test]
fn probabilities_sort_as_text_in_the_order_of_their_scores() {
    // The score is (weight - 9) / 2, so this runs from -100 to 100.
    let text = csv("weight,colour", 41, |row| format!("{},red", 10 * row as i32 - 191));
    let output = predict(&fruit(), &text, &[]).unwrap().0;
    let plums: Vec<&str> =
        output.lines().skip(1).filter_map(|line| line.rsplit(',').next()).collect();
    assert_eq!(plums.len(), 41);
    assert!(plums.is_sorted_by(|a, b| a < b), "{plums:#?}");
    assert_near(plums[18].parse().unwrap(), 1.0 / (1.0 + 10f64.exp()), 1e-11);
}

#[test]
fn a_renamed_prediction_comes_without_probabilities() {
    let options = PredictOptions {
        with: vec!["id".into()],
        name: Some("Fruit".into()),
        ..Default::default()
    };
    let mut output = Vec::new();
    fruit()
        .predict_csv("new.csv", &b"id,weight,colour\n7,20,red\n"[..], &options, &mut output)
        .unwrap();
    assert_eq!(output, b"id,Fruit\n7,plum\n");
}
