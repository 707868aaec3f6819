//! What drives a model: each column's importance, and how the answer moves with it.

use std::ops::Range;

use maud::{Markup, html};

use super::parts::{Bar, bars, chart};
use crate::common::{Result, figure, percent, quoted, rough_figure, shown};
use crate::data::{Feature, Input, Kind, date_text};
use crate::model::Answer;
use crate::numeric::add_scaled;
use crate::report::svg::{BLUE, GREY, Plot};
use crate::report::{columns, svg};
use crate::score::Importance;
use crate::train::Fit;
use crate::trained::Model;

/// The columns that get a bar, and those that get a picture.
const MOST_BARS: usize = 15;
const MOST_PICTURES: usize = 6;

/// The values that are tried of a number and of a column of categories, and the rows that each is tried in.
const NUMBERS: usize = 30;
const CATEGORIES: usize = 10;
const ROWS: usize = 50;

/// The classes that get a line.
const MOST_LINES: usize = 4;

/// Empty without validation.
pub(super) fn section(fit: &Fit, model: &Model) -> Result<Markup> {
    if fit.importance.len() < 2 {
        return Ok(html! {});
    }
    let mut sets = columns::one_for_each_set(&fit.importance);
    sets.truncate(MOST_BARS);
    let bar = |column: &&Importance| Bar {
        label: columns::set_name(column),
        value: column.loss_increase.max(0.0),
        text: format!("{} ± {}", figure(column.loss_increase), rough_figure(column.standard_error)),
    };
    let clear = fit
        .importance
        .iter()
        .filter(|column| columns::is_clear(column))
        .take(if model.parts.main().can_be_drawn() { MOST_PICTURES } else { 0 });
    let features = clear.filter_map(|column| {
        model
            .parts
            .main()
            .features
            .iter()
            .position(|feature| model.columns()[feature.position].name == column.column)
    });
    let mut responses: Vec<PartialDependence<'_>> = features
        .map(|feature| PartialDependence::new(fit, model, feature))
        .collect::<Result<_>>()?;
    // A date without its trend has only one value to show.
    responses.retain(|response| response.means.len() > 1);
    let range = svg::padded_range(responses.iter().flat_map(PartialDependence::figures));
    Ok(html! {
        h2 { "What drives it" }
        p.note { "What shuffling a column among unseen rows adds to the " (columns::measure(model)) ", with its standard error." }
        (bars(&sets.iter().map(bar).collect::<Vec<_>>()))
        @if let Some(note) = columns::together_note(&sets) { p.note { (note) "." } }
        @if !responses.is_empty() {
            p.note { "Below, the mean answer when one column is set and the others are left as they are. That is how the model behaves, and not proof of a cause." }
            .pair.small { @for response in &responses { (response.picture(range)) } }
        }
    })
}

/// The target against the only column, with the fit, unless there are others or it holds categories.
pub(super) fn only_column(fit: &Fit, model: &Model) -> Result<Option<Markup>> {
    let [Feature { kind: Kind::Numeric(_) | Kind::Date(_), .. }] = model.parts.main().features[..]
    else {
        return Ok(None);
    };
    if fit.classes.len() > 2 {
        return Ok(None);
    }
    let response = PartialDependence::new(fit, model, 0)?;
    let rows = sample_rows(fit);
    let known = rows
        .iter()
        .zip(&fit.sample.answers)
        .filter_map(|(row, &answer)| Some((response.column.value(row)?, answer)));
    let dots: Vec<_> = known.map(|point| (point, GREY)).collect();
    let range = svg::padded_range(response.figures().chain(dots.iter().map(|(point, _)| point.1)));
    let caption =
        html! { "Dots are " (dots.len()) " training rows, and the line is the model's answer." };
    Ok(Some(chart("The fit", response.plot(range, dots), caption)))
}

fn sample_rows(fit: &Fit) -> Vec<Vec<f64>> {
    fit.sample.x.to_vec().chunks(fit.sample.x.shape().columns).map(<[f64]>::to_vec).collect()
}

/// One feature, as it lies among a row's inputs.
struct FeatureInputs<'a> {
    name: &'a str,
    kind: &'a Kind,
    places: Range<usize>,
    inputs: Vec<Input>,
}

impl<'a> FeatureInputs<'a> {
    fn new(model: &'a Model, index: usize) -> Self {
        let features = &model.parts.main().features;
        let feature = &features[index];
        let start = features[..index].iter().map(Feature::width).sum();
        let name = &model.columns()[feature.position].name;
        Self {
            name,
            kind: &feature.kind,
            places: start..start + feature.width(),
            inputs: feature.inputs(name),
        }
    }

    /// In its own units, or the number of its category. `None` where it is missing.
    fn value(&self, row: &[f64]) -> Option<f64> {
        let own = &row[self.places.clone()];
        let numeric = match self.kind {
            Kind::Categorical(_) => {
                return own.iter().position(|&flag| flag == 1.0).map(|place| place as f64);
            }
            Kind::Numeric(numeric) => numeric,
            Kind::Date(date) => &date.trend,
            Kind::Text(_) | Kind::Sparse(_) => return None,
        };
        (numeric.missing_share.is_none() || own[1] == 0.0).then(|| numeric.value(own[0]))
    }

