//! When a run ends, and which of its epochs it keeps.

/// What ends a run before its last epoch, besides a loss that is not finite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stopping {
    /// A mean training loss that is low enough.
    pub(crate) until: Option<f64>,
    /// Epochs to wait for a better validation loss. The best is kept.
    pub(crate) patience: Option<usize>,
    /// Whether the best validation epoch is kept even without `patience`.
    pub(crate) keeps_the_best: bool,
    /// Whether a whole epoch without mistakes ends it. The epoch with the fewest is kept.
    pub(crate) counts_mistakes: bool,
    /// A later epoch is kept if its loss is within this share of the lowest.
    pub(crate) slack: f64,
    /// Patience runs out only once the loss has risen by this share.
    pub(crate) least_rise: f64,
}

/// Where a run stands after an epoch, on the scale of its learning curves.
#[derive(Clone, Copy)]
pub(crate) struct EpochLosses {
    pub(crate) epoch: usize,
    pub(crate) training: f64,
    pub(crate) validation: Option<f64>,
}

/// Follows one run, and says what to do after each of its epochs.
#[derive(Clone)]
pub(crate) struct EarlyStopping {
    rules: Stopping,
    /// The number of the epoch that is kept, and the lowest merit of any.
    kept: usize,
    lowest: Option<f64>,
    was_perfect: bool,
    pub(crate) has_stopped: bool,
}

impl Stopping {
    /// The mean of several networks gains from each being trained a little past its best.
    pub(super) const OF_NETWORKS: Self = Self {
        until: None,
        patience: Some(12),
        keeps_the_best: true,
        counts_mistakes: false,
        slack: 0.03,
        least_rise: 0.04,
    };

    pub(crate) fn may_stop_early(&self) -> bool {
        self.watches_training() || self.patience.is_some()
    }

    pub(crate) fn watches_training(&self) -> bool {
        self.until.is_some() || self.counts_mistakes
    }

    /// Whether validation chooses the epoch, and so flatters the score a little.
    pub(crate) fn watches_validation(&self) -> bool {
        self.patience.is_some() || self.keeps_the_best
    }

    /// Whether a run that stands so has nothing left to learn.
    pub(crate) fn is_perfect(&self, curve_point: EpochLosses) -> bool {
        self.counts_mistakes && curve_point.training == 0.0
    }

    /// The figure that is lowest at the epoch to keep. Without one, the last epoch is kept.
    fn merit(&self, curve_point: EpochLosses) -> Option<f64> {
        let validation = curve_point.validation.filter(|_| self.watches_validation());
        validation.or(self.counts_mistakes.then_some(curve_point.training))
    }
}

impl EarlyStopping {
    pub(crate) fn new(rules: Stopping) -> Self {
        Self { rules, kept: 0, lowest: None, was_perfect: false, has_stopped: false }
    }

    /// Whether the weights after the epoch `now` replace those kept so far. It may also stop the run.
    pub(crate) fn keeps(&mut self, now: EpochLosses, is_last: bool) -> bool {
        let rules = self.rules;
        // Weights that made no mistake were not changed, so this epoch confirmed them.
        let is_confirmed = std::mem::replace(&mut self.was_perfect, rules.is_perfect(now));
        if now.epoch == 0 {
            return false;
        }
        let is_low_enough = rules.until.is_some_and(|until| now.training <= until);
        self.has_stopped = is_last || is_confirmed || is_low_enough || !now.training.is_finite();
        let Some(merit) = rules.merit(now) else { return self.has_stopped };
        let lowest = self.lowest.unwrap_or(f64::INFINITY);
        let is_near = (rules.slack > 0.0 || is_confirmed) && merit <= lowest * (1.0 + rules.slack);
        let keeps = self.lowest.is_none() || merit < lowest || is_near;
        self.lowest = Some(lowest.min(merit));
        if keeps {
            self.kept = now.epoch;
        }
        let has_waited = rules.patience.is_some_and(|patience| now.epoch - self.kept >= patience);
        let has_risen = merit.is_nan() || merit >= lowest * (1.0 + rules.least_rise);
        self.has_stopped |= has_waited && has_risen && now.validation.is_some();
        keeps
    }
}
