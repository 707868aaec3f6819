//! Codes, slips and labels are taken for what they are.

use rosenblatt::{ColumnOptions, Prediction, Random, Settings, Task, Verdict};

use crate::{assert_near, assert_notice, briefly, csv, linear, normal, number_for, train};

/// y = 2a + noise, with some lines replaced.
fn line_with(replaced: impl Fn(usize) -> Option<&'static str>) -> String {
    let mut random = Random::new(1);
    csv("a,b,y", 200, |row| {
        let [a, b, noise] = [0; 3].map(|_| normal(&mut random));
        replaced(row)
            .map_or_else(|| format!("{a:.3},{b:.3},{:.3}", 2.0 * a + 0.5 * noise), Into::into)
    })
}

#[test]
fn a_code_for_missing_gives_the_model_that_blanks_give() {
    let coded = line_with(|row| (row % 20 == 0).then_some("-999,0.5,0.1"));
    let (fit, blank) = (train(&coded, &linear()), train(&coded.replace("-999", ""), &linear()));
    assert_notice(&fit.notices, &["-999", "10 cells", "`missing: none`"]);
    assert_eq!(fit.model().unwrap().layers(), blank.model().unwrap().layers());
    let mut predictor = fit.model().unwrap().predictor();
    assert_eq!(predictor.predict(&["-999", "1"]).unwrap(), predictor.predict(&["", "1"]).unwrap());

    let columns = ColumnOptions { missing: Some(Vec::new()), ..Default::default() };
    assert!(train(&coded, &Settings { columns, ..linear() }).scores.headline() < 0.1);
}

#[test]
fn that_a_cell_is_missing_is_learned_from() {
    let fit = train(&line_with(|row| (row % 10 == 0).then_some(",0,9")), &linear());
    let Prediction::Number(y) = fit.model().unwrap().predictor().predict(&["", "0"]).unwrap()
    else {
        panic!()
    };
    assert_near(y, 9.0, 0.6);
}

#[test]
fn one_wild_cell_is_named_and_costs_little() {
    let clean = train(&line_with(|_| None), &linear()).scores.headline();
    let feature = train(&line_with(|row| (row == 7).then_some("1,48000,2")), &linear());
    assert_notice(&feature.notices, &["line 9", "\"b\"", "48000"]);
    assert_near(feature.scores.headline(), clean, 0.01);

    let target = train(&line_with(|row| (row == 7).then_some("1,0,48000")), &linear());
    assert_notice(&target.notices, &["line 9", "\"y\"", "48000"]);
    assert_eq!(target.diagnosis.verdict, Verdict::SuspectData);
    assert_near(target.model().unwrap().effects()[0].weights[0], 2.0, 0.15);
}

fn target(name: &str, value: impl Fn(usize) -> String) -> rosenblatt::Fit {
    train(
        &csv(&format!("x,{name}"), 120, |row| format!("{}.5,{}", row * 7 % 31, value(row))),
        &briefly(),
    )
}

#[test]
fn prices_and_counts_are_numbers_but_digits_and_grades_are_classes() {
    let task = |value: fn(usize) -> usize| target("y", |row| value(row).to_string()).task;
    assert_eq!(task(|row| 150_000 + row % 13 * 25_000), Task::Regression);
    assert_eq!(task(|row| (row + 1).trailing_zeros() as usize), Task::Regression);
    assert_eq!(task(|row| row % 10), Task::Classification);
    assert_eq!(task(|row| [3, 4, 5, 5, 5, 6, 6, 6, 7, 8][row % 10]), Task::Classification);
}

#[test]
fn codes_that_look_missing_or_alike_stay_apart() {
    let classes =
        |labels: &[&str]| target("y", |row| labels[row % labels.len()].into()).classes.len();
    assert_eq!(classes(&["EU", "NA", "AS"]), 3);
    assert_eq!(classes(&["red", "NA", "green"]), 2);
    assert_eq!(classes(&["AA", "Aa", "aa"]), 3);
    assert_eq!(classes(&["yes", "Yes", "no"]), 2);
}

