//! Safe code stays safe on small stacks, on many threads, and at a device's limits.

use std::time::Duration;

use rosenblatt::{Backend, Batches, Matrix, Precision, Random, Shared, Tracer, function};

use crate::assert_close;

/// The backward pass keeps every `tanh`, so the compiled code's frame outgrows the thread's stack.
#[test]
fn a_step_with_a_large_frame_runs_on_a_small_stack() {
    const DEPTH: usize = 10_000;
    let w = Shared::new(0.5);
    let compile = || {
        let mut slope = function(&Backend::native().with_precision(Precision::F64), |g, []| {
            let [slope] = g.grad(&(0..DEPTH).fold(g.get(&w), |y, _| y.tanh()), [&w]);
            slope
        });
        slope.compile([]).unwrap();
        slope
    };
    let found = std::thread::scope(|scope| {
        let thread = |bytes| std::thread::Builder::new().stack_size(bytes);
        let mut slope = thread(64 << 20).spawn_scoped(scope, compile).unwrap().join().unwrap();
        let call = move || (slope.call([]).unwrap().sum(), slope);
        thread(64 << 10).spawn_scoped(scope, call).unwrap().join().unwrap().0
    });
    let values = std::iter::successors(Some(0.5f64.tanh()), |y| Some(y.tanh()));
    let expected: f64 = values.take(DEPTH).map(|y| 1.0 - y * y).product();
    assert_close(&[found], &[expected], 1e-9, 0.0, "the slope");
}

/// Large enough that threads share each product, and the gathering of each shuffled batch.
#[test]
fn threaded_products_and_gathers_match_plain_loops() {
    const ROWS: usize = 900;
    const BATCH: usize = 150;
    let mut random = Random::new(1);
    let mut order: Vec<u32> = (0..ROWS as u32).collect();
    random.shuffle(&mut order);
    // Threads divide the lines of a wide result, the length of a narrow one, or slabs of tall weights.
    for (inputs, outputs) in [(301, 101), (3001, 7), (1204, 19)] {
        // Small whole numbers multiply and add exactly, in any order.
        let mut whole =
            |rows, columns| Matrix::from_fn(rows, columns, |_, _| random.below(7) as f64 - 3.0);
        let (x, t, w) = (whole(ROWS, inputs), whole(ROWS, outputs), whole(inputs, outputs));
        let [xs, ts, ws] = [&x, &t, &w].map(Matrix::to_vec);
        let mut products = vec![0.0; ROWS * outputs];
        let mut sums = vec![0.0; inputs * outputs];
        for (place, row) in order.iter().map(|&row| row as usize).enumerate() {
            for (i, j) in (0..inputs).flat_map(|i| (0..outputs).map(move |j| (i, j))) {
                products[place * outputs + j] += xs[row * inputs + i] * ws[i * outputs + j];
                sums[i * outputs + j] += xs[row * inputs + i] * ts[row * outputs + j];
            }
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        for backend in Backend::native_levels() {
            for precision in [Precision::F32, Precision::F64] {
                let (w, total) =
                    (Shared::new(w.clone()), Shared::new(Matrix::zeros(inputs, outputs)));
                let mut step = function(&backend.clone().with_precision(precision), |g, [x, t]| {
                    g.update(&total, g.get(&total) + x.clone().transpose().matmul(t));
                    x.matmul(g.get(&w))
                });
                let found = pool.install(|| step.scan([&x, &t], Batches::of(BATCH).rows(&order)));
                assert!(found.unwrap().to_vec() == products, "{backend:?} in {precision}");
                assert!(total.value().to_vec() == sums, "{backend:?} in {precision}");
            }
        }
    }
}

/// While Burn waits for another thread's part of a product, Rayon gives its thread other work: here,
/// a call that needs the same variable.
#[test]
fn a_call_on_a_device_inside_rayon_neither_deadlocks_nor_loses_an_update() {
    const STEPS: usize = 40;
    let (finished, outcome) = std::sync::mpsc::channel();
    let count = Shared::new(0.0);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let shared = count.clone();
    pool.spawn(move || {
        let x = Matrix::from_fn(STEPS * 256, 256, |_, _| 1.0f32);
        let mut add = function(&Backend::flex(), |g, [x]| {
            let one = x.clone().matmul(x).max().unsqueeze() / 256;
            g.update(&shared, g.get(&shared) + one);
        });
        let (caller, count, done) =
            (rayon::current_thread_index(), shared.clone(), finished.clone());
        rayon::spawn_broadcast(move |thread| {
            if Some(thread.index()) == caller {
                let tick = |g: &Tracer, []: [_; 0]| g.update(&count, g.get(&count) + 1000);
                function(&Backend::native(), tick).call([]).unwrap();
                done.send(()).unwrap();
            }
        });
        add.scan([&x], Batches::of(256)).unwrap();
        finished.send(()).unwrap();
    });
    for _ in 0..2 {
        outcome.recv_timeout(Duration::from_secs(120)).expect("a call never returned");
    }
    assert_eq!(count.value().sum(), 1000.0 + STEPS as f64);
}

/// The short last batch asks for 64 GiB in one buffer, after the full batch has run.
#[test]
#[cfg(feature = "wgpu")]
fn a_buffer_past_wgpus_limit_is_an_error_that_changes_nothing() {
    const SIDE: usize = 1 << 17;
    let (total, column) = (Shared::new(1.0), Shared::new(Matrix::zeros(SIDE, 1)));
    let mut add = function(&Backend::wgpu().unwrap(), |g, [x]| {
        let column = g.get(&column);
        let sum = match x.dims() {
            [1, _] => (column.clone() + column.transpose()).sum(),
            _ => x.sum(),
        };
        g.update(&total, g.get(&total) + sum.unsqueeze());
    });
    let x = Matrix::from([[1.0], [2.0], [3.0]]);
    crate::support::assert_names(add.scan([&x], Batches::of(2)), &["unchanged", "allocate"]);
    assert_eq!(total.value().sum(), 1.0);
    add.call([&x]).unwrap();
    assert_eq!(total.value().sum(), 7.0);
}
