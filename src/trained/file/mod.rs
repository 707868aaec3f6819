//! The model file: versioned JSON, checked as a whole before it is used.
//!
//! `docs/model-file.md` describes it. Every later release must open every released version.

use serde::{Deserialize, Serialize};

use crate::data::{Affine, Column, Feature, Kind, Matching, Role, Target, limits};
use crate::error::{Place, Result};
use crate::matrix::Matrix;
use crate::model::{Answer, Layer, Objective};
use crate::text::shown;
use crate::train::recipe::Recipe;

pub(super) const FORMAT: &str = "rosenblatt-model";
pub(super) const VERSION: u64 = 1;

/// Far beyond the largest model that can be trained.
pub(super) const MOST_BYTES: u64 = 4 << 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub(super) format: String,
    pub(super) version: u64,
    pub(crate) target: Target,
    /// From the model's score to the target's units.
    pub(crate) target_scaling: Affine,
    pub(super) had_header: bool,
    pub(super) matching: Matching,
    pub(crate) columns: Vec<Column>,
    pub(crate) features: Vec<Feature>,
    pub(crate) settings: Recipe,
    pub(crate) rate: f64,
    pub(crate) l2: f64,
    pub(crate) rows: usize,
    pub(super) layers: Vec<StoredLayer>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StoredLayer {
    /// A row for each input.
    weights: Vec<Vec<f64>>,
    bias: Vec<f64>,
}

impl StoredLayer {
    pub(super) fn new(layer: &Layer) -> Self {
        let bias = layer.bias.to_vec();
        Self {
            weights: layer.weights.to_vec().chunks(bias.len()).map(<[f64]>::to_vec).collect(),
            bias,
        }
    }

    pub(super) fn layer(&self) -> Layer {
        Layer {
            weights: Matrix::from_fn(self.weights.len(), self.bias.len(), |row, column| {
                self.weights[row][column]
            }),
            bias: Matrix::from_fn(1, self.bias.len(), |_, column| self.bias[column]),
        }
    }
}

/// Read first, so that a newer file is called newer rather than damaged.
#[derive(Deserialize)]
struct Stamp {
    format: Option<String>,
    version: Option<u64>,
}

impl Contents {
    pub(super) fn parse(file: &str, bytes: &[u8]) -> Result<Self> {
        let refuse = |problem: String| Place::file(file).error(problem);
        let damaged = |error: serde_json::Error| {
            let how = if error.is_eof() { "is cut short" } else { "is damaged" };
            refuse(format!("this model file {how}: {}", shown(&error.to_string(), 200)))
        };
        let foreign = || {
            refuse(
                "this is not a rosenblatt model file. `rosenblatt train FILE -o MODEL` makes one"
                    .into(),
            )
        };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        if !bytes.trim_ascii_start().starts_with(b"{") {
            return Err(foreign());
        }
        match serde_json::from_slice(bytes).map_err(damaged)? {
            Stamp { format, .. } if format.as_deref() != Some(FORMAT) => Err(foreign()),
            Stamp { version: Some(version), .. } if version > VERSION => Err(refuse(format!(
                "this model file has version {version}, which is newer than this program's {VERSION}. Upgrade rosenblatt"
            ))),
            _ => serde_json::from_slice(bytes).map_err(damaged),
        }
    }

    /// The model's objective, or what is inconsistent.
    pub(super) fn check(&self) -> Result<Objective, String> {
        let require = |holds: bool, what: &str| if holds { Ok(()) } else { Err(what.to_owned()) };
        let are_distinct =
            |keys: &[&String]| keys.iter().collect::<foldhash::HashSet<_>>().len() == keys.len();
        let Target { classes, keys, position, name } = &self.target;
        require(self.version == VERSION, "its version is unknown")?;
        require(
            classes.len() != 1 && classes.len() <= limits::CLASSES,
            "it has an impossible number of classes",
        )?;
        require(
            keys.len() == classes.len() && are_distinct(&keys.iter().collect::<Vec<_>>()),
            "its classes and their keys do not pair off",
        )?;
        require(
            are_distinct(&self.columns.iter().map(|column| &column.name).collect::<Vec<_>>()),
            "two columns have one name",
        )?;
        require(self.target_scaling.is_valid(), "the target's scale is not a positive number")?;
        require(
            self.columns.get(*position).is_some_and(|column| column.name == *name),
            "the target is not among its columns",
        )?;

        let mut features = self.features.iter().peekable();
        for (index, column) in self.columns.iter().enumerate() {
            let role = match features
                .next_if(|feature| feature.position == index)
                .map(|feature| &feature.kind)
            {
                Some(Kind::Numeric { fill, affine, .. }) => {
                    require(
                        fill.is_finite() && affine.is_valid(),
                        "a column's scale is not a positive number",
                    )?;
                    Role::Numeric
                }
                Some(Kind::Categorical { categories, keys, rare, .. }) => {
                    let all: Vec<&String> = keys.iter().chain(rare).collect();
                    require(
                        categories.len() == keys.len() && are_distinct(&all),
                        "a column's categories and their keys do not pair off",
                    )?;
                    Role::Categorical
                }
                None if index == *position => Role::Target,
                None => Role::Ignored,
            };
            require(
                role == column.role && (role == Role::Target) == (index == *position),
                "its features do not match its columns' roles",
            )?;
        }
        require(features.next().is_none(), "a feature is not among its columns")?;

        let objective = Objective::new(self.settings.loss, Answer::of(classes.len()))
            .map_err(|_| "its loss does not suit its target")?;
        let inputs = self.features.iter().map(Feature::width).sum();
        let sizes = [&[inputs], &self.settings.hidden[..], &[objective.answer.outputs()]].concat();
        let fits = |(layer, sizes): (&StoredLayer, &[usize])| {
            let rows = || layer.weights.iter().chain([&layer.bias]);
            layer.weights.len() == sizes[0]
                && rows().all(|row| row.len() == sizes[1] && row.iter().all(|w| w.is_finite()))
        };
        let are_whole = self.layers.len() + 1 == sizes.len()
            && self.layers.iter().zip(sizes.windows(2)).all(fits);
        require(
            are_whole && !sizes.contains(&0),
            "its weights do not fit its columns, layers and classes",
        )?;
        Ok(objective)
    }
}
