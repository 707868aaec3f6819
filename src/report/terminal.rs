//! Summaries for a terminal. Text from a file never reaches it raw.

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

use super::chart::{Colour, LearningChart};
use super::grid::Grid;
use super::{columns, forecast, tables, words};
use crate::common::{counted, escaped, figure, is_active, listed, shown};
use crate::score::{ClassScores, Cut, Scores, Verdict};
use crate::train::{Fit, Forecast};
use crate::trained::{Evaluation, Model, ModelKind};

const WIDTH: usize = 100;

/// `text` in lines that fit, broken between words.
fn wrapped(text: &str) -> String {
    let options = textwrap::Options::new(WIDTH)
        .subsequent_indent("  ")
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(text, options)
}

fn table(grid: &Grid) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(&grid.header);
    table.add_rows(grid.rows.iter().map(|row| row.iter().map(|entry| &entry.text)));
    table
        .column_iter_mut()
        .skip(grid.text_columns)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    let caption =
        if grid.caption.is_empty() { String::new() } else { format!("{}:\n", grid.caption) };
    caption + &table.trim_fmt()
}

/// The threshold in use, and the best others for catching most of the positives, and for being sure.
fn telling_cuts(scores: &ClassScores) -> Vec<Cut> {
    let is_own = |cut: &&Cut| Some(cut.threshold) == scores.threshold;
    let Some(own) = scores.thresholds.iter().find(is_own) else { return Vec::new() };
    let others = || scores.thresholds.iter().filter(|cut| cut.caught != own.caught);
    let nearest = |recall: f64| {
        others().min_by(|a, b| (a.recall - recall).abs().total_cmp(&(b.recall - recall).abs()))
    };
    let wanted = if own.recall < 0.4 {
        [0.85, 0.55]
    } else {
        [(2.0 + own.recall) / 3.0, own.recall * 2.0 / 3.0]
    };
    let mut cuts: Vec<Cut> = wanted.into_iter().filter_map(nearest).chain([own]).copied().collect();
    cuts.sort_by(|a, b| a.threshold.total_cmp(&b.threshold));
    cuts.dedup_by_key(|cut| cut.threshold);
    cuts
}

fn scores(scores: &Scores, source: &str, most_classes: usize, colour: Colour) -> Vec<String> {
    let headline = colour.paint(Style::new().bold(), &words::headline(scores));
    let mut parts = vec![format!(
        "{headline} ({})\n{}\n{}",
        words::context(scores),
        wrapped(&words::other_scores(scores)),
        wrapped(source)
    )];
    if let Scores::Classes(scores) = scores {
        parts.push(table(&tables::confusion(scores, most_classes, 50)));
        let cuts = telling_cuts(scores);
        parts.extend((cuts.len() > 1).then(|| table(&tables::thresholds(scores, &cuts))));
    }
    parts
}

/// What drives the model, its scores and its curves.
fn findings(fit: &Fit, colour: Colour) -> Vec<String> {
    let trial = &fit.trials[fit.chosen];
    let mut parts = Vec::new();
    parts.extend((fit.trials.len() > 1).then(|| table(&tables::trials(fit, 8))));
    if let Ok(model) = fit.model() {
        let drivers = [columns::importance(model, 5), columns::telling_words(model, 4, 7)];
        let drivers: Vec<String> = drivers.iter().flatten().map(table).collect();
        parts.push(if drivers.is_empty() {
            table(&columns::weights(model, 5, 4))
        } else {
            drivers.join("\n")
        });
        parts.extend(columns::relativities(fit, 12).as_ref().map(table));
        parts.extend(scores(&fit.scores, &words::source(fit), 6, colour));
        let by_question = Vec::from_iter(words::by_question(fit).iter().map(|line| wrapped(line)));
        parts.extend((!by_question.is_empty()).then(|| by_question.join("\n")));
    }
    // A solver that needed one step has no curve to speak of.
    if fit.config.descent().is_some() || trial.training.losses.len() > 2 {
        parts.push(LearningChart::of(trial).to_text(colour));
    }
    parts
}

