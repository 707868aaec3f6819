//! The tables of a model's scores.

use super::grid::{Grid, GridCell, entries, names};
use crate::common::{figure, percent, shown};
use crate::data::Task;
use crate::score::{ClassScores, Cut, Scores, Verdict};
use crate::train::{Fit, Trial};

fn share(share: Option<f64>) -> String {
    share.map_or_else(|| "-".into(), percent)
}

/// The confusion matrix with precision and recall or, past `most` classes, the hardest of them.
/// Columns go by number if their labels are longer than `room` together.
pub(super) fn confusion(scores: &ClassScores, most: usize, room: usize) -> Grid {
    let classes = &scores.per_class;
    if classes.len() > most {
        return hardest_classes(scores, most);
    }
    let labels: Vec<String> = classes.iter().map(|class| shown(&class.label, 20)).collect();
    let is_numbered = labels.iter().map(|label| label.chars().count() + 2).sum::<usize>() > room;
    let heading =
        |index: usize| if is_numbered { format!("({})", index + 1) } else { labels[index].clone() };
    let row = |(actual, counts): (usize, &Vec<usize>)| {
        let class = &classes[actual];
        let label = if is_numbered {
            format!("{} {}", heading(actual), labels[actual])
        } else {
            heading(actual)
        };
        let count = |(predicted, &count): (usize, &usize)| GridCell {
            text: count.to_string(),
            heat: (count as f64 / counts.iter().sum::<usize>().max(1) as f64).sqrt()
                * if predicted == actual { -1.0 } else { 1.0 },
        };
        let counts = counts.iter().enumerate().map(count);
        [label.into()]
            .into_iter()
            .chain(counts)
            .chain(entries([share(class.precision), share(class.recall)]))
            .collect()
    };
    Grid {
        caption: String::new(),
        header: [
            names(&["actual ↓  predicted →"]),
            (0..classes.len()).map(heading).collect(),
            names(&["precision", "recall"]),
        ]
        .concat(),
        rows: scores.confusion.iter().enumerate().map(row).collect(),
        text_columns: 1,
    }
}

fn hardest_classes(scores: &ClassScores, most: usize) -> Grid {
    let classes = &scores.per_class;
    let mut order: Vec<usize> =
        (0..classes.len()).filter(|&class| classes[class].rows > 0).collect();
    order.sort_by(|&a, &b| {
        classes[a].recall.unwrap_or(1.0).total_cmp(&classes[b].recall.unwrap_or(1.0))
    });
    let row = |&actual: &usize| {
        let class = &classes[actual];
        let counts = &scores.confusion[actual];
        let rival = (0..classes.len())
            .filter(|&other| other != actual && counts[other] > 0)
            .max_by_key(|&other| counts[other]);
        let rival = rival.map_or_default(|other| {
            format!("{} ({})", shown(&classes[other].label, 20), counts[other])
        });
        entries([
            shown(&class.label, 20),
            rival,
            class.rows.to_string(),
            share(class.precision),
            share(class.recall),
        ])
    };
    Grid {
        caption: format!(
            "The hardest of {} classes (--json has all, and the confusion matrix)",
            classes.len()
        ),
        header: names(&["actual", "most often predicted as", "rows", "precision", "recall"]),
        rows: order.iter().take(most).map(row).collect(),
        text_columns: 2,
    }
}

/// What each of `cuts` catches and costs.
pub(super) fn thresholds(scores: &ClassScores, cuts: &[Cut]) -> Grid {
    let row = |cut: &Cut| {
        let mark = if Some(cut.threshold) == scores.threshold { " (in use)" } else { "" };
        let [caught, missed, false_alarms] =
            [cut.caught, cut.missed, cut.false_alarms].map(|rows| rows.to_string());
        entries([
            figure(cut.threshold) + mark,
            caught,
            missed,
            false_alarms,
            share(cut.precision),
            percent(cut.recall),
        ])
    };
    Grid {
        caption: String::new(),
        header: names(&["threshold", "caught", "missed", "false alarms", "precision", "recall"]),
        rows: cuts.iter().map(row).collect(),
        text_columns: 1,
    }
}

/// The settings that were tried, in order. Past `most`, only the best.
pub(super) fn trials(fit: &Fit, most: usize) -> Grid {
    let has_l1 = fit.trials.iter().any(|trial| trial.l1 > 0.0);
    let measure = fit.trials[fit.chosen].measure().name();
    let row = |(index, trial): (usize, &Trial)| {
        let has_diverged = trial.diagnosis.verdict == Verdict::Diverged;
        let score = match &trial.scores {
            _ if has_diverged => "-".to_owned(),
            Scores::Classes(scores) => percent(scores.accuracy),
            Scores::Numbers(scores) => scores.r2.map_or_else(|| "-".into(), figure),
        };
        let kept = if index == fit.chosen && !has_diverged { " (kept)" } else { "" };
        let validation = trial
            .validation
            .as_ref()
            .map_or_else(|| "-".into(), |curve| trial.measure().figure(curve.last()));
        let verdict = format!("{}{kept}", trial.diagnosis.verdict);
        entries([
            verdict,
            figure(trial.rate),
            if has_l1 {
                format!("{}, {}", figure(trial.l1), figure(trial.l2))
            } else {
                figure(trial.l2)
            },
            trial.measure().figure(trial.training.last()),
            validation,
            score,
        ])
    };
    let score = if fit.task == Task::Regression { "R²" } else { "accuracy" };
    let mut best: Vec<_> = fit.trials.iter().enumerate().collect();
    best.sort_by(|a, b| a.1.rank(b.1));
    best.truncate(most);
    best.sort_by_key(|&(index, _)| index);
    Grid {
        caption: match fit.trials.len() {
            count if count > most => {
                format!("The best {most} of {count} settings (--json and --report have all)")
            }
            _ => String::new(),
        },
        header: names(&[
            "verdict",
            "rate",
            if has_l1 { "l1, l2" } else { "l2" },
            &format!("training {measure}"),
            &format!("validation {measure}"),
            score,
        ]),
        rows: best.into_iter().map(row).collect(),
        text_columns: 1,
    }
}
