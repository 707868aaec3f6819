//! Settings become a plan, the plan becomes runs, and the best of those becomes a model.

mod adjust;
mod amounts;
mod assess;
mod cancel;
mod context;
mod dataset;
mod finish;
mod fit;
mod fold;
mod forecast;
mod forecast_scores;
mod history;
mod join;
mod outcome;
mod plan;
mod predictions;
mod questions;
mod run;
mod seconds;
mod select;
mod settings;
mod steppers;
mod steps;

pub use assess::Relativity;
pub use cancel::Cancel;
pub use fit::{fit, fit_with_progress};
pub use forecast_scores::{Forecast, ForecastMethod, SeriesScore, StepScore};
pub use outcome::Fit;
#[cfg(feature = "report")]
pub(crate) use plan::{Descent, EnsembleConfig, Guard, Procedure};
pub use predictions::HeldOut;
pub use seconds::Seconds;
pub use select::{Comparison, Trial};
pub use settings::{ModelChoice, Schedule, Settings, Split, Validation};
