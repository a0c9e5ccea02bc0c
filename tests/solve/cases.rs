//! Small inputs of the kinds that break least-squares libraries, with their known answers.

use leastsq::{Matrix, least_squares, project};

use crate::common::{C64, Field, Problem, Truth, assert_all_close, assert_close, line};

/// The oracle's answer, once it is seen to be the known one. This also tests the oracle.
#[track_caller]
fn known<T: Field>(problem: &Problem<T>, x: &[f64], rank: usize) -> Truth {
    let truth = problem.truth();
    assert_eq!((truth.x.len(), truth.rank), (x.len(), rank), "the oracle is wrong");
    for (found, known) in truth.x.iter().zip(x) {
        assert!((found - known).norm() <= 1e-15 * known.abs(), "the oracle is wrong: {found}");
    }
    truth
}

#[track_caller]
fn assert_answer<T: Field>(problem: &Problem<T>, x: &[f64], rank: usize) {
    problem.assert_solves_as(&known(problem, x, rank), T::DIGITS);
    problem.assert_projects();
}

#[track_caller]
fn assert_squared_residual(problem: &Problem<f64>, squares: f64) {
    let found = least_squares(&problem.a, &problem.b).unwrap().residual_norm;
    assert_close(found, squares.sqrt(), 15.0, "‖b⊥‖");
}

fn small<T: Field, const M: usize, const N: usize>(a: [[T; N]; M], b: [T; M]) -> Problem<T> {
    Problem::new(Matrix::from(a), b)
}

/// One row for each whole number k of the range.
fn series<T: Field, const N: usize>(
    range: impl Iterator<Item = u32>,
    row: impl Fn(f64) -> ([T; N], T),
) -> Problem<T> {
    Problem::from_rows(range.map(f64::from).map(row))
}

#[test]
fn a_plain_tall_system() {
    let problem = Problem::new(line(), [1.0, 2.0, 4.0]);
    assert_answer(&problem, &[5.0 / 6.0, 1.5], 2);
    assert_squared_residual(&problem, 1.0 / 6.0);
}

#[test]
fn arguments_may_be_arrays_slices_or_vecs() {
    let (rows, b) = ([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]], [6.0, 0.0, 0.0]);
    let (a, row_vec, b_vec) = (line(), rows.to_vec(), b.to_vec());
    let answers = [
        least_squares(&a, &b),
        least_squares(a.view(), &b[..]),
        least_squares(&rows, &b_vec),
        least_squares(&rows[..], &b),
        least_squares(&row_vec, &b),
    ];
    answers.into_iter().for_each(|answer| assert_eq!(answer.unwrap().x, [5.0, -3.0]));
}

#[test]
fn timestamps_as_a_regressor() {
    let minutes = series(0..=9, |k| ([1.0, 1.7e9 + 60.0 * k], 5.0 + 30.0 * k));
    assert_answer(&minutes, &[-849_999_995.0, 0.5], 2);
    let seconds = series(0..=4, |k| ([1.0, 1.8e9 + k], 2.0 * k + 1.0));
    assert_answer(&seconds, &[-3_599_999_999.0, 2.0], 2);
}

#[test]
fn a_column_in_huge_or_tiny_units() {
    for unit in [60, -60, 900, -900].map(|exponent| 2f64.powi(exponent)) {
        assert_answer(&series(1..=4, |k| ([1.0, k * unit], 3.0 + k)), &[3.0, 1.0 / unit], 2);
    }
}

#[test]
fn an_ordinary_cubic() {
    let row = |t: f64| ([1.0, t, t * t, t * t * t], 2.0 + t + t * t + t * t * t);
    assert_answer(&series((0..=1000).step_by(100), row), &[2.0, 1.0, 1.0, 1.0], 4);
}

#[test]
fn single_precision_with_many_rows() {
    let pair = Problem::from_rows([1.0_f32, -1.0].map(|s| ([1.0, s / 64.0], 2.0 + s)));
    assert_answer(&pair, &[2.0, 64.0], 2);
    pair.assert_solves_repeated(1 << 19, 6.5);
}

#[test]
fn the_dummy_variable_trap() {
    let (first, second) = ([1.0, 1.0, 0.0], [1.0, 0.0, 1.0]);
    let problem = small([first, first, second, second], [1.0, 3.0, 5.0, 7.0]);
    assert_answer(&problem, &[8.0 / 3.0, -2.0 / 3.0, 10.0 / 3.0], 2);
}

#[test]
fn one_heavy_row() {
    let heavy = 2f64.powi(60);
    let mut rows = [([heavy, heavy], 3.0 * heavy), ([0.0, 1.0], 1.0), ([0.0, 1.0], 3.0)];
    for _ in 0..3 {
        let problem = Problem::from_rows(rows);
        known(&problem, &[1.0, 2.0], 2);
        let solution = least_squares(&problem.a, &problem.b).unwrap();
        assert_eq!(solution.rank, 2);
        assert_all_close(&solution.x, &[1.0, 2.0], 14.0, "x");
        rows.rotate_right(1);
    }
}

