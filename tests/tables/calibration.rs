//! Scores and verdicts, held against fresh rows from the generator that made the table.

use std::ops::Range;

use rosenblatt::{Scores, Verdict};

use crate::generator::{Fresh, Recipe};
use crate::{score_on, train};

/// Counts of tables.
#[derive(Debug, Default)]
struct Record {
    with_a_leak: usize,
    without_a_leak: usize,
    /// Of the latter: where the true score lay in the 90% interval, where no skill was possible, and where there were groups.
    covered: usize,
    without_skill: usize,
    with_groups: usize,
    groups_missed: usize,
    /// "Use it" was said of a leak, or of no skill.
    wrongly_approved: usize,
    /// It was not said, though the true R² was over 0.3, or the accuracy over 70%.
    wrongly_withheld: usize,
    /// A leak, an id, a time or a fault of training was reported that was not there.
    false_alarms: usize,
}

/// The reported interval is for 95%, which reaches 1.96 standard errors where 90% reaches 1.645.
fn interval(scores: &Scores) -> [f64; 2] {
    let ends = match scores {
        Scores::Classes(scores) => scores.accuracy_interval,
        Scores::Numbers(scores) => scores.r2_interval.unwrap(),
    };
    ends.map(|end| scores.headline() + (end - scores.headline()) * 1.645 / 1.96)
}

fn record(seeds: Range<u64>) -> Record {
    let mut record = Record::default();
    for recipe in seeds.map(Recipe::new) {
        let fit = train(&recipe.table(None), &recipe.settings());
        let verdict = fit.diagnosis.verdict;
        let is_approved =
            verdict == Verdict::GoodFit || fit.diagnosis.explanation.contains("Use it");
        let count = |counter: &mut usize, happened: bool, what: &str| {
            *counter += usize::from(happened);
            if happened && !what.is_empty() {
                eprintln!("{what}: {recipe:?}\n  {}", fit.diagnosis);
            }
        };
        if recipe.leak.is_some() {
            record.with_a_leak += 1;
            count(&mut record.wrongly_approved, is_approved, "approved a leak");
            continue;
        }
        // The question is the table's, whatever the run made of it.
        let fresh = Fresh { later: recipe.time.is_some(), of_new_groups: recipe.time.is_none() };
        let truth = score_on(&fit, &recipe.table(Some(fresh)));
        let [low, high] = interval(&fit.scores);
        let is_false_alarm =
            matches!(verdict, Verdict::SuspectData | Verdict::Stalled | Verdict::Diverged)
                || fit.group.as_deref().is_some_and(|group| group != "g")
                || fit.time.is_some() != recipe.time.is_some();
        let has_no_skill = !recipe.allows_skill(fresh) || !recipe.has_classes && truth <= 0.0;
        record.without_a_leak += 1;
        count(&mut record.covered, (low..=high).contains(&truth), "");
        count(
            &mut 0,
            !(low..=high).contains(&truth),
            &format!("{truth:.3} is outside {low:.3} to {high:.3}"),
        );
        count(&mut record.without_skill, has_no_skill, "");
        count(&mut record.with_groups, recipe.groups.is_some(), "");
        count(
            &mut record.groups_missed,
            recipe.groups.is_some() && fit.group.is_none(),
            "missed the groups",
        );
        count(&mut record.wrongly_approved, is_approved && has_no_skill, "approved no skill");
        count(
            &mut record.wrongly_withheld,
            !is_approved && truth > if recipe.has_classes { 0.7 } else { 0.3 },
            "withheld",
        );
        count(&mut record.false_alarms, is_false_alarm, "false alarm");
    }
    record
}

#[test]
fn a_few_generated_tables_get_honest_scores_and_verdicts() {
    let record = record(0..20);
    assert!(record.with_a_leak * record.without_skill * record.with_groups > 0, "{record:?}");
    assert_eq!([record.wrongly_approved, record.false_alarms], [0; 2], "{record:?}");
    // So few tables can show only a gross failure: at a true 90%, this holds 98 times in 100.
    assert!(4 * record.covered >= 3 * record.without_a_leak, "{record:?}");
}

#[test]
#[ignore = "it takes minutes, and gives the figures in docs/verdict.md"]
fn many_generated_tables_get_honest_scores_and_verdicts() {
    let record = record(2000..2300);
    eprintln!("{record:#?}");
    assert_eq!(record.wrongly_approved, 0);
    assert!(100 * record.covered >= 85 * record.without_a_leak);
    assert!(100 * record.false_alarms < 3 * record.without_a_leak);
}
