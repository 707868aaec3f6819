//! Every backend gives the values and gradients of plain eager Burn autodiff on Flex.

use rosenblatt::burn::tensor::Tensor;
use rosenblatt::{Backend, Matrix, Precision, Random, Shape, Shared, function};

use crate::operations::{OPERATIONS, Operation, Second};
use crate::{assert_close, backends, eager, is_close, numbers};

/// On both sides of each vector width and of the limits on unrolling.
const SIZES: [usize; 12] = [1, 1, 2, 3, 4, 5, 7, 9, 16, 17, 33, 70];

const EXTREMES: [f64; 7] = [800.0, -800.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 0.0, 1.0];

enum Step {
    Leaf(Matrix),
    Apply(&'static Operation, usize, usize),
}

/// A random graph. Its first leaf is an input, and the others are shared variables.
struct Case {
    steps: Vec<Step>,
    precision: Precision,
    /// Whether a variable's gradient is seen through an update of that variable, or copied out.
    descends: bool,
}

impl Case {
    fn leaves(&self) -> impl Iterator<Item = &Matrix> {
        self.steps.iter().filter_map(|step| match step {
            Step::Leaf(matrix) => Some(matrix),
            Step::Apply(..) => None,
        })
    }

    /// The value of each step.
    fn forward(&self, leaves: &[Tensor<2>]) -> Vec<Tensor<2>> {
        let (mut leaves, mut values) = (leaves.iter(), Vec::<Tensor<2>>::new());
        for step in &self.steps {
            values.push(match *step {
                Step::Leaf(_) => leaves.next().unwrap().clone(),
                Step::Apply(op, a, b) => (op.apply)(values[a].clone(), values[b].clone()),
            });
        }
        values
    }

    /// The last value, and a cost that weighs its entries unequally.
    fn result(&self, leaves: &[Tensor<2>]) -> (Tensor<2>, Tensor<1>) {
        let last = self.forward(leaves).pop().unwrap();
        let weights = (0..last.shape().num_elements()).map(|i| 0.5 + (i % 5) as f64 / 4.0);
        let weights: Vec<f64> = weights.collect();
        let weights = Tensor::<1>::from_data(weights.as_slice(), (&last.device(), last.dtype()));
        (last.clone(), (weights.reshape(last.dims()) * last).sum())
    }

    fn eager_leaves(&self) -> Vec<Tensor<2>> {
        let tracked = |leaf| eager(leaf, self.precision).require_grad();
        self.leaves().map(tracked).collect()
    }

    /// The last value, then what is seen of each variable's gradient, where it has one.
    fn expected(&self) -> (Vec<f64>, Vec<Option<Vec<f64>>>) {
        let leaves = self.eager_leaves();
        let (last, cost) = self.result(&leaves);
        let gradients = cost.backward();
        let seen = |leaf: &Tensor<2>| {
            let gradient = leaf.grad(&gradients)?;
            Some(numbers(&if self.descends {
                leaf.clone().inner() - gradient * 0.3
            } else {
                gradient
            }))
        };
        (numbers(&last), leaves[1..].iter().map(seen).collect())
    }

    /// Compares each backend with eager Burn, allowing `slack(expected)` beyond `relative`.
    fn check(&self, backends: &[Backend], relative: f64, slack: impl Fn(&[f64]) -> f64) {
        let (value, gradients) = self.expected();
        for backend in backends {
            let shared = || self.leaves().skip(1).cloned().map(Shared::new).collect::<Vec<_>>();
            let variables = shared();
            let seen = if self.descends { variables.clone() } else { shared() };
            let mut step = function(backend, |g, [x]| {
                // A bare input may not be stretched against a stretched operand. This folds away.
                let x = x * 1.0;
                let leaves: Vec<_> =
                    [x].into_iter().chain(variables.iter().map(|v| g.get(v))).collect();
                let (last, cost) = self.result(&leaves);
                for (index, variable) in
                    variables.iter().enumerate().filter(|(i, _)| gradients[*i].is_some())
                {
                    let [gradient] = g.grad(&cost, [variable]);
                    g.update(
                        &seen[index],
                        if self.descends { g.get(variable) - gradient * 0.3 } else { gradient },
                    );
                }
                last
            });
            let context = format!("{backend:?}\n{self}");
            let found = step.call([self.leaves().next().unwrap()]).expect(&context);
            assert_close(&found.to_vec(), &value, relative, slack(&value), &context);
            for (index, (seen, expected)) in seen.iter().zip(&gradients).enumerate() {
                let Some(expected) = expected else { continue };
                let context = format!("{context}gradient {index}");
                assert_close(&seen.value().to_vec(), expected, relative, slack(expected), &context);
            }
        }
    }

