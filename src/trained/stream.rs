//! Predictions as CSV, streamed in constant memory.

use std::io::{Read, Write};

use rayon::prelude::*;

use super::model::Model;
use super::output_columns::{OutputColumns, PredictOptions};
use crate::common::{Error, Notice, Result};
use crate::data::{Block, Bound, Reader, Spreading, Table};

impl Model {
    /// Reads rows from `input`, which errors call `name`, and writes a CSV row for each record, even a blank one: the copied
    /// columns, `prediction`, and `p_LABEL` for each class, or as `options` say. Returns the notices.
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
        let layout = OutputColumns::new(self, options)?;
        let mut expected = self.expected();
        expected.keeps_every_record = true;
        let reader = Reader::new(name, input, options.read.clone(), Some(&expected))?;
        let spreading = Spreading::like(self.columns(), &reader.heading);
        let written = reader.heading.clone();
        let heading = spreading
            .as_ref()
            .map_or_else(|| written.clone(), |spreading| spreading.heading(&written));
        let binding = self.bind(&heading)?;
        let encoders = self.encoders();
        let copied: Vec<usize> =
            options.with.iter().map(|column| written.find(column)).collect::<Result<_>>()?;
        // Nothing is written until the first rows have proved readable.
        let mut header =
            Some(layout.header(copied.iter().map(|&column| written.names[column].clone())));

        let format = |block: Block| {
            let block =
                spreading.as_ref().map(|spreading| spreading.block(&block)).unwrap_or(block);
            let bound = Bound { heading: &heading, binding: &binding, block: &block };
            layout.lines(&self.encode(&encoders, bound)?, bound)
        };
        let notices = reader.each_block(&copied, format, |text| {
            output
                .write_all(header.take().unwrap_or_default().as_bytes())
                .and_then(|()| output.write_all(text.as_bytes()))
                .and_then(|()| output.flush())
                .map_err(Error::io("the output"))
        })?;
        Ok([notices, binding.notices, encoders.notices(self), Vec::from_iter(layout.notice())]
            .concat())
    }

    /// Writes the same CSV for [`Model::next_periods`], with their time and series in front. Returns the notices.
    pub fn forecast_csv(
        &self,
        count: usize,
        options: &PredictOptions,
        mut output: impl Write,
    ) -> Result<Vec<Notice>> {
        let layout = OutputColumns::new(self, options)?;
        let Table { heading, mut blocks, .. } = self.next_periods(count)?;
        let binding = self.bind(&heading)?;
        let encoders = self.encoders();
        let lines = |block: &mut Block| {
            let cells =
                |column| Vec::from_fn(block.rows, |row| block.spelled(row, column).text().into());
            block.copied = Vec::from_fn(heading.names.len(), cells);
            let bound = Bound { heading: &heading, binding: &binding, block };
            let lines = layout.lines(&self.encode(&encoders, bound)?, bound);
            *block = Block::default();
            lines
        };
        let mut header = Some(layout.header(heading.names.iter().cloned()));
        for blocks in blocks.chunks_mut(rayon::current_num_threads()) {
            let texts: Vec<String> = blocks.par_iter_mut().map(lines).collect::<Result<_>>()?;
            let text = header.take().unwrap_or_default() + &texts.concat();
            output.write_all(text.as_bytes()).map_err(Error::io("the output"))?;
        }
        Ok([binding.notices, encoders.notices(self), Vec::from_iter(layout.notice())].concat())
    }
}