#[test]
fn truth_values_are_the_same_however_they_are_written() {
    let line = |row: usize| {
        format!("{},{}", ["False", "True"][row % 2], (5 * (row % 2)) as f64 + row as f64 / 1e3)
    };
    let fit = train(&csv("flag,y", 60, line), &linear());
    let mut predictor = fit.model().unwrap().predictor();
    let [no, yes] = [["False", "0", "no"], ["True", "1", "yes"]]
        .map(|spellings| spellings.map(|cell| predictor.predict(&[cell]).unwrap().to_string()));
    assert!(
        no[0] != yes[0] && [no, yes].iter().all(|same| same[0] == same[1] && same[0] == same[2])
    );
}

#[test]
fn rows_that_differ_past_the_range_of_f32_are_not_repeats() {
    let fit =
        train(&csv("x,y", 60, |row| format!("{}e100,{}", row * 7 % 61 + 1, row % 2)), &linear());
    assert!(!fit.notices.iter().any(|notice| notice.contains("repeated")), "{:?}", fit.notices);
}

#[test]
fn a_target_that_is_kept_is_taken_as_it_is_written() {
    let columns = ColumnOptions { keep: vec!["y".into()], ..ColumnOptions::default() };
    let kept = Settings { columns, ..linear() };
    for labels in [["1", "2", "99"], ["Yes", "no", "yes"], ["alt", "null", "other"]] {
        let text = csv("x,y", 60, |row| format!("{},{}", row % 7, labels[row % 3]));
        assert_eq!(train(&text, &linear()).classes.len(), 2);
        assert_eq!(train(&text, &kept).classes, labels);
    }
    let text =
        csv("x,y", 200, |row| format!("{},{}.5", row % 7, if row == 9 { 1_000_000 } else { row }));
    let mean = |settings| {
        train(&text, settings).model().unwrap().predictor().predict(&[3.0]).unwrap().to_string()
    };
    let usual = linear();
    assert_near(mean(&usual).parse().unwrap(), 100.0, 10.0);
    let kept = Settings { loss: Some(rosenblatt::Loss::Squared), ..kept };
    assert_near(mean(&kept).parse().unwrap(), 5100.0, 100.0);
}

#[test]
fn an_offset_that_training_never_saw_is_converted() {
    let rows = csv("at,y", 240, |row| {
        let hour = row * 7 % 24;
        let offset = if row < 200 { "+01:00" } else { "+02:00" };
        format!("2021-03-{:02}T{hour:02}:00:00{offset},{}.5", 1 + row / 10, hour.abs_diff(12))
    });
    let fit = train(&rows, &linear());
    let mut predictor = fit.model().unwrap().predictor();
    let mut at = |time: &str| predictor.predict(&[&*format!("2021-03-10T{time}")]).unwrap();
    for same in
        ["12:00", "11:00:00Z", "20:00:00+09:00", "06:00-0500", "16:30+05:30", "12:00:00+02:00"]
    {
        let [Prediction::Number(found), Prediction::Number(noon)] =
            [at(same), at("12:00:00+01:00")]
        else {
            panic!("y is a number")
        };
        assert_near(found, noon, 1e-6);
    }
    assert_ne!(at("20:00:00+01:00"), at("12:00:00+01:00"));
}

#[test]
fn a_code_in_the_target_is_a_value_only_if_another_column_predicts_it() {
    let fees = |is_dear: fn(usize) -> bool| {
        let line = |row: usize| {
            let tier = if row.is_multiple_of(10) { "enterprise" } else { "basic" };
            format!(
                "{tier},{},{}",
                row % 13,
                if is_dear(row) { 999.0 } else { 19.5 + (row % 13) as f64 }
            )
        };
        train(&csv("tier,x,fee", 400, line), &linear())
    };
    assert_near(
        number_for(fees(|row| row % 10 == 0).model().unwrap(), &["enterprise", "3"]),
        999.0,
        10.0,
    );
    assert_notice(&fees(|row| row % 11 == 0).notices, &["999 as missing", "37 cells"]);
}

#[test]
fn a_code_in_a_feature_is_a_value_only_if_it_continues_the_trend() {
    let has_a_code = |answer_there: f64| {
        let line = |row: usize| match row % 50 {
            0 => format!("999,{answer_there}"),
            x => format!("{x},{}", 2.0 * x as f64 + (row % 7) as f64 / 7.0),
        };
        train(&csv("x,y", 500, line), &linear())
            .notices
            .iter()
            .any(|notice| notice.contains("999 as missing"))
    };
    assert!(!has_a_code(1998.0) && has_a_code(50.0) && has_a_code(300.0));
}
