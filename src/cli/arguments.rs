//! The command line's grammar. The options that the library has too are declared at its own types.

use std::path::{Path, PathBuf};

use crate::backend::Backend;
use crate::data::{DateOrder, ReadOptions};
use crate::train::Settings;
use crate::trained::PredictOptions;

use clap::{Args, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  rosenblatt train iris.csv --target species -o iris.json
  rosenblatt predict iris.json new.csv --with id -o predictions.csv
  rosenblatt evaluate iris.json test.csv
  rosenblatt inspect iris.json
  rosenblatt export iris.json -o iris.onnx

A FILE is delimited text, ARFF, LIBSVM, gzip or .xlsx, and may be - for standard input. A column is a name in any \
letter case, or a position from 1.";

const TRAIN_EXAMPLES: &str = "\
Examples:
  rosenblatt train iris.csv --target species -o iris.json
  rosenblatt train data.csv --model linear --report report.html
  rosenblatt train data.csv --rate 0.01,0.1,1 --l2 0,0.01
  rosenblatt train and.csv --textbook --loss perceptron --steps steps.csv";

/// Trains a perceptron on a table, scores it honestly, and says whether it overfits
#[derive(Parser)]
// Advice is followed by adding an option, which then overrules any earlier one.
#[command(version, after_help = EXAMPLES, args_override_self = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Train a model, validate it and give a verdict
    #[command(after_help = TRAIN_EXAMPLES)]
    Train(Box<Train>),
    /// Write a prediction for each row, as CSV
    #[command(
        after_help = "Examples:\n  rosenblatt predict iris.json new.csv --with id -o predictions.csv\n  rosenblatt predict sales.json --next 12 --interval 0.9"
    )]
    Predict(Box<Predict>),
    /// Score a model on a table that has its target
    #[command(after_help = "Example:\n  rosenblatt evaluate iris.json test.csv")]
    Evaluate {
        #[command(flatten)]
        applied: Box<Applied>,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Show a model's columns, settings and weights
    #[command(after_help = "Example:\n  rosenblatt inspect iris.json")]
    Inspect {
        /// A model that `train -o` saved
        model: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Write a model as ONNX, from raw columns to the answer
    #[command(after_help = "Example:\n  rosenblatt export iris.json -o iris.onnx")]
    Export {
        /// A model that `train -o` saved
        model: PathBuf,
        /// Where to write
        #[arg(short, long, value_name = "FILE.onnx")]
        output: PathBuf,
    },
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(rosenblatt completions bash)")]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Predict {
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    pub output: Option<PathBuf>,
    /// With no FILE: forecast the next N periods of every series
    #[arg(long, value_name = "N", conflicts_with_all = ["file", "with"])]
    pub next: Option<usize>,
    #[command(flatten)]
    pub options: PredictOptions,
    #[command(flatten)]
    pub applied: Applied,
}

/// A model, and a table to use it on.
#[derive(Args)]
pub struct Applied {
    /// A model that `train -o` saved
    pub model: PathBuf,
    /// The table, or - for standard input
    pub file: Option<PathBuf>,
    /// Observations since training, to forecast from without training again
    #[arg(long, value_name = "FILE")]
    pub recent: Option<PathBuf>,
    /// Of two classes, predict the positive from this probability up [default: the model's]
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    pub threshold: Option<f64>,
    /// How to read the likes of 1/5/2023 [default: as in training]
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// native, ndarray, flex or wgpu [default: native]
    #[arg(long, value_name = "NAME")]
    pub backend: Option<Backend>,
    #[command(flatten)]
    pub reading: ReadOptions,
}

impl Applied {
    /// The files that it reads.
    pub fn inputs(&self) -> Vec<&Path> {
        [&self.model]
            .into_iter()
            .chain(&self.file)
            .chain(&self.recent)
            .map(PathBuf::as_path)
            .collect()
    }
}

#[derive(Clone)]
pub enum ValidationSource {
    Fraction(f64),
    File(PathBuf),
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Train {
    /// The table, or - for standard input
    pub file: PathBuf,
    /// Where to save the model [default: not saved]
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    /// Write the illustrated report
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write each validated row's number, target and out-of-fold prediction
    #[arg(long, value_name = "FILE.csv")]
    pub predictions: Option<PathBuf>,
    /// Write each epoch's losses
    #[arg(long, value_name = "FILE.csv")]
    pub history: Option<PathBuf>,
    /// Write each update: z, output, error, gradients and new weights
    #[arg(long, value_name = "FILE.csv")]
    pub steps: Option<PathBuf>,
    /// Print the summary as one JSON object
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub settings: Settings,
    /// The share of rows to hold out, 0 for none, or another table [default: 5 folds up to 50,000 rows, else 0.2]
    #[arg(long, value_name = "FRACTION|FILE", value_parser = validation, help_heading = "Validation")]
    pub validation: Option<ValidationSource>,
    /// Cross-validate with this many folds
    #[arg(long, value_name = "K", conflicts_with = "validation", help_heading = "Validation")]
    pub folds: Option<usize>,
    #[command(flatten)]
    pub reading: ReadOptions,
}

fn validation(text: &str) -> Result<ValidationSource, !> {
    Ok(text
        .parse()
        .map_or_else(|_| ValidationSource::File(text.into()), ValidationSource::Fraction))
}
