//! An id is both a feature and a question: known groups and new ones are each served, and each scored.

use rosenblatt::{ColumnOptions, Fit, Pick, Random, Role, Settings, Validation, Verdict, report};

use crate::{
    assert_near, assert_notice, csv, date, linear, normal, number_for, read, score_on, train,
};

/// A standard normal number that is the same for all rows of one `id`.
fn effect(id: usize, which: u64) -> f64 {
    normal(&mut Random::new(1000 * id as u64 + which))
}

/// `each` rows of every one of `ids`, spelled by `spell`. Of the target's variance of 10.25, the id gives 9 and `x` 1.
fn visits(
    header: &str,
    ids: std::ops::Range<usize>,
    each: usize,
    spell: fn(usize) -> String,
) -> String {
    let mut random = Random::new((ids.start + each) as u64);
    csv(&format!("{header},x,y"), ids.len() * each, |row| {
        let (id, x) = (ids.start + row % ids.len(), normal(&mut random));
        format!("{},{x:.3},{:.3}", spell(id), 3.0 * effect(id, 0) + x + 0.5 * normal(&mut random))
    })
}

fn known_and_new(fit: &Fit) -> [f64; 2] {
    [&fit.known_groups, &fit.new_groups].map(|scores| scores.as_ref().unwrap().headline())
}

/// Twenty stores by week, numbered from 1.
fn stores(weeks: std::ops::Range<usize>) -> String {
    let mut random = Random::new(weeks.start as u64);
    csv("Shop,Date,promo,sales", 20 * weeks.len(), |row| {
        let (store, week, promo) =
            (1 + row / weeks.len(), weeks.start + row % weeks.len(), random.below(2));
        let sales =
            2000.0 + 400.0 * effect(store, 0) + 60.0 * promo as f64 + 40.0 * normal(&mut random);
        format!("{store},{},{promo},{sales:.0}", date(7 * week))
    })
}

#[test]
fn stores_by_week_are_scored_for_later_weeks_and_for_a_new_store() {
    let [known, new] = known_and_new(&train(&stores(0..50), &Settings::default()));
    assert!(known > 0.95 && new < 0.2, "as a forecast, {known} {new}");

    let fit = train(&stores(0..50), &crate::row_by_row(Settings::default()));
    let [known, new] = known_and_new(&fit);
    assert!(fit.group.as_deref() == Some("Shop") && known > 0.95 && new < 0.2, "{known} {new}");
    assert_eq!((fit.scores.headline(), fit.diagnosis.verdict), (known, Verdict::GoodFit));
    assert!(score_on(&fit, &stores(50..60)) > 0.95);
    assert_eq!(fit.importance[0].column, "Shop");

    let json = serde_json::json!(fit);
    assert_eq!(
        [&json["validation_known_groups"]["r2"], &json["validation_new_groups"]["r2"]],
        [known, new]
    );
    for page in [report::summary(&fit, report::Colour::Never), report::html(&fit, None).unwrap()] {
        assert!(
            page.contains("For later rows of known values of")
                && page.contains("For new values of")
        );
    }
}

#[test]
fn ids_are_found_whatever_they_are_called_and_however_they_are_spelled() {
    let spellings: [fn(usize) -> String; 4] = [
        |id| (120_000 + id).to_string(),
        |id| Random::new(id as u64).below(900_000).to_string(),
        |id| format!("OR {}", 97_000 + id),
        |id| {
            String::from_iter([id / 26, id % 26].map(|letter| char::from(b'a' + letter as u8)))
                + "ville"
        },
    ];
    for spell in spellings {
        let fit = train(&visits("c", 0..60, 8, spell), &linear());
        assert_eq!(
            (fit.group.as_deref(), fit.columns[0].role),
            (Some("c"), Role::Group),
            "{}",
            spell(1)
        );
        let [known, new] = known_and_new(&fit);
        assert!(known > 0.9 && new < 0.3 && fit.scores.headline() == new, "{known} {new}");
        assert!(score_on(&fit, &visits("c", 0..60, 20, spell)) > 0.9);
        // The best that can be known of a new one is the mean of these 60, and its own x.
        let mean = |ids: std::ops::Range<usize>| {
            ids.clone().map(|id| 3.0 * effect(id, 0)).sum::<f64>() / ids.len() as f64
        };
        let best = (1.0 - (mean(0..60) - mean(60..2000)).powi(2)) / 10.25;
        assert_near(score_on(&fit, &visits("c", 60..2000, 1, spell)), best, 0.04);
    }
}

