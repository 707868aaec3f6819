//! How each column becomes some of a model's inputs.

use serde::{Deserialize, Serialize};

use super::cycles::Cycle;
use super::indexed::Indexed;
use crate::data::schema::Extent;
use crate::data::schema::Transform;
use crate::data::table::{Bound, Calendar, Cell, Convention, DateFormat, Role};
use crate::data::text::Text;
use crate::numeric::{Moments, Range};

/// Whether numbers are standardised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scaling {
    Standard,
    None,
}

/// `(value - center) / scale`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Affine {
    pub(crate) center: f64,
    pub(crate) scale: f64,
}

impl Affine {
    pub(crate) const IDENTITY: Self = Self { center: 0.0, scale: 1.0 };

    #[inline]
    pub(crate) fn apply(self, value: f64) -> f64 {
        (value - self.center) * self.scale.recip()
    }

    pub(crate) fn undo(self, value: f64) -> f64 {
        value * self.scale + self.center
    }

    pub(crate) fn is_valid(self) -> bool {
        self.center.is_finite() && self.scale.is_normal() && self.scale > 0.0
    }
}

impl Scaling {
    /// How to scale numbers that have these `moments`.
    pub(crate) fn of(self, moments: Moments) -> Affine {
        let deviation = moments.variance().sqrt();
        match self {
            Self::Standard => Affine {
                center: moments.mean(),
                scale: if deviation > 1e-140 { deviation } else { 1.0 },
            },
            Self::None => Affine::IDENTITY,
        }
    }
}

/// A column that the model uses. Part of the model file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Feature {
    /// In the training file, from 0.
    pub(crate) position: usize,
    pub(crate) cells: Convention,
    #[serde(flatten)]
    pub(crate) kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Kind {
    Numeric(Numeric),
    Categorical(Categorical),
    Date(Date),
    Text(Text),
    Sparse(Indexed),
}

/// The inputs of its trend, then those of each cycle, and then a flag for each period.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Date {
    pub(crate) format: DateFormat,
    pub(crate) calendar: Calendar,
    /// The offsets from UTC in the training table, in seconds, the commonest first.
    pub(crate) offsets: Vec<i32>,
    /// Of the days since 1970.
    pub(crate) trend: Numeric,
    pub(crate) cycles: Vec<Cycle>,
    /// The edges of the periods, in days since 1970 and in order. Each period holds its start.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) periods: Vec<f64>,
}

impl Date {
    /// Those of `cell`, if it is a date. An offset that training saw keeps its own clock, since shops
    /// open by that in summer and winter alike. Any other is converted.
    pub(crate) fn days(&self, cell: Cell<'_>, format: DateFormat) -> Option<f64> {
        let moment = format.moment(cell, self.calendar)?;
        let known = moment.offset.filter(|offset| self.offsets.contains(offset));
        Some(moment.days_at(known.or(self.offsets.first().copied())))
    }

