//! Predictions as CSV, streamed in constant memory.

use std::borrow::Cow;
use std::io::{Read, Write};

use super::model::Model;
use crate::data::{Block, Bound, Encoder, ReadOptions, Reader};
use crate::error::{Error, Result};
use crate::message::Notice;
use crate::model::Answer;
use crate::text::{escaped, is_active};

/// Options for [`Model::predict_csv`].
#[derive(Clone, Debug, Default)]
pub struct PredictOptions {
    /// How the input is written.
    pub read: ReadOptions,
    /// Columns to copy in front of the predictions, by name or position from 1.
    pub with: Vec<String>,
    /// Whether to spell out control characters, as output that may reach a terminal needs.
    pub escape_controls: bool,
}

/// `text` as one CSV cell, which a spreadsheet will not run as a formula.
fn cell(text: &str, escape_controls: bool) -> Cow<'_, str> {
    let mut text = escaped(text, |c| escape_controls && is_active(c) && c != '\n' && c != '\t');
    let is_number = || {
        text[1..].bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte))
            || text.parse::<f64>().is_ok_and(f64::is_finite)
    };
    if text.starts_with(['=', '@', '\t', '\r']) || text.starts_with(['+', '-']) && !is_number() {
        text = format!("'{text}").into();
    }
    // A semicolon or a tab is a separator too, in some spreadsheets.
    if text.contains([',', '"', '\n', '\r', ';', '\t']) {
        text = format!("\"{}\"", text.replace('"', "\"\"")).into();
    }
    text
}

impl Model {
    /// Reads rows from `input`, which errors call `name`, and writes a CSV row for each record, even a blank one: the copied
    /// columns, `prediction`, and `p_LABEL` for each class. Returns the notices.
    ///
    /// ```
    /// use rosenblatt::{PredictOptions, Settings, Table, fit};
    ///
    /// let fit = fit(&Table::read("datasets/iris.csv")?, &Settings::default())?;
    /// let mut csv = Vec::new();
    /// fit.model()?.predict_csv("new", &b"5.0,3.4,1.5,0.2\n"[..], &PredictOptions::default(), &mut csv)?;
    /// assert!(csv.starts_with(b"prediction,p_setosa,p_versicolor,p_virginica\nsetosa,"));
    /// # Ok::<(), rosenblatt::Error>(())
    /// ```
    pub fn predict_csv(
        &self,
        name: &str,
        input: impl Read + Send,
        options: &PredictOptions,
        mut output: impl Write,
    ) -> Result<Vec<Notice>> {
        let mut expected = self.expected();
        expected.keeps_every_record = true;
        let reader = Reader::new(name, input, options.read.clone(), Some(&expected))?;
        let heading = reader.heading.clone();
        let (binding, encoder) = (self.bind(&heading)?, self.encoder());
        let copied: Vec<usize> =
            options.with.iter().map(|column| heading.find(column)).collect::<Result<_>>()?;

        let classes = self.classes().iter().filter(|_| self.parts.objective.has_probabilities());
        let names = copied.iter().map(|&column| heading.names[column].clone());
        let names =
            names.chain(["prediction".into()]).chain(classes.map(|label| format!("p_{label}")));
        let names: Vec<String> =
            names.map(|name| cell(&name, options.escape_controls).into_owned()).collect();
        // Nothing is written until the first rows have proved readable.
        let mut header = Some(names.join(",") + "\n");
        let labels: Vec<_> =
            self.classes().iter().map(|label| cell(label, options.escape_controls)).collect();

        let format = |block: Block| {
            let bound = Bound { heading: &heading, binding: &binding, block: &block };
            self.rows_as_csv(&encoder, bound, &labels, options.escape_controls)
        };
        let notices = reader.each_block(&copied, format, |text| {
            output
                .write_all(header.take().unwrap_or_default().as_bytes())
                .and_then(|()| output.write_all(text.as_bytes()))
                .and_then(|()| output.flush())
                .map_err(Error::io("the output"))
        })?;
        Ok([notices, binding.notices, encoder.notices(self.columns())].concat())
    }

    fn rows_as_csv(
        &self,
        encoder: &Encoder,
        bound: Bound<'_>,
        labels: &[Cow<'_, str>],
        escape_controls: bool,
    ) -> Result<String> {
        let (mut text, mut probabilities, mut digits) =
            (String::new(), Vec::new(), zmij::Buffer::new());
        self.each_row(encoder, bound, |row, z| {
            for column in &bound.block.copied {
                text += &cell(&column[row], escape_controls);
                text.push(',');
            }
            text += match self.parts.objective.answer {
                Answer::Number => digits.format(self.answer(z)),
                _ => &labels[self.parts.objective.class(z)],
            };
            self.parts.objective.probabilities(z, &mut probabilities);
            for &probability in &probabilities {
                text.push(',');
                text += digits.format(probability as f32);
            }
            text.push('\n');
        })?;
        Ok(text)
    }
}
