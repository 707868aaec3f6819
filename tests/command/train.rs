//! What the commands print.

use std::collections::HashMap;

use crate::{Folder, IRIS};

#[test]
fn train_predict_evaluate_and_inspect_agree() {
    let folder = Folder::new();
    let summary = folder.run("train iris.csv -t SPECIES -o m.json");
    let summary = summary.expect(
        0,
        &[
            "150 rows",
            "Accuracy 9",
            "guessing gives 33.3%",
            "predicted →",
            "petal_width",
            "Verdict: good-fit",
            "m.json",
        ],
    );
    assert!(summary.stdout.lines().count() <= 40 && !summary.stdout.contains('\x1b'));
    assert!(summary.stderr.contains("--header no"));

    let predictions = folder
        .pipe(IRIS, "predict m.json - --with 5")
        .expect(0, &["species,prediction,p_setosa,"])
        .stdout;
    let is_right = |line: &&str| line.split(',').next() == line.split(',').nth(1);
    let right = predictions.lines().skip(1).filter(is_right).count();
    let scores = folder.run("evaluate m.json iris.csv --json").expect(0, &[]).json();
    assert!(right > 140);
    assert_eq!(
        (scores["rows"].as_u64(), scores["accuracy"].as_f64()),
        (Some(150), Some(right as f64 / 150.0))
    );
    folder.run("evaluate m.json iris.csv").expect(0, &["Accuracy 9", "150 rows"]);
    folder.run("inspect m.json").expect(0, &["\"species\" (3 classes)", "(intercept)"]);
    assert_eq!(folder.run("inspect m.json --json").json()["weights"][3]["input"], "petal_width");
}

#[test]
fn the_json_summary_has_its_documented_keys_on_every_backend() {
    let folder = Folder::new();
    for backend in ["native", "ndarray", "flex"] {
        let json = folder
            .run(&format!("train iris.csv --json --epochs 10 --folds 2 --backend {backend}"))
            .expect(0, &[])
            .json();
        for (key, expected) in [
            ("task", "classification"),
            ("target", "species"),
            ("backend", backend),
            ("verdict", "good-fit"),
        ] {
            assert_eq!(json[key], expected);
        }
        assert_eq!(
            (&json["rows"], &json["classes"][2], &json["columns"][4]["role"]),
            (&150.into(), &"virginica".into(), &"target".into())
        );
        assert!(
            json["validation"]["accuracy"].as_f64().unwrap() > 0.9
                && json["notices"][0].is_string()
        );
        assert!(
            ["balanced_accuracy", "log_loss", "baseline"]
                .iter()
                .all(|key| json["validation"][key].is_f64())
        );
        assert!(
            ["read", "train", "evaluate", "refit"]
                .iter()
                .all(|key| json["seconds"][key].as_f64().unwrap() > 0.0)
        );
    }
    let json = folder.run("train iris.csv --json -t petal_width").json();
    assert!(
        json["task"] == "regression"
            && json["validation"]["r2"].as_f64().unwrap() > 0.9
            && json["validation"]["rmse"].is_f64()
    );
}

