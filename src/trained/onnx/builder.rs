//! Writes an ONNX graph as expressions. Its numbers are doubles, as those of `predict` are.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

use super::proto::{self, Attribute, DataType, Node, Tensor, ValueInfo};

/// That of the operators for classical machine learning.
pub(super) const ML_DOMAIN: &str = "ai.onnx.ml";

pub(super) struct Builder {
    graph: RefCell<proto::Graph>,
    names: RefCell<Vec<String>>,
    /// The start of its own names, which no input's name has.
    prefix: String,
}

/// A tensor of the graph, in most cases of shape `[rows, columns]`. Its arithmetic broadcasts.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub(super) builder: &'a Builder,
    place: usize,
}

impl Builder {
    pub(super) fn new<'n>(inputs: impl Iterator<Item = &'n str>) -> Self {
        let underscores = inputs.map(|name| name.len() - name.trim_start_matches('_').len());
        Self {
            graph: RefCell::new(proto::Graph { name: "model".into(), ..Default::default() }),
            names: RefCell::default(),
            prefix: "_".repeat(underscores.max().unwrap_or(0) + 1),
        }
    }

    pub(super) fn finish(self) -> proto::Graph {
        self.graph.into_inner()
    }

    fn named(&self, name: String) -> Value<'_> {
        let mut names = self.names.borrow_mut();
        names.push(name);
        Value { builder: self, place: names.len() - 1 }
    }

    fn fresh(&self) -> Value<'_> {
        let count = self.names.borrow().len();
        self.named(format!("{}{count}", self.prefix))
    }

    /// A column of the user's.
    pub(super) fn input(&self, name: &str, elements: DataType) -> Value<'_> {
        self.graph.borrow_mut().input.push(ValueInfo::new(name, elements, 1));
        self.named(name.into())
    }

    pub(super) fn output(&self, name: &str, value: Value<'_>, elements: DataType, columns: usize) {
        self.add(node("Identity", &[value], []), self.named(name.into()));
        self.graph.borrow_mut().output.push(ValueInfo::new(name, elements, columns));
    }

    fn constant(&self, elements: DataType, dims: &[usize], tensor: Tensor) -> Value<'_> {
        let (value, dims) = (self.fresh(), dims.iter().map(|&length| length as i64).collect());
        let tensor = Tensor { name: value.name(), data_type: elements.into(), dims, ..tensor };
        self.graph.borrow_mut().initializer.push(tensor);
        value
    }

    pub(super) fn doubles(&self, dims: &[usize], double_data: Vec<f64>) -> Value<'_> {
        self.constant(DataType::Double, dims, Tensor { double_data, ..Tensor::default() })
    }

    pub(super) fn scalar(&self, value: f64) -> Value<'_> {
        self.doubles(&[], vec![value])
    }

    /// A value for each column.
    pub(super) fn row(&self, values: impl IntoIterator<Item = f64>) -> Value<'_> {
        let values = Vec::from_iter(values);
        self.doubles(&[values.len()], values)
    }

    pub(super) fn integers(&self, values: impl IntoIterator<Item = usize>) -> Value<'_> {
        let int64_data: Vec<i64> = values.into_iter().map(|value| value as i64).collect();
        self.constant(
            DataType::Int64,
            &[int64_data.len()],
            Tensor { int64_data, ..Tensor::default() },
        )
    }

    pub(super) fn strings(&self, values: &[String]) -> Value<'_> {
        self.constant(
            DataType::String,
            &[values.len()],
            Tensor { string_data: values.to_vec(), ..Tensor::default() },
        )
    }

    fn add<'a>(&self, mut node: Node, output: Value<'a>) -> Value<'a> {
        node.output.insert(0, output.name());
        self.graph.borrow_mut().node.push(node);
        output
    }

    /// Adds `node`, and gives its first output.
    pub(super) fn apply(&self, node: Node) -> Value<'_> {
        self.add(node, self.fresh())
    }

    /// `parts`, side by side.
    pub(super) fn joined(&self, parts: &[Value<'_>]) -> Value<'_> {
        self.apply(node("Concat", parts, [Attribute::int("axis", 1)]))
    }
}

pub(super) fn node<const N: usize>(
    operator: &str,
    inputs: &[Value<'_>],
    attributes: [Attribute; N],
) -> Node {
    Node {
        op_type: operator.into(),
        input: inputs.iter().map(|input| input.name()).collect(),
        attribute: attributes.into(),
        ..Node::default()
    }
}

/// A tensor, or a number that becomes one.
pub(super) trait Operand<'a> {
    fn within(self, builder: &'a Builder) -> Value<'a>;
}

impl<'a> Operand<'a> for Value<'a> {
    fn within(self, _: &'a Builder) -> Value<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn within(self, builder: &'a Builder) -> Value<'a> {
        builder.scalar(self)
    }
}

