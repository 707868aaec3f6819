//! Chooses how a large matrix product runs: which kernel, and which operands to turn first.

use super::kernel::Form;
use super::operand::{Operand, layout};
use crate::buffer::LINE;
use crate::graph::{Axis, Binary, Graph, Id, Op};

/// `base ± scale · product`, which a kernel applies without ever storing the product.
pub(super) struct Update {
    pub(super) product: Id,
    base: Id,
    scale: Option<Id>,
    subtracts: bool,
    /// Whether it is `base ± (product + scale · base)` instead, with a column times a row.
    scales_base: bool,
}

impl Update {
    /// Matches `id` against the pattern, where nothing else uses the product.
    pub(super) fn find(graph: &Graph, id: Id, uses: &[usize]) -> Option<Self> {
        let shape = graph.shape(id);
        let is_own = |x: Id| uses[x.0] == 1 && graph.shape(x) == shape;
        let is_product = |x: Id| is_own(x) && matches!(graph[x].op, Op::MatMul(..));
        // A kernel has one factor for each line.
        let is_scale = |x: Id| Axis::longer(shape).length(graph.shape(x)) == 1;
        let scaled_product = |x: Id| match graph[x].op {
            _ if is_product(x) => Some((x, None)),
            Op::Binary(Binary::Mul, a, b) if is_own(x) => [(a, b), (b, a)]
                .into_iter()
                .find(|&(product, scale)| is_product(product) && is_scale(scale))
                .map(|(product, scale)| (product, Some(scale))),
            _ => None,
        };
        let decayed_product = |base: Id, x: Id| {
            let Op::Binary(Binary::Add, product, decay) = graph[x].op else { return None };
            let (&Op::MatMul(column, _), &Op::Binary(Binary::Mul, same, scale)) =
                (&graph[product].op, &graph[decay].op)
            else {
                return None;
            };
            let fits =
                [x, product, decay].into_iter().all(is_own) && same == base && is_scale(scale);
            (fits && graph.shape(column).columns == 1).then_some((product, Some(scale)))
        };
        let matched = |base: Id, term: Id, subtracts: bool| {
            let decayed = decayed_product(base, term);
            let (product, scale) = decayed.or_else(|| scaled_product(term))?;
            let has_result_layout = !matches!(graph[base].op, Op::Input(_) | Op::Transpose(_));
            (graph.shape(base) == shape && has_result_layout).then_some(Self {
                product,
                base,
                scale,
                subtracts,
                scales_base: decayed.is_some(),
            })
        };
        match graph[id].op {
            Op::Binary(Binary::Sub, a, b) => matched(a, b, true),
            Op::Binary(Binary::Add, a, b) => matched(a, b, false).or_else(|| matched(b, a, false)),
            _ => None,
        }
    }
}

/// A product, transposed if need be so that the result's lines are its rows.
pub(super) struct Method {
    pub(super) form: Form,
    pub(super) left: Factor,
    pub(super) right: Factor,
    pub(super) base: Option<Operand>,
    /// A column with one factor for each line, or a single number.
    pub(super) scale: Option<Operand>,
    pub(super) subtracts: bool,
    pub(super) scales_base: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Factor {
    pub(super) operand: Operand,
    /// The axis along which it must first be copied, where the kernel cannot read it as it lies.
    pub(super) turn: Option<Axis>,
}

/// Rough costs in cycles.
const HORIZONTAL_SUM: usize = 6;
const TURNED_ENTRY: usize = 2;

impl Method {
    pub(super) fn cheapest(graph: &Graph, a: Id, b: Id) -> Self {
        let (a, b) = (Operand::of(graph, a), Operand::of(graph, b));
        let (left, right) = match a.shape(graph).rows > b.shape(graph).columns {
            true => (b.transpose(), a.transpose()),
            false => (a, b),
        };
        let factor = |operand: Operand, wanted: Option<Axis>| {
            let strides = layout(graph, operand.node).strides();
            let stride =
                |axis: Axis| strides.along(if operand.transposed { axis.other() } else { axis });
            Factor { operand, turn: wanted.filter(|&axis| stride(axis) > 1) }
        };
        let method = |form, left_along, right_along| Self {
            form,
            left: factor(left, left_along),
            right: factor(right, Some(right_along)),
            base: None,
            scale: None,
            subtracts: false,
            scales_base: false,
        };
        let sums = method(Form::ScaledSums, None, Axis::Columns);
        let dots = method(Form::Dots, Some(Axis::Columns), Axis::Rows);
        std::cmp::min_by_key(sums, dots, |method| method.cost(graph))
    }

    /// The product and its update in one kernel, if its cheapest form can do that.
    pub(super) fn updating(graph: &Graph, update: &Update) -> Option<Self> {
        let Op::MatMul(a, b) = graph[update.product].op else {
            return None;
        };
        let method = Self::cheapest(graph, a, b);
        let as_column = |scale: Id| match graph.shape(scale).columns {
            1 => Operand::of(graph, scale),
            _ => Operand::of(graph, scale).transpose(),
        };
        (method.form == Form::ScaledSums).then(|| Self {
            base: Some(Operand::of(graph, update.base)),
            scale: update.scale.map(as_column),
            subtracts: update.subtracts,
            scales_base: update.scales_base,
            ..method
        })
    }

    fn cost(&self, graph: &Graph) -> usize {
        // The same on every processor, so that the order of additions depends on less.
        let lanes = LINE / graph.precision.size();
        let left = self.left.operand.shape(graph);
        let length = self.right.operand.shape(graph).columns;
        let arithmetic = match self.form {
            Form::ScaledSums => left.size() * length.div_ceil(lanes),
            Form::Dots => left.rows * length * (left.columns.div_ceil(lanes) + HORIZONTAL_SUM),
        };
        let turned = [self.left, self.right].into_iter().filter(|f| f.turn.is_some());
        arithmetic + TURNED_ENTRY * turned.map(|f| f.operand.shape(graph).size()).sum::<usize>()
    }

    /// What is read many times over, and so cannot be overwritten by the result.
    pub(super) fn factors(&self) -> impl Iterator<Item = Operand> {
        [self.left.operand, self.right.operand].into_iter().chain(self.scale)
    }

    pub(super) fn reads(&self) -> impl Iterator<Item = Operand> {
        self.factors().chain(self.base)
    }
}
