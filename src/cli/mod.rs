//! The `rosenblatt` command: it parses arguments and prints, and the layers below do the rest.
//!
//! It is in the library so that the Python package can install it too.

mod arguments;
mod files;
mod flags;
mod train;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use crate::common::{Error, Notice, OutputFile, Result};
use crate::data::ReadOptions;
use crate::numeric::Precision;
use crate::report;
use crate::report::Colour;
use crate::trained::{Model, PredictOptions};
use arguments::{Applied, Arguments, Command, Predict};
use flags::flag;

use clap::{CommandFactory, Parser};

const NAME: &str = "rosenblatt";

/// The status that shells give a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Runs the command on the `words` after its name, and returns its exit status.
pub fn main(words: Vec<OsString>) -> u8 {
    // This fails only where the signal is being ignored, as under `nohup`.
    let _ = ctrlc::try_set_handler(|| OutputFile::abandon_all_and_exit(INTERRUPTED));
    let arguments = Arguments::parse_from([NAME.into()].iter().chain(&words));
    let outcome = files::unless_pipe_closed(run(arguments.command, &words));
    match outcome.map_err(|error| error.spelled(flag)) {
        Ok(()) => 0,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {}", report::notice(&error.to_string()));
            if matches!(error, Error::Settings(_)) { 2 } else { 1 }
        }
    }
}

fn run(command: Command, words: &[OsString]) -> Result<()> {
    match command {
        Command::Train(arguments) => train::run(&arguments, words),
        Command::Predict(arguments) => predict(*arguments),
        Command::Evaluate { applied, json } => {
            let file = applied
                .file
                .as_ref()
                .ok_or_else(|| Error::Settings("give the FILE to score the model on".into()))?;
            files::check(&applied.inputs(), &[])?;
            let model = model_as_asked(&applied)?;
            let (name, bytes) = files::open(file)?;
            let table = model.read_table(&name, bytes, exact_reading(&applied))?;
            let mut evaluation = model.evaluate(&table)?;
            evaluation.notices.iter_mut().for_each(|notice| *notice = notice.spelled(flag));
            print_notices(&evaluation.notices);
            if json {
                print_json(&evaluation)
            } else {
                print(&report::evaluation(&evaluation, Colour::for_stdout()))
            }
        }
        Command::Inspect { model, json: true } => print_json(&load(&model)?.description()),
        Command::Inspect { model, json: false } => print(&report::inspection(&load(&model)?)),
        Command::Export { model, output } => {
            files::check(&[&model], &[("--output", Some(&output))])?;
            let bytes = load(&model)?.to_onnx()?;
            OutputFile::write(&output, |file| file.write_all(&bytes))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), NAME, &mut script);
            print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}

fn predict(arguments: Predict) -> Result<()> {
    let applied = &arguments.applied;
    let output = arguments.output.as_deref();
    let output = output.filter(|path| !files::is_dash(path));
    if applied.file.is_none() && arguments.next.is_none() {
        return Err(Error::Settings(
            "give the FILE to predict or, for a forecast, --next N".into(),
        ));
    }
    files::check(&applied.inputs(), &[("--output", output)])?;
    let model = model_as_asked(applied)?;
    let input = applied.file.as_deref().map(files::open_as_it_arrives).transpose()?;
    let escape_controls = output.is_none_or(|path| path.exists() && !path.is_file());
    let options =
        PredictOptions { read: exact_reading(applied), escape_controls, ..arguments.options };
    let write = |output: &mut dyn Write| match input {
        Some((name, bytes)) => model.predict_csv(&name, bytes, &options, output),
        None => model.forecast_csv(arguments.next.unwrap_or_default(), &options, output),
    };
    let notices = match output.map(OutputFile::create).transpose()? {
        Some(mut file) => {
            let notices = write(&mut file)?;
            file.commit().map(|()| notices)?
        }
        None => write(&mut std::io::stdout().lock())?,
    };
    print_notices(&notices);
    Ok(())
}

fn exact_reading(applied: &Applied) -> ReadOptions {
    ReadOptions { precision: Precision::F64, ..applied.reading.clone() }
}

fn load(path: &Path) -> Result<Model> {
    let (name, bytes) = files::open(path)?;
    Model::from_reader(&name, bytes)
}

fn model_as_asked(applied: &Applied) -> Result<Model> {
    let model = load(&applied.model)?.with_backend(&applied.backend.clone().unwrap_or_default());
    let model =
        applied.date_order.map_or_else(|| model.clone(), |order| model.with_date_order(order));
    let with_recent = |path: &Path| {
        let (name, bytes) = files::open(path)?;
        let recent = model.read_table(&name, bytes, exact_reading(applied))?;
        print_notices(recent.notices());
        model.with_recent(&recent)
    };
    let model = applied.recent.as_deref().map_or_else(|| Ok(model.clone()), with_recent)?;
    applied.threshold.map_or_else(|| Ok(model.clone()), |cut| model.with_threshold(cut))
}

fn stdout_error(cause: std::io::Error) -> Error {
    Error::Io { file: "standard output".into(), cause }
}

fn print(text: &str) -> Result<()> {
    writeln!(anstream::stdout(), "{text}").map_err(stdout_error)
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&report::json(value).map_err(stdout_error)?)
}

fn print_notices(notices: &[Notice]) {
    for notice in notices {
        // Nobody is left to tell if standard error is closed.
        let _ = writeln!(std::io::stderr(), "note: {}", report::notice(&notice.spelled(flag)));
    }
}
