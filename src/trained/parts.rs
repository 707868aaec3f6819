//! All that a model consists of, checked as a whole before it is used.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::ensemble::Ensemble;
use super::expert::Expert;
use super::forecaster::{ForecastRule, Forecaster, LagModel, Method};
use crate::data::{
    Categorical, Column, Date, Decimal, Feature, Indexed, Kind, Metadata, Numeric, Output, Role,
    Season, Target, Text, Units, limits,
};
use crate::model::{Answer, Decision, Link, Loss, Objective};
use crate::score::Importance;

#[derive(Clone)]
pub(crate) struct Parts {
    /// Every column of the training table.
    pub(crate) columns: Vec<Column>,
    pub(crate) had_header: bool,
    /// The training file's mark, where that is known.
    pub(crate) decimal: Option<Decimal>,
    pub(crate) metadata: Metadata,

    pub(crate) target: Target,
    pub(crate) units: Units,
    pub(crate) objective: Objective,
    pub(crate) decision: Decision,
    /// The last answers every row that the others leave.
    pub(crate) experts: Vec<Expert>,
    /// The place of the one that the main score is of, and whose weights are shown.
    pub(crate) main: usize,
    /// If it is of series over time. It answers their rows, and leaves the rest to the experts.
    pub(crate) forecaster: Option<Arc<Forecaster>>,
    pub(crate) importance: Vec<Importance>,
    pub(crate) provenance: Provenance,
}

/// How a model was trained. It is only ever shown, so a new setting needs no new format.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub(crate) rows: usize,
    pub(crate) rate: f64,
    pub(crate) l2: f64,
    pub(crate) settings: Map<String, Value>,
}

/// What is inconsistent.
pub(super) type Flaw = &'static str;

/// That of a file which names this `loss` and these `classes`.
pub(super) fn stored_objective(loss: Loss, classes: &[String]) -> Result<Objective, Flaw> {
    Objective::new(loss, Answer::of(classes.len())).map_err(|_| "its loss does not suit its target")
}

fn require(holds: bool, otherwise: Flaw) -> Result<(), Flaw> {
    holds.ok_or(otherwise)
}

fn are_distinct<'a>(mut texts: impl Iterator<Item = &'a String>) -> bool {
    let mut seen = foldhash::HashSet::default();
    texts.all(|text| seen.insert(text))
}

impl Parts {
    pub(crate) fn main(&self) -> &Expert {
        &self.experts[self.main]
    }

    /// In the training table, of every column that it reads, in order.
    pub(super) fn feature_positions(&self) -> Vec<usize> {
        let all =
            self.experts.iter().flat_map(|expert| &expert.features).map(|feature| feature.position);
        let of_series = self.forecaster.iter().flat_map(|forecaster| forecaster.panel.positions());
        Vec::from_iter(std::collections::BTreeSet::from_iter(all.chain(of_series)))
    }

    /// Those that are neither the time nor the keys of its series, and which a forecast can do without.
    pub(crate) fn other_positions(&self) -> impl Iterator<Item = usize> {
        let is_other = |position: &usize| {
            self.forecaster
                .iter()
                .any(|forecaster| !forecaster.panel.positions().any(|own| own == *position))
        };
        self.feature_positions().into_iter().filter(is_other)
    }

    /// How training read the dates of its series, if they have any.
    pub(super) fn learned_dates(&self) -> Option<&Date> {
        let position = self.forecaster.as_ref()?.panel.positions().next()?;
        match &Feature::find(&self.main().features, position)?.1.kind {
            Kind::Date(date) => Some(date),
            _ => None,
        }
    }

    pub(super) fn check(&self) -> Result<(), Flaw> {
        self.check_target()?;
        self.forecaster.iter().try_for_each(|forecaster| self.check_forecaster(forecaster))?;
        self.check_columns()?;
        require(
            self.decision.suits(self.objective),
            "its way to pick a class does not suit its classes",
        )?;
        let answers_all = self.experts.last().is_some_and(|last| last.scope.is_empty());
        require(
            answers_all
                && self.main < self.experts.len()
                && self.experts.len() <= usize::from(u8::MAX),
            "its experts do not answer every row",
        )?;
        self.experts.iter().try_for_each(|expert| self.check_expert(expert))
    }

    fn check_forecaster(&self, forecaster: &Forecaster) -> Result<(), Flaw> {
        let is_plain_number =
            self.objective.answer == Answer::Number && self.units.output != Output::Exponential;
        require(
            is_plain_number && forecaster.panel.fits(self.columns.len()),
            "its series do not fit its columns",
        )?;
        let mut errors =
            forecaster.methods().map(|method| &method.errors).chain(&forecaster.by_experts);
        require(errors.all(|errors| errors.is_valid()), "its forecasts' intervals are not whole")?;
        for Method { rule: ForecastRule { model, naive }, .. } in forecaster.methods() {
            require(
                (0.0..=1.0).contains(&naive.share) && naive.season.iter().all(Season::is_valid),
                "its naive forecast is not whole",
            )?;
            if let Some(LagModel { expert, units }) = model {
                let are_numbers =
                    expert.features.iter().all(|feature| feature.role() == Role::Numeric);
                require(
                    are_numbers && units.affine.is_valid(),
                    "its forecasts do not fit its series",
                )?;
                self.check_expert(expert)?;
            }
        }
        Ok(())
    }

