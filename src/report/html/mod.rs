//! One self-contained page. `maud` escapes all text, and the page's policy forbids scripts.

mod drivers;
mod errors;
mod forecasts;
mod parts;
mod pictures;
mod plane;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::chart::LearningChart;
use super::{columns, forecast, svg, tables, words};
use crate::common::{Result, escaped, figure, is_active, shown};
use crate::score::Verdict;
use crate::train::{Fit, Trial};
use crate::trained::{Model, ModelKind};
use parts::{chart, table};

/// Charts of settings that are shown. The table has them all.
const MOST_CHARTS: usize = 64;

/// The illustrated report of a run. `command` is how to repeat it.
pub fn html(fit: &Fit, command: Option<&str>) -> Result<String> {
    let title = format!("Predicting {}", shown(&fit.target, 80));
    let (method, findings) = match &fit.forecast {
        Some(own) => (forecast::method(fit, own), forecasts::section(fit, own, fit.model()?)?),
        None => (words::method(fit), findings(fit)?),
    };
    let step = fit.lagged.as_deref().unwrap_or(fit).graph();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { main {
                h1 { (title) }
                p.note { (shown(&fit.file, 200)) ": " (words::data(fit.rows, &fit.columns, &fit.target, &fit.classes)) }
                @if let Some(scope) = fit.model().ok().and_then(forecast::scope) { p.note { (scope) "." } }
                    p.note { (method) "; on " (fit.backend) }
                @if let Some(comparison) = words::comparison(fit) { p.note { (comparison) "." } }
                (cards(fit))
                (findings)
                    h2 { "Columns" }
                (table(&columns::roles(&fit.columns, 60)))
                ul { @for notice in &fit.notices { li.note { (escaped(notice, is_active)) } } }
                @if let Some(graph) = step {
                    h2 { "The compiled training step" }
                    p.note { "The model, its loss, the gradients that autodiff derived and the updates, after simplification. Blue is given; yellow is returned or stored." }
                    .drawing { (pictures::graph(graph)) }
                    details { summary { "As text" } pre { (graph) } }
                }
                @if let Some(command) = command {
                    h2 { "To repeat this run" }
                    pre.command { (escaped(command, is_active)) }
                }
                p.note { "Made by rosenblatt " (env!("CARGO_PKG_VERSION")) ", with seed " (fit.config.seed) "." }
            } }
        }
    };
    Ok(page.into_string())
}

/// What drives the model, what it learned, and where it errs.
fn findings(fit: &Fit) -> Result<Markup> {
    let trial = &fit.trials[fit.chosen];
    let model = fit.model().ok();
    let boundary = model
        .filter(|model| model.parts.main().can_be_drawn())
        .map(|model| boundary(fit, model))
        .transpose()?;
    let drivers = model.map(|model| drivers::section(fit, model)).transpose()?;
    Ok(html! {
        @if let Some(drivers) = drivers { (drivers) }
                @if let Some(words) = model.and_then(|model| columns::telling_words(model, 100, 12)) {
            h2 { "Telling words" }
            p.note { "Those that move the answer most on their own, with common ones before rare ones." }
            (table(&words))
        }
        @if let Some(relativities) = columns::relativities(fit, 300) {
            h2 { "Relativities" }
            p.note { "Each value multiplies the prediction by this much, against its column's base level: the commonest value, or the median." }
            (table(&relativities))
        }
        h2 { "What it learned" }
                .pair { (curves(trial, "Learning curves")) @if let Some(boundary) = boundary { (boundary) } }
                @if fit.trials.len() > 1 { (settings(fit)) }
                @if let Some(model) = model {
        (errors::section(fit))
        (weights(model))
                }
    })
}

fn cards(fit: &Fit) -> Markup {
    let diagnosis = &fit.diagnosis;
    let is_good = fit.diagnosis.verdict == Verdict::GoodFit;
    html! { .pair.cards {
        .card.good[is_good].bad[!is_good] {
            strong { "Verdict: " (diagnosis.verdict) }
            p { (diagnosis.explanation) }
            @if !diagnosis.advice.is_empty() {
                    p { @for (text, setting) in diagnosis.advice.pieces() {
                        @if setting.is_some() { span.option { (text) } } @else { (text) }
                    } }
                }
        }
        @if let Some(own) = &fit.forecast {
                (forecasts::card(fit, own))
            } @else if fit.model().is_ok() {
            .card {
                strong { (words::headline(&fit.scores)) }
                p { (words::context(&fit.scores)) "." }
                p { (words::other_scores(&fit.scores)) "." }
                p { (words::source(fit)) "." }
                    @for sentence in words::by_question(fit) { p { (sentence) "." } }
            }
        }
    } }
}

fn curves(trial: &Trial, heading: &str) -> Markup {
    let measure = trial.measure();
    let units = if measure.is_of_numbers() { ", in the target's units" } else { "" };
    let caption = html! { "The " (measure.name()) " after each epoch" (units) ". Guessing gives " (measure.figure(trial.training.baseline)) "." };
    chart(heading, LearningChart::of(trial).to_svg(), caption)
}

fn settings(fit: &Fit) -> Markup {
    html! {
        h2 { "Every setting" }
        (table(&tables::trials(fit, usize::MAX)))
        .pair { @for trial in fit.trials.iter().take(MOST_CHARTS) {
            (curves(trial, &format!("Rate {}, L2 {}: {}", figure(trial.rate), figure(trial.l2), trial.diagnosis.verdict)))
        } }
    }
}

/// Those of hidden layers say little, where importance is known.
fn weights(model: &Model) -> Markup {
    let images = pictures::weight_images(model);
    if model.kind() != ModelKind::Linear && images.is_none() && !model.importance().is_empty() {
        return html! {};
    }
    html! {
        h2 { "Weights" }
        @match images {
            Some(images) => .pair { div { (table(&columns::weights(model, 10, 3))) } div { (images) } },
            None => (table(&columns::weights(model, 20, 12))),
        }
    }
}

fn boundary(fit: &Fit, model: &Model) -> Result<Markup> {
    if let Some(fitted) = drivers::only_column(fit, model)? {
        return Ok(fitted);
    }
    let (svg, caption) = plane::boundary(fit, model)?;
    let below = html! {
        p.legend { @for (class, label) in fit.classes.iter().enumerate().take(30) {
            span { i style={ "background:" (svg::css(svg::class_colour(class))) } {} (shown(label, 24)) }
        } }
        (caption)
    };
    Ok(chart(
        if fit.classes.is_empty() { "Predictions over the data" } else { "Decision boundary" },
        svg,
        below,
    ))
}
