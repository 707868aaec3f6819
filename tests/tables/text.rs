//! Learning from the words of a column.

use rosenblatt::{
    Cell, ColumnOptions, Model, ModelChoice, ModelKind, Prediction, Random, Role, Settings, Table,
    fit,
};

use crate::{assert_names, assert_near, assert_notice, csv, linear, normal, read, train};

const ENGLISH: [&str; 10] =
    ["lovely", "awful", "the", "parcel", "came", "on", "monday", "with", "blue", "string"];

/// Six of the last eight `words`, and somewhere the first or, if it is bad, the second.
fn review(words: [&str; 10], between: &str, is_bad: bool, random: &mut Random) -> String {
    let mut all = Vec::from_iter((0..6).map(|_| words[2 + random.below(8)]));
    all.insert(random.below(7), words[usize::from(is_bad)]);
    all.join(between)
}

fn reviews(words: [&str; 10], between: &str, count: usize) -> String {
    let mut random = Random::new(1);
    csv("review,y", count, |row| {
        format!(
            "{},{}",
            review(words, between, row % 2 == 1, &mut random),
            ["good", "bad"][row % 2]
        )
    })
}

#[test]
fn text_in_any_script_is_recognised_and_its_telling_words_found() {
    let russian = [
        "чудесно",
        "ужасно",
        "посылка",
        "пришла",
        "в",
        "понедельник",
        "синей",
        "лентой",
        "уже",
        "почта",
    ];
    let chinese = ["好", "差", "包裹", "星期", "到了", "蓝色", "绳子", "今天", "邮局", "我们"];
    // The solver takes the first three, and descent the last.
    for (words, between, count) in
        [(ENGLISH, " ", 200), (russian, " ", 200), (chinese, "", 200), (ENGLISH, " ", 5000)]
    {
        let fit = train(&reviews(words, between, count), &Settings::default());
        assert_notice(&fit.notices, &["\"review\" as text"]);
        assert!(fit.columns[0].role == Role::Text && fit.scores.headline() > 0.99, "{words:?}");
        let telling = fit.model().unwrap().telling_words(1);
        let found: Vec<_> =
            telling.iter().map(|word| (&word.towards[..], &word.word[..])).collect();
        assert_eq!(found, [("good", words[0]), ("bad", words[1])]);
    }
}

#[test]
fn inputs_are_tf_idf_as_the_model_file_describes_it() {
    let columns = ColumnOptions { text: vec!["t".into()], ..ColumnOptions::default() };
    let fit = train("t,y\na a b,1.5\nb,0\nb,0.25\n", &Settings { columns, ..Settings::default() });
    let model = fit.model().unwrap();
    let weight = |name: &str| {
        model.effects().iter().find(|effect| effect.input == format!("t: {name}")).unwrap().weights
            [0]
    };
    // Of three texts, one has "a" and all have "b".
    let (twice, rare) = (1.0 + 2f64.ln(), 1.0 + (4f64 / 2.0).ln());
    let words = [("a", twice * rare), ("b", 1.0), ("a a", rare), ("a b", rare)];
    let runs = ["[a]", "[_a]", "[a_]", "[_a_]"].map(|run| (run, twice * rare));
    let runs = [runs, ["[b]", "[_b]", "[b_]", "[_b_]"].map(|run| (run, 1.0))].concat();
    let sum = |terms: &[(&str, f64)]| {
        terms.iter().map(|&(name, value)| weight(name) * value).sum::<f64>()
            / terms.iter().map(|term| term.1 * term.1).sum::<f64>().sqrt()
    };
    let Prediction::Number(found) = model.predictor().predict(&["A  a B"]).unwrap() else {
        panic!()
    };
    assert_near(found, model.intercepts()[0] + 1.1 * sum(&words) + 0.9 * sum(&runs), 1e-9);
}

