//! `Accumulator`: rows one at a time, in blocks and from other accumulators.

use leastsq::{Accumulator, Matrix};
use rayon::prelude::*;

use crate::common::statistics::{Baseline, Expected};
use crate::common::{
    Field, NOT_FINITE, Oracle, Problem, Random, assert_accurate, assert_digits, assert_error,
    assert_honest, assert_same_on_any_threads, assert_solved, for_each_layout, for_each_scalar,
};

for_each_scalar!(
    however_the_rows_are_split_and_merged,
    any_shape_and_rank,
    a_row_that_drowns_the_others_shows_in_the_bound
);

fn row_by_row<T: Field>(problem: &Problem<T>) -> Accumulator<T> {
    let mut sum = Accumulator::new(problem.a.ncols());
    for (i, &y) in problem.b.iter().enumerate() {
        sum.push(problem.row(i), y).unwrap();
    }
    sum
}

fn as_a_block<T: Field>(problem: &Problem<T>) -> Accumulator<T> {
    let mut sum = Accumulator::new(problem.a.ncols());
    sum.push_block(&problem.a, &problem.b).unwrap();
    sum
}

/// Cuts the rows at random, feeds each piece either way, and merges the pieces in either order.
fn in_pieces<T: Field>(problem: &Problem<T>, random: &mut Random) -> Accumulator<T> {
    let m = problem.b.len();
    if m < 4 || random.range(0..5) == 0 {
        return if random.pick(&[true, false]) { row_by_row(problem) } else { as_a_block(problem) };
    }
    let cut = random.range(0..=m);
    let mut halves = [0..cut, cut..m].map(|rows| in_pieces(&problem.rows(rows), random));
    halves.rotate_left(random.range(0..2));
    let [mut sum, other] = halves;
    sum.merge(&other).unwrap();
    sum
}

/// The same rows, accumulated in each way, with a name for each.
fn every_way<T: Field>(problem: &Problem<T>) -> [(Accumulator<T>, String); 3] {
    let ways = [
        (row_by_row(problem), "row by row"),
        (as_a_block(problem), "as a block"),
        (in_pieces(problem, &mut Random::new(0)), "in pieces"),
    ];
    ways.map(|(sum, way)| (sum, format!("{}, {way}", problem.name)))
}

#[track_caller]
fn assert_accumulates<T: Field>(problem: &Problem<T>, digits: f64) {
    let truth = problem.truth();
    for (sum, what) in every_way(problem) {
        assert_eq!(sum.rows(), problem.b.len() as u64, "{what}");
        let solution = sum.solve().expect(&what);
        assert_eq!(solution.rank, truth.rank, "{what}");
        assert_accurate(&solution, &truth, digits, &what);
    }
}

fn however_the_rows_are_split_and_merged<T: Field>() {
    let (conditions, spread) =
        if T::SINGLE { ([1.0, 1e2, 3e3], 40) } else { ([1.0, 1e3, 1e6], 900) };
    let mut random = Random::new(1);
    for condition in conditions {
        for shape in [(5, 5), (70, 1), (130, 9), (100, 17), (2100, 4)] {
            let problem = random.problem::<T>(shape, condition, 1.0);
            assert_accumulates(&problem, T::DIGITS);
            assert_accumulates(&random.in_units(problem, spread), T::DIGITS);
        }
    }
}

fn any_shape_and_rank<T: Field>() {
    let mut random = Random::new(2);
    for (shape, rank) in [((300, 7), 4), ((3, 7), 3), ((9, 3), 0), ((0, 3), 0), ((5, 0), 0)] {
        assert_accumulates(&random.deficient::<T>(shape, rank), T::DIGITS.min(12.0));
    }
}

#[test]
fn within_a_digit_of_qr_up_to_condition_1e12() {
    let mut random = Random::new(3);
    for exponent in 7..=12 {
        for residual in [0.0, 1e-6] {
            let problem = random.problem::<f64>((400, 6), 10f64.powi(exponent), residual);
            let truth = problem.truth();
            for (sum, what) in every_way(&problem) {
                let solution = sum.solve().expect(&what);
                assert_eq!(solution.rank, 6, "{what}");
                // At its best, with no residual, Householder QR has the error κε.
                assert_digits(&solution.x, &truth, f64::from(15 - exponent), &what);
                assert_honest(&solution, &truth, &what);
            }
        }
    }
}

#[test]
fn columns_dependent_to_within_their_rounding() {
    let (problem, truth) = Random::new(4).temperatures::<f64>(3000);
    for (sum, what) in every_way(&problem) {
        assert_solved(&sum.solve().unwrap(), &truth, 12.0, &what);
    }
}

#[test]
fn rows_that_grow_or_shrink_along_the_stream_lose_nothing() {
    let problem = Random::new(5).problem::<f64>((1500, 5), 1e3, 1.0);
    for growth in [1e20_f64, 1e-20, 1e250] {
        let grown = problem.clone().scale_rows(|i| growth.powf(i as f64 / 1500.0));
        assert_accumulates(&grown.noting(format!("growing by {growth:e}")), 14.0);
    }
}

#[test]
fn a_column_may_be_zero_for_a_long_time() {
    let mut problem = Random::new(6)
        .problem::<f64>((900, 3), 10.0, 1.0)
        .scale_columns(|j| [1.0, 1e-200, 1e200][j]);
    (0..800).for_each(|i| (problem.a[(i, 1)], problem.a[(i, 2)]) = (0.0, 0.0));
    assert_accumulates(&problem, 14.0);
}

