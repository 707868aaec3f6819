//! A shared variable's value, kept in the form that each backend computes on.

use burn::tensor::{Device, Tensor};

use super::device::{dtype, from_data, to_data};
use super::native::Layout;
use crate::buffer::Buffer;
use crate::matrix::Matrix;
use crate::precision::Precision;
use crate::shape::Shape;

/// A run converts the value only if it has changed elsewhere since the last one.
pub(crate) struct Storage {
    shape: Shape,
    /// The first form is the one last written. The others are copies made for reading.
    forms: Vec<Form>,
}

enum Form {
    Host(Matrix),
    Native(Precision, Buffer),
    Device(Tensor<2>),
}

impl Storage {
    pub(crate) fn new(value: Matrix) -> Self {
        Self { shape: value.shape(), forms: vec![Form::Host(value)] }
    }

    pub(super) fn shape(&self) -> Shape {
        self.shape
    }

    pub(crate) fn value(&self) -> Matrix {
        match &self.forms[0] {
            Form::Host(matrix) => matrix.clone(),
            Form::Native(precision, buffer) => Layout::unpack(buffer, self.shape, *precision),
            Form::Device(tensor) => from_data(&tensor.to_data(), self.shape),
        }
    }

    /// The value in [`Layout::of`] its shape.
    #[inline]
    pub(super) fn native(&mut self, precision: Precision, will_change: bool) -> &mut Buffer {
        let is_wanted = |form: &Form| matches!(form, Form::Native(p, _) if *p == precision);
        let mut index = self.forms.iter().position(is_wanted).unwrap_or_else(|| {
            let buffer = Layout::pack(&self.value(), precision);
            self.forms.push(Form::Native(precision, buffer));
            self.forms.len() - 1
        });
        if will_change && self.forms.len() > 1 {
            self.forms.swap(0, index);
            self.forms.truncate(1);
            index = 0;
        }
        match &mut self.forms[index] {
            Form::Native(_, buffer) => buffer,
            _ => unreachable!("this form was just found or made"),
        }
    }

    pub(super) fn tensor(&mut self, device: &Device, precision: Precision) -> Tensor<2> {
        let dtype = dtype(precision);
        let kept = self.forms.iter().find_map(|form| match form {
            Form::Device(t) if t.dtype() == dtype && t.device() == *device => Some(t.clone()),
            _ => None,
        });
        kept.unwrap_or_else(|| {
            let tensor = Tensor::from_data(to_data(&self.value()), (device, dtype));
            self.forms.push(Form::Device(tensor.clone()));
            tensor
        })
    }

    pub(super) fn set_tensor(&mut self, tensor: Tensor<2>) {
        self.forms = vec![Form::Device(tensor)];
    }
}
