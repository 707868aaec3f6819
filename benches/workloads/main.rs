//! The benchmark workloads, one JSON line each: `cargo bench --bench workloads -- [DIR] [NAME...]`.
//!
//! `docs/performance.md` defines them and the files in `DIR`. Without `DIR`, only those that need
//! no files run. Each checks that it learned, so that skipped work cannot pass for speed.

mod classic;
mod eager;
mod models;
mod tables;

use std::path::Path;
use std::time::Instant;

use rosenblatt::{Settings, Table, fit};

enum Workload {
    Alone(fn()),
    OnFiles(fn(&Path)),
}

const WORKLOADS: [(&str, Workload); 20] = [
    ("and_gate", Workload::Alone(classic::and_gate)),
    ("iris", Workload::Alone(classic::iris)),
    ("one_row", Workload::Alone(one_row)),
    ("gelu_mlp", Workload::Alone(models::gelu_mlp)),
    ("dropout_mlp", Workload::Alone(models::dropout_mlp)),
    ("embedding", Workload::Alone(models::embedding)),
    ("lstm", Workload::Alone(models::lstm)),
    ("transformer", Workload::Alone(models::transformer)),
    ("lenet", Workload::Alone(models::lenet)),
    ("vae", Workload::Alone(models::vae)),
    ("pinn", Workload::Alone(models::pinn)),
    ("gru", Workload::Alone(models::gru)),
    ("tall", Workload::OnFiles(tables::tall)),
    ("wide", Workload::OnFiles(tables::wide)),
    ("batched", Workload::OnFiles(tables::batched)),
    ("mlp", Workload::OnFiles(tables::mlp)),
    ("sweep", Workload::OnFiles(tables::sweep)),
    ("csv", Workload::OnFiles(tables::csv)),
    ("sparse", Workload::OnFiles(tables::sparse)),
    ("libsvm", Workload::OnFiles(tables::libsvm)),
];

fn main() -> Result<(), String> {
    // Cargo adds `--bench`.
    let mut names: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let is_workload = |word: &String| WORKLOADS.iter().any(|(name, _)| name == word);
    let folder = names.first().is_some_and(|word| !is_workload(word)).then(|| names.remove(0));
    if let Some(unknown) = names.iter().find(|name| !is_workload(name)) {
        return Err(format!("there is no workload {unknown}"));
    }
    for (name, workload) in WORKLOADS {
        match (workload, &folder) {
            _ if !names.is_empty() && !names.iter().any(|wanted| wanted == name) => {}
            (Workload::Alone(run), _) => run(),
            (Workload::OnFiles(run), Some(folder)) => run(Path::new(folder)),
            (Workload::OnFiles(_), None) => {
                eprintln!("skipped {name}, which needs a folder of files")
            }
        }
    }
    Ok(())
}

/// The best of `repeats` times, after one run to warm up.
fn best(repeats: usize, mut run: impl FnMut()) -> f64 {
    run();
    let time = |_| {
        let start = Instant::now();
        run();
        start.elapsed().as_secs_f64()
    };
    (0..repeats).map(time).fold(f64::INFINITY, f64::min)
}

fn report(workload: &str, peer: &str, seconds: f64) {
    println!(r#"{{"workload": "{workload}", "peer": "{peer}", "seconds": {seconds:.9}}}"#);
}

/// One prediction for Iris, with its probabilities.
fn one_row() {
    const CALLS: usize = 10_000;
    let table = Table::from_reader(
        "iris",
        &include_bytes!("../../datasets/iris.csv")[..],
        Default::default(),
    );
    let fit = fit(
        &table.unwrap(),
        &Settings { model: rosenblatt::ModelChoice::Linear, ..Settings::default() },
    )
    .unwrap();
    let mut predictor = fit.model().unwrap().predictor();
    let seconds = best(20, || {
        for _ in 0..CALLS {
            let prediction =
                predictor.predict(std::hint::black_box(&[6.9, 3.1, 5.4, 2.1])).unwrap();
            assert!(matches!(prediction, rosenblatt::Prediction::Class { label: "virginica", .. }));
        }
    });
    report("one_row", "rosenblatt", seconds / CALLS as f64);
}
