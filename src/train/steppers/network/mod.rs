//! Trains one of the default networks on one fold.

mod step;

use crate::common::Result;
use crate::graph::Graph;
use crate::numeric::{Matrix, Moments, Random};
use crate::train::fold::Sides;
use crate::train::run::{EvalSet, Stepper};

pub(crate) use step::CompiledStep;

/// Streams of random numbers below this one have other uses.
const FIRST_STREAM: u64 = 1000;
const ROWS_PER_SCAN: usize = 1 << 15;

pub(crate) struct NetworkStepper<'a> {
    set: &'a EvalSet<'a>,
    compiled: &'a mut CompiledStep,
    batch: usize,
    /// For each window, where its training rows are, in the order of the last epoch.
    orders: Vec<Vec<u32>>,
    random: Random,
    is_untrained: bool,
}

impl<'a> NetworkStepper<'a> {
    /// The network with this `number` among all of a model's, from 0.
    pub(crate) fn new(
        set: &'a EvalSet<'a>,
        compiled: &'a mut CompiledStep,
        batch: usize,
        number: usize,
    ) -> Result<Self> {
        let EvalSet { fold, feed, .. } = *set;
        let batch = batch.min(fold.training_rows);
        let orders = fold.training_places();
        let per_epoch: usize = orders.iter().map(|order| order.len().div_ceil(batch)).sum();
        let mut random = Random::stream(fold.config.seed, FIRST_STREAM + number as u64);
        compiled.step.restart(feed, fold.config.epochs() * per_epoch, &mut random)?;

        compiled.train.compile_for(feed.forms(fold, batch))?;
        Ok(Self { set, compiled, batch, orders, random, is_untrained: true })
    }

    /// The training step, as it was compiled.
    pub(crate) fn graph(&self) -> Result<Graph> {
        let forms = self.set.feed.forms(self.set.fold, self.batch);
        Ok(self.compiled.train.graphs_for(forms)?.optimized)
    }
}

impl Stepper for NetworkStepper<'_> {
    fn epoch(&mut self, _: usize) -> Result<Vec<f64>> {
        let EvalSet { fold, feed, .. } = *self.set;
        let mut running_cost = 0.0;
        self.is_untrained = false;
        for (encoded, order) in fold.windows().zip(&mut self.orders) {
            self.random.shuffle(order);
            feed.each_part(
                &encoded?,
                order,
                self.batch,
                ROWS_PER_SCAN,
                |inputs, batches, part| {
                    running_cost += self.compiled.train.scan(inputs, batches)?.sum();
                    fold.context.progress.advance(part.len())
                },
            )?;
        }
        Ok(vec![running_cost])
    }

    fn parameters(&self, _: usize) -> Vec<Matrix> {
        self.compiled.step.average.values()
    }

    fn known_losses(&self) -> Option<Sides<Moments>> {
        self.is_untrained.then(|| self.set.fold.scoring().losses(&self.set.untrained_scores()))
    }
}
