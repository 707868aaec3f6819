//! Writes an ONNX graph as expressions. Its numbers are doubles, as those of `predict` are.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

use super::proto::{self, Attribute, DataType, NodeProto, TensorProto, ValueInfo};

/// That of the operators for classical machine learning.
pub(super) const ML_DOMAIN: &str = "ai.onnx.ml";

pub(super) struct GraphBuilder {
    graph: RefCell<proto::GraphProto>,
    names: RefCell<Vec<String>>,
    /// The start of its own names, which no input's name has.
    prefix: String,
}

/// A tensor of the graph, in most cases of shape `[rows, columns]`. Its arithmetic broadcasts.
#[derive(Clone, Copy)]
pub(super) struct OnnxValue<'a> {
    pub(super) builder: &'a GraphBuilder,
    place: usize,
}

impl GraphBuilder {
    pub(super) fn new<'n>(inputs: impl Iterator<Item = &'n str>) -> Self {
        let underscores = inputs.map(|name| name.len() - name.trim_start_matches('_').len());
        Self {
            graph: RefCell::new(proto::GraphProto { name: "model".into(), ..Default::default() }),
            names: RefCell::default(),
            prefix: "_".repeat(underscores.max().unwrap_or(0) + 1),
        }
    }

    pub(super) fn finish(self) -> proto::GraphProto {
        self.graph.into_inner()
    }

    fn named(&self, name: String) -> OnnxValue<'_> {
        let mut names = self.names.borrow_mut();
        names.push(name);
        OnnxValue { builder: self, place: names.len() - 1 }
    }

    fn fresh(&self) -> OnnxValue<'_> {
        let count = self.names.borrow().len();
        self.named(format!("{}{count}", self.prefix))
    }

    /// A column of the user's.
    pub(super) fn input(&self, name: &str, elements: DataType) -> OnnxValue<'_> {
        self.graph.borrow_mut().input.push(ValueInfo::new(name, elements, 1));
        self.named(name.into())
    }

    pub(super) fn output(
        &self,
        name: &str,
        value: OnnxValue<'_>,
        elements: DataType,
        columns: usize,
    ) {
        self.add(node("Identity", &[value], []), self.named(name.into()));
        self.graph.borrow_mut().output.push(ValueInfo::new(name, elements, columns));
    }

    fn constant(&self, elements: DataType, dims: &[usize], tensor: TensorProto) -> OnnxValue<'_> {
        let value = self.fresh();
        let dims = dims.iter().map(|&length| length as i64).collect();
        let tensor = TensorProto { name: value.name(), data_type: elements.into(), dims, ..tensor };
        self.graph.borrow_mut().initializer.push(tensor);
        value
    }

    pub(super) fn doubles(&self, dims: &[usize], double_data: Vec<f64>) -> OnnxValue<'_> {
        self.constant(DataType::Double, dims, TensorProto { double_data, ..TensorProto::default() })
    }

    pub(super) fn scalar(&self, value: f64) -> OnnxValue<'_> {
        self.doubles(&[], vec![value])
    }

    /// A value for each column.
    pub(super) fn row(&self, values: impl IntoIterator<Item = f64>) -> OnnxValue<'_> {
        let values = Vec::from_iter(values);
        self.doubles(&[values.len()], values)
    }

    pub(super) fn integers(&self, values: impl IntoIterator<Item = usize>) -> OnnxValue<'_> {
        let int64_data: Vec<i64> = values.into_iter().map(|value| value as i64).collect();
        self.constant(
            DataType::Int64,
            &[int64_data.len()],
            TensorProto { int64_data, ..TensorProto::default() },
        )
    }

    /// A tensor with no axes, as `CumSum` wants its axis.
    pub(super) fn integer(&self, value: i64) -> OnnxValue<'_> {
        self.constant(
            DataType::Int64,
            &[],
            TensorProto { int64_data: vec![value], ..TensorProto::default() },
        )
    }

    pub(super) fn strings(&self, values: &[String]) -> OnnxValue<'_> {
        self.constant(
            DataType::String,
            &[values.len()],
            TensorProto { string_data: values.to_vec(), ..TensorProto::default() },
        )
    }

    fn add<'a>(&self, mut node: NodeProto, output: OnnxValue<'a>) -> OnnxValue<'a> {
        node.output.insert(0, output.name());
        self.graph.borrow_mut().node.push(node);
        output
    }

    /// Adds `node`, and gives its first output.
    pub(super) fn apply(&self, node: NodeProto) -> OnnxValue<'_> {
        self.add(node, self.fresh())
    }

    /// `parts`, side by side.
    pub(super) fn joined(&self, parts: &[OnnxValue<'_>]) -> OnnxValue<'_> {
        self.apply(node("Concat", parts, [Attribute::int("axis", 1)]))
    }
}

pub(super) fn node<const N: usize>(
    operator: &str,
    inputs: &[OnnxValue<'_>],
    attributes: [Attribute; N],
) -> NodeProto {
    NodeProto {
        op_type: operator.into(),
        input: inputs.iter().map(|input| input.name()).collect(),
        attribute: attributes.into(),
        ..NodeProto::default()
    }
}

/// A tensor, or a number that becomes one.
pub(super) trait IntoValue<'a> {
    fn within(self, builder: &'a GraphBuilder) -> OnnxValue<'a>;
}

impl<'a> IntoValue<'a> for OnnxValue<'a> {
    fn within(self, _: &'a GraphBuilder) -> OnnxValue<'a> {
        self
    }
}

impl<'a> IntoValue<'a> for f64 {
    fn within(self, builder: &'a GraphBuilder) -> OnnxValue<'a> {
        builder.scalar(self)
    }
}

impl<'a> OnnxValue<'a> {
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

    pub(super) fn binary(self, operator: &str, other: impl IntoValue<'a>) -> Self {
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
    pub(super) fn choose(self, yes: impl IntoValue<'a>, no: impl IntoValue<'a>) -> Self {
        self.builder.apply(node(
            "Where",
            &[self, yes.within(self.builder), no.within(self.builder)],
            [],
        ))
    }

    /// 0 for each row. Where it is not 0 itself, it stops the runtime with this `message`.
    pub(super) fn assert_zero(self, message: String) -> Self {
        // ONNX has no assertion, but an index out of range is an error, which names its node.
        let inputs = [self.builder.row([0.0]), self.cast(DataType::Int64)];
        self.builder.apply(NodeProto { name: message, ..node("Gather", &inputs, []) })
    }

    pub(super) fn floor(self) -> Self {
        self.unary("Floor")
    }

    pub(super) fn clamp(self, low: impl IntoValue<'a>, high: impl IntoValue<'a>) -> Self {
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
        self.builder.apply(NodeProto {
            domain: ML_DOMAIN.into(),
            ..node("LabelEncoder", &[self], attributes)
        })
    }

    /// Whether each of these strings, as a whole, matches a `pattern` of RE2's.
    pub(super) fn matches(self, pattern: &str) -> Self {
        self.with_attributes("RegexFullMatch", [Attribute::string("pattern", pattern)])
    }

    /// Each row's strings, cut at every `delimiter`, with empty ones as padding.
    pub(super) fn split(self, delimiter: &str) -> Self {
        let cut = node("StringSplit", &[self], [Attribute::string("delimiter", delimiter)]);
        // Its second output counts the parts.
        self.builder
            .apply(NodeProto { output: vec![self.builder.fresh().name()], ..cut })
            .unary("Flatten")
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl<'a, O: IntoValue<'a>> $operator<O> for OnnxValue<'a> {
            type Output = Self;

            fn $method(self, other: O) -> Self {
                self.binary(stringify!($operator), other)
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);
