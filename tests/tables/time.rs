//! Time is two questions: other rows of the same period, and later ones.

use rosenblatt::{Fit, Random, Settings, report};

use crate::{assert_near, assert_notice, csv, date, linear, normal, read, score_on, train};

/// Rows from these `months`, each of which has a level of its own. That gives 4 of the target's variance of 5.09.
fn by_month(header: &str, months: std::ops::Range<usize>, seed: u64) -> String {
    let mut random = Random::new(seed);
    csv(&format!("{header},x,y"), 2000, |_| {
        let (month, day, x) =
            (months.start + random.below(months.len()), 1 + random.below(28), normal(&mut random));
        let y = 2.0 * normal(&mut Random::new(500 + month as u64)) + x + 0.3 * normal(&mut random);
        let between = if header == "date" { '-' } else { ',' };
        format!(
            "{}{between}{:02}{between}{day:02},{x:.3},{y:.3}",
            2016 + month / 12,
            1 + month % 12
        )
    })
}

#[test]
fn one_model_knows_its_own_months_and_is_not_misled_about_later_ones() {
    for header in ["year,month,day", "date"] {
        let fit = train(&by_month(header, 0..36, 1), &Settings::default());
        let same = score_on(&fit, &by_month(header, 0..36, 2));
        assert!(same > 0.95, "{header}: {same}");
        assert_near(fit.same_period.as_ref().unwrap().headline(), same, 0.02);
        // Only x can be known of them, which explains a fifth.
        let later = score_on(&fit, &by_month(header, 36..300, 3));
        assert!(later > 0.0, "{header}: {later}");
    }
}

/// A year of rows whose level is `level` of the day, and what a model of them gives 100 days later.
fn answer_much_later(level: fn(f64) -> f64) -> (Fit, f64) {
    let mut random = Random::new(1);
    let text = csv("date,x,y", 900, |row| {
        let x = normal(&mut random);
        format!("{},{x:.3},{:.3}", date(row / 3), level((row / 3) as f64) + x + normal(&mut random))
    });
    let fit = train(&text, &linear());
    let later = read(format!("date,x\n{},0\n", date(400))).unwrap();
    let answer = fit.model().unwrap().predict_all(&later).unwrap().answers[0];
    (fit, answer)
}

#[test]
fn a_trend_carries_on_only_where_it_helps_on_later_rows() {
    assert_near(answer_much_later(|day| day / 50.0).1, 8.0, 0.4);
    // It rises, and then falls back to its mean.
    let (fit, answer) = answer_much_later(|day| if day < 240.0 { day / 120.0 } else { 1.0 });
    assert_near(answer, 1.0, 0.3);
    assert_notice(&fit.notices, &["A trend in \"date\"", "none is carried on"]);
    assert!(!report::html(&fit, None).unwrap().contains("NaN"));
}

#[test]
fn a_date_that_means_nothing_leaves_a_rare_class_its_share() {
    for seed in 0..5 {
        let mut random = Random::new(seed);
        let text =
            csv("date,fraud", 5000, |row| format!("{},{}", date(row / 500), random.below(25) == 0));
        let fit = train(&text, &linear());
        let later = read(format!("date\n{}\n", date(35))).unwrap();
        let share = text.matches("true").count() as f64 / 5000.0;
        assert_near(
            fit.model().unwrap().predict_all(&later).unwrap().probabilities[1],
            share,
            0.001,
        );
        assert!(!report::html(&fit, None).unwrap().contains("NaN"));
    }
}
