//! What a training loop needs beside its step.

use std::sync::atomic::{AtomicUsize, Ordering};

use rosenblatt::burn::nn::{BatchNormConfig, GruConfig, LinearConfig};
use rosenblatt::burn::tensor::{Device, Int, Tensor, s};
use rosenblatt::{
    Backend, Batches, Checkpoint, Matrix, Optimizer, Precision, Shape, Shared, SharedModule,
    Updates, function,
};

use crate::support::assert_names;
use crate::{assert_close, backends};

#[test]
fn adamw_with_clipping_follows_its_formula() {
    let w = [Shared::new(3.0), Shared::new(-4.0)];
    let adamw = Updates::adamw(&w, 0.5).with_betas(0.8, 0.7).with_epsilon(0.01).with_clipping(4.5);
    let mut step = function(&Backend::default().with_precision(Precision::F64), |g, []| {
        let cost = (g.get(&w[0]).square() + g.get(&w[1]).square()) / 2;
        adamw.apply(g, g.grads(&cost, &w), g.constant(0.1));
    });
    let (mut expected, mut means, mut squares) = ([3.0f64, -4.0], [0.0; 2], [0.0; 2]);
    for t in 1..=4 {
        step.call([]).unwrap();
        let shrink = (4.5 / expected[0].hypot(expected[1])).min(1.0);
        for i in 0..2 {
            means[i] = 0.8 * means[i] + 0.2 * expected[i] * shrink;
            squares[i] = 0.7 * squares[i] + 0.3 * (expected[i] * shrink).powi(2);
            let (mean, square) =
                (means[i] / (1.0 - 0.8f64.powi(t)), squares[i] / (1.0 - 0.7f64.powi(t)));
            expected[i] -= 0.1 * (0.5 * expected[i] + mean / (square.sqrt() + 0.01));
        }
        assert_close(&w.each_ref().map(|w| w.value().sum()), &expected, 1e-12, 0.0, "AdamW");
    }
}

#[test]
fn a_run_goes_on_from_a_checkpoint_as_if_it_had_never_stopped() {
    let (folder, x) =
        (tempfile::tempdir().unwrap(), Matrix::from([[1.0, 2.0], [3.0, -1.0], [0.5, 0.0]]));
    let path = folder.path().join("run.json");
    let run = |resumes: bool| {
        let model = SharedModule::new((
            LinearConfig::new(2, 2).init(&Device::flex()),
            BatchNormConfig::new(2).init(&Device::flex()),
        ));
        let adam = Updates::new(Optimizer::Adam, model.parameters());
        let all = [model.variables(), &adam.variables()].concat();
        let mut step = function(&Backend::default(), |g, [x]| {
            let (linear, norm) = g.module(&model);
            let cost = (norm.forward(linear.forward(x.clone())) - x).square().sum();
            adam.apply(g, g.grads(&cost, model.parameters()), g.constant(0.1));
        });
        if resumes {
            assert_names(
                Checkpoint::load(&path).unwrap().restore(&[&all[1..], &all[..1]].concat()),
                &["weight", "belongs"],
            );
            Checkpoint::load(&path).unwrap().restore(&all).unwrap();
        } else {
            step.call([&x]).unwrap();
            Checkpoint::of(&all).save(&path).unwrap();
        }
        step.call([&x]).unwrap();
        all.iter().map(Shared::value).collect::<Vec<_>>()
    };
    assert!(run(false) == run(true));
    assert_names(
        Checkpoint::of(&[Shared::named("w", f64::NAN)]).save(&path),
        &["\"w\"", "not finite"],
    );
    std::fs::write(&path, "{\"variables\": [").unwrap();
    assert_names(Checkpoint::load(&path), &["run.json", "not a whole checkpoint"]);
}

#[test]
fn whole_inputs_imports_and_columns_of_indices_work_on_any_backend() {
    let bonus = Tensor::<3, Int>::from_data([[[100], [200], [300]]], &Device::flex());
    for backend in backends(Precision::F32) {
        let mut look_up = function(&backend, |g, [table, rows]| {
            let indices: Tensor<1, Int> = rows.clone().slice(s![.., 1]).int().squeeze_dim(1);
            let bonus =
                g.one_hot(indices.clone(), 3).matmul(g.import(&bonus).float().squeeze_dim(0));
            table.select(0, indices) * rows.slice(s![.., 0]) + bonus
        });
        let rows = Matrix::from([[-1.0, 2.0], [10.0, 0.0], [7.0, 1.0], [1.0, 1.0], [9.0, 3.0]]);
        for table in [[[1.0], [2.0], [3.0]], [[4.0], [5.0], [6.0]]] {
            let found = look_up
                .scan([&table.into(), &rows], Batches::of(2).whole(0).rows(&[1, 0, 2]))
                .unwrap();
            assert_eq!(
                found.to_vec(),
                [100.0 + 10.0 * table[0][0], 300.0 - table[2][0], 200.0 + 7.0 * table[1][0]]
            );
        }
        assert_names(
            look_up.scan([&Matrix::zeros(3, 1), &rows], Batches::of(2).whole(0)),
            &["3 is used as an index"],
        );
    }
}

#[test]
fn a_loop_over_many_shapes_compiles_each_once() {
    let traces = AtomicUsize::new(0);
    let mut count = function(&Backend::default(), |_, [x]| {
        traces.fetch_add(1, Ordering::Relaxed);
        (x + 1).sum()
    });
    for rows in (1..=100).cycle().take(300) {
        assert_eq!(count.call([&Matrix::zeros(rows, 1)]).unwrap().sum(), rows as f64);
    }
    assert_eq!(traces.load(Ordering::Relaxed), 100);
}

#[test]
fn a_sequences_graph_grows_with_its_length_and_compiles_on_a_small_stack() {
    let gru = SharedModule::new(GruConfig::new(2, 12, true).init(&Device::flex()));
    let nodes = |steps: usize| {
        let step = function(&Backend::default(), |g, [x]| {
            let outputs = g.module(&gru).forward(x.reshape([3, steps, 2]), None);
            g.grads(&outputs.square().sum(), gru.parameters()).remove(0)
        });
        step.graphs([Shape::new(3, 2 * steps)]).unwrap().optimized.node_count()
    };
    assert!(nodes(400) < 11 * nodes(40));
}

#[test]
fn a_step_that_needs_too_much_memory_is_refused() {
    let mut squares =
        function(&Backend::native(), |_, [x]| (x.clone() * 2 - x.transpose() * 3).exp().sum_dim(0));
    assert_names(squares.call([&Matrix::zeros(1 << 17, 1)]), &["too large", "64 GiB"]);
}
