//! Records a closure of Burn tensor code, with the backward pass that Burn's autodiff adds.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use burn::backend::{Autodiff, AutodiffBackend};
use burn::tensor::{Device, FloatDType, Tensor};
use burn_capture::{CaptureBackend, CapturedGraph, TensorId};

use super::abort::{self, fail};
use super::shared::Shared;
use crate::backend::{dtype, to_data};
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::precision::Precision;
use crate::shape::Shape;

/// `Tensor::backward` panics on a capture device, so gradients go through the backend's own API.
type Recorder = Autodiff<CaptureBackend>;
type Primitive = burn::backend::tensor::FloatTensor<Recorder>;
type Gradients = <Recorder as AutodiffBackend>::Gradients;

/// The `g` of a function's closure: reads shared variables, takes gradients and records updates.
///
/// Misusing it ends the trace, and the function's call returns the error.
/// [`function`](crate::function) has an example.
pub struct Tracer {
    device: Device,
    /// By serial number, which is the order to lock them in.
    variables: RefCell<BTreeMap<u64, Used>>,
    /// Burn goes back through a cost only once, so each cost's gradients are kept.
    costs: RefCell<Vec<(Primitive, Gradients)>>,
    gradients: RefCell<Vec<Primitive>>,
}

struct Used {
    shared: Shared,
    tensor: Tensor<2>,
    update: Option<TensorId>,
}

/// What a closure did.
pub(super) struct Recording {
    pub(super) captured: CapturedGraph,
    pub(super) inputs: Vec<(TensorId, Shape)>,
    /// Each variable, with its tensor and its update.
    pub(super) variables: Vec<(Shared, TensorId, Option<TensorId>)>,
    pub(super) outputs: Vec<TensorId>,
}

fn primitive<const D: usize>(tensor: &Tensor<D>) -> Primitive {
    let primitive = tensor.clone().try_into_primitive::<Recorder>();
    primitive.unwrap_or_else(|_| fail(Error::ForeignTensor))
}

pub(super) fn id<const D: usize>(tensor: &Tensor<D>) -> TensorId {
    primitive(tensor).primitive().id()
}

impl Tracer {
    /// The value of `shared` before this step.
    pub fn get(&self, shared: &Shared) -> Tensor<2> {
        self.with(shared, |used| used.tensor.clone())
    }

    /// Gives `shared` a new value after this step. All updates read the old values.
    pub fn update(&self, shared: &Shared, value: Tensor<2>) {
        let [rows, columns] = value.dims();
        (shared.check_shape(Shape::new(rows, columns))).unwrap_or_else(|error| fail(error));
        if self.with(shared, |used| used.update.replace(id(&value))).is_some() {
            fail(Error::UpdatedTwice(shared.description()));
        }
    }

    /// The gradient of `cost`, which is one number, with respect to each of `variables`.
    pub fn grad<const D: usize, const K: usize>(
        &self,
        cost: &Tensor<D>,
        variables: [&Shared; K],
    ) -> [Tensor<2>; K] {
        variables.map(|shared| self.gradient(cost, shared))
    }

    /// [`Tracer::grad`] for a list of any length, such as a module's parameters.
    pub fn grads<const D: usize>(&self, cost: &Tensor<D>, variables: &[Shared]) -> Vec<Tensor<2>> {
        let gradient = |shared| self.gradient(cost, shared);
        variables.iter().map(gradient).collect()
    }

    /// A matrix that is the same in every call.
    pub fn constant(&self, value: impl Into<Matrix>) -> Tensor<2> {
        Tensor::from_data(to_data(&value.into()), &self.device)
    }

    /// The device to make tensors on inside this closure.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Ends the trace, whose call returns `error`.
    pub(crate) fn refuse(&self, error: Error) -> ! {
        fail(error)
    }

    /// Passes `value` through, unless an update has been recorded.
    pub(super) fn without_updates<T>(&self, value: T) -> T {
        if self.variables.borrow().values().any(|used| used.update.is_some()) {
            fail(Error::Unsupported("updates in a gradient check".into()));
        }
        value
    }

    /// `Tensor::empty` has no data, so nothing can read a value into the graph by mistake.
    fn placeholder(&self, shape: Shape) -> Tensor<2> {
        Tensor::empty([shape.rows, shape.columns], &self.device)
    }

