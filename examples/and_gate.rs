//! The AND gate, as it was written for Theano: shared variables, `grad`, `update` and `function`.

use clap::{Parser, ValueEnum};
use rosenblatt::burn::tensor::{Tensor, activation::sigmoid};
use rosenblatt::{Backend, Curve, Diagnosis, Matrix, Random, Shared, Tracer, function};

const STEPS: usize = 1_000;
/// Some starts never reach a given cost, so `--until` needs a cap.
const MOST_STEPS: usize = 100_000;

/// Trains a sigmoid unit on the AND gate
#[derive(Parser)]
struct Options {
    /// native, ndarray, flex or wgpu
    #[arg(long, default_value = Backend::default().name())]
    backend: Backend,
    /// Train until the cost is at or below this, instead of for 1,000 steps
    #[arg(long, value_name = "COST")]
    until: Option<f64>,
    /// Draw new starting weights
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[arg(long, default_value = "glorot")]
    start: Start,
}

#[derive(Clone, Copy, ValueEnum)]
enum Start {
    /// Glorot and Bengio's range for a sigmoid, ±4·√(6 / (inputs + outputs))
    Glorot,
    /// That range mistyped as ±4·6 / √(inputs + outputs), which fails
    Saturated,
}

fn main() -> rosenblatt::Result<()> {
    let options = Options::parse();
    let backend = options.backend.most_precise();
    println!("Backend: {backend}");

    let (classic, range) = match options.start {
        Start::Glorot => ([[4.391090363535727], [2.0011188664803337]], 4.0 * 2f64.sqrt()),
        Start::Saturated => ([[10.75593080511482], [4.901720137533479]], 24.0 / 3f64.sqrt()),
    };
    let drawn = |mut random: Random| [0, 1].map(|_| [random.uniform(-range, range)]);
    let w = Shared::named("w", options.seed.map(Random::new).map_or(classic, drawn));
    let b = Shared::named("b", 0.0);

    let output = |g: &Tracer, x: Tensor<2>| sigmoid(x.matmul(g.get(&w)) + g.get(&b));
    let mut predict = function(&backend, |g, [x]| output(g, x));
    let mut train = function(&backend, |g, [x, t]| {
        let cost = (t - output(g, x)).square().sum() / 2;
        let [gw, gb] = g.grad(&cost, [&w, &b]);
        g.update(&w, g.get(&w) - gw * 0.1);
        g.update(&b, g.get(&b) - gb * 0.1);
        cost
    });

    let rows = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
    let (x, t) = (Matrix::from(rows), Matrix::from([[0.0], [0.0], [0.0], [1.0]]));
    // Always answering 1/4 costs 3/8.
    let mut curve = Curve::against(0.375);
    for step in 1.. {
        let cost = train.call([&x, &t])?.sum();
        curve.push([cost]);
        let is_done = options.until.map_or(step == STEPS, |target| cost <= target);
        if step == 1 || step % 100 == 0 && step <= STEPS || step % 10_000 == 0 || is_done {
            println!("step {step:>6}  cost {cost:.6}");
        }
        if is_done {
            break;
        } else if step == MOST_STEPS {
            println!("Gave up after {MOST_STEPS} steps, short of that cost");
            break;
        }
    }

    println!("\nw = {:.6}, b = {:.6}\n\nx1 x2  output    prediction", w.value(), b.value());
    let mut accuracy = 0.0;
    for ([x1, x2], y) in rows.into_iter().zip(predict.call([&x])?.iter()) {
        println!("{x1}  {x2}   {y:.6}  {}", u8::from(y > 0.5));
        accuracy += f64::from(f64::from(y > 0.5) == x1 * x2) / 4.0;
    }
    println!("\n{}", Diagnosis::of_truth_table(&curve, accuracy));
    Ok(())
}
