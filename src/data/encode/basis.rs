//! What the network sees of the encoded inputs: each one's softened distance from its median, and
//! for a number, ramps across its bins (Gorishniy, Rubachev and Babenko, 2022).

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::feature::Feature;
use super::inputs::InputKind;
use crate::common::Shape;
use crate::numeric::{Matrix, Precision, Real, odd_stride, vectorised};

/// Ramps for all numbers together, and the fewest and the most for one.
const RAMPS: f64 = 360.0;
const BINS: (f64, f64) = (3.0, 96.0);

/// The length that one number's ramps start with together, beside the 1 of its distance.
const RAMP_GATE: f64 = 1.5;

/// Past this many numbers, even the fewest ramps would cost more than they give.
const MOST_NUMBERS_WITH_RAMPS: usize = 300;

const FARTHEST: f64 = 3.0;

/// About the input of a word in a short phrase, which then counts as much as a flag.
const TYPICAL_WORD: f64 = 0.4;
/// A narrower bin, in standard deviations, would be lost to rounding.
const NARROWEST_BIN: f64 = 1e-5;

/// Part of the model file. A term starts as `(inputs[source] - origin) · slope`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Basis {
    pub(crate) sources: Vec<usize>,
    pub(crate) origins: Vec<f64>,
    pub(crate) slopes: Vec<f64>,
    /// The last terms are ramps, held between 0 and 1, and these are their means.
    pub(crate) ramp_means: Vec<f64>,
    /// What every term is multiplied by at last.
    pub(crate) gain: f64,
    /// Each term's variance, which says how much its weights matter.
    pub(crate) variances: Vec<f64>,
    /// No distance counts for more interquartile ranges than this.
    pub(crate) farthest: f64,
}

/// A basis, and what each term's gate starts at.
pub(crate) struct GatedBasis {
    pub(crate) basis: Basis,
    pub(crate) gates: Vec<f64>,
}

struct BasisTerm {
    source: usize,
    origin: f64,
    width: f64,
}

impl GatedBasis {
    /// From a `sample` of the `rows` encoded training rows.
    pub(crate) fn new(features: &[Feature], sample: &Matrix, rows: usize) -> Self {
        let kinds: Vec<InputKind> = features
            .iter()
            .flat_map(|feature| feature.inputs(""))
            .map(|input| input.kind)
            .collect();
        let numbers = kinds.iter().filter(|kind| matches!(kind, InputKind::Number { .. })).count();
        let bins =
            ((rows as f64).sqrt() / 2.0).min(RAMPS / numbers as f64).clamp(BINS.0, BINS.1) as usize;
        let terms = |(source, kind): (usize, &InputKind)| match *kind {
            InputKind::Number { is_flagged } => {
                let values = sorted_values(sample, source, is_flagged);
                let bins = if numbers > MOST_NUMBERS_WITH_RAMPS { 0 } else { bins };
                (Some(distance(source, &values)), ramps(source, &values, bins))
            }
            InputKind::Flag => (Some(BasisTerm { source, origin: 0.0, width: 1.0 }), Vec::new()),
            InputKind::Sign => (Some(BasisTerm { source, origin: 0.5, width: 0.5 }), Vec::new()),
            InputKind::Word => {
                (Some(BasisTerm { source, origin: 0.0, width: TYPICAL_WORD }), Vec::new())
            }
            InputKind::Spare => (None, Vec::new()),
        };
        let (distances, ramps): (Vec<_>, Vec<_>) = kinds.par_iter().enumerate().map(terms).unzip();
        let [distances, ramps] = [
            distances.into_iter().flatten().collect::<Vec<_>>(),
            ramps.into_iter().flatten().collect(),
        ];
        let all = || distances.iter().chain(&ramps);
        let mut basis = Basis {
            sources: all().map(|term| term.source).collect(),
            origins: all().map(|term| term.origin).collect(),
            slopes: all().map(|term| term.width.recip()).collect(),
            ramp_means: vec![0.0; ramps.len()],
            gain: 1.0,
            variances: Vec::new(),
            farthest: FARTHEST,
        };
        let mut gates = vec![1.0; distances.len()];
        gates.resize(basis.width(), RAMP_GATE / (bins as f64).sqrt());
        basis.normalise(sample, &gates);
        Self { basis, gates }
    }
}

