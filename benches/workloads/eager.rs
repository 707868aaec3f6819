//! Adam in eager Burn, on its Flex backend.

use std::collections::HashMap;

use rosenblatt::Matrix;
use rosenblatt::burn::module::{Module, ModuleMapper, Param, ParamId};
use rosenblatt::burn::tensor::{Device, Gradients, Tensor, TensorData};

use crate::best;

struct Adam<'a> {
    gradients: Gradients,
    /// The running means of each parameter's gradient, and of its square.
    memory: &'a mut HashMap<ParamId, [Tensor<1>; 2]>,
    rate: f64,
}

impl ModuleMapper for Adam<'_> {
    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let Some(gradient) = param.val().grad_remove(&mut self.gradients) else { return param };
        let gradient: Tensor<1> = gradient.reshape([-1]);
        let [mean, square] =
            self.memory.remove(&param.id).unwrap_or_else(|| [0; 2].map(|_| gradient.zeros_like()));
        let (mean, square) =
            (mean * 0.9 + gradient.clone() * 0.1, square * 0.999 + gradient.square() * 0.001);
        let step = mean.clone() / (square.clone().sqrt() + 1e-8) * self.rate;
        self.memory.insert(param.id, [mean, square]);
        param.map(|old| {
            Tensor::from_inner(old.clone().inner() - step.reshape(old.dims())).require_grad()
        })
    }
}

/// The seconds for one step on a `batch` of `data`.
pub fn adam_step<M: Module, const N: usize>(
    model: M,
    data: &[Matrix; N],
    batch: usize,
    rate: f64,
    cost: fn(&M, [Tensor<2>; N]) -> Tensor<1>,
) -> f64 {
    let inputs = data.each_ref().map(|input| {
        let columns = input.shape().columns;
        let data = TensorData::new(input.to_vec()[..batch * columns].to_vec(), [batch, columns]);
        Tensor::from_data(data, &Device::flex().autodiff())
    });
    let (mut model, mut memory, mut count) = (model.train(), HashMap::new(), 0);
    best(20, || {
        count += 1;
        let rate = rate * (1.0 - 0.999f64.powi(count)).sqrt() / (1.0 - 0.9f64.powi(count));
        let gradients = cost(&model, inputs.clone()).backward();
        model = model.clone().map(&mut Adam { gradients, memory: &mut memory, rate });
    })
}