    /// Whether eager Burn agrees with itself in the two precisions. If it does not, the graph
    /// magnifies rounding, as `log_softmax` into `powf` can, and has no one right answer.
    fn is_well_conditioned(&mut self) -> bool {
        let [single, double] = [Precision::F32, Precision::F64].map(|precision| {
            self.precision = precision;
            let (value, gradients) = self.expected();
            gradients.into_iter().flatten().chain([value]).collect::<Vec<_>>()
        });
        single.iter().zip(&double).all(|(single, double)| {
            let slack = 1e-5 * scale(double);
            single.iter().zip(double).all(|(&a, &b)| is_close(a, b, 0.0, slack))
        })
    }

    /// The first well-conditioned graph that `seed` gives.
    fn random(seed: u64, precision: Precision, extreme_share: f64) -> Self {
        let mut random = Random::new(seed);
        loop {
            let mut case = Self::draw(seed, &mut random, extreme_share);
            if case.is_well_conditioned() {
                return Self { precision, ..case };
            }
        }
    }

    fn draw(seed: u64, random: &mut Random, extreme_share: f64) -> Self {
        let mut case =
            Self { steps: Vec::new(), precision: Precision::F32, descends: seed.is_multiple_of(2) };
        let size = |random: &mut Random| SIZES[random.below(SIZES.len())];
        let leaf = |random: &mut Random, shape: Shape| {
            Step::Leaf(Matrix::from_fn(shape.rows, shape.columns, |_, _| {
                match random.uniform(0.0, 1.0) < extreme_share / (shape.rows * shape.columns) as f64
                {
                    true => EXTREMES[random.below(EXTREMES.len())] as f32,
                    false => random.uniform(-2.0, 2.0) as f32,
                }
            }))
        };
        let first = Shape::new(size(random), size(random));
        case.steps.extend([leaf(random, first), leaf(random, first)]);
        for round in 0..2 + random.below(5) {
            let values = case.forward(&case.eager_leaves());
            let (a, [rows, columns]) = (values.len() - 1, values[values.len() - 1].dims());
            if rows * columns > 6000 {
                break;
            }
            // Each operation leads some graphs, and half of the rest have two operands.
            let wanted = [Second::Stretches, Second::Multiplies][random.below(2)];
            let binary: Vec<_> = OPERATIONS.iter().filter(|op| op.second == wanted).collect();
            let operation = match (round, random.below(2)) {
                (0, _) => &OPERATIONS[seed as usize % OPERATIONS.len()],
                (_, 0) => binary[random.below(binary.len())],
                _ => &OPERATIONS[random.below(OPERATIONS.len())],
            };
            let mut stretch = |length: usize| match (length, random.below(3)) {
                (1, 0) => size(random),
                (_, 0) => 1,
                _ => length,
            };
            let shape = match operation.second {
                Second::Unused | Second::Same => Shape::new(rows, columns),
                Second::Stretches => Shape::new(stretch(rows), stretch(columns)),
                Second::Multiplies => Shape::new(columns, size(random)),
            };
            let fits = |&i: &usize| values[i].dims() == [shape.rows, shape.columns];
            let earlier = (0..2).filter(fits).find(|&i| i != a && random.below(2) == 0);
            let b = earlier.unwrap_or_else(|| {
                case.steps.push(leaf(random, shape));
                case.steps.len() - 1
            });
            case.steps.push(Step::Apply(operation, a, b));
        }
        case
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.steps.iter().enumerate().try_for_each(|(i, step)| match step {
            Step::Leaf(matrix) => writeln!(f, "{i}: a leaf of {}", matrix.shape()),
            Step::Apply(op, a, b) => writeln!(f, "{i}: {} with a = {a}, b = {b}", op.name),
        })
    }
}

/// Sums cancel, so an entry's rounding error scales with its neighbours rather than with itself.
fn scale(numbers: &[f64]) -> f64 {
    let sizes = numbers.iter().filter(|v| v.is_finite()).map(|v| v.abs());
    sizes.fold(1.0, f64::max)
}

/// One graph for each operation, unless `ROSENBLATT_GRAPHS` asks for a longer run.
fn check_random_graphs(precision: Precision, tolerance: f64, extreme_share: f64, first_seed: u64) {
    let count = std::env::var("ROSENBLATT_GRAPHS").map_or(OPERATIONS.len(), |n| n.parse().unwrap());
    for seed in (first_seed..).take(count) {
        let case = Case::random(seed, precision, extreme_share);
        case.check(&backends(precision), 0.0, |expected| tolerance * scale(expected));
    }
}

#[test]
fn random_graphs_match_eager_burn_in_f64() {
    check_random_graphs(Precision::F64, 1e-10, 0.0, 0);
}

#[test]
fn random_graphs_match_eager_burn_in_f32() {
    check_random_graphs(Precision::F32, 2e-4, 0.0, 10_000);
}

#[test]
fn random_graphs_match_eager_burn_at_extreme_values() {
    check_random_graphs(Precision::F64, 1e-10, 2.0, 20_000);
}

#[test]
fn each_operation_matches_eager_burn_at_every_pair_of_extreme_values() {
    let values: Vec<f64> = EXTREMES.into_iter().chain([-1.0, 0.25, -0.75, 30.0, -30.0]).collect();
    let grid = |entry: fn(usize, usize) -> usize| {
        Step::Leaf(Matrix::from_fn(values.len(), values.len(), |i, j| values[entry(i, j)]))
    };
    for (precision, tolerance) in [(Precision::F64, 1e-13), (Precision::F32, 1e-5)] {
        for operation in OPERATIONS {
            let case = Case {
                steps: vec![
                    Step::Leaf(0.0.into()),
                    grid(|i, _| i),
                    grid(|_, j| j),
                    Step::Apply(operation, 1, 2),
                ],
                precision,
                descends: false,
            };
            case.check(&backends(precision), tolerance, |_| tolerance);
        }
    }
}

/// The vector functions, against the standard library over their whole ranges.
#[test]
fn elementary_functions_are_accurate() {
    type Pair = (fn(Tensor<2>) -> Tensor<2>, fn(f64) -> f64);
    let functions: [Pair; 8] = [
        (|x| (-x.abs()).exp(), |x| (-x.abs()).exp()),
        (Tensor::exp, f64::exp),
        (Tensor::log, f64::ln),
        (Tensor::log1p, f64::ln_1p),
        (Tensor::tanh, f64::tanh),
        (Tensor::erf, libm::erf),
        (Tensor::sin, f64::sin),
        (Tensor::cos, f64::cos),
    ];
    let mut random = Random::new(1);
    for (precision, epsilon, smallest, powers) in [
        (Precision::F32, f64::from(f32::EPSILON), 1.5e-45, 149.0),
        (Precision::F64, f64::EPSILON, 5e-324, 1074.0),
    ] {
        let x = Matrix::from_fn(5000, 4, |_, column| match column {
            0 => random.uniform(-powers, powers).exp2(),
            1 => -random.uniform(-powers, 0.0).exp2(),
            2 => random.uniform(-2.0, 2.0),
            _ => random.uniform(-0.72, 0.72) * powers,
        });
        let x = x.to_precision(precision);
        for (index, (compiled, exact)) in functions.into_iter().enumerate() {
            let expected = Matrix::from_fn(5000, 4, |i, j| exact(x.get(i, j).unwrap()));
            let expected = expected.to_precision(precision).to_vec();
            for backend in Backend::native_levels() {
                let backend = backend.with_precision(precision);
                let found = function(&backend, |_, [x]| compiled(x)).call([&x]).unwrap();
                let context = format!("function {index} on {backend:?}");
                assert_close(&found.to_vec(), &expected, 4.0 * epsilon, smallest, &context);
            }
        }
    }
}

/// Sizes that reach every kernel tile and block, as products alone and as updates in place.
#[test]
fn large_products_match_a_plain_triple_loop() {
    let mut random = Random::new(2);
    let sizes = [1, 2, 3, 5, 6, 8, 11, 13, 31, 64, 65, 130, 300];
    for round in 0..60 {
        let [m, k, n] = [0; 3].map(|_| sizes[random.below(sizes.len())]);
        // Small whole numbers make every order of addition exact.
        let mut matrix =
            |rows, columns| Matrix::from_fn(rows, columns, |_, _| random.below(9) as f64 - 4.0);
        let (a, b, c, scale) = (matrix(k, m), matrix(k, n), matrix(m, n), matrix(1, n));
        let at = |matrix: &Matrix, i, j| matrix.get(i, j).unwrap();
        let product =
            Matrix::from_fn(m, n, |i, j| (0..k).map(|p| at(&a, p, i) * at(&b, p, j)).sum::<f64>());
        let updated =
            Matrix::from_fn(m, n, |i, j| at(&c, i, j) - at(&product, i, j) * at(&scale, 0, j));
        for backend in Backend::native_levels() {
            let backend = backend.with_precision([Precision::F32, Precision::F64][round % 2]);
            let (b, c) = (Shared::new(b.clone()), Shared::new(c.clone()));
            let mut multiply = function(&backend, |g, [a]| a.transpose().matmul(g.get(&b)));
            assert!(multiply.call([&a]).unwrap() == product, "{m}×{k}×{n} on {backend:?}");
            let mut update = function(&backend, |g, [a, scale]| {
                g.update(&c, g.get(&c) - a.transpose().matmul(g.get(&b)) * scale);
            });
            update.call([&a, &scale]).unwrap();
            assert!(c.value() == updated, "{m}×{k}×{n} in place on {backend:?}");
        }
    }
}
