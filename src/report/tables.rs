//! The tables that the terminal and the report share, as cells of safe text.

use crate::data::{Column, Role, Task};
use crate::score::{ClassScores, Scores, Verdict};
use crate::text::{figure, percent, shown};
use crate::train::Fit;
use crate::trained::{Effect, Model, ModelKind};

pub(super) struct Grid {
    pub(super) caption: String,
    pub(super) header: Vec<String>,
    pub(super) rows: Vec<Vec<Entry>>,
    /// How many columns at the left hold text. The others hold figures.
    pub(super) text_columns: usize,
}

pub(super) struct Entry {
    pub(super) text: String,
    /// From -1 to 1, for shading.
    pub(super) heat: f64,
}

impl From<String> for Entry {
    fn from(text: String) -> Self {
        Self { text, heat: 0.0 }
    }
}

fn entries<const N: usize>(texts: [String; N]) -> Vec<Entry> {
    texts.into_iter().map(Entry::from).collect()
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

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
        let count = |(predicted, &count): (usize, &usize)| Entry {
            text: count.to_string(),
            heat: (count as f64 / class.rows.max(1) as f64).sqrt()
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
        let (class, counts) = (&classes[actual], &scores.confusion[actual]);
        let rival = (0..classes.len())
            .filter(|&other| other != actual && counts[other] > 0)
            .max_by_key(|&other| counts[other]);
        let rival = rival.map_or_else(String::new, |other| {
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

/// The `most` strongest inputs. Past `most_outputs` classes, each shows only its largest weight.
pub(super) fn weights(model: &Model, most: usize, most_outputs: usize) -> Grid {
    let mut effects = model.effects();
    let count = effects.len();
    effects.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    effects.truncate(most);
    let strongest = effects.first().map_or(1.0, |effect| effect.strength.max(f64::MIN_POSITIVE));
    let which = if count > most {
        format!("Strongest {most} of {count} weights")
    } else {
        "Weights".to_owned()
    };
    let name = |effect: &Effect| Entry::from(shown(&effect.input, 36));
    let weight = |effect: &Effect, weight: f64| {
        let size = effect.weights.iter().map(|w| w * w).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
        Entry { text: figure(weight), heat: weight / size * effect.strength / strongest }
    };
    let (classes, outputs) = (model.classes(), model.parts.objective.answer.outputs());

    if model.kind() != ModelKind::Linear {
        let row = |effect: &Effect| {
            vec![
                name(effect),
                Entry { text: figure(effect.strength), heat: effect.strength / strongest },
            ]
        };
        let caption = format!("{which}, by how far each input moves the first layer");
        return Grid {
            caption,
            header: names(&["input", "strength"]),
            rows: effects.iter().map(row).collect(),
            text_columns: 1,
        };
    }
    let caption = format!("{which}, for one unit of each column");
    if outputs > most_outputs {
        let row = |effect: &Effect| {
            let class = (0..outputs)
                .max_by(|&a, &b| effect.weights[a].abs().total_cmp(&effect.weights[b].abs()))
                .unwrap_or(0);
            vec![
                name(effect),
                shown(&classes[class], 20).into(),
                weight(effect, effect.weights[class]),
            ]
        };
        return Grid {
            caption,
            header: names(&["input", "matters most to", "weight"]),
            rows: effects.iter().map(row).collect(),
            text_columns: 2,
        };
    }
    let headings = match (model.task(), classes) {
        (Task::Regression, _) => vec![shown(model.target(), 20)],
        (_, [_, positive]) => vec![format!("towards {}", shown(positive, 20))],
        _ => classes.iter().map(|label| shown(label, 12)).collect(),
    };
    let row = |effect: &Effect| {
        [name(effect)]
            .into_iter()
            .chain(effect.weights.iter().map(|&w| weight(effect, w)))
            .collect()
    };
    let intercepts = ["(intercept)".to_owned()]
        .into_iter()
        .chain(model.intercepts().into_iter().map(figure))
        .map(Entry::from)
        .collect();
    let rows = effects.iter().map(row).chain((count <= most).then_some(intercepts)).collect();
    Grid { caption, header: [names(&["input"]), headings].concat(), rows, text_columns: 1 }
}

/// Every setting that was tried.
pub(super) fn trials(fit: &Fit) -> Grid {
    let measure = fit.trials[fit.chosen].measure().name();
    let row = |(index, trial): (usize, &crate::train::Trial)| {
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
            figure(trial.l2),
            trial.measure().figure(trial.training.last()),
            validation,
            score,
        ])
    };
    let score = if fit.task == Task::Regression { "R²" } else { "accuracy" };
    Grid {
        caption: String::new(),
        header: names(&[
            "verdict",
            "rate",
            "l2",
            &format!("training {measure}"),
            &format!("validation {measure}"),
            score,
        ]),
        rows: fit.trials.iter().enumerate().map(row).collect(),
        text_columns: 1,
    }
}

/// Each column's role. Past `most`, the plain numeric ones are only counted.
pub(super) fn columns(columns: &[Column], most: usize) -> Grid {
    let is_shown = |column: &&Column| columns.len() <= most || column.role != Role::Numeric;
    let row = |column: &Column| {
        let role = format!("{:?}", column.role).to_lowercase();
        entries([
            shown(&column.name, 36),
            role,
            shown(column.reason.as_deref().unwrap_or_default(), 80),
        ])
    };
    let mut rows: Vec<_> = columns.iter().filter(is_shown).take(most).map(row).collect();
    if rows.len() < columns.len() {
        let role = if rows.len() < most { "numeric" } else { "" };
        rows.push(entries([
            format!("and {} more", columns.len() - rows.len()),
            role.into(),
            String::new(),
        ]));
    }
    Grid { caption: String::new(), header: names(&["column", "role", ""]), rows, text_columns: 3 }
}
