//! The columns of a CSV file of predictions.

use std::borrow::Cow;

use super::cells;
use super::explain::{Explainer, Explanation};
use super::intervals::{Band, Interval};
use super::model::Model;
use super::routing::RoutedRows;
use crate::common::{Error, Notice, Result, Setting, Topic, figure, message, quoted};
use crate::data::{Bound, ReadOptions, index_name};

/// Options for [`Model::predict_csv`].
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct PredictOptions {
    /// How the input is written
    #[cfg_attr(feature = "cli", arg(skip))]
    pub read: ReadOptions,
    /// Columns to copy in front of the predictions, by name or position from 1
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    pub with: Vec<String>,
    /// Add the bounds that hold a number with this probability, such as 0.9
    #[cfg_attr(feature = "cli", arg(long, value_name = "LEVEL"))]
    pub interval: Option<f64>,
    /// Name the N columns that moved each answer most, and say by how much
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub explain: Option<usize>,
    /// Call the prediction this, and leave the probabilities out
    #[cfg_attr(feature = "cli", arg(long = "as"))]
    pub name: Option<String>,
    /// Whether to spell out control characters, as output that may reach a terminal needs
    #[cfg_attr(feature = "cli", arg(skip))]
    pub escape_controls: bool,
}

pub(super) struct OutputColumns<'a> {
    model: &'a Model,
    options: &'a PredictOptions,
    /// The classes' and the features' names, as cells.
    labels: Vec<Cow<'a, str>>,
    features: Vec<Cow<'a, str>>,
    /// For each expert, if they are asked for.
    bands: Option<Vec<Band<'a>>>,
    explainers: Option<Vec<Explainer<'a>>>,
}

impl<'a> OutputColumns<'a> {
    pub(super) fn new(model: &'a Model, options: &'a PredictOptions) -> Result<Self> {
        if options.explain == Some(0) {
            return Err(Error::Settings(message![Setting::Explain, " must be 1 or more"]));
        }
        let cell = |text| cells::text(text, options.escape_controls);
        Ok(Self {
            model,
            options,
            labels: model.classes().iter().map(String::as_str).map(cell).collect(),
            features: model.features().map(cell).collect(),
            bands: options.interval.map(|level| model.bands(level)).transpose()?,
            explainers: options.explain.map(|_| Explainer::all(model)).transpose()?,
        })
    }

    fn has_probabilities(&self) -> bool {
        self.model.parts.objective.has_probabilities() && self.options.name.is_none()
    }

    fn reasons(&self) -> usize {
        self.options.explain.unwrap_or(0).min(self.features.len().max(self.model.indices().len()))
    }

    /// The first line, given the names of the `copied` columns.
    pub(super) fn header(&self, copied: impl Iterator<Item = String>) -> String {
        let mut names: Vec<String> = copied.collect();
        names.push(self.options.name.clone().unwrap_or("prediction".into()));
        if self.has_probabilities() {
            names.extend(self.model.classes().iter().map(|label| format!("p_{label}")));
        }
        names.extend(self.bands.iter().flat_map(|_| ["lower".into(), "upper".into()]));
        names.extend(
            (1..=self.reasons())
                .flat_map(|rank| [format!("reason_{rank}"), format!("effect_{rank}")]),
        );
        let cells = names.iter().map(|name| cells::text(name, self.options.escape_controls));
        cells.collect::<Vec<_>>().join(",") + "\n"
    }

    /// Those of a block.
    pub(super) fn lines(&self, routed: &RoutedRows, bound: Bound<'_>) -> Result<String> {
        let model = self.model;
        let mut text = String::new();
        let mut probabilities = Vec::new();
        let explain = |all: &Vec<Explainer<'_>>| model.explanations_of(all, routed, bound);
        let explanations = self.explainers.as_ref().map(explain).transpose()?;
        let intervals = self
            .bands
            .as_ref()
            .zip(self.options.interval)
            .map(|(bands, level)| model.intervals_of(bands, level, routed, bound))
            .transpose()?;
        model.each_row(routed, bound, |row, z| {
            for column in &bound.block.copied {
                text += &cells::text(&column[row], self.options.escape_controls);
                text.push(',');
            }
            let answer = model.answer(z);
            match self.labels.get(answer as usize) {
                Some(label) => text += label,
                None => cells::push_number(&mut text, answer),
            }
            if self.has_probabilities() {
                model.parts.objective.probabilities(z, &mut probabilities);
                cells::push_probabilities(&mut text, &probabilities);
            }
            if let Some(intervals) = &intervals {
                let Interval { lower, upper } = intervals[row];
                for bound in [lower, upper] {
                    text.push(',');
                    cells::push_number(&mut text, bound);
                }
            }
            if let Some(explanations) = &explanations {
                self.push_reasons(&mut text, &explanations[row]);
            }
            text.push('\n');
        })?;
        Ok(text)
    }

    fn push_reasons(&self, line: &mut String, explanation: &Explanation) {
        if !self.model.indices().is_empty() {
            for rank in 0..self.reasons() {
                let Some(&(index, effect)) = explanation.by_index.get(rank) else {
                    *line += ",,";
                    continue;
                };
                line.extend([",", &index_name(index), ","]);
                cells::push_rounded(line, effect);
            }
            return;
        }
        for feature in explanation.largest(self.reasons()) {
            line.extend([",", &self.features[feature], ","]);
            cells::push_rounded(line, explanation.effects[feature]);
        }
    }

    /// Says what the effects are of, if there are any.
    pub(super) fn notice(&self) -> Option<Notice> {
        let typical = match &self.explainers.as_ref()?[..] {
            [only] => only.typical().map(|typical| format!(" {}", figure(typical))),
            _ => None,
        };
        let figure =
            if self.model.parts.objective.has_probabilities() { "probability" } else { "score" };
        let what = match self.model.classes() {
            [] => quoted(self.model.target()),
            [_, positive] => format!("the {figure} of {}", quoted(positive)),
            _ => format!("the {figure} of the predicted class"),
        };
        let text = format!(
            "Effects are changes in {what} from a typical row's{}",
            typical.unwrap_or_default()
        );
        Some(Topic::Target.notice(text))
    }
}
