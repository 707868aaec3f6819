//! Where a model is right and wrong.

use maud::{Markup, html};

use super::parts::{chart, table};
use crate::common::{percent, quoted};
use crate::report::svg::{BLUE, GREY, Plot, Point, RED, Rgb};
use crate::report::{svg, tables};
use crate::score::{ClassScores, NumberScores, Scores};
use crate::train::Fit;

pub(super) fn section(fit: &Fit) -> Markup {
    html! {
        h2 { "Where it is right and wrong" }
        @match &fit.scores {
            Scores::Classes(scores) if scores.per_class.len() == 2 => (two_classes(fit, scores)),
            Scores::Classes(scores) => { (confusion(scores)) .pair { (over_time(fit)) } },
            Scores::Numbers(scores) => .pair { (over_time(fit)) (against_actual(scores)) (residuals(scores)) },
        }
    }
}

fn guide(from: Point, to: Point) -> (Option<&'static str>, Rgb, Vec<Point>) {
    (None, GREY, vec![from, to])
}

fn confusion(scores: &ClassScores) -> Markup {
    html! { div { h3 { "Confusion matrix" } (table(&tables::confusion(scores, 30, 120))) } }
}

fn two_classes(fit: &Fit, scores: &ClassScores) -> Markup {
    html! {
        .pair { (confusion(scores)) (roc(scores)) (over_time(fit)) }
        @if !scores.thresholds.is_empty() {
            h2 { "Where to cut" }
            .pair {
                div { (table(&tables::thresholds(scores, &scores.thresholds))) }
                div { (precision_recall(scores)) (calibration(scores)) }
            }
        }
    }
}

fn roc(scores: &ClassScores) -> Markup {
    let Some(area) = scores.roc_auc else { return html! {} };
    let mut plot =
        Plot::new(("false positive rate", (0.0, 1.0)), ("true positive rate", (0.0, 1.0)));
    plot.lines = vec![guide((0.0, 0.0), (1.0, 1.0)), (None, BLUE, scores.roc.clone())];
    let positive = quoted(&scores.per_class[1].label);
    chart(
        "ROC curve",
        plot.to_svg(),
        html! { (format!("For the class {positive}. The area under it is {area:.3}; guessing is the diagonal.")) },
    )
}

fn precision_recall(scores: &ClassScores) -> Markup {
    let Some(mean) = scores.average_precision else { return html! {} };
    let [negatives, positives] = scores.class_totals();
    let rate = positives / (negatives + positives);
    let mut plot = Plot::new(("recall", (0.0, 1.0)), ("precision", (0.0, 1.0)));
    plot.lines =
        vec![guide((0.0, rate), (1.0, rate)), (None, BLUE, scores.precision_recall.clone())];
    let own = scores.thresholds.iter().filter(|cut| Some(cut.threshold) == scores.threshold);
    plot.dots = own.filter_map(|cut| Some(((cut.recall, cut.precision?), RED))).collect();
    let caption = format!(
        "The dot is the threshold in use. The average precision is {mean:.3}; guessing gives {}.",
        percent(rate)
    );
    chart("Precision and recall", plot.to_svg(), html! { (caption) })
}

fn calibration(scores: &ClassScores) -> Markup {
    let points: Vec<Point> =
        scores.calibration.iter().map(|bin| (bin.predicted, bin.observed)).collect();
    let top = (1.1 * points.iter().fold(1e-6, |top, point| point.0.max(point.1).max(top))).min(1.0);
    let mut plot =
        Plot::new(("predicted probability", (0.0, top)), ("share that were positive", (0.0, top)));
    plot.dots = points.iter().map(|&point| (point, BLUE)).collect();
    plot.lines = vec![guide((0.0, 0.0), (top, top)), (None, BLUE, points)];
    chart(
        "Calibration",
        plot.to_svg(),
        html! { "Each dot is a bin of rows. True probabilities lie on the diagonal." },
    )
}

fn against_actual(scores: &NumberScores) -> Markup {
    let (low, high) = svg::padded_range(
        scores.points.iter().flat_map(|&(actual, predicted)| [actual, predicted]),
    );
    let mut plot = Plot::new(("actual", (low, high)), ("predicted", (low, high)));
    plot.lines = vec![guide((low, low), (high, high))];
    plot.dots = scores.points.iter().map(|&point| (point, BLUE)).collect();
    let caption = html! { (scores.points.len()) " scored rows. A perfect model would put them all on the diagonal." };
    chart("Predicted against actual", plot.to_svg(), caption)
}

fn residuals(scores: &NumberScores) -> Markup {
    let points = scores.points.iter().map(|&(actual, predicted)| (predicted, actual - predicted));
    let (left, right) = svg::padded_range(points.clone().map(|point| point.0));
    let errors = svg::padded_range(points.clone().map(|point| point.1).chain([0.0]));
    let mut plot = Plot::new(("predicted", (left, right)), ("actual less predicted", errors));
    plot.lines = vec![guide((left, 0.0), (right, 0.0))];
    plot.dots = points.map(|point| (point, BLUE)).collect();
    chart(
        "Residuals",
        plot.to_svg(),
        html! { "A curve is a shape that the model has missed. A funnel means that some rows are harder than others." },
    )
}

fn over_time(fit: &Fit) -> Markup {
    let periods = &fit.periods;
    if periods.len() < 2 {
        return html! {};
    }
    let what =
        fit.classes.last().map_or_else(|| fit.target.clone(), |label| format!("share of {label}"));
    let range =
        svg::padded_range(periods.iter().flat_map(|period| [period.actual, period.predicted]));
    let mut plot = Plot::new(
        (fit.time.as_deref().unwrap_or("row"), (0.0, (periods.len() - 1) as f64)),
        (&what, range),
    );
    let spell = |place: f64| {
        periods
            .get(place as usize)
            .filter(|_| place.fract() == 0.0)
            .map_or_default(|period| period.start.clone())
    };
    plot.spell_x = Some(&spell);
    let places = (0..).map(f64::from);
    plot.lines = vec![
        (
            Some("actual"),
            GREY,
            places.clone().zip(periods.iter().map(|period| period.actual)).collect(),
        ),
        (
            Some("predicted"),
            BLUE,
            places.zip(periods.iter().map(|period| period.predicted)).collect(),
        ),
    ];
    let each = periods.iter().map(|period| period.rows).sum::<usize>() / periods.len();
    let caption = html! {
        "The validation rows, by a model that had seen only earlier ones."
        @if each > 1 { " Each point is the mean of about " (each) " rows." }
    };
    chart("Over time", plot.to_svg(), caption)
}
