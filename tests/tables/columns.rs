//! What each column is taken for.

use rosenblatt::{ColumnOptions, Fit, Matching, Random, Role, Settings, Task, fit};

use crate::{assert_names, assert_near, assert_notice, briefly, csv, normal, read, train};

/// 100 rows, sorted by class, with a real feature and a column called `name`.
fn with_column(name: &str, mut cell: impl FnMut(usize) -> String) -> String {
    let mut random = Random::new(1);
    csv(&format!("{name},x,y"), 100, |row| {
        format!("{},{:.2},{}", cell(row), normal(&mut random), ["no", "yes"][row / 50])
    })
}

fn with(columns: ColumnOptions) -> Settings {
    Settings { columns, ..briefly() }
}

fn inputs(fit: &Fit) -> Vec<String> {
    fit.model().unwrap().effects().into_iter().map(|effect| effect.input).collect()
}

#[test]
fn columns_that_would_mislead_are_left_out_unless_kept() {
    type Case = (&'static str, fn(usize) -> String, &'static str);
    let cases: [Case; 8] = [
        ("", |row| (row + 1).to_string(), "numbers the rows"),
        ("n", |row| row.to_string(), "numbers the rows"),
        ("CustomerId", |row| (row * 7919 % 1000).to_string(), "an id"),
        ("name", |row| format!("person {row}"), "short text"),
        (
            "ticket",
            |row| format!("{}{}", ["", "", "PC "][row % 3], 17000 + row * 7919 % 1000),
            "short text",
        ),
        ("same", |_| "7".into(), "the same"),
        ("blank", |_| String::new(), "empty"),
        ("alive", |row| ["False", "True"][row / 50].into(), "re-spells"),
    ];
    for (name, cell, reason) in cases {
        let text = with_column(name, cell);
        let fit = train(&text, &briefly());
        assert_eq!(inputs(&fit), ["x"], "{name}");
        assert_notice(&fit.notices, &["Left out", reason, "`keep`"]);
        let kept =
            train(&text, &with(ColumnOptions { keep: vec!["1".into()], ..Default::default() }));
        assert_ne!(kept.columns[0].role, Role::Ignored, "{name}");
    }
    let headless = with_column("id", |row| (1_000_025 + row * 7919 % 100_000).to_string());
    assert_eq!(
        train(headless.split_once('\n').unwrap().1, &briefly()).columns[0].role,
        Role::Ignored
    );
}

#[test]
fn real_features_that_look_like_those_are_kept() {
    let role = |text: &str| train(text, &briefly()).columns[0].role;
    assert_eq!(role(&csv("x,y", 100, |row| format!("{},{}", row + 1, 2 * row))), Role::Numeric);
    assert_eq!(role(&csv("x,y", 100, |row| format!("{},{}", row + 1, row / 50))), Role::Numeric);
    assert_eq!(
        role(&csv("dose,z,y", 100, |row| format!("{},{},{}", row + 1, row % 7, row + row % 7 * 3))),
        Role::Numeric
    );
    assert_eq!(role(&with_column("year", |row| (1920 + row).to_string())), Role::Numeric);
    assert_eq!(role(&with_column("paid", |row| (row * 7919 % 100_000).to_string())), Role::Numeric);
}

#[test]
fn a_truth_table_loses_nothing() {
    for (text, answers) in
        [("0 0 0\n0 1 0\n1 0 0\n1 1 1\n", "0001"), ("a,b,y\nF,F,F\nF,T,F\nT,F,T\nT,T,T\n", "FFTT")]
    {
        let fit = train(text, &Settings::default());
        assert_eq!((fit.rows, fit.validation.as_ref()), (4, None));
        assert!(fit.columns.iter().all(|column| column.role != Role::Ignored));
        let table = read(text).unwrap();
        let predictions = fit.model().unwrap().predict(&table).unwrap();
        assert_eq!(predictions.iter().map(ToString::to_string).collect::<String>(), answers);
    }
}

#[test]
fn text_is_one_hot_with_rare_values_pooled_and_codes_are_text() {
    let colour = |row: usize| match row {
        0 | 1 => format!("odd{row}"),
        _ => ["red", "RED ", "blue", ""][row % 4].to_owned(),
    };
    let text = csv("colour,zip,y", 400, |row| {
        format!("{},{},{}", colour(row), ["01234", "1234", "90210"][row % 3], row / 200)
    });
    let kept =
        train(&text, &with(ColumnOptions { keep: vec!["colour".into()], ..Default::default() }));
    assert!(inputs(&kept).contains(&"colour = odd0".into()));
    let fit = train(&text, &briefly());
    let expected = [
        "colour = (missing)",
        "colour = blue",
        "colour = red",
        "colour = (rare)",
        "zip = 01234",
        "zip = 1234",
        "zip = 90210",
    ];
    assert_eq!(inputs(&fit), expected);
    assert_notice(&fit.notices, &["Pooled 2 rare values", "colour"]);
    assert_notice(&fit.notices, &["zip", "leading zeros", "`numeric`"]);
}

