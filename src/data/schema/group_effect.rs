//! How much some values differ between groups of rows, beyond what chance would give: an analysis of variance.

use crate::numeric::{Moments, add_scaled, dot};

/// Classes past this many share a column of indicators.
pub(crate) const MOST_INDICATORS: usize = 20;

/// Sums of one or more values for each row, by group.
pub(crate) struct GroupSums {
    width: usize,
    sizes: Vec<f64>,
    /// `width` for each group.
    sums: Vec<f64>,
    squares: f64,
}

/// What the groups add to the variance of a row.
#[derive(Clone, Copy)]
pub(crate) struct GroupEffect {
    pub(crate) variance: f64,
    /// By how many standard errors it stands out from none.
    pub(crate) significance: f64,
    /// The part of `variance` that jumps about from each group to the next, where they have an order.
    pub(crate) erratic: f64,
    /// That of all rows.
    pub(crate) total: f64,
}

impl GroupSums {
    pub(crate) fn new(groups: usize, width: usize) -> Self {
        Self { width, sizes: vec![0.0; groups], sums: vec![0.0; groups * width], squares: 0.0 }
    }

    pub(crate) fn add(&mut self, group: usize, values: &[f64]) {
        self.sizes[group] += 1.0;
        add_scaled(&mut self.sums[group * self.width..][..self.width], 1.0, values);
        self.squares += dot(values, values);
    }

    /// With the groups in the order of their numbers.
    pub(crate) fn effect(&self) -> GroupEffect {
        let groups = self.sizes.iter().copied().zip(self.sums.chunks(self.width));
        let groups = Vec::from_iter(groups.filter(|&(size, _)| size > 0.0));
        let rows: f64 = self.sizes.iter().sum();
        let mut all = vec![0.0; self.width];
        groups.iter().for_each(|(_, sums)| add_scaled(&mut all, 1.0, sums));
        let of_means: f64 = groups.iter().map(|(size, sums)| dot(sums, sums) / size).sum();
        let of_the_mean = dot(&all, &all) / rows;
        let freedom = [groups.len() as f64 - 1.0, rows - groups.len() as f64];
        let total = (self.squares - of_the_mean) / (rows - 1.0);
        let between = (of_means - of_the_mean) / freedom[0];
        let within = ((self.squares - of_means) / freedom[1]).max(1e-12 * total);
        let typical_size = (rows - dot(&self.sizes, &self.sizes) / rows) / freedom[0];

        // Paulson's cube root makes a ratio of variances a normal number.
        let [a, b] = freedom.map(|freedom| 2.0 / (9.0 * freedom));
        let root = (between / within).cbrt();
        let significance = ((1.0 - b) * root - (1.0 - a)) / (a + b * root * root).sqrt();

        // A mean's distance from the middle of its neighbours is 0 along any line.
        let mut bends = Moments::default();
        for &[(before, a), (size, b), (after, c)] in groups.array_windows() {
            let bend = |index: usize| {
                (b[index] / size - (a[index] / before + c[index] / after) / 2.0).powi(2)
            };
            let noise = within * (1.0 / size + (1.0 / before + 1.0 / after) / 4.0);
            bends.add(
                ((0..self.width).map(bend).sum::<f64>() - noise) / 1.5,
                (noise + between / typical_size).powi(-2) * total * total,
            );
        }
        GroupEffect {
            variance: (between - within) / typical_size,
            significance,
            erratic: bends.mean(),
            total,
        }
    }
}

/// Replaces `values` with a row's `answer` as numbers: itself, or an indicator for each of so many `classes`.
pub(crate) fn indicate(answer: f64, classes: usize, values: &mut Vec<f64>) {
    values.clear();
    match classes {
        0 => values.push(answer),
        _ => values.extend(
            (0..classes.min(MOST_INDICATORS))
                .map(|class| f64::from(answer as usize % MOST_INDICATORS == class)),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::GroupSums;

    #[test]
    fn the_effect_is_that_of_a_one_way_analysis_by_hand() {
        let mut sums = GroupSums::new(3, 1);
        for (group, value) in [(0, 1.0), (0, 3.0), (1, 5.0), (1, 7.0), (2, 9.0), (2, 11.0)] {
            sums.add(group, &[value]);
        }
        // The mean squares are 32 between and 2 within, and the means lie on a line.
        let effect = sums.effect();
        assert!((effect.variance - 15.0).abs() < 1e-9 && (effect.total - 14.0).abs() < 1e-9);
        assert!(effect.erratic < 0.0 && (1.8..2.1).contains(&effect.significance));
    }
}