/// Those of the sample that are not missing, which the next input says if it `is_flagged`.
fn sorted_values(sample: &Matrix, source: usize, is_flagged: bool) -> Vec<f64> {
    let places = (source..sample.shape().size()).step_by(sample.shape().columns);
    let mut values: Vec<f64> = places
        .filter(|at| !is_flagged || sample.at(at + 1) == 0.0)
        .map(|at| sample.at(at))
        .collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

fn distance(source: usize, sorted: &[f64]) -> BasisTerm {
    let quartile = |quarters: usize| {
        sorted.get(sorted.len().saturating_sub(1) * quarters / 4).copied().unwrap_or(0.0)
    };
    let widths = [quartile(3) - quartile(1), (quartile(4) - quartile(0)) / 2.0];
    BasisTerm {
        source,
        origin: quartile(2),
        width: widths.into_iter().find(|&width| width > NARROWEST_BIN).unwrap_or(1.0),
    }
}

/// Bins hold equal numbers of rows, but one value counts for at most one bin's worth, so that a
/// column that is mostly 0 still gets fine bins elsewhere.
fn ramps(source: usize, sorted: &[f64], bins: usize) -> Vec<BasisTerm> {
    let runs: Vec<&[f64]> = sorted.chunk_by(|a, b| b - a < NARROWEST_BIN / 100.0).collect();
    if runs.len() <= 2 || bins == 0 {
        return Vec::new();
    }
    let worth =
        |most: f64| runs.iter().map(|run| (run.len() as f64).min(most)).sum::<f64>() / bins as f64;
    // Capping the common values shrinks a bin's worth, which caps them further.
    let bin = (0..8).fold(f64::INFINITY, |bin, _| worth(bin));
    let mut terms = Vec::new();
    let mut origin = sorted[0];
    let mut filled = 0.0;
    for (index, run) in runs.iter().enumerate().skip(1) {
        filled += (runs[index - 1].len() as f64).min(bin);
        if (filled >= bin || index + 1 == runs.len()) && run[0] - origin >= NARROWEST_BIN {
            terms.push(BasisTerm { source, origin, width: run[0] - origin });
            (origin, filled) = (run[0], (filled - bin).max(0.0));
        }
    }
    terms
}

impl Basis {
    /// Plain ramps, each of one of `sources` from its origin, with its slope.
    pub(crate) fn of_ramps(sources: Vec<usize>, origins: Vec<f64>, slopes: Vec<f64>) -> Self {
        let zeros = vec![0.0; sources.len()];
        Self {
            sources,
            origins,
            slopes,
            ramp_means: zeros.clone(),
            gain: 1.0,
            variances: zeros,
            farthest: FARTHEST,
        }
    }

    /// How many terms it has.
    pub(crate) fn width(&self) -> usize {
        self.sources.len()
    }

    pub(crate) fn fits(&self, inputs: usize) -> bool {
        [self.origins.len(), self.slopes.len(), self.variances.len()] == [self.width(); 3]
            && self.farthest > 0.0
            && self.ramp_means.len() <= self.width()
            && self.sources.iter().all(|&source| source < inputs)
    }

    /// Centres the ramps, and gives a gated row a mean squared length of 1.
    fn normalise(&mut self, sample: &Matrix, gates: &[f64]) {
        let rows: Vec<u32> = (0..sample.shape().rows as u32)
            .step_by(odd_stride(sample.shape().rows / 1000))
            .collect();
        let mut sums = vec![(0.0, 0.0); self.width()];
        for terms in self.expand(sample, &rows).to_vec().chunks(self.width()) {
            sums.iter_mut()
                .zip(terms)
                .for_each(|(sums, term)| *sums = (sums.0 + term, sums.1 + term * term));
        }
        let first_ramp = self.width() - self.ramp_means.len();
        let mut length = 0.0;
        for (term, ((sum, squares), gate)) in sums.into_iter().zip(gates).enumerate() {
            let mean = sum / rows.len() as f64;
            let mean_square = squares / rows.len() as f64;
            let variance = (mean_square - mean * mean).max(0.0);
            length += gate * gate * if term < first_ramp { mean_square } else { variance };
            self.variances.push(variance);
            if let Some(ramp) = term.checked_sub(first_ramp) {
                self.ramp_means[ramp] = mean;
            }
        }
        self.gain = length.max(0.01).sqrt().recip();
    }

    /// The terms of these `rows` of `x`, in its precision.
    pub(crate) fn expand(&self, x: &Matrix, rows: &[u32]) -> Matrix {
        match x.precision() {
            Precision::F32 => self.expand_as::<f32>(x, rows),
            Precision::F64 => self.expand_as::<f64>(x, rows),
        }
    }

    fn expand_as<T: Real>(&self, x: &Matrix, rows: &[u32]) -> Matrix {
        let dense = x.as_slice::<T>();
        let width = x.shape().columns;
        let mut values = vec![0.0; self.width()];
        let mut spread = vec![T::nearest(0.0); if x.is_sparse() { width } else { 0 }];
        Matrix::build(Shape::new(rows.len(), self.width()), |all: &mut [T]| {
            vectorised(
                #[inline(always)]
                || {
                    for (terms, &row) in all.chunks_exact_mut(self.width()).zip(rows) {
                        let sparse = x.entries(row as usize).take_while(|_| dense.is_none());
                        sparse.clone().for_each(|(input, value)| spread[input] = T::nearest(value));
                        let inputs =
                            dense.map_or(&spread[..], |all| &all[row as usize * width..][..width]);
                        values
                            .iter_mut()
                            .zip(&self.sources)
                            .for_each(|(value, &source)| *value = inputs[source].into());
                        sparse.for_each(|(input, _)| spread[input] = T::nearest(0.0));
                        self.shape(&mut values);
                        terms
                            .iter_mut()
                            .zip(&values)
                            .for_each(|(term, value)| *term = T::nearest(value * self.gain));
                    }
                },
            )
        })
    }

    /// Turns each term's input into the term.
    #[inline(always)]
    fn shape(&self, values: &mut [f64]) {
        for ((value, origin), slope) in values.iter_mut().zip(&self.origins).zip(&self.slopes) {
            *value = (*value - origin) * slope;
        }
        let (distances, ramps) = values.split_at_mut(self.width() - self.ramp_means.len());
        distances.iter_mut().for_each(|z| *z /= (1.0 + *z * *z / self.farthest.powi(2)).sqrt());
        ramps
            .iter_mut()
            .zip(&self.ramp_means)
            .for_each(|(ramp, mean)| *ramp = ramp.clamp(0.0, 1.0) - mean);
    }
}