fn records(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn the_textbook_command_reproduces_the_classic_iris_run() {
    let (folder, lines) = (Folder::new(), IRIS.lines().collect::<Vec<_>>());
    for (name, [a, b]) in [("train.csv", [1..41, 51..91]), ("held.csv", [41..51, 91..101])] {
        folder.write(name, &[&lines[..1], &lines[a], &lines[b]].concat().join("\n"));
    }
    let command = "train train.csv --validation held.csv --textbook --positive setosa --loss squared \
                   --init 0.1,0.15,0.2,0.25,0.3 --rate 0.1,0.8 --epochs 60 --history history.csv";
    // Without --steps the rates share one weight matrix, and with it they do not.
    for extra in ["", "--steps steps.csv"] {
        folder.run(&format!("{command} {extra}")).expect(0, &["best of 2 settings", "plateau"]);
        let (found, expected) = (
            records(&folder.read("history.csv")),
            records(include_str!("../fixtures/iris_epochs.csv")),
        );
        assert_eq!(found.len(), 120);
        compare(&found, &expected);
    }
    let steps = records(&folder.read("steps.csv"));
    assert_eq!(steps.len(), 2 * 60 * 80);
    compare(&steps[..80], &records(include_str!("../fixtures/iris_steps.csv")));
}

fn compare(found: &[HashMap<String, String>], expected: &[HashMap<String, String>]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        let tolerance = if found["rate"] == "0.8" { 1e-6 } else { 1e-9 };
        for (name, value) in expected {
            let ours = match name.as_str() {
                "train_error" => "running_cost",
                "validation_error" => "validation_cost",
                same => same,
            };
            let [ours, value] = [&found[ours], value].map(|text| text.parse::<f64>().unwrap());
            assert!(
                (ours - value).abs() <= tolerance * value.abs(),
                "{name} is {ours}, not {value}, in {found:?}"
            );
        }
    }
}

#[test]
fn a_run_that_diverges_explains_itself_and_saves_no_model() {
    let folder = Folder::new();
    let command =
        "train iris.csv -t 1 --rate 10 --schedule constant --clip 0 -o m.json --report r.html";
    assert!(
        folder.run(command).expect(1, &["diverged", "--rate"]).stdout.contains("Verdict: diverged")
    );
    assert_eq!(
        folder.run(&format!("{command} --json")).expect(1, &[]).json()["verdict"],
        "diverged"
    );
    assert!(!folder.path("m.json").exists() && folder.read("r.html").contains("Verdict: diverged"));
}

#[test]
fn bad_usage_exits_with_2_and_bad_data_with_1() {
    let folder = Folder::new();
    folder.run("train iris.csv --backend cuda").expect(2, &["native, ndarray, flex or wgpu"]);
    folder.run("train iris.csv --rate -1").expect(2, &["--rate"]);
    folder.run("train iris.csv --validation 1.5").expect(2, &["--validation"]);
    folder.run("train iris.csv -t colour").expect(2, &["no column \"colour\"", "\"species\""]);
    folder.run("train missing.csv").expect(1, &["missing.csv"]);
    folder.pipe("a,y\n1,x\n2\n", "train -").expect(1, &["standard input, line 3"]);
    folder.run("predict iris.csv iris.csv").expect(1, &["not a rosenblatt model"]);
}

#[test]
#[cfg(not(feature = "wgpu"))]
fn wgpu_says_how_to_build_it_in() {
    Folder::new().run("train iris.csv --backend wgpu").expect(2, &["--features wgpu"]);
}

#[test]
#[cfg(feature = "wgpu")]
fn wgpu_is_f32_only_and_says_so() {
    let folder = Folder::new();
    folder
        .run("train iris.csv --backend wgpu --precision f64")
        .expect(2, &["wgpu backend has no f64"]);
    let textbook = folder.pipe(
        "0 0 0\n0 1 0\n1 0 0\n1 1 1\n",
        "train - --backend wgpu --textbook --loss perceptron",
    );
    assert!(textbook.expect(0, &["wgpu (f32)", "Accuracy 100.0%"]).stderr.contains("uses f32"));
}

#[test]
fn help_version_and_completions() {
    let folder = Folder::new();
    folder.run("--help").expect(0, &["Examples:"]);
    folder.run("train --help").expect(0, &["Examples:", "--textbook"]);
    folder.run("--version").expect(0, &[env!("CARGO_PKG_VERSION")]);
    folder.run("completions bash").expect(0, &["--textbook"]);
}

