//! Weights, ridge, constraints, statistics and polynomials.

use harness::cases::{self, Case};
use harness::common::problem::{Problem, noise};
use harness::entry::{Entry, Layout, Who};
use harness::peers::{NUMPY, Routine, SCIPY, SOLVERS};
use harness::session::Session;
use harness::table::{BASELINES, Row, Table, label};
use leastsq::{LeastSquares, MatrixView, polyfit};

use crate::ours::{Layouts, against_peers};
use crate::solve::TYPICAL;

/// Rows, columns, and whether the goals apply.
const SHAPES: [(usize, usize, bool); 2] = [(TYPICAL.0, TYPICAL.1, true), (100, 5, false)];
const LAMBDA: f64 = 0.25;
const CONSTRAINTS: usize = 2;
const RIGHT_HAND_SIDES: usize = 16;
const DEGREE: usize = 5;

pub fn run(session: &Session) {
    options(session);
    beside_solvers(session);
    beside_python(session);
}

fn options(session: &Session) {
    let note = "The baseline is our solve with no options.";
    let mut table = Table::new(session, "The cost of an option", note, &BASELINES);
    for (m, n, judged) in SHAPES {
        let goal = judged.then_some(1.0 / 1.5);
        table.row(&label(m, n, "weights"), goal, |row| {
            let (case, w) = cases::weighted(m, n);
            let layouts = Layouts::new(&case.problem);
            option(row, &case, &layouts, |a| LeastSquares::new(a).weights(&w));
        });
        table.row(&label(m, n, "ridge"), goal, |row| {
            let case = cases::ridge(m, n, LAMBDA);
            let layouts = Layouts::new(&case.problem);
            option(row, &case, &layouts, |a| LeastSquares::new(a).ridge(LAMBDA));
        });
        table.row(&label(m, n, "equality"), goal, |row| {
            let constraints = Problem::random(CONSTRAINTS, n);
            let c = MatrixView::col_major(&constraints.a, CONSTRAINTS, n)
                .expect("the data fit the shape");
            let case = cases::constrained(m, &constraints);
            let layouts = Layouts::new(&case.problem);
            option(row, &case, &layouts, |a| LeastSquares::new(a).equality(c, &constraints.b));
        });
    }
}

fn option<'a>(
    row: Row,
    case: &'a Case,
    layouts: &'a Layouts<f64>,
    configure: impl Fn(MatrixView<'a, f64>) -> LeastSquares<'a, f64> + Copy + 'a,
) {
    let b = &case.problem.b;
    let ours =
        layouts.entries(Who::Ours, move |a, answer| answer.record(&configure(a).solve(b)?.x));
    row.race(ours, layouts.solves(Who::Baseline), Some(&case.truth));
}

fn beside_solvers(session: &Session) {
    let note = "The peers only solve; `regress` also gives the standard errors.";
    let mut table = Table::new(session, "Statistics and many right-hand sides", note, &SOLVERS);
    for (m, n, judged) in SHAPES {
        table.row(&label(m, n, "regress"), judged.then_some(1.0), |row| {
            let case = cases::random(m, n);
            let layouts = Layouts::new(&case.problem);
            let entries = layouts.entries(Who::Ours, |a, answer| {
                let fit = LeastSquares::new(a).regress(&case.problem.b)?;
                std::hint::black_box(fit.std_errors());
                answer.record(fit.coefficients())
            });
            against_peers(row, &case, entries);
        });
        let many = format!("solve_many of {RIGHT_HAND_SIDES}");
        table.row(&label(m, n, &many), judged.then_some(1.5), |row| {
            let mut case = cases::random(m, n);
            case.problem.b.extend(noise(m * (RIGHT_HAND_SIDES - 1), 3));
            let bs = Problem {
                rows: m,
                cols: RIGHT_HAND_SIDES,
                a: case.problem.b.clone(),
                b: Vec::new(),
            };
            let [a, bs] = [&case.problem, &bs].map(Layouts::new);
            let entries = a.views().into_iter().zip(bs.views()).map(|((layout, a), (_, bs))| {
                Entry::new(Who::Ours(layout), move |answer| {
                    answer.record(&LeastSquares::new(a).solve_many(bs)?[0].x)
                })
            });
            against_peers(row, &case, entries);
        });
    }
}

fn beside_python(session: &Session) {
    let note = "The peers are `numpy.polyfit` and `scipy.optimize.nnls`.";
    let mut table = Table::new(session, "Polynomials and bounds", note, &[NUMPY, SCIPY]);
    for (m, _, judged) in SHAPES {
        table.row(&label(m, DEGREE + 1, "polyfit"), judged.then_some(3.0), |row| {
            let Case { problem, truth } = &cases::polynomial(m, DEGREE);
            let t = &problem.a[m..2 * m];
            let ours = Entry::new(Who::Ours(Layout::ColMajor), |answer| {
                answer.record(polyfit(t, &problem.b, DEGREE)?.coefficients())
            });
            let peers = session.peers.python(Routine::Polyfit, problem);
            row.race([ours], peers, Some(truth));
        });
    }
    for (m, n, goal) in [(5_000, 200, Some(3.0)), (TYPICAL.0, TYPICAL.1, None), (100, 5, None)] {
        table.row(&label(m, n, "non_negative"), goal, |row| {
            let Case { problem, truth } = &cases::non_negative(m, n);
            let layouts = Layouts::new(problem);
            let ours = layouts.entries(Who::Ours, |a, answer| {
                answer.record(&LeastSquares::new(a).non_negative().solve(&problem.b)?.x)
            });
            let peers = session.peers.python(Routine::Nnls, problem);
            row.race(ours, peers, Some(truth));
        });
    }
}