#[test]
fn one_row_of_rounding_noise() {
    let with_last_row = |last| {
        let a = [[-1.0, -2.0, -3.0], [1.0, -2.0, -1.0], [-1.0, 2.0, 1.0], [1.0, 2.0, 3.0], last];
        small(a, [-3.0, -1.0, 1.0, 3.0, 1.0])
    };
    let truth = known(&with_last_row([0.0; 3]), &[1.0 / 3.0, 1.0 / 3.0, 2.0 / 3.0], 2);
    with_last_row([1e-17, 2e-17, -3e-17]).assert_solves_as(&truth, 14.0);
}

#[test]
fn all_entries_equal() {
    for (m, n) in (1..=30).flat_map(|m| (1..=30).map(move |n| (m, n))) {
        let b: Vec<f64> = (1..=m).map(|i| i as f64).collect();
        let problem = Problem::new(Matrix::from_fn(m, n, |_, _| 1.0), b);
        let share = (m + 1) as f64 / (2 * n) as f64;
        problem.assert_solves_as(&known(&problem, &vec![share; n], 1), 14.0);
    }
}

#[test]
fn entries_whose_squares_underflow() {
    assert_answer(
        &small([[1.0_f32, 1e-22], [1e-22, 1.0], [0.0; 2]], [2.0, 3.0, 4.0]),
        &[2.0, 3.0],
        2,
    );
    assert_answer(
        &small([[1.0, 1e-170], [1e-170, 1.0], [0.0; 2]], [2.0, 3.0, 4.0]),
        &[2.0, 3.0],
        2,
    );
}

#[test]
fn wide() {
    assert_answer(&small([[1.0, 1.0, 0.0], [0.0, 1.0, 1.0]], [3.0, 3.0]), &[1.0, 2.0, 1.0], 2);
}

#[test]
fn square_and_singular() {
    assert_answer(&small([[1.0, 2.0], [2.0, 4.0]], [1.0, 7.0]), &[0.6, 1.2], 1);
}

#[test]
fn a_zero_column() {
    assert_answer(&small([[0.0, 1.0], [0.0, 2.0], [0.0, 2.0]], [3.0, 3.0, 0.0]), &[0.0, 1.0], 1);
}

#[test]
fn the_residual_of_a_deficient_system() {
    let problem = small([[1.0, 1.0], [2.0, 2.0], [3.0, 3.0]], [1.0, 0.0, 2.0]);
    assert_answer(&problem, &[0.25, 0.25], 1);
    assert_squared_residual(&problem, 1.5);
}

#[test]
fn normal_equations_that_round_to_singular() {
    let d = 2f64.powi(-30);
    assert_answer(&small([[1.0, 1.0], [d, 0.0], [0.0, d]], [2.0, d, d]), &[1.0, 1.0], 2);
}

#[test]
fn squares_that_overflow_or_underflow() {
    for c in [600, -600].map(|exponent| 2f64.powi(exponent)) {
        let problem = small([[3.0 * c], [4.0 * c]], [7.0 * c, c]);
        assert_answer(&problem, &[1.0], 1);
        assert_eq!(project(&problem.a, &problem.b).unwrap().perpendicular, [4.0 * c, -3.0 * c]);
    }
}

#[test]
fn no_rows() {
    let solution = least_squares(&Matrix::<f64>::zeros(0, 2), &[]).unwrap();
    assert_eq!((solution.x, solution.rank, solution.residual_norm), (vec![0.0; 2], 0, 0.0));
}

#[test]
fn no_columns_or_only_zeros() {
    for n in [0, 2, 5] {
        let problem = Problem::new(Matrix::zeros(3, n), [1.0, 2.0, 2.0]);
        let projection = project(&problem.a, &problem.b).unwrap();
        assert_eq!((projection.x, projection.rank), (vec![0.0; n], 0));
        assert_eq!(projection.parallel, [0.0; 3]);
        assert_eq!(projection.perpendicular, problem.b);
        assert_squared_residual(&problem, 9.0);
    }
}

#[test]
fn nothing_of_b_lies_in_the_span() {
    assert_answer(&Problem::new(line(), [0.0; 3]), &[0.0, 0.0], 2);
    assert_answer(&Problem::new(line(), [1.0, -2.0, 1.0]), &[0.0, 0.0], 2);
}

#[test]
fn one_very_tall_column() {
    let pair = small([[1.0], [1.0]], [0.0, 2.0]);
    assert_answer(&pair, &[1.0], 1);
    pair.assert_solves_repeated(500_000, 15.0);
}

#[test]
fn complex_needs_the_conjugate() {
    assert_answer(&small([[C64::ONE], [C64::I]], [C64::ONE, C64::ZERO]), &[0.5], 1);
}