    fn check_expert(&self, expert: &Expert) -> Result<(), Flaw> {
        let Expert { features, paths, spread, .. } = expert;
        let width = expert.width();
        features.iter().try_for_each(check_feature)?;
        require(expert.tests().is_some(), "an expert's scope does not fit its columns")?;
        let has_a_typical_row = |path: &Ensemble| {
            path.typical.len() == path.term_count(width)
                && path.typical.iter().all(|mean| mean.is_finite())
        };
        require(paths.iter().all(has_a_typical_row), "its typical row does not fit its columns")?;
        require(
            spread.iter().all(|spread| spread.fits(width)),
            "its intervals do not fit its columns",
        )?;
        require(
            !paths.is_empty()
                && paths.iter().all(|path| path.fits(width, self.objective.answer.outputs())),
            "its weights do not fit its columns, layers and classes",
        )
    }

    fn check_target(&self) -> Result<(), Flaw> {
        let Target { classes, keys, position, name, .. } = &self.target;
        require(
            classes.len() != 1 && classes.len() <= limits::CLASSES,
            "it has an impossible number of classes",
        )?;
        require(
            keys.len() == classes.len() && are_distinct(keys.iter()),
            "its classes and their keys do not pair off",
        )?;
        require(self.units.affine.is_valid(), "the target's scale is not a positive number")?;
        let has_log_link = self.objective.link == Link::Log;
        require(
            has_log_link == (self.units.output == Output::Exponential),
            "its loss does not suit its target's scaling",
        )?;
        require(
            self.objective.power().is_none_or(|power| (1.0..=2.0).contains(&power)),
            "its power is not from 1 to 2",
        )?;
        let column = self.columns.get(*position);
        require(
            column.is_some_and(|column| column.name == *name),
            "the target is not among its columns",
        )
    }

    fn check_columns(&self) -> Result<(), Flaw> {
        const MISMATCH: Flaw = "its features do not match its columns' roles";
        require(
            are_distinct(self.columns.iter().map(|column| &column.name)),
            "two columns have one name",
        )?;
        for Expert { features, .. } in &self.experts {
            let is_in_order = features.is_sorted_by(|a, b| a.position < b.position);
            require(
                is_in_order && features.iter().all(|feature| feature.position < self.columns.len()),
                "its features are not among its columns, in order",
            )?;
            let has_its_role = |feature: &Feature| {
                let role = self.columns[feature.position].role;
                role == feature.role() || role == Role::Group && feature.role() == Role::Categorical
            };
            require(features.iter().all(has_its_role), MISMATCH)?;
        }
        let read = self.feature_positions();
        let fits = |(position, column): (usize, &Column)| {
            (!column.is_feature() || read.binary_search(&position).is_ok())
                && (column.role == Role::Target) == (position == self.target.position)
        };
        require(self.columns.iter().enumerate().all(fits), MISMATCH)
    }
}

fn check_feature(feature: &Feature) -> Result<(), Flaw> {
    require(feature.cells.apart.is_sorted(), "a column's spellings are out of order")?;
    if let Kind::Date(Date { periods, .. }) = &feature.kind {
        require(periods.len() != 1 && periods.is_sorted(), "a column's periods are out of order")?;
    }
    match &feature.kind {
        Kind::Numeric(Numeric { transform, fill, affine, bounds, .. })
        | Kind::Date(Date { trend: Numeric { transform, fill, affine, bounds, .. }, .. }) => {
            require(
                transform.is_valid() && fill.is_finite() && affine.is_valid(),
                "a column's scale is not a positive number",
            )?;
            require(
                bounds.is_none_or(|bounds| bounds.low <= bounds.high),
                "a column's bounds are out of order",
            )
        }
        Kind::Text(text @ Text { rules, counts, texts, .. }) => {
            require(rules.longest_run <= 16, "a column's runs of letters are too long")?;
            require(
                counts.len() == text.width() && counts.iter().all(|count| count <= texts),
                "a column's terms and their counts do not pair off",
            )
        }
        Kind::Sparse(Indexed { indices, scales, .. }) => require(
            indices.len() == scales.len()
                && indices.is_sorted_by(|a, b| a < b)
                && scales.iter().all(|&scale| scale >= 1.0),
            "a column's indices and their scales do not pair off",
        ),
        Kind::Categorical(Categorical { categories, keys, rare, .. }) => require(
            categories.len() == keys.len()
                && are_distinct(keys.iter().chain(rare.iter().flatten())),
            "a column's categories and their keys do not pair off",
        ),
    }
}
