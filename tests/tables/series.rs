//! Which tables are series over time, and which periods come next.

use jiff::ToSpan;
use jiff::civil::{Date, Weekday, date};
use rosenblatt::{Loss, Pick, Random, Settings, Validation, fit};

use crate::forecasts::{ahead, forecast, next};
use crate::{assert_names, assert_notice, csv, linear, normal, read, train};

fn series(header: &str, times: impl IntoIterator<Item = String>) -> String {
    let times = Vec::from_iter(times);
    let mut random = Random::new(1);
    csv(header, times.len(), |row| {
        format!("{},{:.3}", times[row], 20.0 + (row as f64).sin() + normal(&mut random))
    })
}

fn days(first: Date) -> impl Iterator<Item = Date> {
    first.series(1.day())
}

#[test]
fn the_next_periods_follow_the_table() {
    let months = |first: Date, step: i32, count: usize| first.series(step.months()).take(count);
    let is_a_weekday = |day: &Date| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday);
    let last_weekday =
        |month: Date| month.last_of_month().series(-1.day()).find(is_a_weekday).unwrap();
    let text =
        |days: &mut dyn Iterator<Item = Date>| Vec::from_iter(days.map(|day| day.to_string()));
    let half_hours = date(2024, 2, 26).at(0, 0, 0, 0).series(30.minutes()).take(191);
    let cases: [(&str, Vec<String>, &str, [&str; 2]); 10] = [
        (
            "when",
            text(&mut months(date(2020, 1, 1), 1, 49).map(Date::last_of_month)),
            "month",
            ["2024-02-29", "2024-03-31"],
        ),
        (
            "when",
            text(&mut months(date(2020, 1, 1), 1, 49).map(last_weekday)),
            "month",
            ["2024-02-29", "2024-03-31"],
        ),
        (
            "when",
            text(&mut months(date(2020, 1, 15), 1, 48)),
            "month",
            ["2024-01-15", "2024-02-15"],
        ),
        (
            "when",
            text(&mut months(date(2016, 3, 1), 3, 32).map(Date::last_of_month)),
            "quarter",
            ["2024-03-31", "2024-06-30"],
        ),
        ("when", text(&mut months(date(1990, 7, 1), 12, 30)), "year", ["2020-07-01", "2021-07-01"]),
        (
            "when",
            text(&mut date(2023, 1, 6).series(1.week()).take(52)),
            "week",
            ["2024-01-05", "2024-01-12"],
        ),
        (
            "when",
            text(&mut days(date(2024, 1, 2)).filter(is_a_weekday).take(63)),
            "business day",
            ["2024-03-29", "2024-04-01"],
        ),
        (
            "when",
            half_hours.map(|time| time.to_string()).collect(),
            "30 minutes",
            ["2024-02-29 23:30:00", "2024-03-01 00:00:00"],
        ),
        ("t", (0..40).map(|step| (10 + 5 * step).to_string()).collect(), "period", ["210", "215"]),
        (
            "year,month",
            (0..47).map(|month| format!("{},{}", 2020 + month / 12, 1 + month % 12)).collect(),
            "month",
            ["2023,12", "2024,1"],
        ),
    ];
    for (header, times, period, expected) in cases {
        let fit = train(&series(&format!("{header},y"), times), &Settings::default());
        assert_eq!(forecast(&fit).period, period);
        let found = Vec::from_iter(
            next(fit.model().unwrap(), 2)
                .iter()
                .map(|line| line.rsplit_once(',').unwrap().0.to_owned()),
        );
        assert_eq!(found, expected);
    }
}

#[test]
fn the_hour_that_repeats_in_autumn_counts_once() {
    let hours = date(2023, 10, 25).at(0, 0, 0, 0).series(1.hour()).take(200).enumerate();
    let summer = 4 * 24 + 3;
    let local = hours.map(|(hour, time)| {
        if hour < summer { format!("{time}+02:00") } else { format!("{}+01:00", time - 1.hour()) }
    });
    let fit = train(&series("when,load", local), &Settings::default());
    assert_eq!(forecast(&fit).period, "hour");
    assert_notice(&fit.notices, &["mean", "1 row"]);
    assert!(next(fit.model().unwrap(), 1)[0].starts_with("2023-11-02 07:00:00,"));
}

#[test]
fn series_are_told_apart_by_the_fewest_columns_that_do() {
    let dates = Vec::from_iter(days(date(2024, 1, 1)).take(40));
    let rows = (0..240).map(|row| {
        let (store, item) = (row / 2 % 3, row % 2);
        format!(
            "{},{},{},{}",
            ["north", "south"][store / 2],
            1 + store,
            ["tea", "milk"][item],
            dates[row / 6]
        )
    });
    let text = series("region,store,item,date,y", rows);
    let fit = train(&text, &linear());
    assert_eq!(forecast(&fit).series_columns, ["store", "item"]);
    assert!(next(fit.model().unwrap(), 1)[5].starts_with("2024-02-10,3,milk,"));

    let mut by_store = linear();
    by_store.columns.series = vec![Pick::Column("store".into())];
    assert_names(
        rosenblatt::fit(&read(&text).unwrap(), &by_store),
        &["120 rows", "same", "series"],
    );
}

#[test]
fn a_log_of_events_is_no_forecast_and_asking_says_why() {
    let mut random = Random::new(2);
    let mut logged =
        |line: &mut dyn FnMut(&mut Random) -> String| Vec::from_fn(300, |_| line(&mut random));
    let start = date(2024, 1, 1);
    let orders = logged(&mut |random| {
        format!("{},c{}", start + (random.below(60) as i32).days(), random.below(200))
    });
    let clicks = logged(&mut |random| {
        format!("{},c1", start.at(0, 0, 0, 0) + (random.below(9_000_000) as i32).seconds())
    });
    let undated = logged(&mut |random| format!("{},c{}", random.below(50), random.below(3)));
    for (rows, reason) in
        [(orders, "cannot be forecast"), (clicks, "regular steps"), (undated, "is a date")]
    {
        let text = series("when,customer,y", rows);
        assert!(train(&text, &linear()).forecast.is_none());
        assert_names(fit(&read(&text).unwrap(), &ahead(3)), &[reason]);
    }
}

#[test]
fn options_that_a_forecast_cannot_follow_turn_it_off_or_are_refused() {
    let text = series("date,y", days(date(2024, 1, 1)).take(60).map(|day| day.to_string()));
    let table = read(&text).unwrap();
    let held_out = Settings { validation: Validation::Fraction(0.2), ..linear() };
    let counts = Settings { loss: Some(Loss::Poisson), ..linear() };
    for (settings, word) in [(held_out, "validation"), (counts, "loss")] {
        assert!(train(&text, &settings).forecast.is_none());
        assert_names(fit(&table, &Settings { horizon: Some(3), ..settings }), &["forecast", word]);
    }
    let by_hand = Settings { hidden: vec![4], epochs: Some(5), ..Settings::default() };
    assert!(train(&text, &by_hand).forecast.is_none());
    assert_eq!(forecast(&train(&text, &Settings { horizon: Some(3), ..by_hand })).horizon, 3);
    assert_names(fit(&table, &ahead(58)), &["horizon", "60 periods"]);
    assert_names(fit(&table, &ahead(0)), &["horizon"]);
}
