//! Runs a graph: as native code, or operation by operation on a Burn device.

mod device;
#[allow(unsafe_code, reason = "generated code and SIMD kernels work on raw memory")]
mod native;
mod steps;
mod storage;

use std::fmt;
use std::str::FromStr;
use std::sync::MutexGuard;

use burn::tensor::Device;

use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::matrix::{Matrix, Precision};

pub(crate) use device::{dtype, from_data, to_data};
pub(crate) use steps::{Rows, Steps};
pub(crate) use storage::Storage;

/// Where a function runs, and in which precision (`f32` unless changed).
///
/// Every backend runs the same graph, so they differ only in speed and rounding.
///
/// ```
/// use rosenblatt::{Backend, Precision};
///
/// let backend = "flex".parse::<Backend>()?.with_precision(Precision::F64);
/// assert_eq!(backend.to_string(), "flex (f64)");
/// # Ok::<(), rosenblatt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Backend {
    name: &'static str,
    engine: Engine,
    precision: Precision,
}

#[derive(Clone, Debug)]
enum Engine {
    Native(native::Level),
    Device(Device),
}

impl Backend {
    fn new(name: &'static str, engine: Engine) -> Self {
        Self { name, engine, precision: Precision::default() }
    }

    /// Machine code from Cranelift, and matrix kernels for this processor's widest vectors.
    pub fn native() -> Self {
        Self::new("native", Engine::Native(native::Level::best()))
    }

    /// The native backend at each instruction-set level that this processor has, for tests.
    #[doc(hidden)]
    pub fn native_levels() -> Vec<Self> {
        let levels = native::Level::available().into_iter();
        (levels.map(|level| Self::new("native", Engine::Native(level)))).collect()
    }

    /// Burn's `ndarray` backend.
    pub fn ndarray() -> Self {
        #[allow(deprecated, reason = "Burn is pinned to a version that has it")]
        Self::new("ndarray", Engine::Device(Device::ndarray()))
    }

    /// Burn's Flex backend.
    pub fn flex() -> Self {
        Self::new("flex", Engine::Device(Device::flex()))
    }

    /// The same backend, computing in `precision`.
    #[must_use]
    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The same backend in `f64`, or in `f32` if that is all it has.
    #[must_use]
    pub fn most_precise(self) -> Self {
        let precision = if self.supports(Precision::F64) { Precision::F64 } else { Precision::F32 };
        self.with_precision(precision)
    }

    /// The name that [`str::parse`] accepts.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The type that it computes in.
    #[inline]
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Whether it can compute in `precision`.
    pub fn supports(&self, precision: Precision) -> bool {
        match &self.engine {
            Engine::Native(_) => true,
            Engine::Device(device) => device.supports_dtype(dtype(precision)),
        }
    }

    pub(crate) fn check(&self, precision: Precision) -> Result<()> {
        if self.supports(precision) {
            return Ok(());
        }
        Err(Error::Backend(format!(
            "the {} backend has no {precision}. Use f32, or another backend",
            self.name
        )))
    }

    pub(crate) fn compile(&self, graph: &Graph) -> Result<Program> {
        self.check(graph.precision)?;
        graph.verify()?;
        Ok(match &self.engine {
            Engine::Native(level) => Program::Native(native::Program::new(graph, *level)?),
            Engine::Device(device) => Program::Device(device::Program::new(graph, device)),
        })
    }
}

/// [`Backend::native`] or, on a processor that it does not support, [`Backend::flex`].
impl Default for Backend {
    fn default() -> Self {
        if native::is_supported() { Self::native() } else { Self::flex() }
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "native" => Ok(Self::native()),
            "ndarray" => Ok(Self::ndarray()),
            "flex" => Ok(Self::flex()),
            _ => Err(Error::Backend(format!(
                "there is no backend {name:?}: choose native, ndarray or flex"
            ))),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.precision)
    }
}

/// A graph, ready to run.
pub(crate) enum Program {
    Native(native::Program),
    Device(device::Program),
}

impl Program {
    /// Runs `steps`, updating `states`, and appends each output, stacked over the steps.
    #[inline]
    pub(crate) fn run(
        &mut self,
        inputs: &[&Matrix],
        states: &mut [MutexGuard<'_, Storage>],
        steps: &Steps<'_>,
        outputs: &mut Results,
    ) -> Result<()> {
        match self {
            Self::Native(program) => program.run(inputs, states, steps, outputs),
            Self::Device(program) => program.run(inputs, states, steps, outputs),
        }
    }
}

/// A run's outputs. The usual one or two need no allocation.
pub(crate) type Results = smallvec::SmallVec<[Matrix; 2]>;
