//! The one place where a diagnosis is made. Its verdict, its explanation and its advice all follow from one finding.

use super::advice::advice;
use super::curve::{Curve, plateau};
use super::diagnosis::Diagnosis;
use super::explanation::explanation;
use super::finding::Finding;
use super::grounds::{AgainstNaive, Checks, Grounds, OpenOptions};
use super::measure::Measure;
use super::verdict::{Circumstances, Depth, Unseen, Verdict};

impl Diagnosis {
    /// Reads the curves of a single-layer model. Without `validation`, overfitting is not checked.
    pub fn of(training: &Curve, validation: Option<&Curve>) -> Self {
        Self::of_curves(training, validation, &Checks::default())
    }

    /// The same for a table that has every possible row, of which the model gets the share `accuracy` right.
    pub fn of_truth_table(training: &Curve, accuracy: f64) -> Self {
        Self::of_curves(
            training,
            None,
            &Checks { truth_table_accuracy: Some(accuracy), ..Checks::default() },
        )
    }

    /// That of a forecast, which is judged by its rolling origins and not by its curves.
    pub(crate) fn of_forecast(forecast: AgainstNaive) -> Self {
        let curve = Curve { losses: vec![forecast.mae], ..Curve::against(forecast.naive_mae) };
        Self::of_curves(
            &curve,
            None,
            &Checks { against_naive: Some(forecast), ..Checks::default() },
        )
    }

    fn of_curves(training: &Curve, validation: Option<&Curve>, checks: &Checks) -> Self {
        Self::from_grounds(&Grounds {
            circumstances: Circumstances {
                measure: Measure::LOSS,
                has_finished: false,
                depth: Depth::SingleLayer,
                unseen: Unseen::Alike,
                can_memorise: true,
            },
            training,
            validation,
            scores: None,
            skill: validation.and_then(Curve::skill),
            options: &OpenOptions { richer_model: Some("a hidden layer".into()) },
            checks,
        })
    }

    pub(crate) fn from_grounds(grounds: &Grounds<'_>) -> Self {
        let finding = Finding::of(grounds);
        let verdict = finding.verdict();
        let mut explanation = explanation(finding, grounds);
        let plateau = plateau(grounds.training).filter(|_| verdict != Verdict::Diverged);
        if let Some((from, to)) = plateau {
            let level = grounds.circumstances.measure.figure(grounds.training.losses[from]);
            explanation +=
                &format!(" It passed through a plateau near {level} in epochs {from} to {to}.");
        }
        Self { verdict, explanation, advice: advice(finding, grounds), plateau }
    }
}
