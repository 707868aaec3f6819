//! Sentences that the terminal and the report share.

use serde_json::Value;

use crate::common::{counted, figure, percent, quoted, shown};
use crate::data::{Column, Role};
use crate::model::{Decision, Loss, Optimizer};
use crate::score::Scores;
use crate::train::{Comparison, Descent, EnsembleConfig, Fit, Guard, Procedure, Schedule, Trial};
use crate::trained::{Model, ModelKind, Provenance};

/// "150 rows; 4 numeric columns predict "species" (3 classes)"
pub(super) fn data(rows: usize, columns: &[Column], target: &str, classes: &[String]) -> String {
    let count = |role: Role| columns.iter().filter(|column| column.role == role).count();
    let kinds = [
        (Role::Numeric, "numeric"),
        (Role::Categorical, "categorical"),
        (Role::Date, "of dates"),
        (Role::Text, "of text"),
        (Role::Sparse, "of sparse features"),
        (Role::Group, "for groups"),
        (Role::Weight, "of weights"),
        (Role::Exposure, "of exposures"),
        (Role::Ignored, "left out"),
    ];
    let kinds = kinds.into_iter().filter(|&(role, _)| count(role) > 0);
    let kinds: Vec<String> = kinds.map(|(role, name)| format!("{} {name}", count(role))).collect();
    let answer = match classes {
        [] => "a number".to_owned(),
        [_, positive] => format!("2 classes, {} positive", quoted(positive)),
        _ => format!("{} classes", classes.len()),
    };
    format!(
        "{}; target {} ({answer}); columns: {}",
        counted(rows, "row"),
        quoted(target),
        kinds.join(", ")
    )
}

/// How a model was trained.
pub(super) fn method(fit: &Fit) -> String {
    let config = &fit.config;
    let Trial { rate, l2, l1, .. } = &fit.trials[fit.chosen];
    let rate = *rate;
    let l2 = *l2;
    let sizes: Vec<String> = config.hidden.iter().map(usize::to_string).collect();
    let shape = match fit.kind {
        ModelKind::Linear => "One layer".to_owned(),
        ModelKind::Network => fit.model().map_or_else(|_| "Networks".to_owned(), networks),
        ModelKind::Hidden => {
            format!("Hidden {} ({})", sizes.join(" + "), config.activation)
        }
    };
    let loss = match config.objective.loss {
        Loss::Perceptron => "Rosenblatt's rule".to_owned(),
        Loss::Tweedie if let Some(power) = config.objective.power() => {
            format!("tweedie of power {power}")
        }
        loss => loss.name().to_owned(),
    };
    let may_stop_early = config.stopping.may_stop_early() || config.stopping.watches_validation();
    let steps = match &config.procedure {
        Procedure::Descent(descent) => steps(descent, rate, may_stop_early),
        Procedure::Solver { .. } if fit.has_converged == Some(true) => {
            "solved by L-BFGS".to_owned()
        }
        Procedure::Solver { .. } => "L-BFGS, stopped before it converged".to_owned(),
        Procedure::Ensemble(EnsembleConfig { epochs, batch, .. }) => {
            let most = if may_stop_early { "up to " } else { "" };
            format!(
                "Adam at rate {}, {most}{} in batches of {batch}",
                figure(rate),
                counted(*epochs, "epoch")
            )
        }
    };
    let mut parts = vec![shape, loss];
    parts.extend((l2 > 0.0).then(|| format!("L2 {}", figure(l2))));
    parts.extend((*l1 > 0.0).then(|| format!("L1 {}", figure(*l1))));
    parts.extend(fit.model().ok().filter(|_| *l1 > 0.0).map(|model| {
        let weights = || model.layers().iter().flat_map(|layer| layer.weights.iter());
        format!(
            "{} of {} weights at 0",
            weights().filter(|&weight| weight == 0.0).count(),
            weights().count()
        )
    }));
    parts.extend(config.balances.then(|| "balanced".to_owned()));
    parts.extend(threshold(&config.decision));
    format!("{}, {steps}", parts.join(", "))
}