#[test]
fn a_stray_word_is_never_silently_a_category_or_a_zero() {
    let weights = |stray: &'static str| {
        with_column(
            "weight",
            move |row| if row == 6 { stray.into() } else { (50 + row % 20).to_string() },
        )
    };
    assert_names(
        fit(&read(weights("1O.5")).unwrap(), &briefly()),
        &["t.csv, line 8, column \"weight\"", "\"1O.5\"", "`numeric`"],
    );

    let lenient = train(
        &weights("heavy"),
        &with(ColumnOptions { numeric: vec!["WEIGHT".into()], ..Default::default() }),
    );
    assert_notice(&lenient.notices, &["1 word", "\"heavy\"", "line 8"]);
    for missing in ["", "NA", "?", "n/a", "-", "None", "heavy", "-999"] {
        let fit = train(&weights(missing), &briefly());
        assert_eq!(fit.model().unwrap().layers(), lenient.model().unwrap().layers(), "{missing}");
    }
    // A missing value stands for the mean of the others.
    let mut predictor = lenient.model().unwrap().predictor();
    let mean = ((0..100).map(|row| 50 + row % 20).sum::<i32>() - 56) as f64 / 99.0;
    let mut chance = |weight: f64| match predictor.predict(&[weight, 1.0]).unwrap() {
        rosenblatt::Prediction::Class { probabilities, .. } => probabilities[1],
        other => panic!("{other:?}"),
    };
    assert_near(chance(f64::NAN), chance(mean), 1e-12);

    let levels =
        train(&with_column("children", |row| ["0", "1", "2", "3+"][row % 4].into()), &briefly());
    assert_eq!(levels.columns[0].role, Role::Categorical);
    assert_notice(&levels.notices, &["\"3+\"", "line 5", "`numeric`"]);
}

#[test]
fn spellings_of_one_label_are_one_class_and_unlabelled_rows_are_counted() {
    let labels = ["Café", "Cafe\u{301}", " CAFÉ.", "none", "None.", "", "NA"];
    let text = csv("x,y", 70, |row| format!("{},{}", row % 9, labels[row % 7])) + "Total of all,\n";
    let fit = train(&text, &briefly());
    assert_eq!((fit.classes.clone(), fit.rows), (vec!["Café".to_owned(), "none".into()], 50));
    assert_notice(&fit.notices, &["\"CAFÉ.\"", "one class", "`matching: exact`"]);
    assert_notice(&fit.notices, &["21 rows with no label"]);
    let exact =
        train(&text, &with(ColumnOptions { matching: Matching::Exact, ..Default::default() }));
    assert_eq!(exact.classes, ["CAFÉ.", "Café", "None.", "none"]);
}

#[test]
fn the_task_and_the_positive_class_are_inferred_and_can_be_overruled() {
    let target =
        |cell: fn(usize) -> String| csv("x,y", 60, |row| format!("{}.5,{}", row % 9, cell(row)));
    assert_eq!(train(&target(|row| ["10", "9"][row % 2].into()), &briefly()).classes, ["9", "10"]);
    assert_eq!(
        train(&target(|row| ["-1", "+1"][row / 30].into()), &briefly()).classes,
        ["-1", "+1"]
    );
    assert_eq!(
        train(&target(|row| ["0.0", "1.0"][row / 30].into()), &briefly()).classes,
        ["0.0", "1.0"]
    );
    assert_eq!(train(&target(|row| (row % 20).to_string()), &briefly()).task, Task::Classification);
    assert_eq!(train(&target(|row| (row % 21).to_string()), &briefly()).task, Task::Regression);

    let grades = target(|row| (row % 2).to_string());
    assert_eq!(
        train(&grades, &with(ColumnOptions { positive: Some("0".into()), ..Default::default() }))
            .classes,
        ["1", "0"]
    );
    assert_eq!(
        train(&grades, &with(ColumnOptions { task: Some(Task::Regression), ..Default::default() }))
            .task,
        Task::Regression
    );
    assert_names(
        fit(&read(&grades).unwrap(), &Settings::target("z")),
        &["no column \"z\"", "\"x\", \"y\""],
    );
    let stray = target(|row| if row == 3 { "3.S".into() } else { format!("{row}.5") });
    assert_names(fit(&read(stray).unwrap(), &briefly()), &["line 5", "\"3.S\""]);
}

#[test]
fn a_name_wins_over_a_position() {
    let fit = train(
        "3,b,c\n1,0.5,x\n0,0.7,y\n",
        &with(ColumnOptions { target: Some("3".into()), ..Default::default() }),
    );
    assert_eq!(fit.target, "3");
}

#[test]
fn notes_of_one_kind_are_said_once() {
    let text = csv("a,b,c,d,y", 600, |row| {
        let colour = if row < 4 { format!("rare{row}") } else { ["red", "blue"][row % 2].into() };
        format!("{colour},{}{colour},0{},0{},{}", row % 3, row % 5, row % 7, row % 11 < 5)
    });
    let fit = train(&text, &briefly());
    assert_notice(&fit.notices, &["Pooled the rare values of \"a\", \"b\" (`keep` overrules)"]);
    assert_notice(&fit.notices, &["Took \"c\", \"d\" as categories"]);
    assert_eq!(
        fit.notices
            .iter()
            .filter(|notice| notice.contains("\"b\"") || notice.contains("\"d\""))
            .count(),
        2
    );
}
