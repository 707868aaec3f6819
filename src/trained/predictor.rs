//! Predicting one row at a time, quickly.

use super::model::Model;
use super::predict::Prediction;
use super::routing::{Encoders, OVERFLOW};
use super::scorer::{Scorer, Scorers};
use crate::common::{Error, Notice, Place, Result, listed};
use crate::data::{Bound, Cell, Feature, Role, Spelled, Table, Values};

/// Predicts one row at a time, with a model that it borrows. [`Model`] has an example.
pub struct Predictor<'a> {
    model: &'a Model,
    workspace: Workspace,
}

/// A [`Predictor`] that holds its model, to keep in a struct or send to another thread.
///
/// ```
/// use rosenblatt::{Settings, Table, fit};
///
/// let fit = fit(&Table::read("datasets/iris.csv")?, &Settings::default())?;
/// let mut predictor = fit.model()?.clone().into_predictor();
/// drop(fit);
/// let worker = std::thread::spawn(move || predictor.predict(&[5.0, 3.5, 1.4, 0.2]).map(|p| p.to_string()));
/// assert_eq!(worker.join().unwrap()?, "setosa");
/// # Ok::<(), rosenblatt::Error>(())
/// ```
pub struct OwnedPredictor {
    model: Model,
    workspace: Workspace,
}

impl Model {
    /// Something to predict single rows with, quickly. Keep it: its first call compiles.
    pub fn predictor(&self) -> Predictor<'_> {
        Predictor { workspace: Workspace::new(self), model: self }
    }

    /// [`Model::predictor`], for one that outlives any borrow.
    pub fn into_predictor(self) -> OwnedPredictor {
        OwnedPredictor { workspace: Workspace::new(&self), model: self }
    }
}

impl<'a> Predictor<'a> {
    /// The prediction for a value of each of [`Model::features`]: numbers, text or [`Cell`](crate::Cell)s.
    /// The id of its groups may be left out, for a row of a new group.
    pub fn predict<'c>(&mut self, row: &[impl Into<Spelled<'c>> + Copy]) -> Result<Prediction<'a>> {
        self.workspace.predict(self.model, row)
    }
}

impl OwnedPredictor {
    /// As [`Predictor::predict`].
    pub fn predict<'c>(&mut self, row: &[impl Into<Spelled<'c>> + Copy]) -> Result<Prediction<'_>> {
        self.workspace.predict(&self.model, row)
    }

    /// What was odd in the rows since this was last asked, such as a category that training never saw.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        let notices = self.workspace.encoders.notices(&self.model);
        self.workspace.encoders.forget();
        notices
    }

    /// The model that it predicts with.
    pub fn model(&self) -> &Model {
        &self.model
    }
}

/// What is kept from one row to the next.
struct Workspace {
    encoders: Encoders,
    scorers: Vec<Scorer>,
    /// For each expert, the places of its features among the model's.
    places: Vec<Vec<usize>>,
    /// How many features the model has, and the place of any that is an id.
    count: usize,
    id: Option<usize>,
    z: Vec<f64>,
}

impl Workspace {
    fn new(model: &Model) -> Self {
        let positions = model.parts.feature_positions();
        let place =
            |feature: &Feature| positions.partition_point(|&position| position < feature.position);
        Self {
            encoders: model.encoders(),
            scorers: model.scorers.iter().map(Scorers::scorer).collect(),
            places: model
                .parts
                .experts
                .iter()
                .map(|expert| expert.features.iter().map(place).collect())
                .collect(),
            count: positions.len(),
            id: positions
                .iter()
                .position(|&position| model.columns()[position].role == Role::Group),
            z: Vec::new(),
        }
    }

    fn predict<'m, 'c>(
        &mut self,
        model: &'m Model,
        row: &[impl Into<Spelled<'c>> + Copy],
    ) -> Result<Prediction<'m>> {
        let absent = self.id.filter(|_| row.len() + 1 == self.count);
        if row.len() != self.count && absent.is_none() {
            let problem = format!(
                "the model needs {} values ({}), not {}",
                self.count,
                listed(model.features()),
                row.len()
            );
            return Err(Error::Settings(problem.into()));
        }
        let cell = |&place: &usize| match absent {
            Some(id) if place == id => Cell::Missing.into(),
            Some(id) if place > id => row[place - 1].into(),
            _ => row[place].into(),
        };
        if model.parts.forecaster.is_some() {
            let cells = Vec::from_fn(self.count, |place| cell(&place));
            let columns = cells.iter().map(|&cell| Values::cells_from_fn(1, move |_| cell));
            let Table { heading, blocks, .. } =
                &Table::from_columns(model.features().zip(columns))?;
            let bound = Bound { heading, binding: &model.bind(heading)?, block: &blocks[0] };
            model.each_row(&model.encode(&self.encoders, bound)?, bound, |_, z| {
                self.z = z.to_vec()
            })?;
            return Ok(model.prediction(&self.z));
        }
        for (place, encoder) in self.encoders.by_expert.iter().enumerate() {
            let x = encoder.row(self.places[place].iter().map(cell), model.columns())?;
            if model.scorers[place].covers(&x, 0) {
                let terms =
                    model.parts.experts[place].paths.iter().map(|path| path.terms(x.clone()));
                self.scorers[place].of_terms(terms, &mut self.z)?;
                break;
            }
        }
        if !model.is_finite(&self.z) {
            return Err(Place::file("the row").error(OVERFLOW));
        }
        Ok(model.prediction(&self.z))
    }
}
