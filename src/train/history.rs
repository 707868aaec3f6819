//! What happened in each epoch and each step, and those as CSV.

use std::io::Write;

use super::run::Run;
use crate::matrix::Matrix;
use crate::model::{Answer, Layer, Objective};

/// Weighted sums of a per-row loss.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sums {
    pub(super) rows: f64,
    pub(super) weight: f64,
    pub(super) total: f64,
    squares: f64,
}

impl Sums {
    #[inline]
    pub(super) fn add(&mut self, value: f64, weight: f64) {
        self.rows += 1.0;
        self.weight += weight;
        self.total += value * weight;
        self.squares += value * value * weight;
    }

    pub(super) fn merge(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            weight: self.weight + other.weight,
            total: self.total + other.total,
            squares: self.squares + other.squares,
        }
    }

    pub(super) fn mean(self) -> f64 {
        self.total / self.weight
    }

    pub(super) fn standard_error(self) -> f64 {
        ((self.squares / self.weight - self.mean().powi(2)).max(0.0) / (self.rows - 1.0).max(1.0))
            .sqrt()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Epoch {
    pub(super) number: usize,
    /// The sum of each row's loss just before its update.
    pub(super) running_cost: f64,
    pub(super) training: Sums,
    pub(super) validation: Sums,
    /// Only of a single layer, in a textbook run.
    pub(super) weights: Vec<f64>,
}

/// For each update: its epoch, its target, and then what the step returned.
#[derive(Default)]
pub(super) struct Steps(Vec<Vec<f64>>);

impl Steps {
    pub(super) fn extend(
        &mut self,
        epoch: usize,
        outputs: &Matrix,
        targets: impl Iterator<Item = f64>,
    ) {
        let mut values = outputs.iter();
        for target in targets {
            let details = values.by_ref().take(outputs.shape().columns);
            self.0.push([epoch as f64, target].into_iter().chain(details).collect());
        }
    }
}

/// `w1`, `w2`, … `bias`, with `_2` for a second output and `layer2_` in a second layer.
fn weight_names(layers: &[Layer]) -> Vec<String> {
    let mut names = Vec::new();
    for (depth, layer) in layers.iter().enumerate() {
        let shape = layer.weights.shape();
        let prefix = if layers.len() > 1 { format!("layer{}_", depth + 1) } else { String::new() };
        for stem in (1..=shape.rows).map(|input| format!("w{input}")).chain(["bias".into()]) {
            names.extend(numbered(&format!("{prefix}{stem}"), shape.columns));
        }
    }
    names
}

fn numbered(stem: &str, count: usize) -> Vec<String> {
    if count == 1 {
        vec![stem.to_owned()]
    } else {
        (1..=count).map(|i| format!("{stem}_{i}")).collect()
    }
}

/// Each run, with its fold from 1.
pub(super) type Runs<'a> = &'a [(usize, &'a Run)];

/// A row of numbers in their shortest exact form. One that is absent or not finite is left empty.
fn write_numbers(
    csv: &mut csv::Writer<impl Write>,
    numbers: impl Iterator<Item = Option<f64>>,
) -> csv::Result<()> {
    let text = |value: f64| match value + 0.0 {
        value if value == 0.0 || (1e-5..1e16).contains(&value.abs()) => value.to_string(),
        value => format!("{value:e}"),
    };
    csv.write_record(
        numbers.map(|number| number.filter(|n| n.is_finite()).map_or_else(String::new, text)),
    )
}

pub(super) fn write_history(
    runs: Runs<'_>,
    objective: Objective,
    writer: impl Write,
) -> csv::Result<()> {
    let mut csv = csv::Writer::from_writer(writer);
    // Folds may pool categories differently, so the widest names the columns.
    let widest = runs.iter().map(|(_, run)| run).max_by_key(|run| run.epochs[0].weights.len());
    let weights = widest
        .filter(|run| !run.epochs[0].weights.is_empty())
        .map_or_else(Vec::new, |run| weight_names(&run.layers));
    let names = [
        "rate",
        "l2",
        "fold",
        "epoch",
        "running_cost",
        "validation_cost",
        "train_loss",
        "validation_loss",
    ];
    csv.write_record(names.into_iter().chain(weights.iter().map(String::as_str)))?;
    for &(fold, run) in runs {
        for epoch in &run.epochs[1..] {
            let validated = |value: f64| (epoch.validation.weight > 0.0).then_some(value);
            let [training, validation] =
                [epoch.training, epoch.validation].map(|sums| objective.curve_value(sums.mean()));
            let figures =
                [run.rate, run.l2, fold as f64, epoch.number as f64, epoch.running_cost].map(Some);
            let losses = [validated(epoch.validation.total), Some(training), validated(validation)];
            let weights = aligned(&epoch.weights, weights.len(), objective.answer.outputs());
            write_numbers(&mut csv, figures.into_iter().chain(losses).chain(weights))?;
        }
    }
    Ok(csv.flush()?)
}

/// `values` in `width` cells, with any gap just before the last `tail`, which are the biases.
fn aligned(values: &[f64], width: usize, tail: usize) -> impl Iterator<Item = Option<f64>> {
    let (head, tail) = values.split_at(values.len().saturating_sub(tail));
    let gap = std::iter::repeat_n(None, width - values.len());
    head.iter().copied().map(Some).chain(gap).chain(tail.iter().copied().map(Some))
}

pub(super) fn write_steps(
    runs: Runs<'_>,
    objective: Objective,
    writer: impl Write,
) -> csv::Result<()> {
    let mut csv = csv::Writer::from_writer(writer);
    let outputs = objective.answer.outputs();
    let weights = runs
        .iter()
        .map(|(_, run)| weight_names(&run.layers))
        .max_by_key(Vec::len)
        .unwrap_or_default();
    let text = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let header = [
        text(&["rate", "l2", "fold", "epoch", "step"]),
        numbered("z", outputs),
        numbered("output", outputs),
        text(&["prediction", "target", "error"]),
        weights.iter().map(|name| format!("d{name}")).collect(),
        weights.clone(),
    ];
    csv.write_record(header.concat())?;
    let mut probabilities = Vec::new();
    for &(fold, run) in runs {
        // What follows the first layer's weights is the same size in every fold.
        let tail =
            run.layers.iter().flat_map(Layer::iter).count() - run.layers[0].weights.shape().size();
        for epoch in run.steps.0.chunk_by(|a, b| a[0] == b[0]) {
            for (step, record) in (1..).zip(epoch) {
                let (&[epoch, target, error], rest) =
                    record.split_first_chunk().expect("a step has a cost");
                let (z, rest) = rest.split_at(outputs);
                let (gradients, updated) = rest.split_at(rest.len() / 2);
                objective.probabilities(z, &mut probabilities);
                let output = if probabilities.is_empty() {
                    z
                } else {
                    &probabilities[probabilities.len() - outputs..]
                };
                let prediction = match objective.answer {
                    Answer::Number => z[0],
                    _ => objective.class(z) as f64,
                };
                let figures = [
                    &[run.rate, run.l2, fold as f64, epoch, f64::from(step)],
                    z,
                    output,
                    &[prediction, target, error],
                ]
                .concat();
                let [gradients, updated] =
                    [gradients, updated].map(|values| aligned(values, weights.len(), tail));
                write_numbers(
                    &mut csv,
                    figures.into_iter().map(Some).chain(gradients).chain(updated),
                )?;
            }
        }
    }
    Ok(csv.flush()?)
}
