//! Options combine, with each other and with every verb. None is dropped in silence.

use leastsq::{LeastSquares, Matrix, Method};

use crate::bounds::{assert_bounded, intervals};
use crate::common::{
    METHODS, Oracle, Problem, Random, Truth, assert_accurate, assert_digits, assert_error,
    assert_same_on_any_threads, line,
};

use crate::conditions;

const SHAPE: (usize, usize) = (25, 4);

/// A problem with a value ready for every option.
struct Options {
    problem: Problem<f64>,
    weights: Vec<f64>,
    ridge: f64,
    c: Matrix<f64>,
    d: Vec<f64>,
    lower: Vec<f64>,
    upper: Vec<f64>,
}

/// Which options are on.
#[derive(Clone, Copy, Debug)]
struct Choice {
    weights: bool,
    ridge: bool,
    equality: bool,
    bounds: bool,
}

fn choices() -> impl Iterator<Item = Choice> {
    (0..16)
        .map(|bits| [1, 2, 4, 8].map(|bit| bits & bit != 0))
        .map(|[weights, ridge, equality, bounds]| Choice { weights, ridge, equality, bounds })
}

impl Options {
    fn draw(random: &mut Random, condition: f64) -> Self {
        let (m, n) = SHAPE;
        // Ends in 64ths make d exact for a point between them, so that some x is feasible.
        let coarse = |ends: Vec<f64>| ends.iter().map(|end| (end * 64.0).round() / 64.0).collect();
        let (lower, upper) = intervals(random, n);
        let (lower, upper): (Vec<f64>, Vec<f64>) = (coarse(lower), coarse(upper));
        let inside = |j: usize| lower[j].max(-1.0).midpoint(upper[j].min(1.0));
        let count = random.range(1..=2);
        let c = random.integers::<f64>(count, n);
        Self {
            problem: random.problem(SHAPE, condition, 1.0),
            weights: random.weights(m),
            ridge: 0.3 / condition,
            d: (0..count).map(|i| (0..n).map(|j| c[(i, j)] * inside(j)).sum()).collect(),
            c,
            lower,
            upper,
        }
    }

    fn solver(&self, choice: Choice) -> LeastSquares<'_, f64> {
        let mut solver = LeastSquares::new(&self.problem.a);
        if choice.weights {
            solver = solver.weights(&self.weights);
        }
        if choice.ridge {
            solver = solver.ridge(self.ridge);
        }
        if choice.equality {
            solver = solver.equality(&self.c, &self.d);
        }
        if choice.bounds {
            solver = solver.bounds(&self.lower, &self.upper);
        }
        solver
    }

    fn truth(&self, choice: Choice) -> Truth {
        let weights = if choice.weights { &self.weights[..] } else { &[1.0; SHAPE.0] };
        let mut oracle = Oracle::weighted(&self.problem.a, &self.problem.b, weights);
        if choice.ridge {
            oracle = oracle.ridge(&[self.ridge; SHAPE.1]);
        }
        if choice.equality {
            oracle = oracle.equality(&self.c, &self.d);
        }
        if choice.bounds { oracle.solve_within(&self.lower, &self.upper) } else { oracle.solve() }
    }
}

#[test]
fn every_combination_reaches_every_verb() {
    let mut random = Random::new(1);
    for &condition in conditions::<f64>() {
        let options = Options::draw(&mut random, condition);
        let b = &options.problem.b;
        let twice = Matrix::from_fn(b.len(), 2, |i, _| b[i]);
        for choice in choices() {
            let (solver, truth) = (options.solver(choice), options.truth(choice));
            let what = |verb| format!("{}, {choice:?}, {verb}", options.problem.name);
            let solutions = [
                ("solve", solver.solve(b)),
                ("solve_many", solver.solve_many(&twice).map(|mut both| both.remove(1))),
                ("factor", solver.factor().and_then(|factored| factored.solve(b))),
            ];
            for (verb, solution) in solutions {
                assert_accurate(&solution.expect(verb), &truth, 14.0, &what(verb));
            }
            assert_digits(&solver.project(b).unwrap().x, &truth, 14.0, &what("project"));
            if choice.bounds {
                assert_error!(solver.regress(b), Conflict);
            } else {
                assert_accurate(
                    solver.regress(b).unwrap().solution(),
                    &truth,
                    14.0,
                    &what("regress"),
                );
            }
        }
    }
}

#[test]
fn every_combination_takes_every_method() {
    let options = Options::draw(&mut Random::new(2), 10.0);
    for choice in choices() {
        let truth = options.truth(choice);
        for method in METHODS {
            let what = format!("{choice:?}, {method}");
            let solution = options.solver(choice).method(method).solve(&options.problem.b);
            // The formula (AᵀA)⁻¹Aᵀb has no place for constraints.
            if method == Method::GaussJordan && (choice.equality || choice.bounds) {
                assert_error!(solution, Conflict);
            } else {
                assert_accurate(&solution.expect(&what), &truth, 14.0, &what);
            }
        }
    }
}

#[test]
fn equality_and_bounds_find_the_best_of_all_active_sets() {
    let choice = Choice { weights: false, ridge: false, equality: true, bounds: true };
    for seed in 0..150 {
        let (options, what) = (Options::draw(&mut Random::new(seed), 1e2), format!("seed {seed}"));
        let solution = options.solver(choice).solve(&options.problem.b).expect(&what);
        assert_bounded(&solution, &options.truth(choice), [&options.lower, &options.upper], &what);
    }
}

#[test]
fn shares_that_sum_to_one() {
    let mut random = Random::new(3);
    let (c, d) = (Matrix::from([[1.0; 6]]), [1.0]);
    let (lower, upper) = ([0.0; 6], [f64::INFINITY; 6]);
    for _ in 0..20 {
        let problem = random.problem::<f64>((20, 6), 1e2, 1.0);
        let solution =
            LeastSquares::new(&problem.a).equality(&c, &d).non_negative().solve(&problem.b);
        let truth = problem.oracle().equality(&c, &d).solve_within(&lower, &upper);
        assert_bounded(&solution.unwrap(), &truth, [&lower, &upper], &problem.name);
    }
}

#[test]
fn bounds_may_contradict_an_equality() {
    let a = line();
    let problem = LeastSquares::new(&a).equality(&[[1.0, 1.0]], &[-1.0]).non_negative();
    assert_error!(problem.solve(&[1.0; 3]), Infeasible);
}

#[test]
fn a_covariance_combines_as_weights_do() {
    let mut random = Random::new(4);
    let mut options = Options::draw(&mut random, 1e2);
    options.weights = random.units(SHAPE.0, 4).iter().map(|unit| unit * unit).collect();
    let sigma = Matrix::from_diagonal(&options.weights.iter().map(|w| 1.0 / w).collect::<Vec<_>>());
    for choice in choices() {
        let solution = options.solver(choice).covariance(&sigma).solve(&options.problem.b);
        if choice.weights {
            assert_error!(solution, Conflict);
        } else {
            let truth = options.truth(Choice { weights: true, ..choice });
            assert_accurate(&solution.unwrap(), &truth, 14.0, &format!("{choice:?}"));
        }
    }
}

#[test]
fn options_do_not_depend_on_the_threads() {
    let mut random = Random::new(5);
    let mut options = Options::draw(&mut random, 1e3);
    options.problem = options.problem.repeated(4000);
    options.weights = random.weights(options.problem.b.len());
    let solver =
        options.solver(Choice { weights: true, ridge: true, equality: true, bounds: true });
    assert_same_on_any_threads("all options", || solver.solve(&options.problem.b).unwrap());
}