    /// The format to read these `cells` of a new file in, or else the place of one whose order is in doubt.
    pub(crate) fn format_for(&self, cells: &[Cell<'_>]) -> Result<DateFormat, usize> {
        use DateFormat::{DayFirst, MonthFirst, Unordered};
        let own = self.format;
        if self.calendar == Calendar::Lenient || !own.is_text() {
            return Ok(own);
        }
        let only_by = |format: DateFormat, not: DateFormat| {
            cells.iter().position(|&cell| not.days(cell).is_none() && format.days(cell).is_some())
        };
        let Some(unread) = only_by(DayFirst, own).or_else(|| only_by(MonthFirst, own)) else {
            return Ok(own);
        };
        match (own, only_by(DayFirst, MonthFirst), only_by(MonthFirst, DayFirst)) {
            (Unordered, Some(_), None) => Ok(DayFirst),
            (Unordered, None, Some(_)) => Ok(MonthFirst),
            // The file has training's order, and a slip.
            (DayFirst | MonthFirst, Some(_), Some(_)) => Ok(own),
            _ => Err(unread),
        }
    }

    /// Each input after those of the trend: its cycle, and its place in that.
    pub(crate) fn waves(&self) -> impl Iterator<Item = (Cycle, usize)> {
        self.cycles.iter().flat_map(|&cycle| (0..cycle.width()).map(move |input| (cycle, input)))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Numeric {
    /// It comes first, so the other figures are of transformed values.
    #[serde(default, skip_serializing_if = "Transform::is_none")]
    pub(crate) transform: Transform,
    /// Stands in for a missing value.
    pub(crate) fill: f64,
    #[serde(flatten)]
    pub(crate) affine: Affine,
    /// A value beyond these counts as the nearer one, so that one wild cell can do only so much.
    pub(crate) bounds: Option<Range>,
    /// The share of training rows that missed it, if a second input says whether it is missing.
    pub(crate) missing_share: Option<f64>,
    /// Where its values lay. Only training needs it.
    #[serde(skip)]
    pub(crate) seen: Option<Range>,
}

impl Numeric {
    /// One whose values are only scaled.
    pub(crate) fn plain(fill: f64, affine: Affine) -> Self {
        Self {
            transform: Transform::None,
            fill,
            affine,
            bounds: None,
            missing_share: None,
            seen: None,
        }
    }

    /// The value that gives this `input`, in the column's own units.
    pub(crate) fn value(&self, input: f64) -> f64 {
        self.transform.undo(self.affine.undo(input))
    }

    pub(crate) fn width(&self) -> usize {
        1 + usize::from(self.missing_share.is_some())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Categorical {
    /// An input each, as spelled and as matched. The key of a missing value is empty.
    pub(crate) categories: Vec<String>,
    pub(crate) keys: Vec<String>,
    /// Keys that share one more input, if it has that. Unseen values join them, so those of a single
    /// row need no entry, and get none: people share model files.
    pub(crate) rare: Option<Vec<String>>,
    /// How many values share that input, with those. Only training needs it.
    #[serde(skip)]
    pub(crate) pooled: usize,
    /// Each input's share of the training rows. Only training needs it.
    #[serde(skip)]
    pub(crate) shares: Vec<f64>,
}

impl Categorical {
    pub(crate) fn width(&self) -> usize {
        self.keys.len() + usize::from(self.rare.is_some())
    }
}

impl Feature {
    pub(crate) fn role(&self) -> Role {
        match self.kind {
            Kind::Numeric(Numeric { transform: Transform::Exposure { .. }, .. }) => Role::Exposure,
            Kind::Numeric(_) => Role::Numeric,
            Kind::Categorical(_) => Role::Categorical,
            Kind::Date(_) => Role::Date,
            Kind::Text(_) => Role::Text,
            Kind::Sparse(_) => Role::Sparse,
        }
    }

    /// The one of `features` at this `position` in the table, and the place of its first input.
    pub(crate) fn find(features: &[Self], position: usize) -> Option<(usize, &Self)> {
        let place = features.iter().position(|feature| feature.position == position)?;
        Some((features[..place].iter().map(Self::width).sum(), &features[place]))
    }

    /// The same as training sees it. An exposure's input is then 0, since that is given as an offset.
    pub(crate) fn in_training(&self) -> Self {
        let mut feature = self.clone();
        if let Kind::Numeric(numeric) = &mut feature.kind
            && numeric.transform.is_exposure()
        {
            numeric.bounds = Some(Range { low: 0.0, high: 0.0 });
        }
        feature
    }

    /// Whether the rows that `features` make are kept sparse.
    pub(crate) fn are_sparse(features: &[Self]) -> bool {
        let extent = |feature: &Self| Extent {
            width: feature.width(),
            entries: if feature.is_dense() { feature.width() } else { 1 },
        };
        features.iter().any(|feature| feature.role().is_a_list())
            || features.iter().map(extent).sum::<Extent>().is_mostly_zeros()
    }

    /// The one of its inputs that says that its cell is blank, if it has that.
    pub(crate) fn missing_input(&self) -> Option<usize> {
        match &self.kind {
            Kind::Numeric(numeric) | Kind::Date(Date { trend: numeric, .. }) => {
                numeric.missing_share.map(|_| 1)
            }
            Kind::Categorical(values) => values.keys.iter().position(String::is_empty),
            Kind::Text(_) | Kind::Sparse(_) => None,
        }
    }

    /// The share of the training rows that set that input. Only training knows it of categories.
    pub(crate) fn missing_share(&self) -> f64 {
        let share = match &self.kind {
            Kind::Numeric(numeric) | Kind::Date(Date { trend: numeric, .. }) => {
                numeric.missing_share
            }
            Kind::Categorical(values) => {
                self.missing_input().and_then(|input| values.shares.get(input).copied())
            }
            Kind::Text(_) | Kind::Sparse(_) => None,
        };
        share.unwrap_or(0.0)
    }

    /// For each row of a block, whether its cell says nothing.
    pub(crate) fn blanks(&self, Bound { binding, block, .. }: Bound<'_>) -> Vec<bool> {
        let Some(column) = binding.find(self.position) else { return vec![true; block.rows] };
        match &self.kind {
            Kind::Numeric(_) => {
                block.values(column, &self.cells).into_iter().map(f64::is_nan).collect()
            }
            Kind::Sparse(_) => vec![false; block.rows],
            _ => block.categories(column, &self.cells).into_iter().map(f64::is_nan).collect(),
        }
    }

    /// Whether a cell may set all its inputs.
    pub(super) fn is_dense(&self) -> bool {
        matches!(self.kind, Kind::Numeric(_) | Kind::Date(_))
    }

    /// How many of the model's inputs it makes.
    pub(crate) fn width(&self) -> usize {
        match &self.kind {
            Kind::Numeric(numeric) => numeric.width(),
            Kind::Categorical(categorical) => categorical.width(),
            Kind::Date(date) => {
                date.trend.width() + date.waves().count() + date.periods.len().saturating_sub(1)
            }
            Kind::Text(text) => text.width(),
            Kind::Sparse(indexed) => indexed.indices.len(),
        }
    }
}