#[test]
fn text_from_a_file_stays_text_in_the_terminal_and_in_the_report() {
    let folder = Folder::new();
    let hostile = IRIS
        .replace("setosa", "<script>\x1b[2J\u{9b}</script>")
        .replace("petal_length", "<img src=x>\x07")
        .replace("sepal_width", "</svg>&");
    folder.write("t.csv", &hostile);
    for command in [
        "train t.csv -o m.json --epochs 2 --rate 0.1,1 --ignore 1,4 --report r.html",
        "train t.csv --epochs 2 --json",
        "train t.csv -t nothing",
        "predict m.json t.csv --with species",
        "evaluate m.json t.csv",
        "inspect m.json",
        "inspect m.json --json",
    ] {
        let outcome = folder.run(command);
        let printed = outcome.stdout + &outcome.stderr;
        assert!(printed.contains("<script>") || printed.contains("<img"), "{command}: {printed}");
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{command}: {printed:?}");
    }
    let page = folder.read("r.html");
    assert!(
        !["<script", "<img", "</svg>&", "\x1b", "src=\"", "href="]
            .iter()
            .any(|raw| page.contains(raw))
    );
    for part in [
        "&lt;script&gt;",
        "Verdict",
        "Every setting",
        "Decision boundary",
        "Confusion matrix",
        "Weights",
        "matmul",
        "rosenblatt train t.csv -o m.json",
    ] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn the_report_has_a_roc_curve_for_two_classes_and_a_scatter_plot_for_numbers() {
    let folder = Folder::new();
    folder.write("two.csv", &IRIS.replace("setosa", "virginica"));
    for (arguments, picture) in [
        ("two.csv --hidden 4", "ROC curve"),
        ("iris.csv -t 1", "Predicted against actual"),
        ("iris.csv -t 1 --ignore 2,3,5", "petal_width"),
    ] {
        folder
            .run(&format!("train {arguments} --epochs 3 --validation 0.3 --report r.html"))
            .expect(0, &[]);
        let page = folder.read("r.html");
        assert!(page.contains(picture) && !page.contains("NaN"), "{arguments}");
    }
}

#[test]
fn the_summary_report_and_inspection_know_the_network() {
    let folder = Folder::new();
    let rows: String = (0..120)
        .map(|row| {
            let [a, b, c] = [7, 11, 13].map(|step| f64::from(row * step % 31) - 15.0);
            format!("{a},{b},{c},{}\n", a * a + f64::from(row) / 100.0)
        })
        .collect();
    folder.write("curve.csv", &format!("a,b,c,y\n{rows}"));
    folder
        .run("train curve.csv -o m.json --report r.html --history h.csv")
        .expect(0, &["Kept the network", "RMSE"]);
    assert!(folder.read("r.html").contains("Kept the network"));
    assert!(folder.read("h.csv").lines().count() > 50);
    folder.run("inspect m.json").expect(0, &["networks", "what drives it"]);
    assert_eq!(folder.run("inspect m.json --json").json()["model"], "network");

    let linear = folder.run("train curve.csv --model linear --json").json();
    assert_eq!((&linear["model"], &linear["verdict"]), (&"linear".into(), &"underfitting".into()));
    assert!(linear["advice"].as_str().unwrap().contains("--model auto"));
}

#[test]
fn the_report_draws_what_suits_the_table() {
    let folder = Folder::new();
    let table = |header: &str, line: fn(u32) -> String| {
        format!("{header}\n{}", (0..200).map(|row| line(row) + "\n").collect::<String>())
    };
    let cases: [(String, &[&str]); 3] = [
        (
            table("x,y", |row| format!("{},{}", row * 7 % 200, (row * 7 % 200) * 3 + row % 5)),
            &["The fit", "Residuals"],
        ),
        (
            table("a,b,y", |row| {
                format!("{},{},{}", row * 7 % 50, row % 3, row * 7 % 50 + row % 11 * 2 > 45)
            }),
            &["What drives it", "Where to cut", "Calibration"],
        ),
        (
            table("date,b,y", |row| {
                format!("{},{},{}", 44_000 + row, row % 3, row + row % 3 * 20 + row % 4)
            }),
            &["Over time", "2020-11-25"],
        ),
    ];
    for (index, (text, _)) in cases.iter().enumerate() {
        folder.pipe(text, "train - --model linear --series none --report r.html").expect(0, &[]);
        let page = folder.read("r.html");
        assert!(cases[index].1.iter().all(|heading| page.contains(heading)), "{index}");
        assert!(
            cases
                .iter()
                .enumerate()
                .all(|(other, case)| other == index || other == 1 || !page.contains(case.1[0]))
        );
    }
}

#[test]
fn the_summary_fits_on_one_screen() {
    for classes in [2, 6, 30] {
        let row = |row: u32| {
            (1..9).map(|column| format!("{},", row * (2 * column + 5) % 97)).collect::<String>()
                + &format!("c{}\n", (row * 7 % 97 + row % 13) * classes / 110)
        };
        let summary = Folder::new().pipe(
            &(0..400).map(row).collect::<String>(),
            "train - --model linear --header no --group none",
        );
        let summary = summary.expect(0, &["what drives it (top 5 of 8)"]).stdout;
        assert!(
            summary.lines().count() <= 40
                && summary.lines().all(|line| line.chars().count() <= 100),
            "{summary}"
        );
    }
}

#[test]
fn out_of_fold_predictions_are_those_that_were_scored() {
    let folder = Folder::new();
    let summary = folder.run("train iris.csv --predictions p.csv --json").expect(0, &[]).json();
    let text = folder.read("p.csv");
    assert!(text.starts_with("row,target,prediction,p_setosa,p_versicolor,p_virginica\n"));
    let rows: Vec<Vec<&str>> = text.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let mut loss = 0.0;
    for ((number, row), line) in (1..).zip(&rows).zip(IRIS.lines().skip(1)) {
        assert!(row[0] == format!("{number}") && line.ends_with(row[1]));
        loss -= row[3 + (number - 1) / 50].parse::<f64>().unwrap().ln() / 150.0;
    }
    let right = rows.iter().filter(|row| row[1] == row[2]).count();
    assert_eq!(summary["validation"]["accuracy"], right as f64 / 150.0);
    assert!((summary["validation"]["log_loss"].as_f64().unwrap() - loss).abs() < 1e-5);

    folder.write("other.csv", &IRIS.lines().take(4).collect::<Vec<_>>().join("\n"));
    folder.run("train iris.csv -t 1 --validation other.csv --predictions p.csv").expect(0, &[]);
    assert!(folder.read("p.csv").starts_with("row,target,prediction\n1,5.1,"));
    folder.run("train iris.csv --validation 0 --predictions p.csv").expect(2, &["leaves none"]);
}

#[test]
fn advice_can_be_added_to_the_command_that_gave_it() {
    let folder = Folder::new();
    let row =
        |row: i32| format!("{},{},{}\n", row % 20, row / 20, (row % 20 < 10) != (row / 20 < 10));
    folder.write("xor.csv", &format!("a,b,y\n{}", String::from_iter((0..400).map(row))));
    let mut followed = 0;
    for options in [
        "--model linear",
        "--model linear --l2 0.1",
        "--loss perceptron",
        "--init 0,0,0",
        "--validation 0",
    ] {
        let command = format!("train xor.csv {options} --json");
        let summary = folder.run(&command).expect(0, &[]).json();
        let advice = summary["advice"].as_str().unwrap_or_default();
        let words = Vec::from_iter(advice.split([' ', '(', ')']));
        let given = words
            .array_windows()
            .filter(|[flag, value]| flag.starts_with("--") && !value.is_empty());
        let added = String::from_iter(given.map(|[flag, value]| format!(" {flag} {value}")));
        followed += usize::from(!added.is_empty());
        folder.run(&format!("{command}{added}")).expect(0, &[]);
    }
    assert!(followed >= 3);
}