/// "threshold 0.2", if it has one of its own.
pub(super) fn threshold(decision: &Decision) -> Option<String> {
    let Decision::Threshold(probability) = decision else { return None };
    Some(format!("threshold {}", figure(*probability)))
}

/// "The mean of 10 networks"
pub(super) fn networks(model: &Model) -> String {
    let has_a_single_layer =
        model.parts.main().paths.iter().any(|path| path.kind() == ModelKind::Linear);
    let beside = if has_a_single_layer { " beside a single layer" } else { "" };
    format!("The mean of {}{beside}", counted(model.members().len(), "network"))
}

/// Which model was kept, and by how much.
pub(super) fn comparison(fit: &Fit) -> Option<String> {
    let Comparison { linear, network, standard_error } =
        fit.comparison.filter(|_| fit.forecast.is_none())?;
    let measure = fit.trials[fit.chosen].measure().name();
    let side = if network < linear { "lower" } else { "higher" };
    let [gap, error] = [(linear - network).abs(), standard_error]
        .map(|part| percent(part / linear.max(f64::MIN_POSITIVE)));
    let linear = figure(linear);
    let network = figure(network);
    Some(match fit.kind {
        ModelKind::Network => format!(
            "Kept the network: its {measure} of {network} is {gap} ± {error} {side} than the single layer's {linear}"
        ),
        _ => format!(
            "Kept the single layer: the network's {measure} of {network} is {gap} ± {error} {side} than its {linear}"
        ),
    })
}

fn steps(descent: &Descent, rate: f64, may_stop_early: bool) -> String {
    let optimizer = match descent.optimizer {
        Optimizer::Sgd => "SGD",
        Optimizer::Momentum => "momentum",
        Optimizer::Adam => "Adam",
    };
    let falling = if descent.schedule == Schedule::Linear { " falling" } else { "" };
    let clip = match descent.guard {
        Guard::Clip(norm) => format!(", clip {}", figure(norm)),
        _ => String::new(),
    };
    format!(
        "{optimizer} at rate {}{falling}{clip}, {}{} in batches of {}",
        figure(rate),
        if may_stop_early { "up to " } else { "" },
        counted(descent.epochs, "epoch"),
        descent.batch
    )
}

/// What a model file says of its training: each setting that is in force, by name.
pub(super) fn provenance(Provenance { rate, l2, settings, .. }: &Provenance) -> String {
    let settings = settings.iter().filter_map(|(name, value)| setting(name, value));
    let figures = [format!("rate {}", figure(*rate)), format!("l2 {}", figure(*l2))];
    shown(&settings.chain(figures).collect::<Vec<_>>().join(", "), 2000)
}

fn setting(name: &str, value: &Value) -> Option<String> {
    match value {
        Value::Null | Value::Bool(false) => None,
        Value::Array(items) if items.is_empty() => None,
        Value::Bool(true) => Some(name.to_owned()),
        Value::String(word) => Some(format!("{name} {word}")),
        Value::Object(parts) => parts.iter().find_map(|(name, value)| setting(name, value)),
        Value::Number(_) | Value::Array(_) => Some(format!("{name} {value}")),
    }
}

/// The main score, such as "Accuracy 96.0%".
pub(super) fn headline(scores: &Scores) -> String {
    match scores {
        Scores::Classes(scores) => format!("Accuracy {}", percent(scores.accuracy)),
        Scores::Numbers(scores) => match scores.r2 {
            Some(r2) => format!("R² {}", r2_figure(r2)),
            None => format!("RMSE {}", figure(scores.rmse)),
        },
    }
}

fn r2_figure(r2: f64) -> String {
    if r2 > -100.0 { format!("{r2:.3}") } else { figure(r2) }
}

/// "92.6% to 98.1%"
fn interval(scores: &Scores) -> Option<String> {
    let ends = match scores {
        Scores::Classes(scores) => scores.accuracy_interval.map(percent),
        Scores::Numbers(scores) => scores.r2_interval?.map(r2_figure),
    };
    Some(ends.join(" to "))
}

