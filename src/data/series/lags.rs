//! The step from table to table: for a series, an origin and a later period, a row of what was known at that origin.
//!
//! Every input is a difference on the series' own scale, so one model serves all series and all steps ahead.

use std::fmt::Arguments;

use rayon::prelude::*;

use super::history::SeriesPeriod;
use super::panel::Panel;
use super::seasons::{Season, SeasonKind};
use super::track::{ByTurn, TURNS, Track};
use crate::common::Result;
use crate::data::table::{Table, Values};

/// The level is the mean of a season. Without one it is of this many values, and with a year of weeks, of half that year.
const PLAIN_LEVEL: i64 = 4;
const LONGEST_YEAR_AS_A_LEVEL: f64 = 30.0;

/// A long season is also smoothed, over this share of it on each side.
const SMOOTHING: f64 = 1.0 / 24.0;

/// How much of the latest departures from the season the first guess carries on: that of half a level, and of the last value.
const RECENT_SHARE: f64 = 0.3;
const LAST_SHARE: f64 = 0.2;

/// A series' noise is measured over at least this many periods.
const NOISE_PERIODS: i64 = 36;

/// One forecast to make.
#[derive(Clone, Copy)]
pub(crate) struct Query {
    pub(crate) slot: SeriesPeriod,
    /// The last period that is known. The series has begun by then, and has not ended.
    pub(crate) origin: i64,
}

impl Query {
    pub(crate) fn step(self) -> i64 {
        self.slot.period - self.origin
    }
}

/// The inputs of some queries.
pub(crate) struct LagRows {
    pub(crate) names: Vec<String>,
    /// Row by row.
    values: Vec<f64>,
    /// Each row's first guess, on its series' scale. A model learns what to add to it.
    pub(crate) guesses: Vec<f64>,
}

impl LagRows {
    /// With any `more` columns after its own.
    pub(crate) fn table<'a>(
        &'a self,
        more: impl IntoIterator<Item = (&'a str, Values<'a>)>,
    ) -> Result<Table> {
        let width = self.names.len();
        let column = |(place, name): (usize, &'a String)| {
            (
                name.as_str(),
                Values::numbers_from_fn(self.guesses.len(), move |row| {
                    self.values[row * width + place]
                }),
            )
        };
        Table::from_columns(self.names.iter().enumerate().map(column).chain(more))
    }
}

struct SeriesTracks {
    values: Track,
    /// The size of each period's change, beside that of a season before.
    noise: Track,
    covariates: Vec<Track>,
}

/// A panel, made ready for queries. Its methods must be given that same panel.
pub(crate) struct Lags {
    tracks: Vec<SeriesTracks>,
    /// The longest season short of a year, or else the year.
    main: Option<Season>,
    /// How many values the level is the mean of, and the shorter stretches whose means are inputs, rising.
    level: i64,
    windows: Vec<i64>,
}

impl Lags {
    pub(crate) fn new(panel: &Panel) -> Self {
        let main = panel
            .seasons
            .iter()
            .rfind(|season| season.kind != SeasonKind::Year)
            .or(panel.seasons.last())
            .copied();
        let level = match main {
            Some(Season { kind: SeasonKind::Year, length }) if length > LONGEST_YEAR_AS_A_LEVEL => {
                (length / 2.0).round() as i64
            }
            _ => main.map_or(PLAIN_LEVEL, |season| season.lag(1).max(2)),
        };
        let mut windows = Vec::from_iter(
            [1, 3, level / 2]
                .into_iter()
                .chain(panel.seasons.iter().map(|season| season.lag(1)))
                .filter(|&window| window < level),
        );
        windows.sort_unstable();
        windows.dedup();

        let lag = main.map_or(0, |season| season.lag(1));
        let gap_lag = panel
            .seasons
            .first()
            .filter(|season| {
                season.kind != SeasonKind::Year || season.length <= LONGEST_YEAR_AS_A_LEVEL
            })
            .map_or(1, |season| season.lag(1));
        let tracks = |number: usize| {
            let series = &panel.series[number];
            let scale = panel.scale(number);
            let values = Track::new(
                series
                    .values
                    .iter()
                    .map(|&value| if value.is_nan() { value } else { scale.apply(value) }),
                gap_lag as usize,
            );
            let change = |place: i64| values.mean(place, 1) - values.mean(place - 1, 1);
            let surprise = |place: i64| {
                change(place) - if lag > 0 && place > lag { change(place - lag) } else { 0.0 }
            };
            SeriesTracks {
                noise: Track::new(
                    (0..series.values.len() as i64).map(|place| surprise(place).abs()),
                    1,
                ),
                covariates: series
                    .by_covariate()
                    .map(|values| Track::new(values.iter().copied(), 1))
                    .collect(),
                values,
            }
        };
        Self {
            tracks: (0..panel.series.len()).into_par_iter().map(tracks).collect(),
            main,
            level,
            windows,
        }
    }

