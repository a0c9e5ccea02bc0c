//! Real problems with published or exact answers. The data are not part of the repository:
//!
//! ```text
//! LEASTSQ_DATA=path/to/data cargo test --test reference -- --ignored
//! ```

mod common;

use common::digits::{error, norm};
use common::reference::Reference;
use common::{C64, Oracle, Truth, assert_digits, assert_projected, assert_useful, for_each_layout};
use leastsq::{MatrixView, least_squares, project};

/// The file's own answer, which is rounded and so has no tail.
fn truth(problem: &Reference) -> Truth {
    let log_length = |column: MatrixView<f64>| norm(column.to_matrix().as_slice()).log2();
    Truth {
        x: problem.x.iter().map(C64::from).collect(),
        tail: vec![C64::ZERO; problem.x.len()],
        rank: problem.rank,
        residual_norm: f64::NAN,
        log_lengths: problem.a.cols().map(log_length).collect(),
        log_b: norm(&problem.b).log2(),
    }
}

#[test]
#[ignore = "needs the reference data in LEASTSQ_DATA"]
fn every_problem_has_its_digits_and_its_rank() {
    let problems = Reference::all();
    assert_eq!(problems.len(), 22);
    for problem in problems {
        let digits = if problem.rank == problem.a.ncols() { 15.0 } else { 14.0 };
        let truth = truth(&problem);
        for_each_layout(&problem.a, |a, layout| {
            let what = format!("{}, {layout}", problem.name);
            let solution = least_squares(a, &problem.b).expect(&what);
            assert_eq!(solution.rank, problem.rank, "{what}");
            assert_digits(&solution.x, &truth, digits, &what);
            assert_useful(&solution, digits, &what);
            // Half an ε of the difference may be the file's own rounding.
            let least_error = error(&solution.x, &truth) - f64::EPSILON / 2.0;
            assert!(least_error <= solution.error_bound, "{what}: the bound is below the error");
        });
    }
}

#[test]
#[ignore = "needs the reference data in LEASTSQ_DATA"]
fn both_parts_of_every_projection_have_fourteen_digits() {
    for Reference { name, a, b, rank, .. } in Reference::all() {
        let parts = if rank == b.len() {
            // The columns span everything.
            [b.iter().map(C64::from).collect(), vec![C64::ZERO; rank]]
        } else if a.ncols() > 100 {
            Oracle::new(&a, &b).project_by_iteration()
        } else {
            Oracle::new(&a, &b).project()
        };
        for_each_layout(&a, |a, layout| {
            assert_projected(&project(a, &b).expect(&name), &parts, &format!("{name}, {layout}"));
        });
    }
}

#[test]
#[ignore = "needs the reference data in LEASTSQ_DATA"]
fn the_oracle_reproduces_the_stored_answers() {
    for problem in Reference::all().into_iter().filter(|problem| problem.a.ncols() < 20) {
        let exact = Oracle::new(&problem.a, &problem.b).solve();
        assert_eq!(exact.rank, problem.rank, "{}", problem.name);
        assert_eq!(exact.x, truth(&problem).x, "{}", problem.name);
    }
}
