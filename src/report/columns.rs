//! The tables of a model's columns: their roles, importance and weights.

use super::grid::{Grid, GridCell, entries, names};
use crate::common::{figure, rough_figure, shown};
use crate::data::{Column, Role, Task};
use crate::model::Answer;
use crate::score::Importance;
use crate::train::{Fit, Relativity};
use crate::trained::{Effect, Model, ModelKind, TellingWord};

/// A column has shown that it matters if its importance is this many standard errors.
const CLEAR: f64 = 2.0;

pub(super) fn is_clear(importance: &Importance) -> bool {
    importance.loss_increase > CLEAR * importance.standard_error
}

/// The first of each set of columns that were shuffled together.
pub(super) fn one_for_each_set(all: &[Importance]) -> Vec<&Importance> {
    let mut kept: Vec<&Importance> = Vec::new();
    for column in all {
        let is_named = |earlier: &&Importance| {
            earlier.with.contains(&column.column) && column.with.contains(&earlier.column)
        };
        if column.with.is_empty() || !kept.iter().any(is_named) {
            kept.push(column);
        }
    }
    kept
}

/// "a + b", or "a + 5 more".
pub(super) fn set_name(Importance { column, with, .. }: &Importance) -> String {
    let all = with.iter().fold(column.clone(), |all, other| format!("{all} + {other}"));
    match with.is_empty() || all.chars().count() <= 36 {
        true => shown(&all, 36),
        false => format!("{} + {} more", shown(column, 26), with.len()),
    }
}

/// Says what a `+` means, if any of `sets` has one.
pub(super) fn together_note(sets: &[&Importance]) -> Option<&'static str> {
    let has_any = sets.iter().any(|set| !set.with.is_empty());
    has_any.then_some(
        "Columns joined by + nearly determine each other, so they were shuffled together",
    )
}

/// What importance is a rise in.
pub(super) fn measure(model: &Model) -> &'static str {
    let objective = model.parts.objective;
    match objective.answer {
        Answer::Number => "RMSE",
        _ if objective.has_probabilities() => "log loss",
        _ => "error rate",
    }
}

/// The `most` important columns, if that is known.
pub(super) fn importance(model: &Model, most: usize) -> Option<Grid> {
    let all = one_for_each_set(model.importance());
    let measure = measure(model);
    // All that a sparse model's only column says is in its weights.
    if all.len() == 1 && model.parts.main().is_sparse() {
        return None;
    }
    let largest = all.first()?.loss_increase.max(f64::MIN_POSITIVE);
    let row = |&column: &&Importance| {
        let remark = if is_clear(column) { "" } else { "may be luck" };
        vec![
            set_name(column).into(),
            GridCell {
                text: figure(column.loss_increase),
                heat: (column.loss_increase / largest).max(0.0),
            },
            format!("± {}", rough_figure(column.standard_error)).into(),
            remark.to_owned().into(),
        ]
    };
    let which =
        if all.len() > most { format!(" (top {most} of {})", all.len()) } else { String::new() };
    Some(Grid {
        caption: together_note(&all[..most.min(all.len())]).map_or_default(String::from),
        header: names(&[
            &format!("what drives it{which}"),
            &format!("shuffling adds to {measure}"),
            "",
            "",
        ]),
        rows: all.iter().take(most).map(row).collect(),
        text_columns: 1,
    })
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
    let name = |effect: &Effect| GridCell::from(shown(&effect.input, 36));
    let weight = |effect: &Effect, weight: f64| {
        let size = effect.weights.iter().map(|w| w * w).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
        GridCell { text: figure(weight), heat: weight / size * effect.strength / strongest }
    };
    let classes = model.classes();
    let outputs = model.parts.objective.answer.outputs();

    if model.kind() != ModelKind::Linear {
        let row = |effect: &Effect| {
            vec![
                name(effect),
                GridCell { text: figure(effect.strength), heat: effect.strength / strongest },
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
        .map(GridCell::from)
        .collect();
    let rows = effects.iter().map(row).chain((count <= most).then_some(intercepts)).collect();
    Grid { caption, header: [names(&["input"]), headings].concat(), rows, text_columns: 1 }
}

/// So many telling `words` for each of the first so many `answers`, if it has any.
pub(super) fn telling_words(model: &Model, answers: usize, words: usize) -> Option<Grid> {
    let all = model.telling_words(words);
    let sides: Vec<_> = all.chunk_by(|a, b| a.towards == b.towards).collect();
    let row = |side: &&[TellingWord]| {
        let list: Vec<&str> = side.iter().map(|telling| &telling.word[..]).collect();
        entries([shown(&side[0].towards, 28), shown(&list.join(", "), 10 * words)])
    };
    let which = if sides.len() > answers {
        format!(" (for {answers} of {} classes)", sides.len())
    } else {
        String::new()
    };
    (!all.is_empty()).then(|| Grid {
        caption: String::new(),
        header: names(&["towards", &format!("telling words{which}")]),
        rows: sides.iter().take(answers).map(row).collect(),
        text_columns: 2,
    })
}

/// About the first `most` relativities, if it has any. No one column takes over half of them.
pub(super) fn relativities(fit: &Fit, most: usize) -> Option<Grid> {
    let columns = fit.relativities.chunk_by(|a, b| a.column == b.column);
    let row = |own: &Relativity| {
        let base = if own.is_base { "base" } else { "" };
        entries([
            shown(&own.column, 30),
            shown(&own.value, 30),
            figure(own.relativity),
            base.to_owned(),
        ])
    };
    let rows =
        Vec::from_iter(columns.flat_map(|values| values.iter().take(most / 2)).take(most).map(row));
    let caption = match fit.relativities.len() {
        all if all > rows.len() => format!("{} of {all} relativities (--json has all)", rows.len()),
        _ => String::new(),
    };
    (!rows.is_empty()).then(|| Grid {
        caption,
        header: names(&["column", "value", "relativity", ""]),
        rows,
        text_columns: 2,
    })
}

/// Each column's role. Past `most`, the plain numeric ones are only counted.
pub(super) fn roles(columns: &[Column], most: usize) -> Grid {
    let is_shown = |column: &&Column| columns.len() <= most || column.role != Role::Numeric;
    let row = |column: &Column| {
        let role = column.role.to_string();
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
