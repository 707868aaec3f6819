//! What all layers use: errors, messages for users, shapes, and output files.
mod error;
mod json;
mod message;
mod output;
mod setting;
mod shape;
mod text;

pub(crate) use error::panic_message;
pub use error::{Error, Place, Result};
pub(crate) use json::on_one_line;
pub use message::{Message, Notice, Topic};
pub(crate) use message::{merged, message, overruled_by};
pub use output::OutputFile;
pub(crate) use output::csv_cause;
pub use setting::{Mention, Setting, Spelling};
pub use shape::Shape;
pub(crate) use text::{
    column_argument, counted, escaped, figure, is_active, listed, percent, quoted, rough_figure,
    shown,
};
