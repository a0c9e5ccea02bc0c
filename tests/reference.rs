//! Real problems with published or exact answers. The data are not part of the repository:
//!
//! ```text
//! LEASTSQ_DATA=path/to/data cargo test --test reference -- --ignored
//! ```

mod common;

use common::digits::{error, norm};
use common::reference::{Certificate, Reference};
use common::{
    C64, Oracle, Truth, assert_all_close, assert_close, assert_digits, assert_projected,
    assert_useful, for_each_layout,
};
use leastsq::{
    Accumulator, LeastSquares, Matrix, MatrixView, Statistics, least_squares, polyfit, project,
};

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

/// Twelve digits of each certified value, or this many of the coefficients.
#[track_caller]
fn assert_certified(fit: &Statistics<f64>, certified: &Certificate, digits: f64, name: &str) {
    assert_all_close(fit.coefficients(), &certified.coefficients, digits, name);
    let found = fit.std_errors().iter().copied().chain([fit.residual_std_dev(), fit.r_squared()]);
    let expected = certified.std_errors.iter().copied();
    let expected = expected.chain([certified.residual_std_dev, certified.r_squared]);
    for (found, expected) in found.zip(expected) {
        if expected == 0.0 {
            // NIST counts the digits of a zero by the absolute error.
            assert!(found.abs() <= 1e-12, "{name}: {found:e} is not zero");
        } else {
            assert_close(found, expected, 12.0, name);
        }
    }
    if certified.f_statistic.is_finite() {
        assert_close(fit.f_statistic(), certified.f_statistic, 12.0, name);
    }
}

#[test]
#[ignore = "needs the reference data in LEASTSQ_DATA"]
fn nist_certifies_the_linear_models() {
    for name in ["Norris", "NoInt1", "NoInt2", "Longley"] {
        let certified = Certificate::named(name);
        let intercept = vec![1.0; certified.coefficients.len() - certified.predictors[0].len()];
        let rows = certified.predictors.iter().map(|row| [&intercept[..], row].concat());
        let a = Matrix::from_rows(rows).unwrap();
        let fit = LeastSquares::new(&a).regress(&certified.y).unwrap();
        assert_certified(&fit, &certified, 12.0, name);
    }
}

#[test]
#[ignore = "needs the reference data in LEASTSQ_DATA"]
fn nist_certifies_the_polynomials() {
    let wampler = ["Wampler1", "Wampler2", "Wampler3", "Wampler4", "Wampler5"];
    for name in ["Norris", "Pontius", "Filip"].into_iter().chain(wampler) {
        let certified = Certificate::named(name);
        let degree = certified.coefficients.len() - 1;
        let fit = polyfit(&certified.predictors.concat(), &certified.y, degree).unwrap();
        assert_certified(&fit, &certified, if name == "Filip" { 13.0 } else { 12.0 }, name);
    }
}

/// What `OLS(b, a).fit(method="qr")` gives in statsmodels 0.15.0. Its two methods agree with each
/// other to nine digits on these data.
struct Statsmodels {
    name: &'static str,
    std_errors: &'static [f64],
    p_values: &'static [f64],
    /// The residual standard deviation, R², adjusted R² and F.
    summary: [f64; 4],
    /// For the first row: its leverage, and the ends of its two 95% intervals.
    first_row: [f64; 5],
}

#[rustfmt::skip]
const STATSMODELS: [Statsmodels; 2] = [
    Statsmodels {
        name: "wine",
        std_errors: &[
            1.880417717e1, 2.087365762e-2, 1.137933067e-1, 9.576963016e-2, 7.527319674e-3,
            5.465422518e-1, 8.441492027e-4, 3.780608598e-4, 1.907450803e1, 1.053791014e-1,
            1.003856145e-1, 2.422135880e-2,
        ],
        p_values: &[
            1.707780568e-15, 1.706037817e-3, 1.058004902e-58, 8.175887882e-1, 5.298586891e-27,
            6.509734929e-1, 9.994821212e-6, 4.497912446e-1, 4.044493356e-15, 8.102310964e-11,
            3.440472374e-10, 1.699500195e-15,
        ],
        summary: [7.513568843e-1, 2.818703641e-1, 2.802536171e-1, 1.743441359e2],
        first_row: [2.095916439e-3, 5.495222248e0, 5.630093359e0, 4.088117648e0, 7.037197959e0],
    },
    Statsmodels {
        name: "house-prices",
        std_errors: &[
            2.931484975e6, 1.891842723e3, 3.253677670e3, 4.385408970e0, 4.792236792e-2,
            3.595859103e3, 1.736009513e4, 2.140054554e3, 2.351461175e3, 2.152789189e3,
            4.360319468e0, 7.265913997e1, 3.655591503e0, 3.298581326e1, 1.073472342e4,
            1.313390148e4, 3.447720947e0, 7.326916647e-2,
        ],
        p_values: &[
            2.248541166e-2, 4.460095869e-79, 1.596997898e-36, 4.466373145e-250, 7.291970840e-3,
            6.284985800e-2, 5.007658311e-241, 6.538058401e-133, 3.874277077e-29, 0.000000000e0,
            9.710987291e-13, 1.389077731e-276, 6.030379353e-8, 2.775353779e-69, 0.000000000e0,
            1.005904618e-59, 3.264444946e-10, 1.782434707e-7,
        ],
        summary: [2.012477225e5, 6.997471890e-1, 6.995108242e-1, 2.960454342e3],
        first_row: [4.495459679e-4, 2.005144001e5, 2.172414925e5, -1.856711047e5, 6.034269972e5],
    },
];

#[test]
#[ignore = "needs the reference data in LEASTSQ_DATA"]
fn statistics_agree_with_statsmodels() {
    for Statsmodels { name, std_errors, p_values, summary, first_row } in STATSMODELS {
        let Reference { a, b, .. } = Reference::named(name);
        let fit = LeastSquares::new(&a).regress(&b).unwrap();
        assert_all_close(fit.std_errors(), std_errors, 8.0, name);
        // Far out in the tail, p magnifies an error in t by t².
        assert_all_close(fit.p_values(), p_values, 6.0, name);
        let found =
            [fit.residual_std_dev(), fit.r_squared(), fit.adjusted_r_squared(), fit.f_statistic()];
        assert_all_close(&found, &summary, 8.0, name);

        let row = fit.predict(&a.as_slice()[..a.ncols()], 0.95).unwrap();
        let (mean, single) = (row.confidence, row.prediction);
        let found = [fit.leverage()[0], mean.lower, mean.upper, single.lower, single.upper];
        assert_all_close(&found, &first_row, 8.0, name);
    }
}

#[test]
#[ignore = "needs the reference data in LEASTSQ_DATA"]
fn an_accumulator_finds_the_rank_of_abalone() {
    let problem = Reference::named("abalone");
    let mut sum = Accumulator::new(problem.a.ncols());
    for (row, &y) in problem.a.as_slice().chunks(problem.a.ncols()).zip(&problem.b) {
        sum.push(row, y).unwrap();
    }
    let solution = sum.solve().unwrap();
    assert_eq!(solution.rank, problem.rank);
    assert_digits(&solution.x, &truth(&problem), 12.0, "abalone");
}
