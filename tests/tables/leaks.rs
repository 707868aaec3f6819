//! Columns that give the target away, and tables that only look as if they had some.

use rosenblatt::{ColumnOptions, Diagnosis, Random, Role, Settings, Verdict};

use crate::{IRIS, assert_notice, csv, linear, normal, train};

/// 800 rows, each of which `line` makes from a generator and a normal number.
fn table(header: &str, line: impl Fn(&mut Random, f64) -> String) -> String {
    let mut random = Random::new(1);
    csv(header, 800, |_| {
        let x = normal(&mut random);
        line(&mut random, x)
    })
}

#[track_caller]
fn assert_leak(text: &str, words: &str) -> Diagnosis {
    let diagnosis = train(text, &linear()).diagnosis;
    assert_eq!(diagnosis.verdict, Verdict::SuspectData, "{diagnosis}");
    assert!(diagnosis.explanation.contains(words), "{diagnosis}");
    diagnosis
}

#[track_caller]
fn assert_no_leak(text: &str) {
    let diagnosis = train(text, &linear()).diagnosis;
    assert_ne!(diagnosis.verdict, Verdict::SuspectData, "{diagnosis}");
}

#[test]
fn a_blank_date_is_named_and_the_advice_settles_it_either_way() {
    let text = table("closed on,x,left", |random, x| match x + normal(random) > 0.8 {
        true => format!("2020-{:02}-{:02},{x:.2},yes", 1 + random.below(12), 1 + random.below(28)),
        false => format!(",{x:.2},no"),
    });
    let advice = assert_leak(&text, "Whether \"closed on\" is blank").advice;
    let named = vec![advice.mentions().next().unwrap().value.clone().unwrap()];
    let ignoring = ColumnOptions { ignore: named.clone(), ..Default::default() };
    for columns in [ignoring, ColumnOptions { keep: named, ..Default::default() }] {
        assert_eq!(
            train(&text, &Settings { columns, ..linear() }).diagnosis.verdict,
            Verdict::GoodFit
        );
    }
}

#[test]
fn flags_for_the_causes_of_a_rare_failure_are_named() {
    let text = table("heat,worn,jammed,burnt,failed", |random, x| {
        let flags = [0; 3].map(|_| u8::from(random.below(30) == 0));
        let failed = flags.contains(&1) || random.below(500) == 0;
        format!("{x:.2},{},{},{},{failed}", flags[0], flags[1], flags[2])
    });
    assert_leak(&text, "\"worn\", \"jammed\", \"burnt\" give");
}

#[test]
fn a_total_with_its_average_gives_the_count_away() {
    let text = table("paid,each,x,orders", |random, x| {
        let (orders, each) = (1 + random.below(8), 200 + random.below(2000));
        format!("{},{each},{x:.2},{orders}", orders * each)
    });
    assert_leak(&text, "ratio of \"paid\", \"each\"");
}

#[test]
fn copies_parts_and_thresholds_are_leaks() {
    let with_noise = |line: fn(f64, f64, f64) -> String| {
        table("a,b,x,y", move |random, x| line(x, normal(random), normal(random)))
    };
    assert_leak(
        &with_noise(|x, e, f| format!("{},{f},{x},{}", 3.0 * (x + e) + 0.2 * f, x + e)),
        "\"a\" alone",
    );
    assert_leak(&with_noise(|x, e, f| format!("{e},{f},{x},{}", e + f)), "The sum of \"a\", \"b\"");
    assert_leak(&with_noise(|x, e, f| format!("{e},{f},{x},{}", f > 0.3)), "\"b\" alone");
    assert_leak(
        &with_noise(|x, e, f| format!("{},{f},{x},{}", x + e, (x + e).exp())),
        "\"a\" alone",
    );
    assert_no_leak(&with_noise(|x, e, f| {
        format!("{e},{f},{x},{}", e + f + 0.05 * (40.0 * x).sin())
    }));
}

#[test]
fn row_numbers_that_pandas_stored_do_not_tell_the_class() {
    let text = |name: &str| {
        table(&format!("x,{name},kind"), |random, x| {
            let number = random.below(1_000_000);
            format!("{x:.2},{number},{}", if number < 500_000 { "p" } else { "q" })
        })
    };
    assert_eq!(train(&text("__index_level_0__"), &linear()).columns[1].role, Role::Ignored);
    assert_leak(&text("k"), "\"k\" alone");
}

#[test]
fn iris_a_truth_table_and_a_law_are_no_leaks() {
    assert_no_leak(IRIS);
    let two_species = Vec::from_iter(IRIS.lines().take(101));
    assert_no_leak(&two_species.join("\n"));
    let lengths =
        two_species.iter().map(|line| Vec::from_iter(line.split(',').step_by(2)).join(",") + "\n");
    assert_no_leak(&String::from_iter(lengths));
    assert_no_leak(&csv("a,b,c,d,e,y", 32, |row| {
        format!(
            "{},{},{},{},{},{}",
            row & 1,
            row >> 1 & 1,
            row >> 2 & 1,
            row >> 3 & 1,
            row >> 4,
            row & 3 == 3
        )
    }));
    let ohm = table("volts,ohms,room,amperes", |random, x| {
        let [volts, ohms] = [0; 2].map(|_| random.uniform(1.0, 9.0));
        format!("{volts},{ohms},{x:.2},{}", volts / ohms)
    });
    assert_no_leak(&ohm);
    assert_notice(&train(&ohm, &linear()).notices, &["ratio of \"volts\", \"ohms\""]);
    let mixed = table("a,b,y", |random, a| {
        let b = normal(random);
        format!("{a},{b},{}", a - 3.0 * b)
    });
    assert_no_leak(&mixed);
    assert_notice(
        &train(&mixed, &linear()).notices,
        &["sum of \"a\", \"b\" gives the target away"],
    );
}