    fn with<T>(&self, shared: &Shared, action: impl FnOnce(&mut Used) -> T) -> T {
        let mut variables = self.variables.borrow_mut();
        action(variables.entry(shared.serial()).or_insert_with(|| Used {
            shared: shared.clone(),
            tensor: self.placeholder(shared.shape()).require_grad(),
            update: None,
        }))
    }

    fn gradient<const D: usize>(&self, cost: &Tensor<D>, shared: &Shared) -> Tensor<2> {
        if cost.dims() != [1; D] {
            fail(Error::CostNotScalar(cost.dims().to_vec()));
        }
        let (cost, variable) = (primitive(cost), primitive(&self.get(shared)));
        let mut costs = self.costs.borrow_mut();
        let known = costs.iter().position(|(known, _)| known.id() == cost.id());
        let index = known.unwrap_or_else(|| {
            let gradients = Recorder::backward(cost.clone());
            let reaches = |earlier| Recorder::grad(earlier, &gradients).is_some();
            if self.gradients.borrow().iter().any(reaches) {
                let what = "the gradient of a gradient: `detach` it to treat it as a constant";
                fail(Error::Unsupported(what.into()));
            }
            costs.push((cost, gradients));
            costs.len() - 1
        });
        let gradient = Recorder::grad(&variable, &costs[index].1)
            .unwrap_or_else(|| fail(Error::UnusedByCost(shared.description())));
        // Tracked only to notice a later cost that depends on it, which Burn would get wrong.
        let gradient = Tensor::from_primitive::<Recorder>(Recorder::from_inner(gradient));
        let gradient = gradient.require_grad();
        self.gradients.borrow_mut().push(primitive(&gradient));
        gradient
    }
}

/// A process may create only 65,536 capture devices, so they are reused.
static IDLE_DEVICES: Mutex<Vec<(Precision, Device)>> = Mutex::new(Vec::new());

fn with_capture_device<T>(precision: Precision, record: impl FnOnce(&Device) -> T) -> T {
    let idle = || IDLE_DEVICES.lock().unwrap_or_else(PoisonError::into_inner);
    let reused = idle().extract_if(.., |(kind, _)| *kind == precision).next();
    let device = reused.map_or_else(|| new_capture_device(precision), |(_, device)| device);
    let outcome = record(&device);
    idle().push((precision, device));
    outcome
}

fn new_capture_device(precision: Precision) -> Device {
    let device = Device::capture();
    // `ones` and `bool.float()` take the device's default type, which is set inside a scope.
    let configured = device.capture_scope(|scope| {
        let float = FloatDType::from(dtype(precision));
        device.clone().configure(float).expect("a new device has no settings yet");
        scope.complete([], [])
    });
    configured.expect("a new device has no open scope");
    device
}

/// Runs `body` once, on placeholders of `shapes`.
pub(super) fn record<const N: usize>(
    precision: Precision,
    shapes: [Shape; N],
    body: impl FnOnce(&Tracer, [Tensor<2>; N]) -> Vec<TensorId>,
) -> Result<Recording> {
    with_capture_device(precision, |device| {
        let mut ends = None;
        let captured = device.capture_scope(|scope| {
            ends = Some(abort::catching(&shapes, || {
                let tracer = Tracer {
                    device: device.clone().autodiff(),
                    variables: RefCell::default(),
                    costs: RefCell::default(),
                    gradients: RefCell::default(),
                };
                let tensors = shapes.map(|shape| tracer.placeholder(shape));
                let inputs = tensors.iter().map(id).zip(shapes).collect();
                let outputs = body(&tracer, tensors);
                let variables = tracer.variables.into_inner().into_values();
                let variables = variables.map(|used| (used.shared, id(&used.tensor), used.update));
                (inputs, variables.collect(), outputs)
            }));
            release_tape(device);
            scope.complete([], [])
        });
        let (inputs, variables, outputs) = ends.ok_or(Error::ForeignTensor)??;
        Ok(Recording {
            captured: captured.map_err(|_| Error::ForeignTensor)?,
            inputs,
            variables,
            outputs,
        })
    })
}

/// Burn frees the unused parts of its tape only during a backward pass, so run a trivial one.
fn release_tape(device: &Device) {
    let leaf = Tensor::<1>::empty([1], &device.clone().autodiff()).require_grad();
    Recorder::backward(primitive(&leaf));
}
