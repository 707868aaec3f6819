//! Groups and time decide the folds where they should, and only there.

use rosenblatt::{ColumnOptions, Pick, Random, Role, Scores, Settings};

use crate::{assert_near, csv, linear, normal, train};

/// The cell for a patient and a visit, and that for a day.
type Id = fn(usize, usize) -> String;
type Date = fn(usize) -> String;

/// 40 patients with 6 nearly equal rows each, and a label that has nothing to do with them.
fn patients(seed: u64, header: &str, id: Id) -> String {
    let (mut random, mut own) = (Random::new(seed), [0.0; 12]);
    csv(&format!("{header},a,b,c,d,e,f,g,h,i,j,k,l,y"), 240, |row| {
        if row % 6 == 0 {
            own = own.map(|_| normal(&mut random));
        }
        let cells = own.iter().map(|value| format!("{:.3}", value + 0.05 * normal(&mut random)));
        format!(
            "{},{},{}",
            id(row / 6, row % 6),
            cells.collect::<Vec<_>>().join(","),
            row / 6 % 2 == 0
        )
    })
}

fn with(columns: ColumnOptions) -> Settings {
    Settings { columns, ..linear() }
}

#[test]
fn labels_that_are_random_for_each_patient_score_near_chance() {
    let mean = |settings: &Settings| {
        let score = |seed| {
            train(&patients(seed, "patient", |id, _| format!("P{id}")), settings).scores.headline()
        };
        (0..6).map(score).sum::<f64>() / 6.0
    };
    assert_near(mean(&linear()), 0.5, 0.08);
    assert!(mean(&with(ColumnOptions { group: Pick::None, ..Default::default() })) > 0.9);
}

#[test]
fn groups_are_found_by_name_shape_or_prefix_and_widen_the_interval() {
    let ids: [(&str, Id); 3] = [
        ("subject_id", |id, _| (7 * id + 100).to_string()),
        ("who", |id, _| format!("S{id:03}")),
        ("sample", |id, visit| format!("{}_{visit}", 300 + id)),
    ];
    for (name, id) in ids {
        let fit = train(&patients(1, name, id), &linear());
        assert_eq!((fit.group.as_deref(), fit.columns[0].role), (Some(name), Role::Group));
        // 240 independent rows would give a width of 0.13, and 40 give 0.3.
        let Scores::Classes(scores) = &fit.scores else { panic!() };
        assert!(scores.accuracy_interval[1] - scores.accuracy_interval[0] > 0.2);
    }
    assert_eq!(
        train(&patients(1, "region", |id, _| format!("R{}", id % 5)), &linear()).group,
        None
    );
}

#[test]
fn with_groups_and_dates_every_question_is_asked() {
    let text = patients(1, "patient,seen", |id, visit| format!("P{id},2020-0{}-11", visit + 1));
    let named = with(ColumnOptions { time: Pick::Column("seen".into()), ..Default::default() });
    for settings in [linear(), named] {
        let fit = train(&text, &settings);
        assert_eq!((fit.group.as_deref(), fit.time.as_deref()), (Some("patient"), Some("seen")));
        assert_eq!([fit.scores.rows(), fit.known_groups.unwrap().rows()], [40; 2]);
        assert!(fit.scores.headline() > 0.9 && fit.same_period.unwrap().headline() > 0.9);
        assert!(fit.new_groups.unwrap().headline() < 0.75);
    }
}

/// The target is the day's number, so the rows that were validated on show in its scores.
#[test]
fn time_goes_by_the_dates_value_in_any_order_and_spelling() {
    let spellings: [(&str, Date); 5] = [
        ("date", |day| format!("2020-{:02}-{:02}", 1 + day / 20, 1 + day % 20)),
        ("when", |day| format!("{}/{}/2020", 1 + day % 20, 1 + day / 20)),
        ("year,month,day", |day| {
            format!("{},{},{}", 2000 + day / 40, 1 + day / 20 % 2, 1 + day % 20)
        }),
        ("order_date", |day| (44_000 + day).to_string()),
        ("timestamp", |day| (1_600_000_000 + 86_400 * day).to_string()),
    ];
    let table = |header: &str, date: Date| {
        csv(&format!("{header},x,y"), 200, |row| {
            let day = row * 37 % 200;
            format!("{},{},{day}.5", date(day), row % 7)
        })
    };
    for (header, date) in spellings {
        let Scores::Numbers(scores) =
            train(&table(header, date), &crate::row_by_row(linear())).scores
        else {
            panic!()
        };
        assert_eq!(scores.rows, 40, "{header}");
        assert!(scores.points.iter().all(|&(day, _)| day > 160.0), "{header}");
    }
    assert_eq!(train(&table("date_of_birth", spellings[0].1), &linear()).time, None);
}

#[test]
fn a_hold_out_stays_near_its_size_when_dates_tie() {
    // The rows of the last day and of the one before it, and how many should be held out.
    for (last, before, held) in [(100, 380, 100), (500, 10, 180), (20, 500, 180), (160, 60, 160)] {
        let text = csv("date,x,y", 900, |row| {
            let day = if row < last {
                99
            } else if row < last + before {
                98
            } else {
                row % 80
            };
            format!("{},{},{}.5", 44_000 + day, row % 7, row % 31)
        });
        let rows = train(&text, &linear()).scores.rows();
        assert!(rows == held, "{rows} for {last} and {before}");
    }
}

#[test]
fn rare_classes_are_scored_where_they_are_much_of_the_table() {
    // Only the two common classes, a fifth of the rows, can be learned.
    let text = csv("x,name", 200, |row| match row % 10 {
        common @ (0 | 1) => format!("{},common {common}", 1000 * (common + 1) + row),
        _ => format!("{}.5,rare {row}", row % 37),
    });
    let scores = train(&text, &Settings { l2: vec![0.01], ..Settings::default() }).scores;
    assert_eq!(scores.rows(), 200);
    assert_near(scores.headline(), 0.2, 0.02);
}