    fn longest_window(&self) -> i64 {
        self.windows[self.windows.len() - 1]
    }

    /// How many periods before an origin can matter, up to the horizon.
    pub(crate) fn reach(&self, panel: &Panel) -> usize {
        let seasons = panel.seasons.last().map_or(0, |season| season.lag(TURNS as i64 + 1));
        (seasons + 5 * self.level + NOISE_PERIODS) as usize + panel.horizon
    }

    /// How much the series has lately jumped about, on its scale.
    pub(crate) fn noise(&self, panel: &Panel, Query { slot, origin }: Query) -> f64 {
        self.tracks[slot.series]
            .noise
            .mean(origin - panel.series[slot.series].start, NOISE_PERIODS.max(2 * self.level))
    }

    /// Each covariate's value in a `slot` that its series has.
    pub(crate) fn known_covariates(panel: &Panel, slot: SeriesPeriod) -> impl Iterator<Item = f64> {
        let series = &panel.series[slot.series];
        series.by_covariate().map(move |values| values[(slot.period - series.start) as usize])
    }

    /// Those of some `queries`. `given` has each one's covariates in turn, or nothing to do without them.
    pub(crate) fn rows(&self, panel: &Panel, queries: &[Query], given: &[f64]) -> LagRows {
        let count = given.len() / queries.len();
        let mut names = Vec::new();
        self.row(panel, queries[0], &given[..count], &mut |name, _| names.push(name.to_string()));
        let mut values = vec![0.0; queries.len() * names.len()];
        let fill = |(place, row): (usize, &mut [f64])| {
            let mut slots = row.iter_mut();
            self.row(panel, queries[place], &given[place * count..][..count], &mut |_, value| {
                *slots.next().expect("every row has the same inputs") = value
            })
        };
        let guesses =
            values.par_chunks_mut(names.len()).enumerate().with_min_len(256).map(fill).collect();
        LagRows { names, values, guesses }
    }

    /// Gives `put` each input with its name, and returns the first guess.
    fn row(
        &self,
        panel: &Panel,
        query: Query,
        given: &[f64],
        put: &mut impl FnMut(Arguments<'_>, f64),
    ) -> f64 {
        let tracks = &self.tracks[query.slot.series];
        let view = |track| TrackView {
            lags: self,
            track,
            origin: query.origin - panel.series[query.slot.series].start,
            step: query.step(),
        };
        let own = view(&tracks.values);

        // What was true of the origin matters less, the further the step.
        let mut put_twice = |name: Arguments<'_>, value: f64| {
            put(name, value);
            put(format_args!("{name}, fading"), value * own.fade());
        };
        own.put_levels(&mut put_twice);
        panel.seasons.iter().for_each(|&season| own.put_season(season, &mut put_twice));
        own.put_trends(put);

        if let Some(days) = panel.cadence.working_days(query.slot.period) {
            let a_year_before =
                panel.cadence.working_days(query.slot.period - 12 * ((own.step + 11) / 12));
            put(format_args!("working days"), days);
            put(format_args!("working days last year"), a_year_before.unwrap_or(0.0));
        }
        for ((covariate, track), &value) in
            panel.covariates.iter().zip(&tracks.covariates).zip(given)
        {
            view(track).put_covariate(&covariate.name, value, put);
        }
        own.guess()
    }
}

/// A track as it is seen from the place `origin`, for the period `step` later.
struct TrackView<'a> {
    lags: &'a Lags,
    track: &'a Track,
    origin: i64,
    step: i64,
}

