//! A traced graph as ONNX's operators, for any number of rows.

use super::builder::Value;
use super::proto::DataType;
use crate::error::{Error, Result};
use crate::graph::{Binary, Graph, Id, Op, Unary};
use crate::matrix::Matrix;

/// The first output of `graph` for the input `x`, where its variables have the values `states`.
pub(super) fn output<'a>(graph: &Graph, states: &[Matrix], x: Value<'a>) -> Result<Value<'a>> {
    let (builder, mut values) = (x.builder, Vec::<Value<'_>>::new());
    for (_, node) in graph.nodes() {
        let (value, dims) = (|id: &Id| values[id.0], [node.shape.rows, node.shape.columns]);
        values.push(match &node.op {
            Op::Input(_) => x,
            Op::State(state) => builder.doubles(&dims, states[*state].to_vec()),
            Op::Constant(constant) => builder.doubles(&dims, constant.0.to_vec()),
            Op::Unary(kind, a) => unary(*kind, value(a)),
            Op::Binary(kind, a, b) => binary(*kind, value(a), value(b)),
            Op::Select(condition, a, b) => {
                value(condition).cast(DataType::Bool).choose(value(a), value(b))
            }
            Op::MatMul(a, b) => value(a).binary("MatMul", value(b)),
            // The others rest on the number of rows that was traced.
            other => return Err(Error::Unsupported(format!("exporting {other:?}"))),
        });
    }
    Ok(values[graph.outputs[0].0])
}

fn unary(kind: Unary, x: Value<'_>) -> Value<'_> {
    x.unary(match kind {
        Unary::Log1p => return (x + 1.0).unary("Log"),
        Unary::Neg => "Neg",
        Unary::Abs => "Abs",
        Unary::Sqrt => "Sqrt",
        Unary::Exp => "Exp",
        Unary::Log => "Log",
        Unary::Tanh => "Tanh",
        Unary::Erf => "Erf",
        Unary::Sin => "Sin",
        Unary::Cos => "Cos",
        Unary::Floor => "Floor",
    })
}

fn binary<'a>(kind: Binary, a: Value<'a>, b: Value<'a>) -> Value<'a> {
    match kind {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        Binary::Pow => a.binary("Pow", b),
        Binary::Less => a.binary("Less", b).number(),
        Binary::LessEqual => a.binary("LessOrEqual", b).number(),
        Binary::Equal => a.binary("Equal", b).number(),
    }
}
