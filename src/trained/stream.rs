//! Predictions as CSV, streamed in constant memory.

use std::borrow::Cow;
use std::io::{Read, Write};

use super::cells;
use super::model::Model;
use crate::data::{Block, Bound, Encoder, ReadOptions, Reader};
use crate::error::{Error, Result};
use crate::message::Notice;
use crate::model::Answer;

/// Options for [`Model::predict_csv`].
#[derive(Clone, Debug, Default)]
pub struct PredictOptions {
    /// How the input is written.
    pub read: ReadOptions,
    /// Columns to copy in front of the predictions, by name or position from 1.
    pub with: Vec<String>,
    /// Calls the prediction this, and leaves the probabilities out.
    pub name: Option<String>,
    /// Whether to spell out control characters, as output that may reach a terminal needs.
    pub escape_controls: bool,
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

        let classes = self
            .classes()
            .iter()
            .filter(|_| self.parts.objective.has_probabilities() && options.name.is_none());
        let names = copied.iter().map(|&column| heading.names[column].clone());
        let names = names
            .chain([options.name.clone().unwrap_or("prediction".into())])
            .chain(classes.map(|label| format!("p_{label}")));
        let names: Vec<String> =
            names.map(|name| cells::text(&name, options.escape_controls).into_owned()).collect();
        // Nothing is written until the first rows have proved readable.
        let mut header = Some(names.join(",") + "\n");
        let labels: Vec<_> = self
            .classes()
            .iter()
            .map(|label| cells::text(label, options.escape_controls))
            .collect();

        let format = |block: Block| {
            let bound = Bound { heading: &heading, binding: &binding, block: &block };
            self.rows_as_csv(&encoder, bound, &labels, options)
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
        options: &PredictOptions,
    ) -> Result<String> {
        let (mut text, mut probabilities) = (String::new(), Vec::new());
        self.each_row(encoder, bound, |row, z| {
            for column in &bound.block.copied {
                text += &cells::text(&column[row], options.escape_controls);
                text.push(',');
            }
            match self.parts.objective.answer {
                Answer::Number => cells::push_number(&mut text, self.answer(z)),
                _ => text += &labels[self.answer(z) as usize],
            }
            if options.name.is_none() {
                self.parts.objective.probabilities(z, &mut probabilities);
                cells::push_probabilities(&mut text, &probabilities);
            }
            text.push('\n');
        })?;
        Ok(text)
    }
}
