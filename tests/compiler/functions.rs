//! What calls, scans, updates and shared variables mean.

use std::sync::atomic::{AtomicUsize, Ordering};

use rosenblatt::burn::tensor::activation::sigmoid;
use rosenblatt::{Backend, Batches, Matrix, Precision, Random, Shared, check_gradient, function};

use crate::backends;

fn counting(rows: usize, columns: usize, from: f64) -> Matrix {
    Matrix::from_fn(rows, columns, |i, j| from + (i * columns + j) as f64)
}

#[test]
fn all_updates_and_outputs_read_the_old_values() {
    for backend in backends(Precision::F64) {
        // In registers, and in memory.
        for n in [1, 3, 20] {
            let start = |from| counting(n, n, from);
            let [a, b, c, d, e] = [0.0, 1.0, 2.0, 3.0, 4.0].map(|from| Shared::new(start(from)));
            let mut step = function(&backend, |g, []| {
                g.update(&a, g.get(&b));
                g.update(&b, g.get(&a));
                g.update(&c, g.get(&c).transpose() + 1);
                g.update(&d, g.get(&d) + g.get(&c));
                g.update(&e, g.get(&e) - g.get(&e).matmul(g.get(&d)));
                g.get(&d)
            });
            assert_eq!(step.call([]).unwrap(), start(3.0));
            let at = |from: f64, i: usize, j: usize| from + (i * n + j) as f64;
            assert_eq!((a.value(), b.value()), (start(1.0), start(0.0)));
            assert_eq!(c.value(), Matrix::from_fn(n, n, |i, j| at(2.0, j, i) + 1.0));
            assert_eq!(d.value(), Matrix::from_fn(n, n, |i, j| at(3.0, i, j) + at(2.0, i, j)));
            let product = |i, j| (0..n).map(|k| at(4.0, i, k) * at(3.0, k, j)).sum::<f64>();
            assert_eq!(e.value(), Matrix::from_fn(n, n, |i, j| at(4.0, i, j) - product(i, j)));
        }
    }
}

#[test]
fn a_scan_is_a_call_for_each_batch() {
    let mut random = Random::new(3);
    // The last is large enough to be prefetched, and has more steps than one call of the code.
    for (rows, columns, size) in
        [(10, 3, 1), (10, 3, 4), (5, 1, 9), (70, 21, 32), (600, 130, 1), (600, 130, 2)]
    {
        let x = Matrix::from_fn(rows, columns, |_, _| random.below(5) as f64);
        let in_order: Vec<u32> = (0..rows as u32).collect();
        let shuffled: Vec<u32> = (0..rows + 1).map(|_| random.below(rows) as u32).collect();
        for (batches, order) in
            [(Batches::of(size), &in_order), (Batches::of(size).rows(&shuffled), &shuffled)]
        {
            let (mut totals, mut expected) = (vec![0.0; columns], Vec::new());
            for batch in order.chunks(size) {
                let row = |&row: &u32| (0..columns).map(move |j| (j, row as usize));
                let cells = || batch.iter().flat_map(row).map(|(j, i)| (j, x.get(i, j).unwrap()));
                expected.extend(cells().map(|(j, value)| value + totals[j]));
                cells().for_each(|(j, value)| totals[j] += value);
            }
            for backend in backends(Precision::F64) {
                let total = Shared::new(Matrix::zeros(1, columns));
                let mut add = function(&backend, |g, [x]| {
                    g.update(&total, g.get(&total) + x.clone().sum_dim(0));
                    x + g.get(&total)
                });
                assert!(
                    add.scan([&x], batches.clone()).unwrap().to_vec() == expected,
                    "{backend:?}"
                );
                assert_eq!(total.value().to_vec(), totals);
            }
        }
    }
}

#[test]
fn a_closure_is_traced_once_for_each_shape() {
    let traces = AtomicUsize::new(0);
    let mut sum = function(&Backend::default(), |_, [x]| {
        traces.fetch_add(1, Ordering::Relaxed);
        x.sum()
    });
    let sums = [2, 3, 2, 3].map(|rows| sum.call([&counting(rows, 1, rows as f64)]).unwrap().sum());
    assert_eq!(sums, [5.0, 12.0, 5.0, 12.0]);
    assert_eq!(traces.load(Ordering::Relaxed), 2);
}

