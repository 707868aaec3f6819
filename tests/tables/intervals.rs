//! How sure a number is.

use rosenblatt::trained::Interval;
use rosenblatt::{Model, PredictOptions, Random, Settings, Validation, fit};

use crate::{IRIS, assert_names, assert_near, linear, normal, numbers, read, train};

/// Rows of `x0`, `x1` and a target of 10·x0, with the noise that `noise` makes of those and a normal number.
fn rows(count: usize, seed: u64, noise: fn([f64; 3]) -> f64) -> Vec<Vec<f64>> {
    let mut random = Random::new(seed);
    Vec::from_iter((0..count).map(|_| {
        let [a, b] = [0; 2].map(|_| random.uniform(-1.0, 1.0));
        vec![a, b, 10.0 * a + noise([a, b, normal(&mut random)])]
    }))
}

/// New rows, each with its 90% interval.
fn tested(noise: fn([f64; 3]) -> f64) -> Vec<(Vec<f64>, Interval)> {
    let (fit, new) =
        (fit(&numbers(rows(4000, 1, noise)), &linear()).unwrap(), rows(8000, 2, noise));
    let intervals = fit.model().unwrap().intervals(&numbers(new.clone()), 0.9).unwrap();
    new.into_iter().zip(intervals).collect()
}

#[test]
fn even_noise_gets_the_normal_interval() {
    for (row, interval) in tested(|[.., noise]| 2.0 * noise) {
        assert_near(interval.lower, 10.0 * row[0] - 2.0 * 1.645, 0.2);
        assert_near(interval.upper, 10.0 * row[0] + 2.0 * 1.645, 0.2);
    }
}

#[test]
fn easy_and_hard_rows_are_covered_alike() {
    // The second kind of noise grows with a column that the prediction does not depend on.
    let noises: [fn([f64; 3]) -> f64; 2] =
        [|[a, _, noise]| (2.0 * a).exp() * noise / 4.0, |[_, b, noise]| (2.0 * b).exp() * noise];
    for (column, noise) in noises.into_iter().enumerate() {
        let mut tested = tested(noise);
        tested.sort_by(|a, b| a.0[column].total_cmp(&b.0[column]));
        for fifth in tested.chunks(1600) {
            let covered = fifth
                .iter()
                .filter(|(row, interval)| (interval.lower..=interval.upper).contains(&row[2]));
            assert_near(covered.count() as f64 / 1600.0, 0.9, 0.035);
        }
    }
}

#[test]
fn skewed_noise_is_missed_as_often_above_as_below() {
    let tested = tested(|[.., noise]| noise.exp());
    let above = tested.iter().filter(|(row, interval)| row[2] > interval.upper).count();
    let below = tested.iter().filter(|(row, interval)| row[2] < interval.lower).count();
    [above, below].into_iter().for_each(|missed| assert_near(missed as f64 / 8000.0, 0.05, 0.015));
}

#[test]
fn a_saved_spread_gives_bounds_worked_out_by_hand() {
    let model = Model::load("tests/fixtures/model-v2-network.json").unwrap();
    let (options, mut output) =
        (PredictOptions { interval: Some(0.98), ..Default::default() }, Vec::new());
    model.predict_csv("new.csv", &b"x\n1.5\n"[..], &options, &mut output).unwrap();
    let output = String::from_utf8(output).unwrap();
    let row = output.strip_prefix("prediction,lower,upper\n").unwrap().trim_end();
    let row: Vec<f64> = row.split(',').map(|cell| cell.parse().unwrap()).collect();
    // The input is 1, so the hardness is 2. Of 99 errors, the ends hold 98% of new ones.
    assert_near(row[1], row[0] - 2.0, 1e-9);
    assert_near(row[2], row[0] + 4.0, 1e-9);
    assert_names(
        model.intervals(&read("x\n1\n").unwrap(), 0.99),
        &["199 validated rows", "99 rows"],
    );
}

#[test]
fn an_interval_needs_a_validated_number_and_a_level() {
    let table = read(IRIS).unwrap();
    let intervals = |settings: Settings, level| {
        train(IRIS, &settings).model().unwrap().intervals(&table, level)
    };
    assert_names(intervals(linear(), 0.9), &["predicts classes"]);
    assert_names(
        intervals(Settings { validation: Validation::None, ..Settings::target("1") }, 0.9),
        &["with validation"],
    );
    assert_names(
        intervals(Settings { l2: vec![0.01], ..Settings::target("1") }, 90.0),
        &["such as 0.9"],
    );
}

#[test]
fn a_blank_widens_the_interval_by_what_its_column_tells() {
    let fit = fit(&numbers(rows(300, 1, |[.., noise]| 0.1 * noise)), &linear()).unwrap();
    let intervals =
        fit.model().unwrap().intervals(&read("x0,x1\n0.5,0\n0.5,\n,0\n").unwrap(), 0.9).unwrap();
    let widths = Vec::from_iter(intervals.iter().map(|interval| interval.upper - interval.lower));
    assert_eq!(widths[0], widths[1]);
    // Nine tenths of 10·x0 lie within ±9.
    assert_near(widths[2], 18.0, 3.0);
}

#[test]
fn heavy_rows_decide_the_interval() {
    let mut random = Random::new(1);
    let text = crate::csv("w,x,y", 2000, |row| {
        let (weight, deviation) = [(50, 1.0), (1, 10.0)][row % 2];
        format!("{weight},{:.3},{:.3}", normal(&mut random), deviation * normal(&mut random))
    });
    let mut settings = linear();
    settings.columns.weight = Some("w".into());
    let interval =
        train(&text, &settings).model().unwrap().intervals(&read("x\n0\n").unwrap(), 0.9).unwrap()
            [0];
    assert_near(interval.upper - interval.lower, 2.0 * 1.72, 0.25);
}
