//! A Burn module whose parameters are shared variables.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use burn::module::{Flag, Module, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::tensor::Tensor;

use super::abort::fail;
use super::lower::matrix_shape;
use super::{Shared, Tracer};
use crate::backend::{from_data, to_data};
use crate::error::Error;

/// Any Burn [`Module`], with each float parameter as a [`Shared`] variable. Clones are the same.
///
/// ```
/// use rosenblatt::burn::nn::LinearConfig;
/// use rosenblatt::burn::tensor::Device;
/// use rosenblatt::{Backend, Matrix, SharedModule, function};
///
/// let line = SharedModule::new(LinearConfig::new(1, 1).init(&Device::flex()));
/// let mut train = function(&Backend::default(), |g, [x, t]| {
///     let cost = (g.module(&line).forward(x) - t).square().mean();
///     for (p, gradient) in line.parameters().iter().zip(g.grads(&cost, line.parameters())) {
///         g.update(p, g.get(p) - gradient * 0.2);
///     }
/// });
/// let (x, t) = (Matrix::from([[-1.0], [1.0]]), Matrix::from([[-1.0], [3.0]]));
/// for _ in 0..100 {
///     train.call([&x, &t])?;
/// }
/// let slope: f32 = line.module().weight.val().into_scalar();
/// assert!((slope - 2.0).abs() < 1e-4);
/// # Ok::<(), rosenblatt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SharedModule<M> {
    /// A module need not be `Sync`.
    template: Arc<Mutex<M>>,
    variables: Arc<HashMap<ParamId, Variable>>,
    trainable: Arc<[Shared]>,
    has_running_state: bool,
}

#[derive(Debug)]
struct Variable {
    shared: Shared,
    frozen: bool,
}

impl<M: Module> SharedModule<M> {
    /// Takes over `module`'s current parameters. Frozen ones stay frozen.
    pub fn new(module: M) -> Self {
        let mut collector = Collector::default();
        // Only in training mode does a parameter on a plain device say whether it is frozen.
        module.valid().train().visit(&mut collector);
        // Running statistics are the only tensors that cannot be unfrozen.
        let mut unfrozen = Collector::default();
        module.valid().train().set_require_grad(true).visit(&mut unfrozen);
        Self {
            has_running_state: unfrozen.variables.values().any(|variable| variable.frozen),
            template: Arc::new(Mutex::new(module)),
            variables: Arc::new(collector.variables),
            trainable: collector.trainable.into(),
        }
    }

    /// The parameters that are not frozen, in the module's order. One of rank 1 is a single row.
    pub fn parameters(&self) -> &[Shared] {
        &self.trainable
    }

    /// An ordinary module with the current values, on its original device and in its own types.
    pub fn module(&self) -> M {
        self.template().map(&mut Restore(&self.variables))
    }

    fn template(&self) -> M {
        let template = self.template.lock();
        template.unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Tracer {
    /// The module, with the values of its parameters before this step.
    pub fn module<M: Module>(&self, shared: &SharedModule<M>) -> M {
        if shared.has_running_state {
            let what = "a module with running statistics, such as `BatchNorm`";
            fail(Error::Unsupported(what.into()));
        }
        let template = shared.template();
        let mut flags = Flags::default();
        template.visit(&mut flags);
        // This brings along the tensors that are not parameters, as constants. Burn moves them
        // only outside training mode, so `Trace` then puts back the flags that turn dropout on.
        let moved = template.valid().to_device(&self.device().clone().without_autodiff());
        moved.map(&mut Trace { variables: &shared.variables, flags, tracer: self })
    }
}

#[derive(Default)]
struct Collector {
    path: Vec<String>,
    variables: HashMap<ParamId, Variable>,
    trainable: Vec<Shared>,
}

impl ModuleVisitor for Collector {
    fn enter_module(&mut self, name: &str, _container: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _name: &str, _container: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        // Tied weights are visited more than once.
        self.variables.entry(param.id).or_insert_with(|| {
            let tensor = param.val();
            let value = from_data(&tensor.to_data(), matrix_shape(&tensor.dims()));
            let shared = Shared::named(&self.path.join("."), value);
            let frozen = !tensor.is_require_grad();
            self.trainable.extend((!frozen).then(|| shared.clone()));
            Variable { shared, frozen }
        });
    }
}

#[derive(Default)]
struct Flags(HashMap<ParamId, Param<Flag>>);

impl ModuleVisitor for Flags {
    fn visit_flag(&mut self, flag: &Param<Flag>) {
        self.0.insert(flag.id, flag.clone());
    }
}

struct Trace<'a> {
    variables: &'a HashMap<ParamId, Variable>,
    flags: Flags,
    tracer: &'a Tracer,
}

impl ModuleMapper for Trace<'_> {
    fn map_flag(&mut self, flag: Param<Flag>) -> Param<Flag> {
        self.flags.0[&flag.id].clone()
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let (id, old, mapper) = param.consume();
        let variable = &self.variables[&id];
        let tensor = self.tracer.get(&variable.shared);
        let tensor = if variable.frozen { tensor.detach() } else { tensor };
        Param::from_mapped_value(id, tensor.reshape(old.dims()), mapper)
    }
}

struct Restore<'a>(&'a HashMap<ParamId, Variable>);

impl ModuleMapper for Restore<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let data = to_data(&self.0[&param.id].shared.value());
        param.map(|old| {
            let new =
                Tensor::<2>::from_data(data, (&old.device(), old.dtype())).reshape(old.dims());
            if old.is_require_grad() { new.require_grad() } else { new }
        })
    }
}
