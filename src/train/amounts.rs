//! What a log link asks of a table: targets that its loss allows, and exposures above 0.

use super::settings::Settings;
use crate::common::{Result, Setting, message};
use crate::data::{Bound, NOT_AN_EXPOSURE, Schema};
use crate::model::{Answer, Link, Loss, Objective};

/// The one that `settings` name, or else the usual one for this table.
pub(super) fn objective(settings: &Settings, schema: &Schema) -> Result<Objective> {
    let answer = Answer::of(schema.target.classes.len());
    let has_exposures = schema.exposure().is_some();
    let usual = match answer {
        Answer::Number if has_exposures => Loss::Poisson,
        Answer::Number => Loss::Squared,
        _ => Loss::CrossEntropy,
    };
    let objective =
        Objective::new(settings.named_loss().unwrap_or(usual), answer)?.with_power(settings.power);
    Ok(if has_exposures { objective.with_log_link() } else { objective })
}

/// Refuses the first of the answers beside `blocks` that the `objective` cannot learn from.
pub(super) fn check_targets<'a>(
    objective: Objective,
    schema: &Schema,
    blocks: impl Iterator<Item = (Bound<'a>, Vec<f64>)>,
) -> Result<()> {
    if objective.link != Link::Log {
        return Ok(());
    }
    let allows_zero = objective.power() != Some(2.0);
    for (Bound { heading, binding, block }, answers) in blocks {
        let row = answers.iter().position(|&answer| answer < 0.0 || answer == 0.0 && !allows_zero);
        let Some((row, column)) = row.zip(binding.find(schema.target.position)) else { continue };
        let problem = match answers[row] {
            0.0 => message![
                "the gamma deviance needs targets above 0. For amounts that may be 0, use ",
                Setting::Loss.to("tweedie")
            ],
            _ if schema.exposure().is_some() => {
                message!["a target that is proportional to an exposure cannot be negative"]
            }
            _ => message![
                "a count or an amount cannot be negative. For any numbers, use ",
                Setting::Loss.to("squared")
            ],
        };
        return Err(heading.at(block, row, column).error(problem));
    }
    Ok(())
}

/// For each row of `blocks`, its exposure over the typical one. A row without an answer needs none, and gets 1.
pub(super) fn exposures<'a>(
    schema: &Schema,
    blocks: impl Iterator<Item = (Bound<'a>, Vec<f64>)>,
) -> Result<Vec<f64>> {
    let mut all = Vec::new();
    let Some(position) = schema.exposure() else { return Ok(all) };
    let facts = &schema.facts[position];
    for (Bound { heading, binding, block }, answers) in blocks {
        let column = binding.find(position).expect("a table that was bound has every feature");
        for (row, value) in block.values(column, &facts.convention).into_iter().enumerate() {
            all.push(match value {
                _ if answers[row].is_nan() => 1.0,
                _ if value > 0.0 => facts.transform.apply(value).exp(),
                _ => return Err(heading.at(block, row, column).error(NOT_AN_EXPOSURE)),
            });
        }
    }
    Ok(all)
}
