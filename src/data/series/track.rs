//! A series without gaps, whose mean over any stretch takes two lookups.

use super::seasons::Season;

/// The turns of a season that are looked back over, and how much each counts beside the next.
pub(super) const TURNS: usize = 8;
const FADING: f64 = 0.75;

/// Places count from its first value.
pub(super) struct Track {
    /// Of the values before each place.
    sums: Vec<f64>,
}

impl Track {
    /// A gap repeats what came `lag` places before, or else the latest value. So nothing comes from later on.
    pub(super) fn new(values: impl Iterator<Item = f64>, lag: usize) -> Self {
        let mut filled = Vec::from_iter(values);
        for place in 0..filled.len() {
            if filled[place].is_nan() {
                let earlier = place.checked_sub(lag).or(place.checked_sub(1));
                filled[place] = earlier.map_or(0.0, |earlier| filled[earlier]);
            }
        }
        let sums = filled.into_iter().scan(0.0, |sum, value| {
            *sum += value;
            Some(*sum)
        });
        Self { sums: std::iter::once(0.0).chain(sums).collect() }
    }

    /// That of up to `count` values that end at the place `last`, or at the first if that is before it.
    #[inline]
    pub(super) fn mean(&self, last: i64, count: i64) -> f64 {
        let end = last.max(0) + 1;
        let start = (end - count).max(0);
        (self.sums[end as usize] - self.sums[start as usize]) / (end - start) as f64
    }
}

/// One figure for each earlier turn of a season, from the latest back.
pub(super) struct ByTurn {
    figures: [f64; TURNS],
    count: usize,
}

impl ByTurn {
    /// What `figure` gives for each lag that reaches from `step` periods after the place `origin` to a known time, and keeps the origin within the series.
    #[inline]
    pub(super) fn new(season: Season, origin: i64, step: i64, figure: impl Fn(i64) -> f64) -> Self {
        let lags = (season.turns_behind(step)..)
            .map(|turns| season.lag(turns))
            .take_while(|&lag| lag <= origin);
        let mut all = Self { figures: [0.0; TURNS], count: 0 };
        for (slot, lag) in all.figures.iter_mut().zip(lags) {
            *slot = figure(lag);
            all.count += 1;
        }
        all
    }

    /// If it has no turn, this one stands in.
    pub(super) fn or(mut self, figure: impl FnOnce() -> Option<f64>) -> Self {
        if self.count == 0
            && let Some(figure) = figure()
        {
            (self.figures[0], self.count) = (figure, 1);
        }
        self
    }

    /// This and the two below are 0 if it has no turn.
    pub(super) fn latest(&self) -> f64 {
        self.figures[0]
    }

    /// Later turns count for more.
    pub(super) fn mean(&self) -> f64 {
        let from_the_oldest = self.figures[..self.count].iter().rev();
        let (sum, weight) = from_the_oldest.fold((0.0, 0.0), |(sum, weight), figure| {
            (FADING * sum + figure, FADING * weight + 1.0)
        });
        sum / f64::max(weight, 1.0)
    }

    pub(super) fn median(&self) -> f64 {
        let mut sorted = self.figures;
        sorted[..self.count].sort_unstable_by(f64::total_cmp);
        (sorted[self.count.saturating_sub(1) / 2] + sorted[self.count / 2]) / 2.0
    }
}
