//! Settings become a plan, the plan becomes runs, and the best of those becomes a model.

mod cancel;
mod choice;
mod contest;
mod finish;
mod fit;
mod hardness;
mod history;
mod importance;
mod outcome;
mod periods;
mod plan;
mod predictions;
mod probe;
mod review;
mod run;
mod seconds;
mod settings;
mod study;

pub use cancel::Cancel;
pub use choice::Trial;
pub use contest::Comparison;
pub use fit::{fit, fit_with_progress};
pub use outcome::Fit;
#[cfg(feature = "report")]
pub(crate) use plan::{Bagging, Descent, Guard, Procedure};
pub use predictions::HeldOut;
pub use seconds::Seconds;
pub use settings::{ModelChoice, Schedule, Settings, Split, Validation};