#[test]
fn text_joins_other_columns_in_a_model_that_is_saved_explained_and_bounded() {
    let mut random = Random::new(2);
    let text = csv("size,review,colour,price", 600, |row| {
        let (size, is_bad) = (normal(&mut random), random.below(2) == 1);
        let price = 50.0 + 2.0 * size - 8.0 * f64::from(is_bad)
            + [0.0, 1.0, 2.0][row % 3]
            + 0.1 * normal(&mut random);
        format!(
            "{size},{},{},{price}",
            review(ENGLISH, " ", is_bad, &mut random),
            ["red", "green", "grey"][row % 3]
        )
    });
    assert!(train(&text, &Settings::default()).scores.headline() > 0.99);
    let fit = train(&text, &crate::linear());
    assert!(fit.scores.headline() > 0.99);
    assert_eq!(
        Vec::from_iter(fit.importance.iter().map(|column| &column.column)),
        ["review", "size", "colour"]
    );
    assert!(rosenblatt::report::html(&fit, None).unwrap().contains("lovely"));

    let mut file = Vec::new();
    fit.model().unwrap().write(&mut file).unwrap();
    let model = Model::from_reader("m.json", &file[..]).unwrap();
    let new = read(
        "size,review,colour\n0,the parcel came AWFUL with blue string,red\n0,,red\n0,12,red\n",
    )
    .unwrap();
    let Prediction::Number(price) = model.predict(&new).unwrap()[0] else { panic!() };
    assert_near(price, 42.0, 0.5);
    let row = [Cell::Number(0.0), "the parcel came awful with blue string".into(), "red".into()];
    assert_eq!(model.predictor().predict(&row).unwrap(), Prediction::Number(price));
    let (why, interval) =
        (&model.explain(&new).unwrap()[0], model.intervals(&new, 0.9).unwrap()[0]);
    assert_near(why.effects[1], -4.0, 0.6);
    assert_near(why.effects[2], -1.0, 0.1);
    assert!(interval.lower < price && interval.upper - interval.lower < 2.0);
}

#[test]
fn text_that_says_nothing_spoils_no_network_and_can_be_kept_out_of_the_file() {
    let mut random = Random::new(3);
    let text = csv("a,b,review,y", 300, |_| {
        let (a, b) = (normal(&mut random), normal(&mut random));
        format!("{a},{b},{},{}", review(ENGLISH, " ", false, &mut random), a * b > 0.0)
    });
    let with_text = train(&text, &Settings::default());
    assert!(with_text.kind == ModelKind::Network && with_text.scores.headline() > 0.9);
    let mut without = Settings::default();
    without.columns.ignore = vec!["review".into()];
    let (fit, mut file) = (train(&text, &without), Vec::new());
    assert!(fit.kind == ModelKind::Network && fit.columns[2].role == Role::Ignored);
    fit.model().unwrap().write(&mut file).unwrap();
    assert!(!String::from_utf8(file).unwrap().contains("parcel"));
    let only_text = read(reviews(ENGLISH, " ", 50)).unwrap();
    assert_names(
        rosenblatt::fit(
            &only_text,
            &Settings { model: ModelChoice::Network, ..Settings::default() },
        )
        .map(drop),
        &["text", "hidden"],
    );
}

#[test]
fn labels_that_are_random_score_as_guessing() {
    let mut random = Random::new(4);
    let word = |random: &mut Random| {
        String::from_iter((0..4).map(|_| char::from(b'a' + random.below(8) as u8)))
    };
    let text = csv("note,y", 3000, |_| {
        format!("{},{}", [0; 12].map(|_| word(&mut random)).join(" "), random.below(2))
    });
    assert_near(train(&text, &linear()).scores.headline(), 0.5, 0.035);
}

#[test]
fn a_last_column_of_text_is_not_taken_for_the_target() {
    let mut random = Random::new(5);
    let rows = (0..100).map(|row| {
        [["ham", "spam"][row % 2].to_owned(), review(ENGLISH, " ", row % 2 == 1, &mut random)]
    });
    let fit =
        fit(&Table::from_rows(["kind", "message"], rows).unwrap(), &Settings::default()).unwrap();
    assert!(fit.target == "kind" && fit.scores.headline() > 0.95);
}

#[test]
fn emoji_are_words_and_marks_stay_with_their_letters() {
    let telling = |good: &str, bad: &str| {
        let rows = csv("text,label", 200, |row| {
            let (word, label) = if row % 2 == 0 { (good, "good") } else { (bad, "bad") };
            format!("parcel{} came {word} today{},{label}", row % 7, row % 31)
        });
        let fit = train(&rows, &linear());
        Vec::from_iter(
            fit.model().unwrap().telling_words(1).into_iter().map(|telling| telling.word),
        )
    };
    let [good, bad] = &telling("👍", "👎")[..] else { panic!("a word for each class") };
    assert!(good.contains('👍') && bad.contains('👎'), "{good} and {bad}");
    let [good, bad] = &telling("ดี", "ชั่")[..] else { panic!("a word for each class") };
    assert!(good.contains("ดี") && bad.contains("ชั่"), "{good} and {bad}");
}