    /// Some of `rows` with different values: evenly spread numbers, or the commonest categories.
    fn examples<'b>(&self, rows: &'b [Vec<f64>], numbers: usize) -> Vec<(f64, &'b [f64])> {
        let mut all: Vec<(f64, &[f64])> =
            rows.iter().filter_map(|row| Some((self.value(row)?, &row[..]))).collect();
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Kind::Categorical(_) = self.kind {
            let mut runs: Vec<_> = all.chunk_by(|a, b| a.0 == b.0).collect();
            runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
            return runs.iter().take(CATEGORIES).map(|run| run[0]).collect();
        }
        let mut spread: Vec<_> = (0..numbers)
            .filter_map(|index| all.get((2 * index + 1) * all.len() / (2 * numbers)).copied())
            .collect();
        spread.dedup_by(|a, b| a.0 == b.0);
        spread
    }
}

/// How the mean answer moves with one column: its partial dependence.
struct PartialDependence<'a> {
    model: &'a Model,
    column: FeatureInputs<'a>,
    /// Values of the column, each with the mean number, or the mean probability of each class.
    means: Vec<(f64, Vec<f64>)>,
    /// The places in those that are drawn, the one that moves most first.
    drawn: Vec<usize>,
}

impl<'a> PartialDependence<'a> {
    fn new(fit: &Fit, model: &'a Model, feature: usize) -> Result<Self> {
        let column = FeatureInputs::new(model, feature);
        let rows = sample_rows(fit);
        let (numbers, count) = match column.kind {
            _ if model.parts.main().features.len() == 1 => (rows.len(), 1),
            // Few dates would make a false pattern of the weekdays.
            Kind::Date(_) => (rows.len(), ROWS / 10),
            _ => (NUMBERS, ROWS),
        };
        let mut others: Vec<Vec<f64>> =
            rows.iter().step_by(rows.len().div_ceil(count)).cloned().collect();
        let mean = |(value, example): (f64, &[f64])| {
            others.iter_mut().for_each(|row| {
                row[column.places.clone()].copy_from_slice(&example[column.places.clone()])
            });
            Ok((value, mean_answer(model, &others.concat())?))
        };
        let means: Vec<(f64, Vec<f64>)> =
            column.examples(&rows, numbers).into_iter().map(mean).collect::<Result<_>>()?;
        let swing = |&class: &usize| {
            let (low, high) = svg::range(means.iter().map(|(_, answers)| answers[class]));
            high - low
        };
        let mut drawn: Vec<usize> = match model.parts.objective.answer {
            Answer::Classes(count) => (0..count).collect(),
            answer => vec![usize::from(answer == Answer::TwoClasses)],
        };
        drawn.sort_by(|a, b| swing(b).total_cmp(&swing(a)));
        drawn.truncate(MOST_LINES);
        Ok(Self { model, column, means, drawn })
    }

    fn figures(&self) -> impl Iterator<Item = f64> {
        self.means.iter().flat_map(|(_, answers)| self.drawn.iter().map(|&class| answers[class]))
    }

    /// What its figures are, for the first class that is drawn or for all of them.
    fn answer_name(&self, is_of_one_class: bool) -> String {
        let what = if self.model.parts.objective.has_probabilities() {
            "probability"
        } else {
            "share predicted"
        };
        match self.model.classes().get(self.drawn[0]) {
            Some(label) if is_of_one_class => format!("{what} of {}", quoted(label)),
            Some(_) => what.to_owned(),
            None => shown(self.model.target(), 60),
        }
    }

    fn picture(&self, range: (f64, f64)) -> Markup {
        let heading = shown(self.column.name, 60);
        let Kind::Categorical(_) = self.column.kind else {
            return chart(&heading, self.plot(range, Vec::new()), html! {});
        };
        let bar = |(category, answers): &(f64, Vec<f64>)| {
            let name = &self.column.inputs[*category as usize].name;
            let value = answers[self.drawn[0]];
            let text = if self.model.classes().is_empty() { figure(value) } else { percent(value) };
            Bar { label: shown(&name[self.column.name.len() + " = ".len()..], 24), value, text }
        };
        let mut all: Vec<Bar> = self.means.iter().map(bar).collect();
        all.sort_by(|a, b| b.value.total_cmp(&a.value));
        html! { figure { h3 { (heading) } (bars(&all)) figcaption { "The mean " (self.answer_name(true)) "." } } }
    }

    fn plot(&self, range: (f64, f64), dots: Vec<(svg::Point, svg::Rgb)>) -> String {
        let across = svg::padded_range(self.means.iter().map(|mean| mean.0));
        let name = self.answer_name(self.drawn.len() == 1);
        let mut plot = Plot { dots, ..Plot::new((self.column.name, across), (&name, range)) };
        if let Kind::Date(_) = self.column.kind {
            plot.spell_x = Some(&date_text);
        }
        for &class in &self.drawn {
            let points =
                self.means.iter().map(|(value, answers)| (*value, answers[class])).collect();
            plot.lines.push(match self.drawn.len() {
                1 => (None, BLUE, points),
                _ => (Some(&self.model.classes()[class]), svg::class_colour(class), points),
            });
        }
        plot.to_svg()
    }
}

/// Over rows of `inputs`, the mean number or each class's mean probability. Without those, it is
/// the share of rows that each is predicted for.
fn mean_answer(model: &Model, inputs: &[f64]) -> Result<Vec<f64>> {
    let objective = model.parts.objective;
    let scores = model.scores(inputs)?;
    let rows = scores.chunks(objective.answer.outputs());
    let share = 1.0 / rows.len() as f64;
    let mut mean = vec![0.0; model.classes().len().max(1)];
    let mut answers = Vec::new();
    for z in rows {
        objective.probabilities(z, &mut answers);
        match objective.answer {
            Answer::Number => mean[0] += share * model.answer(z),
            _ if answers.is_empty() => mean[model.answer(z) as usize] += share,
            _ => add_scaled(&mut mean, share, &answers),
        }
    }
    Ok(mean)
}