impl TrackView<'_> {
    fn fade(&self) -> f64 {
        (self.step as f64).sqrt().recip()
    }

    /// As it was `lag` periods before the origin.
    fn level(&self, lag: i64) -> f64 {
        self.track.mean(self.origin - lag, self.lags.level)
    }

    /// How far the last `window` values were above the level, `lag` periods before the origin.
    fn recent(&self, window: i64, lag: i64) -> f64 {
        self.track.mean(self.origin - lag, window) - self.level(lag)
    }

    /// How far they usually are, at this point of the `season`.
    fn usual_recent(&self, window: i64, season: Season) -> f64 {
        ByTurn::new(season, self.origin, 1, |lag| self.recent(window, lag)).mean()
    }

    /// How far they are above what the main season leads one to expect.
    fn departure(&self, window: i64) -> f64 {
        self.recent(window, 0)
            - self.lags.main.map_or(0.0, |season| self.usual_recent(window, season))
    }

    /// What happened between this origin's level and this step, in earlier turns. It is smoothed over `reach` periods on each side.
    fn changes(&self, season: Season, reach: i64) -> ByTurn {
        let around = |lag: i64| {
            self.track.mean((self.origin + self.step - lag + reach).min(self.origin), 2 * reach + 1)
        };
        ByTurn::new(season, self.origin, self.step, |lag| around(lag) - self.level(lag)).or(|| {
            // A young series has this step's place in the season, but not yet the origin's.
            let lag = season.lag(season.turns_behind(self.step));
            (Some(season) == self.lags.main && lag <= self.origin + self.step)
                .then(|| around(lag) - self.level(0))
        })
    }

    /// The level, the usual change of the main season, and part of the latest departures. Without a season, the last value.
    fn guess(&self) -> f64 {
        let Some(season) = self.lags.main else { return self.track.mean(self.origin, 1) };
        let changes = self.changes(season, 0);
        let steadier = match smoothing(season) {
            0 => changes.median(),
            reach => self.changes(season, reach).mean(),
        };

        self.level(0)
            + (changes.mean() + steadier) / 2.0
            + RECENT_SHARE * self.departure(self.lags.longest_window())
            + LAST_SHARE * self.fade() * self.departure(1)
    }

    fn put_levels(&self, put: &mut impl FnMut(Arguments<'_>, f64)) {
        let length = self.lags.level;
        for &window in &self.lags.windows {
            put(format_args!("the last {window}, beside the level"), self.departure(window));
        }
        let mut levels = [0, 1, 2].map(|back| self.level(back * length));
        levels.sort_unstable_by(f64::total_cmp);
        put(
            format_args!("the mean of the last {}", 3 * length),
            self.track.mean(self.origin, 3 * length) - self.level(0),
        );
        put(format_args!("the median of three levels"), levels[1] - self.level(0));
    }

    fn put_season(&self, season: Season, put: &mut impl FnMut(Arguments<'_>, f64)) {
        let kind = season.kind;
        let changes = self.changes(season, 0);
        put(format_args!("the change a {kind} ago"), changes.latest());
        put(format_args!("the mean change over {kind}s"), changes.mean());
        put(format_args!("the median change over {kind}s"), changes.median());
        if smoothing(season) > 0 {
            put(
                format_args!("the smoothed change over {kind}s"),
                self.changes(season, smoothing(season)).mean(),
            );
        }
        let windows = &self.lags.windows;
        for &window in
            &windows[if Some(season) == self.lags.main { 0 } else { windows.len() - 1 }..]
        {
            put(
                format_args!("the usual last {window} over {kind}s"),
                self.usual_recent(window, season),
            );
        }
    }

    fn put_trends(&self, put: &mut impl FnMut(Arguments<'_>, f64)) {
        let length = self.lags.level;
        let step = self.step as f64;
        put(
            format_args!("the latest trend"),
            (self.level(0) - self.level(length)) * (step / length as f64).min(3.0),
        );
        put(
            format_args!("the long trend"),
            (self.level(0) - self.level(4 * length)) * step
                / self.origin.clamp(length, 4 * length) as f64,
        );
        if let Some(season) = self.lags.main {
            let trends = ByTurn::new(season, self.origin, self.step, |lag| {
                self.level(lag - self.step) - self.level(lag)
            });
            put(format_args!("the trend a {} ago", season.kind), trends.latest());
            // A smooth series goes on the way that it has just turned.
            let recent = self.departure(self.lags.longest_window());
            put(
                format_args!("the latest turn"),
                (self.departure(1) - recent) * (step / length as f64).min(1.0),
            );
            put(format_args!("the recent trend"), recent * (step / length as f64).min(2.0));
        }
    }

    /// The target's past has this covariate's past in it, so a model needs both to tell what `value` adds.
    fn put_covariate(&self, name: &str, value: f64, put: &mut impl FnMut(Arguments<'_>, f64)) {
        let value = if value.is_nan() { self.guess() } else { value };
        put(format_args!("{name}, beside its guess"), value - self.guess());
        put(format_args!("{name}, beside its level"), value - self.level(0));
        put(format_args!("{name} at the origin, fading"), self.departure(1) * self.fade());
        if let Some(season) = self.lags.main {
            put(format_args!("{name} a {} ago", season.kind), self.changes(season, 0).latest());
        }
    }
}

fn smoothing(season: Season) -> i64 {
    (season.length * SMOOTHING) as i64
}
