//! A model as an ONNX graph, from raw columns to the answer. `docs/onnx.md` describes it.

mod builder;
mod date_fields;
mod dates;
mod inputs;
mod proto;
mod traced;

use prost::Message;

use super::ensemble::Ensemble;
use super::expert::{Expert, LinearTest};
use super::model::Model;
use super::parts::Parts;
use crate::backend::Backend;
use crate::common::{Error, Result, Setting, Shape, message, quoted};
use crate::data::{Feature, Kind, Output, Role};
use crate::model::{Answer, Decision};
use crate::numeric::Matrix;
use builder::{GraphBuilder, ML_DOMAIN, OnnxValue};
use inputs::{Inputs, RawColumns};
use proto::{Attribute, DataType, OperatorSet, Property};

const PREDICTION: &str = "prediction";
const PROBABILITIES: &str = "probabilities";

/// Of the file's format, and of its standard operators.
struct Versions {
    format: i64,
    operators: i64,
}

/// Old ones run in the most places. Only dates need later ones, to split their strings.
const USUAL: Versions = Versions { format: 7, operators: 13 };
const WITH_DATES: Versions = Versions { format: 9, operators: 20 };
const ML_OPERATORS: i64 = 2;

/// The most that a Protocol Buffers message may have.
const MOST_BYTES: usize = i32::MAX as usize;

/// More than one, which some rewrites would take advantage of.
const TRACED_ROWS: usize = 2;

impl Model {
    /// The bytes of an ONNX file that predicts as it does. A column that such a file cannot read,
    /// such as text, is refused by name.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let parts = &*self.parts;
        if parts.forecaster.as_ref().is_some_and(|forecaster| forecaster.by_experts.is_none()) {
            let reason = "this model forecasts from the past values of its series, which an ONNX file does not hold. For a model of the columns alone, train with ";
            return Err(Error::Settings(crate::common::message![
                reason,
                crate::common::Setting::Series.to("none")
            ]));
        }
        let mut features = parts.experts.iter().flat_map(|expert| &expert.features);
        features.try_for_each(|feature| check(feature, &parts.columns[feature.position].name))?;
        let builder = GraphBuilder::new(self.features());
        let mut columns = RawColumns::new(&builder, &parts.columns);
        let inputs = Vec::from_iter(
            parts.experts.iter().map(|expert| Inputs::new(&mut columns, &expert.features)),
        );
        // From the last expert, which answers all rows, back to the first.
        let mut scores = None;
        for (expert, inputs) in parts.experts.iter().zip(&inputs).rev() {
            let along = |path| scores_of(&builder, path, expert.width(), inputs);
            let own = expert.paths[1..]
                .iter()
                .try_fold(along(&expert.paths[0])?, |sum, path| Result::Ok(sum + along(path)?))?;
            scores = Some(
                scope_of(expert, inputs)
                    .zip(scores)
                    .map_or(own, |(covers, others)| covers.choose(own, others)),
            );
        }
        answer(parts, scores.expect("a model has experts"));
        let file = self.file(builder.finish());
        if file.encoded_len() > MOST_BYTES {
            return Err(Error::Settings(
                "this model is past the 2 GB that an ONNX file can hold".into(),
            ));
        }
        Ok(file.encode_to_vec())
    }

    fn file(&self, graph: proto::GraphProto) -> proto::ModelProto {
        let has_dates = self.columns().iter().any(|column| column.role == Role::Date);
        let versions = if has_dates { WITH_DATES } else { USUAL };
        let mut opset_import =
            vec![OperatorSet { domain: String::new(), version: versions.operators }];
        if graph.node.iter().any(|node| node.domain == ML_DOMAIN) {
            opset_import.push(OperatorSet { domain: ML_DOMAIN.into(), version: ML_OPERATORS });
        }
        proto::ModelProto {
            ir_version: versions.format,
            producer_name: env!("CARGO_PKG_NAME").into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            graph,
            opset_import,
            metadata_props: vec![
                Property { key: "target".into(), value: self.target().into() },
                Property {
                    key: "classes".into(),
                    value: serde_json::json!(self.classes()).to_string(),
                },
            ],
        }
    }
}