impl<'a> Value<'a> {
    fn name(self) -> String {
        self.builder.names.borrow()[self.place].clone()
    }

    pub(super) fn unary(self, operator: &str) -> Self {
        self.with_attributes(operator, [])
    }

    pub(super) fn with_attributes<const N: usize>(
        self,
        operator: &str,
        attributes: [Attribute; N],
    ) -> Self {
        self.builder.apply(node(operator, &[self], attributes))
    }

    pub(super) fn binary(self, operator: &str, other: impl Operand<'a>) -> Self {
        self.builder.apply(node(operator, &[self, other.within(self.builder)], []))
    }

    pub(super) fn cast(self, to: DataType) -> Self {
        self.with_attributes("Cast", [Attribute::int("to", to as i64)])
    }

    /// Older runtimes can ask this only of floats.
    pub(super) fn is_nan(self) -> Self {
        self.cast(DataType::Float).unary("IsNaN")
    }

    /// Of a truth value, 0 or 1.
    pub(super) fn number(self) -> Self {
        self.cast(DataType::Double)
    }

    /// `yes` where this truth value holds, and elsewhere `no`.
    pub(super) fn choose(self, yes: impl Operand<'a>, no: impl Operand<'a>) -> Self {
        self.builder.apply(node(
            "Where",
            &[self, yes.within(self.builder), no.within(self.builder)],
            [],
        ))
    }

    pub(super) fn clamp(self, low: impl Operand<'a>, high: impl Operand<'a>) -> Self {
        self.binary("Max", low).binary("Min", high)
    }

    pub(super) fn columns(self, places: impl IntoIterator<Item = usize>) -> Self {
        let places = self.builder.integers(places);
        self.builder.apply(node("Gather", &[self, places], [Attribute::int("axis", 1)]))
    }

    /// For each of these strings, its number in `table`, or else the `default`.
    pub(super) fn looked_up(
        self,
        table: impl IntoIterator<Item = (String, i64)>,
        default: i64,
    ) -> Self {
        let (keys, values) = table.into_iter().unzip();
        let attributes = [
            Attribute::strings("keys_strings", keys),
            Attribute::ints("values_int64s", values),
            Attribute::int("default_int64", default),
        ];
        self.builder
            .apply(Node { domain: ML_DOMAIN.into(), ..node("LabelEncoder", &[self], attributes) })
    }

    /// Each row's strings, cut at every `delimiter`, with empty ones as padding.
    pub(super) fn split(self, delimiter: &str) -> Self {
        let cut = node("StringSplit", &[self], [Attribute::string("delimiter", delimiter)]);
        // Its second output counts the parts.
        self.builder
            .apply(Node { output: vec![self.builder.fresh().name()], ..cut })
            .unary("Flatten")
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl<'a, O: Operand<'a>> $operator<O> for Value<'a> {
            type Output = Self;

            fn $method(self, other: O) -> Self {
                self.binary(stringify!($operator), other)
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);
