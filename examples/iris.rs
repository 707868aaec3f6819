//! Setosa or versicolor? One update for each flower, at two rates. Does either run overfit?

use std::error::Error;
use std::fs;
use std::path::Path;

use clap::Parser;
use rosenblatt::burn::tensor::{Tensor, activation::sigmoid};
use rosenblatt::report::{Colour, LearningChart};
use rosenblatt::{Backend, Batches, Curve, Diagnosis, Matrix, Shared, Tracer, function};

/// Trains a sigmoid unit on two species of iris
#[derive(Parser)]
struct Options {
    /// native, ndarray, flex or wgpu
    #[arg(long, default_value = Backend::default().name())]
    backend: Backend,
}

fn main() -> Result<(), Box<dyn Error>> {
    let backend = Options::parse().backend.most_precise();
    println!("Backend: {backend}");

    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut csv = csv::Reader::from_path(root.join("datasets/iris.csv"))?;
    let flowers: Vec<([f64; 4], String)> = csv.deserialize().take(100).collect::<Result<_, _>>()?;
    let x = Matrix::from_fn(100, 4, |row, column| flowers[row].0[column]);
    let t = Matrix::from_fn(100, 1, |row, _| f64::from(flowers[row].1 == "setosa"));
    let training: Vec<u32> = (0..40).chain(50..90).collect();
    let validation: Vec<u32> = (40..50).chain(90..100).collect();

    for rate in [0.1, 0.8] {
        let (w, b) = (Shared::new([[0.1], [0.15], [0.2], [0.25]]), Shared::new(0.3));
        let output = |g: &Tracer, x: Tensor<2>| sigmoid(x.matmul(g.get(&w)) + g.get(&b));
        let mut predict = function(&backend, |g, [x]| output(g, x).greater_elem(0.5).float());
        let mut errors = function(&backend, |g, [x, t]| (output(g, x) - t).square());
        let mut train = function(&backend, |g, [x, t]| {
            let error = (output(g, x) - t).square();
            let [gw, gb] = g.grad(&error, [&w, &b]);
            g.update(&w, g.get(&w) - gw * rate);
            g.update(&b, g.get(&b) - gb * rate);
            error
        });

        println!("\nRate {rate}\nepoch  training error  validation error");
        let mut chart = LearningChart::new(&format!("Iris at rate {rate}"), "summed error", 1);
        // Sums over 80 and 20 rows are not comparable, so the verdict uses each row's mean.
        // Always answering 1/2 has an error of 1/4.
        let mut curves = [Curve::against(0.25), Curve::against(0.25)];
        for epoch in 0..=60 {
            if epoch > 0 {
                let seen = train.scan([&x, &t], Batches::of(1).rows(&training))?.sum();
                let held = errors.scan([&x, &t], Batches::of(20).rows(&validation))?.sum();
                chart.training.push(seen);
                chart.validation.push(held);
                if epoch == 1 || epoch % 10 == 0 {
                    println!("{epoch:>5}  {seen:>14.6}  {held:>16.6}");
                }
            }
            for (curve, rows) in curves.iter_mut().zip([&training, &validation]) {
                curve.push(errors.scan([&x, &t], Batches::of(20).rows(rows))?.iter());
            }
        }

        let right = predict.call([&x])?.iter().zip(t.iter()).filter(|(y, t)| y == t).count();
        println!(
            "\nw = {:.6}, b = {:.6}\nAccuracy: {right}% of the 100 rows",
            w.value(),
            b.value()
        );
        println!("\n{}\n", chart.to_text(Colour::for_stdout()));
        println!("{}", Diagnosis::of(&curves[0], Some(&curves[1])));
        let path = root.join(format!("target/iris-rate-{rate}.svg"));
        fs::create_dir_all(root.join("target"))?;
        fs::write(&path, chart.to_svg())?;
        println!("Saved the chart as {}", path.display());
    }
    Ok(())
}
