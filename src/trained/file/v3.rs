//! Version 3 of the model file, which is the one that is written. It stores today's types, until
//! it is released and gets types of its own.

use serde::{Deserialize, Serialize};

use super::tensors::StoredTensor;
use super::v2::{TensorV2, restored};
use crate::common::on_one_line;
use crate::data::{Basis, Column, Decimal, Feature, Metadata, Output, Panel, Target, Units};
use crate::model::{Activation, Decision, Layer, Loss};
use crate::score::Importance;
use crate::trained::ensemble::{Ensemble, Member};
use crate::trained::expert::{Condition, Expert};
use crate::trained::forecaster::{
    ForecastRule, Forecaster, LagModel, Method, NaiveShare, StepErrors,
};
use crate::trained::intervals::ConformalIntervals;
use crate::trained::parts::{Flaw, Parts, Provenance, stored_objective};

#[derive(Serialize, Deserialize)]
pub(super) struct FileV3 {
    reading: ReadingV3,
    columns: Vec<Column>,
    target: Target,
    target_scaling: Units,
    loss: Loss,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    power: Option<f64>,
    decision: Decision,
    training: Provenance,
    importance: Vec<Importance>,
    main_expert: usize,
    experts: Vec<ExpertV3>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    forecast: Option<ForecastV3>,
}

#[derive(Serialize, Deserialize)]
struct ForecastV3 {
    panel: Panel,
    plain: MethodV3,
    informed: Option<MethodV3>,
    #[serde(serialize_with = "on_one_line")]
    by_experts: Option<StepErrors>,
}

#[derive(Serialize, Deserialize)]
struct MethodV3 {
    model: Option<LagModelV3>,
    naive: NaiveShare,
    #[serde(serialize_with = "on_one_line")]
    errors: StepErrors,
}

#[derive(Serialize, Deserialize)]
struct LagModelV3 {
    target_scaling: Units,
    expert: ExpertV3,
}

#[derive(Serialize, Deserialize)]
struct ExpertV3 {
    #[serde(serialize_with = "on_one_line")]
    scope: Vec<Condition>,
    features: Vec<Feature>,
    #[serde(serialize_with = "on_one_line")]
    spread: Option<ConformalIntervals>,
    paths: Vec<PathV3>,
}

#[derive(Serialize, Deserialize)]
struct PathV3 {
    #[serde(serialize_with = "on_one_line")]
    typical: Vec<f64>,
    #[serde(serialize_with = "on_one_line")]
    basis: Option<Basis>,
    members: Vec<MemberV3>,
}

#[derive(Serialize, Deserialize)]
struct ReadingV3 {
    had_header: bool,
    decimal: Option<Decimal>,
    metadata: Metadata,
}

#[derive(Serialize, Deserialize)]
struct MemberV3 {
    share: f64,
    activation: Activation,
    tensors: Vec<StoredTensor>,
}

fn stored(Member { share, activation, layers }: &Member) -> MemberV3 {
    let tensor = StoredTensor::new;
    let tensors = layers.iter().enumerate().flat_map(|(depth, Layer { weights, bias })| {
        [
            tensor(format!("layers.{depth}.weight"), weights),
            tensor(format!("layers.{depth}.bias"), bias),
        ]
    });
    MemberV3 { share: *share, activation: *activation, tensors: tensors.collect() }
}

impl From<&Expert> for ExpertV3 {
    fn from(expert: &Expert) -> Self {
        let path = |Ensemble { basis, members, typical }: &Ensemble| PathV3 {
            typical: typical.clone(),
            basis: basis.clone(),
            members: members.iter().map(stored).collect(),
        };
        Self {
            scope: expert.scope.clone(),
            features: expert.features.clone(),

            spread: expert.spread.clone(),
            paths: expert.paths.iter().map(path).collect(),
        }
    }
}

impl TryFrom<ExpertV3> for Expert {
    type Error = Flaw;

    fn try_from(ExpertV3 { scope, features, spread, paths }: ExpertV3) -> Result<Self, Flaw> {
        let member = |MemberV3 { share, activation, tensors }| {
            let tensors: Vec<TensorV2> =
                Vec::into_iter(tensors).map(StoredTensor::unpacked).collect::<Result<_, _>>()?;
            Ok(Member { share, activation, layers: restored(&tensors)? })
        };
        let path = |PathV3 { typical, basis, members }| {
            Ok(Ensemble {
                basis,
                typical,
                members: members.into_iter().map(member).collect::<Result<_, Flaw>>()?,
            })
        };
        Ok(Self {
            scope,
            features,
            spread,
            paths: paths.into_iter().map(path).collect::<Result<_, Flaw>>()?,
        })
    }
}

impl From<&Forecaster> for ForecastV3 {
    fn from(Forecaster { panel, plain, informed, by_experts }: &Forecaster) -> Self {
        let method = |Method { rule, errors }: &Method| MethodV3 {
            model: rule.model.as_ref().map(|LagModel { expert, units }| LagModelV3 {
                target_scaling: *units,
                expert: expert.into(),
            }),
            naive: rule.naive,
            errors: errors.clone(),
        };
        Self {
            panel: panel.clone(),
            plain: method(plain),
            informed: informed.as_ref().map(method),
            by_experts: by_experts.clone(),
        }
    }
}

impl TryFrom<ForecastV3> for Forecaster {
    type Error = Flaw;

    fn try_from(
        ForecastV3 { panel, plain, informed, by_experts }: ForecastV3,
    ) -> Result<Self, Flaw> {
        let lag_model = |LagModelV3 { target_scaling, expert }| {
            Ok::<_, Flaw>(LagModel { expert: expert.try_into()?, units: target_scaling })
        };
        let method = |MethodV3 { model, naive, errors }| {
            Ok::<_, Flaw>(Method {
                rule: ForecastRule { model: model.map(lag_model).transpose()?, naive },
                errors,
            })
        };
        Ok(Self {
            panel,
            plain: method(plain)?,
            informed: informed.map(method).transpose()?,
            by_experts,
        })
    }
}

impl From<&Parts> for FileV3 {
    fn from(parts: &Parts) -> Self {
        Self {
            reading: ReadingV3 {
                had_header: parts.had_header,
                decimal: parts.decimal,
                metadata: parts.metadata,
            },
            columns: parts.columns.clone(),
            target: parts.target.clone(),
            target_scaling: parts.units,

            loss: parts.objective.loss,
            power: parts.objective.power(),
            decision: parts.decision.clone(),
            training: parts.provenance.clone(),

            importance: parts.importance.clone(),
            main_expert: parts.main,
            experts: parts.experts.iter().map(ExpertV3::from).collect(),
            forecast: parts.forecaster.as_deref().map(ForecastV3::from),
        }
    }
}

impl TryFrom<FileV3> for Parts {
    type Error = Flaw;

    fn try_from(file: FileV3) -> Result<Self, Flaw> {
        let ReadingV3 { had_header, decimal, metadata } = file.reading;
        let mut objective =
            stored_objective(file.loss, &file.target.classes)?.with_power(file.power);
        if file.target_scaling.output == Output::Exponential && file.target.classes.is_empty() {
            objective = objective.with_log_link();
        }
        Ok(Self {
            columns: file.columns,
            had_header,
            decimal,
            metadata,

            objective,
            target: file.target,
            units: file.target_scaling,
            decision: file.decision,
            experts: file.experts.into_iter().map(Expert::try_from).collect::<Result<_, _>>()?,
            main: file.main_expert,
            forecaster: file.forecast.map(Forecaster::try_from).transpose()?.map(Into::into),
            importance: file.importance,
            provenance: file.training,
        })
    }
}