#[test]
fn solve_may_be_called_at_any_point() {
    let problem = Random::new(7).problem::<f64>((140, 4), 1e2, 1.0);
    let mut sum = Accumulator::new(4);
    for (i, &y) in problem.b.iter().enumerate() {
        let seen = problem.rows(0..i);
        assert_solved(&sum.solve().unwrap(), &seen.truth(), 14.0, &seen.name);
        sum.push(problem.row(i), y).unwrap();
    }
}

#[test]
fn blocks_may_have_any_layout() {
    let problem = Random::new(8).problem::<f64>((333, 7), 1e4, 1.0);
    let truth = problem.truth();
    for_each_layout(&problem.a, |a, layout| {
        let mut sum = Accumulator::new(7);
        sum.push_block(a, &problem.b).unwrap();
        assert_solved(&sum.solve().unwrap(), &truth, 14.0, layout);
    });
}

#[test]
fn weights_and_statistics() {
    let mut random = Random::new(9);
    let with_constant = (random.observations((200, 4)), Baseline::Mean);
    let without = (random.problem((200, 4), 1e5, 0.1), Baseline::Zero);
    for (problem, baseline) in [with_constant, without] {
        let plain = Expected::new(&problem.oracle(), &problem.b, &[1.0; 200], baseline);
        every_way(&problem)
            .iter()
            .for_each(|(sum, _)| plain.assert_matches(&sum.regress().unwrap()));

        let (head, weights) = (problem.rows(0..120), random.weights(200));
        let mut sum = Accumulator::new(4);
        sum.push_block_weighted(&head.a, &head.b, &weights[..120]).unwrap();
        (120..200)
            .for_each(|i| sum.push_weighted(problem.row(i), problem.b[i], weights[i]).unwrap());

        let oracle = Oracle::weighted(&problem.a, &problem.b, &weights);
        assert_solved(&sum.solve().unwrap(), &oracle.solve(), 14.0, &problem.name);
        Expected::new(&oracle, &problem.b, &weights, baseline)
            .assert_matches(&sum.regress().unwrap());
    }
}

#[test]
fn fold_and_reduce_work_as_they_are() {
    let once = Random::new(10).problem::<f64>((1000, 4), 1e6, 1.0);
    let sum = (0..1_000_000)
        .into_par_iter()
        .fold(
            || Accumulator::new(4),
            |mut sum, i| {
                sum.push(once.row(i % 1000), once.b[i % 1000]).unwrap();
                sum
            },
        )
        .reduce(
            || Accumulator::new(4),
            |mut sum, other| {
                sum.merge(&other).unwrap();
                sum
            },
        );
    assert_eq!(sum.rows(), 1_000_000);
    assert_solved(&sum.solve().unwrap(), &once.truth().scaled(1000f64.sqrt()), 14.0, &once.name);
}

#[test]
fn a_block_does_not_depend_on_the_threads() {
    let problem = Random::new(11).problem::<f64>((997, 8), 1e11, 1.0).repeated(60);
    assert_same_on_any_threads(&problem.name, || as_a_block(&problem).solve().unwrap());
}

#[test]
fn bad_input_leaves_the_accumulator_as_it_was() {
    // So ill-conditioned a problem shows any trace in the low bits of the sums.
    let problem = Random::new(12).problem::<f64>((3000, 2), 1e11, 1.0);
    let Problem { a, b, .. } = &problem;
    let mut sum = row_by_row(&problem.rows(0..77));
    let mut untouched = sum.clone();

    assert_error!(sum.push(&[1.0], 1.0), Shape { argument: "row" });
    assert_error!(sum.push(&[1.0; 3], 1.0), Shape { argument: "row" });
    assert_error!(sum.push_weighted(&[1e200; 2], 1.0, -1.0), Invalid);
    assert_error!(sum.push_block(&Matrix::zeros(2, 3), &[1.0; 2]), Shape { argument: "a" });
    assert_error!(sum.push_block(a, &b[1..]), Shape { argument: "b" });
    assert_error!(sum.push_block_weighted(a, b, &[1.0]), Shape { argument: "weights" });
    assert_error!(sum.merge(&Accumulator::new(3)), Shape);
    for bad in NOT_FINITE {
        assert_error!(sum.push(&[1e200, bad], 1.0), NotFinite { argument: "row" });
        assert_error!(sum.push(&[1e200; 2], bad), NotFinite { argument: "y" });
        assert!(sum.push_weighted(&[1e200; 2], 1.0, bad).is_err());

        let (mut bad_a, mut bad_b) = (a.clone(), vec![1.0; 3000]);
        (bad_a[(2999, 1)], bad_b[2999]) = (bad, bad);
        assert_error!(sum.push_block(&bad_a, b), NotFinite { argument: "a", row: 2999, col: 1 });
        assert_error!(sum.push_block(a, &bad_b), NotFinite { argument: "b", row: 2999 });
        assert!(sum.push_block_weighted(a, b, &bad_b).is_err());
    }

    let [after, without] = [&mut sum, &mut untouched].map(|sum| {
        sum.push_block(a, b).unwrap();
        format!("{} rows, {:?}", sum.rows(), sum.solve().unwrap())
    });
    assert_eq!(after, without);
}

fn a_row_that_drowns_the_others_shows_in_the_bound<T: Field>() {
    for heavy in (0..70).map(|k| 2f64.powi(k)) {
        let rows = [([heavy, heavy], 3.0 * heavy), ([1.0, 1.25], 3.5), ([1.0, 0.75], 2.5)];
        let problem = Problem::from_rows(rows.map(|(row, y)| (row.map(T::of), T::of(y))));
        for (sum, what) in every_way(&problem) {
            assert_honest(&sum.solve().unwrap(), &problem.truth(), &format!("{what}, {heavy:e}"));
        }
    }
}
