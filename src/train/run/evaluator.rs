//! Scores a model while it is being trained.

use burn::tensor::Tensor;

use super::eval_set::EvalSet;
use super::record::Purpose;
use crate::common::Result;
use crate::data::Use;
use crate::function::{Function, Tracer, function};
use crate::model::BatchTargets;
use crate::numeric::Moments;
use crate::train::fold::Sides;
use crate::train::seconds::Phase;

/// Numbers that one scan may return.
const SCORES_PER_SCAN: usize = 1 << 16;

/// Compiled once, and used on any set of the same form.
pub(crate) struct Evaluator {
    /// From terms and targets to each row's loss and its scores, lane by lane.
    function: Function<'static, 2, [Tensor<2>; 2]>,
    /// How many models stand side by side.
    pub(super) lanes: usize,
}

/// Takes a row's number and its scores, lane by lane.
type ScoreVisitor<'a> = &'a mut dyn FnMut(usize, &[f64]);

impl Evaluator {
    /// For the model whose scores `forward` gives.
    pub(crate) fn new(
        set: &EvalSet<'_>,
        purpose: Purpose,
        lanes: usize,
        forward: impl Fn(&Tracer, Tensor<2>) -> Tensor<2> + Send + 'static,
    ) -> Result<Self> {
        let objective = set.fold.config.objective;
        let floor = set.floor;
        let mut function = function(&set.fold.context.plan.backend, move |g, [x, targets]| {
            let targets = BatchTargets(targets);
            let z = targets.offset(forward(g, x));
            let floored = floor.into_iter().fold(z.clone(), Tensor::clamp_min);
            [objective.curve_per_row(floored, targets.values()), z]
        });
        // A refit may never be evaluated, so it compiles on first use.
        if purpose == Purpose::Score {
            let compile = || function.compile_for(set.feed.forms(set.fold, set.batch));
            set.fold.context.stopwatch.time(Phase::Compile, compile)?;
        }
        Ok(Self { function, lanes })
    }

    /// Each lane's losses on `set`. Any `visit` sees the scores too.
    pub(crate) fn evaluate(
        &mut self,
        set: &EvalSet<'_>,
        mut visit: Option<ScoreVisitor<'_>>,
    ) -> Result<Vec<Sides<Moments>>> {
        let fold = set.fold;
        let width = fold.config.outputs() * self.lanes;
        let mut lanes = vec![Sides::<Moments>::default(); self.lanes];
        let mut values = Vec::new();
        for (encoded, places) in fold.windows().zip(&set.places) {
            let encoded = encoded?;
            let most_rows = SCORES_PER_SCAN.div_ceil(width);
            set.feed.each_part(
                &encoded,
                places,
                set.batch,
                most_rows,
                |inputs, batches, part| {
                    let [losses, scores] = self.function.scan(inputs, batches)?;
                    let rows = || part.iter().map(|&place| encoded.window.number(place as usize));
                    losses.copy_into(&mut values);
                    for (row, losses) in rows().zip(values.chunks_exact(self.lanes)) {
                        let side @ (Use::Training | Use::Validation) = fold.use_of(row) else {
                            continue;
                        };
                        let weight = fold.weight(row);
                        lanes
                            .iter_mut()
                            .zip(losses)
                            .for_each(|(lane, &loss)| lane.of_mut(side).add(loss, weight));
                    }
                    if let Some(visit) = &mut visit {
                        scores.copy_into(&mut values);
                        rows().zip(values.chunks_exact(width)).for_each(|(row, z)| visit(row, z));
                    }
                    Ok(())
                },
            )?;
        }
        Ok(lanes)
    }
}
