//! XOR: no straight line separates it, so one layer fails. A hidden layer bends the boundary.

use clap::Parser;
use rosenblatt::{Backend, Settings, Table, fit};

/// Trains on XOR, without a hidden layer and with one
#[derive(Parser)]
struct Options {
    /// native, ndarray, flex or wgpu
    #[arg(long, default_value = Backend::default().name())]
    backend: Backend,
}

fn main() -> rosenblatt::Result<()> {
    let backend = Options::parse().backend;
    println!("Backend: {backend}");
    let rows = [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]];
    let table = Table::from_rows(["x1", "x2", "xor"], rows)?;

    for (title, hidden) in [("One layer", vec![]), ("A hidden layer of 16 units", vec![16])] {
        let fit =
            fit(&table, &Settings { hidden, backend: backend.clone(), ..Settings::default() })?;
        println!("\n{title}\nx1 x2  xor  prediction");
        for ([x1, x2, xor], prediction) in rows.into_iter().zip(fit.model()?.predict(&table)?) {
            println!("{x1}  {x2}   {xor}    {prediction}");
        }
        println!("{}\n{}", fit.diagnosis, fit.diagnosis.advice);
    }
    Ok(())
}