/// Its errors by step and by series, and then in all.
fn forecast_findings(fit: &Fit, own: &Forecast, colour: Colour) -> Vec<String> {
    let grids = [Some(forecast::by_step(own, 4)), forecast::by_series(own, 4)];
    let headline = colour.paint(Style::new().bold(), &forecast::headline(own));
    let mut lines = vec![format!("{headline} ({})", forecast::context(own))];
    let fit_of_all = format!("{} ({})", words::headline(&fit.scores), words::context(&fit.scores));
    let others = forecast::inputs(own)
        .into_iter()
        .chain([fit_of_all, words::source(fit)])
        .chain(words::by_question(fit));
    lines.extend(others.map(|line| wrapped(&line)));
    grids.iter().flatten().map(table).chain([lines.join("\n")]).collect()
}

/// What `rosenblatt train` prints.
pub fn summary(fit: &Fit, colour: Colour) -> String {
    let data = format!(
        "{}: {}",
        shown(&fit.file, 80),
        words::data(fit.rows, &fit.columns, &fit.target, &fit.classes)
    );
    let method = format!(
        "{}; on {} in {} s",
        fit.forecast.as_ref().map_or_else(|| words::method(fit), |own| forecast::method(fit, own)),
        fit.backend,
        figure((fit.seconds.total() * 1e3).ceil() / 1e3)
    );
    let scope = fit.model().ok().and_then(forecast::scope);
    let head = [Some(data), scope, Some(method), words::comparison(fit)].into_iter().flatten();
    let mut parts = vec![head.map(|line| wrapped(&line)).collect::<Vec<_>>().join("\n")];
    parts.extend(
        fit.forecast
            .as_ref()
            .map_or_else(|| findings(fit, colour), |own| forecast_findings(fit, own, colour)),
    );
    let verdict = format!("Verdict: {}", fit.diagnosis.verdict);
    let is_good = fit.diagnosis.verdict == Verdict::GoodFit;
    let style = if is_good { AnsiColor::Green } else { AnsiColor::Yellow }.on_default().bold();
    let diagnosis =
        wrapped(&fit.diagnosis.to_string()).replacen(&verdict, &colour.paint(style, &verdict), 1);
    parts.push(format!("{diagnosis}\n{}", wrapped(&fit.diagnosis.advice)).trim_end().to_owned());
    parts.join("\n\n")
}

/// What `rosenblatt evaluate` prints.
pub fn evaluation(evaluation: &Evaluation, colour: Colour) -> String {
    let rows = format!("Scored on {}", counted(evaluation.scores.rows(), "row"));
    scores(&evaluation.scores, &rows, 10, colour).join("\n\n")
}

/// What `rosenblatt inspect` prints.
pub fn inspection(model: &Model) -> String {
    let provenance = &model.parts.provenance;
    let mut head = vec![
        format!(
            "Trained on {}",
            words::data(provenance.rows, model.columns(), model.target(), model.classes())
        ),
        format!("Settings: {}", words::provenance(provenance)),
    ];
    head.extend(forecast::scope(model));
    head.extend((model.kind() == ModelKind::Network).then(|| words::networks(model)));
    head.extend(
        (!model.classes().is_empty()).then(|| format!("Classes: {}", listed(model.classes()))),
    );
    head.extend(words::threshold(&model.parts.decision).map(|cut| format!("Predicts at {cut}")));
    let head: Vec<String> = head.iter().map(|line| wrapped(line)).collect();
    let importance = columns::importance(model, 40);
    // Those of several networks say little, where anything else is known.
    let has_weights = model.kind() != ModelKind::Network || importance.is_none();
    let weights = has_weights.then(|| columns::weights(model, 40, 6));
    let grids = [
        Some(columns::roles(model.columns(), 40)),
        importance,
        columns::telling_words(model, 40, 7),
        weights,
    ];
    let tables: Vec<String> = grids.iter().flatten().map(table).collect();
    head.join("\n") + "\n\n" + &tables.join("\n\n")
}

/// A notice or an error, on one line that is safe to print.
#[doc(hidden)]
pub fn notice(text: &str) -> String {
    escaped(text, is_active).into_owned()
}

/// `value` as JSON that is safe to print: JSON itself lets some control characters through.
#[doc(hidden)]
pub fn json(value: &impl Serialize) -> std::io::Result<String> {
    let spell = |c: char| {
        if is_active(c) && c != '\n' { format!("\\u{:04x}", u32::from(c)) } else { c.into() }
    };
    let text = serde_json::to_string_pretty(value)?;
    Ok(if text.chars().any(|c| is_active(c) && c != '\n') {
        text.chars().map(spell).collect()
    } else {
        text
    })
}
