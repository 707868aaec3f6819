//! Results for people: terminal summaries, charts and the HTML report.
//!
//! ```
//! use rosenblatt::report::{self, Colour};
//! use rosenblatt::{Settings, Table, fit};
//!
//! let fit = fit(&Table::read("datasets/iris.csv")?, &Settings::default())?;
//! assert!(report::summary(&fit, Colour::Never).contains("Verdict: good-fit"));
//! assert!(report::html(&fit, None)?.starts_with("<!DOCTYPE html>"));
//! # Ok::<(), rosenblatt::Error>(())
//! ```

mod chart;
mod columns;
mod forecast;
mod grid;
mod html;
mod svg;
mod tables;
mod terminal;
mod words;

pub use chart::{Colour, LearningChart};
pub use html::html;
pub use terminal::{evaluation, inspection, json, notice, summary};
