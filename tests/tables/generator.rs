//! Seeded tables with and without groups, time, leaks, weights and signal. No column's name says what it is.

use rosenblatt::{ColumnOptions, Random, Settings};

use crate::{csv, date, normal};

const DAYS: usize = 720;

#[derive(Clone, Copy, Debug)]
pub enum Leak {
    NoisyCopy,
    /// For classes a date that only one has, and for a number a product with one of its factors.
    Derived,
}

#[derive(Clone, Copy, Debug)]
pub struct Time {
    /// The standard deviation of a month's own level, and how far the level rises in all.
    months: f64,
    rise: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Groups {
    count: usize,
    deviation: f64,
    are_numbered: bool,
    are_in_runs: bool,
    /// Whether the fourth number is the group's own, so that a model could tell the groups by it.
    fix_a_column: bool,
}

/// How a table is made.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    seed: u64,
    rows: usize,
    pub has_classes: bool,
    /// 0 where the columns say nothing.
    signal: f64,
    categories: usize,
    has_weights: bool,
    pub groups: Option<Groups>,
    pub time: Option<Time>,
    pub leak: Option<Leak>,
}

/// Rows beyond those of training.
#[derive(Clone, Copy, PartialEq)]
pub struct Fresh {
    pub of_new_groups: bool,
    pub later: bool,
}

impl Recipe {
    pub fn new(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        let mut one_in = |count: usize| random.below(count) == 0;
        let [has_classes, numbered, runs, fixes, has_months, rises, copies] =
            [2; 7].map(&mut one_in);
        let [is_noise, has_weights, has_groups, has_time, leaks] = [4, 4, 3, 3, 6].map(one_in);
        let rows = 300 + random.below(1200);
        let groups = Groups {
            count: rows / (4 + random.below(10)),
            deviation: random.uniform(0.8, 1.6),
            are_numbered: numbered,
            are_in_runs: runs,
            fix_a_column: fixes,
        };
        Self {
            seed,
            rows,
            has_classes,
            signal: if is_noise { 0.0 } else { random.uniform(0.4, 1.5) },
            categories: 3 + random.below(14),
            has_weights,
            groups: has_groups.then_some(groups),
            time: has_time.then_some(Time {
                months: 0.4 * f64::from(has_months),
                rise: 2.0 * f64::from(rises && !is_noise),
            }),
            leak: leaks.then_some(if copies { Leak::NoisyCopy } else { Leak::Derived }),
        }
    }

    /// The defaults, told only which column has the weights.
    pub fn settings(&self) -> Settings {
        let columns =
            ColumnOptions { weight: self.has_weights.then(|| "w".into()), ..Default::default() };
        Settings { columns, ..Settings::default() }
    }

    /// Whether any model could beat guessing on `fresh` rows.
    pub fn allows_skill(&self, fresh: Fresh) -> bool {
        self.signal > 0.0 || self.groups.is_some() && !fresh.of_new_groups
    }

    /// The training table, or many fresh rows.
    pub fn table(&self, fresh: Option<Fresh>) -> String {
        let mut random = Random::new(2 * self.seed + u64::from(fresh.is_some()) + 1_000_000);
        let mut header = vec!["a", "b", "c", "d", "e", "f"];
        header.extend(self.groups.map(|_| "g").into_iter().chain(self.time.map(|_| "h")));
        header.extend(
            self.leak
                .iter()
                .flat_map(|_| ["i", "j"])
                .chain(self.has_weights.then_some("w"))
                .chain(["y"]),
        );
        csv(&header.join(","), if fresh.is_some() { 8000 } else { self.rows }, |row| {
            self.line(row, fresh, &mut random)
        })
    }

    /// A standard normal number that stays the same for one `thing` of one `sort`.
    fn level(&self, sort: u64, thing: usize) -> f64 {
        normal(&mut Random::new((self.seed << 32) + (sort << 28) + thing as u64))
    }

    fn line(&self, row: usize, fresh: Option<Fresh>, random: &mut Random) -> String {
        let [a, b, c, mut d] = [0; 4].map(|_| normal(random));
        let [category, count] = [self.categories, 40].map(|values| random.below(values));
        let mut y = self.signal
            * (a + 0.5 * (b * b - 1.0)
                + 0.4 * self.level(0, category)
                + (count as f64 - 20.0) / 30.0);
        let mut structure = Vec::new();
        if let Some(groups) = self.groups {
            let id = match fresh {
                Some(Fresh { of_new_groups: true, .. }) => groups.count + row,
                None if groups.are_in_runs => row * groups.count / self.rows,
                _ => random.below(groups.count),
            };
            y += groups.deviation * self.level(1, id);
            d = if groups.fix_a_column { self.level(2, id) } else { d };
            structure.push(if groups.are_numbered {
                (500 + id).to_string()
            } else {
                format!("K{id}")
            });
        }
        if let Some(time) = self.time {
            let is_later = fresh.is_some_and(|fresh| fresh.later);
            let day = if is_later { DAYS + random.below(DAYS / 5) } else { random.below(DAYS) };
            // The true score of later rows is that over all the levels that their months could have.
            let month = if is_later {
                100 + row
            } else {
                12 * (date(day).year() as usize - 2020) + date(day).month() as usize
            };
            y += time.months * self.level(3, month) + time.rise * (day as f64 / DAYS as f64 - 0.7);
            structure.push(date(day).to_string());
        }
        y += normal(random);
        let answer = if self.has_classes { f64::from(y > 0.0) } else { y };
        let factor = random.uniform(1.0, 5.0);
        structure.extend(self.leak.map(|leak| match leak {
            Leak::NoisyCopy => format!("{:.4},{factor:.4}", 3.0 * (answer + 0.05 * normal(random))),
            Leak::Derived if self.has_classes && y > 0.0 => {
                format!("{},{factor:.4}", date(random.below(DAYS)))
            }
            Leak::Derived if self.has_classes => format!(",{factor:.4}"),
            Leak::Derived => format!("{:.6},{factor:.4}", (y + 20.0) * factor),
        }));
        structure.extend(
            self.has_weights.then(|| (1 + random.below(if c > 0.0 { 6 } else { 2 })).to_string()),
        );
        structure.push(if self.has_classes {
            ["no", "yes"][answer as usize].into()
        } else {
            format!("{:.4}", y + 20.0)
        });
        format!("{a:.3},{b:.3},{c:.3},{d:.3},v{category},{count},{}", structure.join(","))
    }
}