#[test]
fn amounts_and_few_categories_are_no_ids() {
    let mut random = Random::new(1);
    let text = csv("age,hour,kind,code,y", 1500, |_| {
        let [age, hour, kind, code] = [60, 24, 12, 80].map(|values| random.below(values));
        let y = (age as f64 / 9.0).sin()
            + (hour as f64 / 3.0).cos()
            + effect(kind, 0)
            + normal(&mut random);
        format!("{},{hour},k{kind},Q{code},{y:.3}", 18 + age)
    });
    assert_eq!(train(&text, &linear()).group, None);
}

#[test]
fn amounts_that_pile_up_are_no_ids_however_the_target_jumps() {
    let days: fn(usize) -> usize = |draw| draw.saturating_sub(40);
    let loans: fn(usize) -> usize = |draw| 500 * (draw + 1);
    for amount_of in [days, loans] {
        let mut random = Random::new(2);
        let text = csv("amount,x,y", 1500, |_| {
            let (amount, x) = (amount_of(random.below(70)), normal(&mut random));
            format!("{amount},{x:.3},{:.3}", x + effect(amount, 0) + normal(&mut random))
        });
        assert_eq!(train(&text, &linear()).group, None);
    }
}

#[test]
fn columns_that_only_identify_a_policy_earn_nothing_for_a_new_one() {
    let mut random = Random::new(1);
    let text = csv("PolicyNum,a,b,y", 600, |row| {
        let [a, b, y] = [1, 2, 3].map(|which| effect(row / 5, which));
        format!("{},{a:.2},{b:.2},{:.2}", 120_000 + row / 5, y + 0.2 * normal(&mut random))
    });
    let fit = train(&text, &Settings::default());
    let [known, new] = known_and_new(&fit);
    assert!(known > 0.85 && new < 0.1, "{known} {new}");
    assert!(
        fit.diagnosis.verdict != Verdict::GoodFit
            && fit.diagnosis.explanation.contains("known one")
    );
}

#[test]
fn nested_and_uneven_groups_are_found() {
    let mut random = Random::new(1);
    let nested = csv("MarketID,LocationID,y", 480, |row| {
        format!(
            "{},{},{:.2}",
            row / 48,
            100 + row / 4,
            3.0 * effect(row / 48, 1) + 2.0 * effect(row / 4, 2) + normal(&mut random)
        )
    });
    assert!(known_and_new(&train(&nested, &linear()))[0] > 0.8);
    let uneven = csv("patient_id,x,y", 400, |row| {
        let id = if row < 200 { 0 } else { row / 20 };
        format!(
            "{id},{:.2},{:.2}",
            normal(&mut random),
            if id == 0 { 9.0 } else { 0.0 } + normal(&mut random)
        )
    });
    let [known, new] = known_and_new(&train(&uneven, &linear()));
    assert!(known > 0.9 && new < 0.3, "{known} {new}");
}

#[test]
fn the_queries_of_a_file_for_ranking_are_groups() {
    let text = |with_queries: bool| {
        let line = |row: usize| {
            let pairs = (1..=30).map(|index| {
                format!(" {index}:{:.3}", effect(row / 10, index) + 0.05 * effect(row, 99 + index))
            });
            let query = if with_queries { format!(" qid:{}", row / 10) } else { String::new() };
            format!("{:.3}{query}{}\n", effect(row / 10, 0), String::from_iter(pairs))
        };
        String::from_iter((0..250).map(line))
    };
    let fit = train(&text(true), &linear());
    assert!(
        fit.group.as_deref() == Some("qid") && fit.target == "label" && fit.scores.headline() < 0.3
    );
    assert_eq!(score_on(&fit, &text(true)), score_on(&fit, &text(false)));
}