/// Along one path, from so many `inputs`.
fn scores_of<'a>(
    builder: &'a GraphBuilder,
    ensemble: &Ensemble,
    width: usize,
    inputs: &Inputs<'a>,
) -> Result<OnnxValue<'a>> {
    let terms = ensemble.basis.as_ref().map(|basis| inputs.terms(basis));
    let first_layer = |weights: &Matrix| match (terms, weights.shape()) {
        (Some(terms), Shape { rows, columns }) => {
            terms.binary("MatMul", builder.doubles(&[rows, columns], weights.to_vec()))
        }
        (None, _) => inputs.times(weights),
    };
    let shape = Shape::new(TRACED_ROWS, ensemble.term_count(width));
    let (graph, states) = ensemble.forward(&Backend::default().most_precise()).frozen([shape])?;
    traced::output(builder, &graph, &states, first_layer)
}

/// Whether each row meets the `expert`'s conditions, if it has any.
fn scope_of<'a>(expert: &Expert, inputs: &Inputs<'a>) -> Option<OnnxValue<'a>> {
    let passes = |LinearTest { weights, range }| {
        let sum = inputs.times(&Matrix::from_fn(weights.len(), 1, |input, _| weights[input]));
        sum.binary("GreaterOrEqual", range.low).binary("And", sum.binary("LessOrEqual", range.high))
    };
    expert.tests()?.into_iter().map(passes).reduce(|all, next| all.binary("And", next))
}

/// Refuses a `feature` that cannot be exported.
fn check(feature: &Feature, name: &str) -> Result<()> {
    let ignore = || message![". Train without it (", Setting::Ignore, ")"];
    let problem = match &feature.kind {
        Kind::Text(_) => message!["it is text", ignore()],
        _ if feature.cells.is_prefix => message!["only the start of its ids counts", ignore()],
        Kind::Sparse(_) => "it holds sparse rows".into(),
        Kind::Date(date) if !date.format.is_text() => {
            "its dates are numbers, which a float would round. Train on dates such as 2024-02-29"
                .into()
        }
        Kind::Date(date) if (0.0..1.0).contains(&date.trend.fill) => {
            message!["it holds times of day", ignore()]
        }
        _ if [PREDICTION, PROBABILITIES].contains(&name) => {
            "an output has that name. Rename it, and train again".into()
        }
        _ => return Ok(()),
    };
    Err(Error::Settings(message![
        format!("the column {} cannot be exported to ONNX: ", quoted(name)),
        problem
    ]))
}

/// Adds the outputs, from the scores `z`.
fn answer(Parts { objective, decision, units, target, .. }: &Parts, z: OnnxValue<'_>) {
    let builder = z.builder;
    let likeliest = [Attribute::int("axis", 1)];
    let class = match (objective.answer, decision) {
        (Answer::Number, _) => {
            let number = z * units.affine.scale + units.affine.center;
            let number = match units.output {
                Output::Plain => number,
                Output::NeverNegative => number.binary("Max", 0.0),
                Output::Exponential => number.unary("Exp"),
            };
            return builder.output(PREDICTION, number, DataType::Double, 1);
        }
        (Answer::TwoClasses, _) => {
            z.binary("GreaterOrEqual", decision.lowest_score(*objective)).cast(DataType::Int64)
        }
        (_, Decision::LogitOffsets(offsets)) => {
            (z - builder.row(offsets.clone())).with_attributes("ArgMax", likeliest)
        }
        _ => z.with_attributes("ArgMax", likeliest),
    };
    builder.output(
        PREDICTION,
        builder.strings(&target.classes).binary("Gather", class),
        DataType::String,
        1,
    );
    if objective.has_probabilities() {
        // With one score, that of the first class is 0.
        let z =
            if objective.answer == Answer::TwoClasses { z * builder.row([0.0, 1.0]) } else { z };
        builder.output(PROBABILITIES, z.unary("Softmax"), DataType::Double, target.classes.len());
    }
}