#[test]
fn a_variable_moves_between_backends_and_reading_never_rounds_it() {
    let (count, third) = (Shared::new(counting(9, 2, 0.0)), Shared::new(1.0 / 3.0));
    let all = [backends(Precision::F32), backends(Precision::F64)].concat();
    let mut steps: Vec<_> = (all.iter())
        .map(|backend| {
            function(backend, |g, []| {
                g.update(&count, g.get(&count) + 1);
                g.get(&third)
            })
        })
        .collect();
    for _ in 0..2 {
        steps.iter_mut().for_each(|step| drop(step.call([]).unwrap()));
    }
    assert_eq!(count.value(), counting(9, 2, 2.0 * all.len() as f64));
    assert_eq!(third.value().sum(), 1.0 / 3.0);
}

#[test]
fn gradients_honour_detach_and_can_be_taken_more_than_once() {
    for backend in backends(Precision::F64) {
        let (a, b) = (Shared::new(3.0), Shared::new(5.0));
        let mut gradients = function(&backend, |g, []| {
            let cost = g.get(&a) * g.get(&a).square().detach() * g.get(&b);
            let ([ga], [gb]) = (g.grad(&cost, [&a]), g.grad(&cost, [&b]));
            let [other] = g.grad(&g.get(&a).square(), [&a]);
            [ga, gb, other]
        });
        assert_eq!(gradients.call([]).unwrap().map(|m| m.sum()), [45.0, 27.0, 6.0]);
    }
}

#[test]
fn the_gradient_check_passes_a_right_gradient_and_finds_a_wrong_one() {
    for backend in backends(Precision::F64) {
        let (w, b, x) = (Shared::new([[0.3], [-2.0]]), Shared::new(0.1), counting(3, 2, -2.0));
        let check = check_gradient(&backend, [&w, &b], [&x], |g, [x]| {
            sigmoid(x.matmul(g.get(&w)) + g.get(&b)).square().sum()
        });
        assert!(check.unwrap().passed());

        // The slope of w² is 2w, but with one factor detached autodiff sees w.
        let hidden =
            |g: &rosenblatt::Tracer, []: [_; 0]| (g.get(&w) * g.get(&w).detach() + g.get(&b)).sum();
        let check = check_gradient(&backend, [&b, &w], [], hidden).unwrap();
        assert!(!check.passed());
        assert_eq!((check.variable, check.row, check.autodiff), (1, 1, -2.0));
        assert!((check.finite_difference + 4.0).abs() < 1e-8);

        let not_a_number = check_gradient(&backend, [&w], [], |g, []| g.get(&w).sqrt().sum());
        assert!(!not_a_number.unwrap().passed());
        assert_eq!(w.value().to_vec(), [0.3, -2.0]);
    }
}

#[test]
fn threads_trace_and_train_at_once_on_the_same_variables() {
    let (a, b) = (Shared::new(0.0), Shared::new(0.0));
    std::thread::scope(|scope| {
        for (index, backend) in backends(Precision::F64).into_iter().enumerate() {
            let [first, second] = if index % 2 == 0 { [&a, &b] } else { [&b, &a] };
            scope.spawn(move || {
                for _ in 0..10 {
                    let mut step = function(&backend, |g, []| {
                        let [one, two] = g.grad(&(g.get(first) + g.get(second)), [first, second]);
                        g.update(first, g.get(first) + one);
                        g.update(second, g.get(second) + two);
                    });
                    step.call([]).unwrap();
                    // A compiled function moves to another thread.
                    std::thread::scope(|inner| inner.spawn(move || step.call([]).unwrap()).join())
                        .unwrap();
                }
            });
        }
    });
    let calls = 20.0 * backends(Precision::F64).len() as f64;
    assert_eq!((a.value().sum(), b.value().sum()), (calls, calls));
}