#[test]
fn a_wrong_nomination_costs_no_accuracy() {
    // The product acts only together with its price, which no offset for each product could follow.
    let table = |seed| {
        let mut random = Random::new(seed);
        csv("product_id,price,y", 900, |row| {
            let price = normal(&mut random);
            format!(
                "{},{price:.3},{:.3}",
                row % 12,
                2.0 * effect(row % 12, 0) * price + 0.3 * normal(&mut random)
            )
        })
    };
    let plain = Settings {
        columns: ColumnOptions { group: Pick::None, ..Default::default() },
        ..Settings::default()
    };
    let [grouped, plain] = [Settings::default(), plain].map(|settings| train(&table(1), &settings));
    assert!(grouped.group.is_some() && score_on(&plain, &table(2)) > 0.9);
    assert_near(score_on(&grouped, &table(2)), score_on(&plain, &table(2)), 0.005);
}

#[test]
fn a_row_without_an_id_is_one_of_a_new_group() {
    let text = visits("patient", 0..30, 10, |id| format!("P{id}"));
    let fit = train(&text, &linear());
    let model = fit.model().unwrap();
    let new = number_for(model, &["P999", "1"]);
    assert_eq!([number_for(model, &["1"]), number_for(model, &["", "1"])], [new; 2]);
    assert_near(number_for(model, &["P3", "1"]), 3.0 * effect(3, 0) + 1.0, 0.5);

    let mixed = read("x,patient\n1,P999\n1,P3\n").unwrap();
    let all = model.predict_all(&mixed).unwrap();
    assert_near(all.answers[0], new, 1e-9);
    assert_near(all.answers[1], number_for(model, &["P3", "1"]), 1e-9);
    assert_notice(&all.notices, &["1 row", "new group"]);
    for (why, answer) in model.explain(&mixed).unwrap().iter().zip(all.answers) {
        assert_near(why.typical + why.effects.iter().sum::<f64>(), answer, 1e-9);
    }
    assert_notice(
        &model.evaluate(&read("x,y\n1,2\n2,3\n").unwrap()).unwrap().notices,
        &["Without \"patient\""],
    );
}

#[test]
fn an_ignored_id_still_makes_groups_and_stays_out_of_the_model() {
    let columns = ColumnOptions { ignore: vec!["patient".into()], ..Default::default() };
    let fit = train(
        &visits("patient", 0..30, 10, |id| format!("P{id}")),
        &Settings { columns, ..linear() },
    );
    assert_eq!(
        (fit.group.as_deref(), Vec::from_iter(fit.model().unwrap().features())),
        (Some("patient"), vec!["x"])
    );
}

#[test]
fn a_table_to_validate_on_decides_whether_the_id_is_used() {
    let spell = |id| format!("P{id}");
    for (ids, least) in [(0..30, 0.9), (30..300, 0.0)] {
        let other = visits("patient", ids, 3, spell);
        let settings =
            Settings { validation: Validation::Table(read(&other).unwrap().into()), ..linear() };
        let fit = train(&visits("patient", 0..30, 10, spell), &settings);
        assert!(fit.scores.headline() > least);
        assert_near(score_on(&fit, &other), fit.scores.headline(), 1e-4);
    }
}

#[test]
fn intervals_cover_new_patients() {
    let table = |ids: std::ops::Range<usize>, each: usize| {
        let mut random = Random::new(ids.start as u64);
        csv("patient,age,height,x,y", ids.len() * each, |row| {
            let (id, x) = (ids.start + row / each, normal(&mut random));
            let [own, age, height] = [0, 1, 2].map(|which| effect(id, which));
            format!(
                "P{id},{age:.3},{height:.3},{x:.3},{:.3}",
                1.3 * own + age + 1.5 * x + 0.3 * normal(&mut random)
            )
        })
    };
    let new = table(5000..6000, 1);
    let answers = Vec::from_iter(
        new.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap()),
    );
    let covered = |seed: usize| {
        let fit = train(&table(50 * seed..50 * seed + 50, 20), &linear());
        let intervals = fit.model().unwrap().intervals(&read(&new).unwrap(), 0.9).unwrap();
        intervals
            .iter()
            .zip(&answers)
            .filter(|(interval, y)| (interval.lower..=interval.upper).contains(y))
            .count()
    };
    assert_near((0..12).map(covered).sum::<usize>() as f64 / 12_000.0, 0.91, 0.03);
}