/// The main score's uncertainty, and the score of guessing.
pub(super) fn context(scores: &Scores) -> String {
    match (interval(scores), scores) {
        (Some(ends), Scores::Classes(scores)) => {
            format!("95% interval {ends}; guessing gives {}", percent(scores.baseline))
        }
        (Some(ends), Scores::Numbers(_)) => {
            format!("95% interval {ends}; guessing the mean gives 0")
        }
        (None, _) => "No R², as these rows' targets are all the same".into(),
    }
}

/// Which rows a fit's scores are from, and how far to trust them.
pub(super) fn source(fit: &Fit) -> String {
    let rows = match &fit.validation {
        Some(method) => format!("Validation: {}", shown(method, 200)),
        None => "Scored on the training rows, which flatters".to_owned(),
    };
    match fit.trials.len() {
        _ if fit.forecast.is_some() => rows,
        1 if fit.kind == ModelKind::Network && fit.validation.is_some() => {
            format!("{rows}, by networks that had not seen each row")
        }
        1 if fit.config.stopping.watches_validation() => {
            format!("{rows}. Selected at its best epoch, so a little high")
        }
        1 if fit.is_selected => {
            format!("{rows}. Selected among penalties or models, so a little high")
        }
        1 => rows,
        count => format!("{rows}. Selected as the best of {count} settings, so a little high"),
    }
}

/// With groups or time, the score for each kind of row, in a sentence.
pub(super) fn by_question(fit: &Fit) -> Vec<String> {
    let id = fit.group.as_deref().map_or_default(quoted);
    let of_known = if id.is_empty() { String::new() } else { format!(" of known values of {id}") };
    let uses_the_id = fit
        .model()
        .is_ok_and(|model| model.features().any(|name| fit.group.as_deref() == Some(name)));
    let mut kinds = Vec::new();
    if let Some(same_period) = &fit.same_period {
        kinds.push((format!("For other rows{of_known} in the same period"), same_period));
    }
    if fit.time.is_some() && fit.same_period.is_some() {
        kinds.push((format!("For later rows{of_known}"), &fit.scores));
    } else if let Some(known) =
        fit.known_groups.as_ref().filter(|_| uses_the_id && fit.forecast.is_none())
    {
        kinds.push((format!("For more rows{of_known}"), known));
    }
    if let Some(new) = &fit.new_groups {
        kinds.push((
            format!("For {} values of {id}", if uses_the_id { "new" } else { "known and new" }),
            new,
        ));
    }
    let sentence = |(rows, scores): (String, &Scores)| {
        format!(
            "{rows}: {}{}",
            headline(scores),
            interval(scores).map_or_default(|ends| format!(" ({ends})"))
        )
    };
    kinds.into_iter().map(sentence).collect()
}

pub(super) fn other_scores(scores: &Scores) -> String {
    match scores {
        Scores::Classes(scores) => {
            let mut parts =
                vec![format!("Balanced accuracy {}", percent(scores.balanced_accuracy))];
            parts.extend(scores.log_loss.map(|loss| format!("log loss {}", figure(loss))));
            parts.extend(scores.roc_auc.map(|area| format!("ROC AUC {area:.3}")));
            parts.extend(
                scores.average_precision.map(|mean| format!("average precision {mean:.3}")),
            );
            parts.join(", ")
        }
        Scores::Numbers(scores) => {
            let [rmse, guess, mae] = [scores.rmse, scores.baseline_rmse, scores.mae].map(figure);
            let mut parts = vec![
                format!("RMSE {rmse}, against {guess} for guessing"),
                format!("mean absolute error {mae}"),
            ];
            parts.extend(scores.deviance.zip(scores.baseline_deviance).map(|(own, guess)| {
                format!("deviance {}, against {}", figure(own), figure(guess))
            }));
            parts.extend(scores.total_ratio.map(|ratio| {
                format!("predictions add up to {} of the actual total", percent(ratio))
            }));
            parts.join("; ")
        }
    }
}
