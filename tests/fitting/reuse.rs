//! Many right-hand sides, at once or one after another.

use leastsq::{LeastSquares, Matrix, MatrixView};

use crate::common::layout::by_columns;
use crate::common::{
    Field, Oracle, Problem, Random, assert_all_close, assert_error, assert_projected,
    assert_same_on_any_threads, assert_solved, for_each_layout, for_each_scalar, line,
};

for_each_scalar!(each_column_is_solved_as_if_alone, a_factored_problem_solves_and_projects_again);

/// One problem for each route through the solver.
fn problems<T: Field>(random: &mut Random) -> [Problem<T>; 5] {
    [
        random.problem((50, 6), 10.0, 1.0),
        random.problem((50, 6), if T::SINGLE { 3e3 } else { 1e10 }, 1.0),
        random.problem((4, 9), 10.0, 0.0),
        random.deficient((20, 6), 4),
        random.deficient((0, 2), 0),
    ]
}

fn each_column_is_solved_as_if_alone<T: Field>() {
    let mut random = Random::new(1);
    for Problem { a, name, .. } in problems::<T>(&mut random) {
        for count in [0, 1, 3, 17] {
            // Right-hand sides of any size, and of none, must not borrow each other's scale.
            let (mut sizes, m) = (random.units(count + 2, 50), a.nrows());
            sizes[1] = 0.0;
            let columns: Vec<Vec<T>> = (0..count)
                .map(|k| random.vector::<T>(m).iter().map(|b| b.times(sizes[k])).collect())
                .collect();
            let truths: Vec<_> = columns.iter().map(|b| Oracle::new(&a, b).solve()).collect();
            for_each_layout(&Matrix::from_fn(m, count, |i, k| columns[k][i]), |bs, layout| {
                let solutions = LeastSquares::new(&a).solve_many(bs).expect(&name);
                assert_eq!(solutions.len(), count);
                for (k, (solution, truth)) in solutions.iter().zip(&truths).enumerate() {
                    assert_solved(solution, truth, T::DIGITS, &format!("{name}, b{k}, {layout}"));
                }
            });
        }
    }
}

#[test]
fn a_and_b_may_have_different_layouts() {
    let columns = by_columns(&line());
    let a = MatrixView::col_major(&columns, 3, 2).unwrap();
    let solutions = LeastSquares::new(a).solve_many(&[[1.0, 2.0], [2.0, 4.0], [4.0, 8.0]]).unwrap();
    assert_all_close(&solutions[0].x, &[5.0 / 6.0, 1.5], 15.0, "x for b");
    assert_all_close(&solutions[1].x, &[5.0 / 3.0, 3.0], 15.0, "x for 2b");
}

fn a_factored_problem_solves_and_projects_again<T: Field>() {
    let mut random = Random::new(2);
    for Problem { a, b, name } in problems::<T>(&mut random) {
        let problem = LeastSquares::new(&a);
        let factored = problem.factor().expect(&name);
        let huge = b.iter().map(|b| b.times(if T::SINGLE { 1e25 } else { 1e250 })).collect();
        for b in [random.vector(b.len()), huge, b] {
            let oracle = Oracle::new(&a, &b);
            assert_solved(&factored.solve(&b).unwrap(), &oracle.solve(), T::DIGITS, &name);
            assert_projected(&factored.project(&b).unwrap(), &oracle.project(), &name);
        }
    }
}

#[test]
fn many_solutions_do_not_depend_on_the_threads() {
    let mut random = Random::new(3);
    let (a, bs) = (random.matrix::<f64>(30_000, 8), random.matrix::<f64>(30_000, 5));
    assert_same_on_any_threads("solve_many", || LeastSquares::new(&a).solve_many(&bs).unwrap());
}

#[test]
fn bad_right_hand_sides_are_placed() {
    let a = line();
    let problem = LeastSquares::new(&a);
    assert_error!(problem.solve_many(&[[1.0, 2.0]; 4]), Shape { found: (4, 2) });
    let bs = [[1.0, 1.0], [1.0, 1.0], [1.0, f64::NAN]];
    assert_error!(problem.solve_many(&bs), NotFinite { row: 2, col: 1 });

    let factored = problem.factor().unwrap();
    assert_error!(factored.solve(&[1.0; 2]), Shape { argument: "b" });
    assert_error!(factored.project(&[1.0, f64::NAN, 1.0]), NotFinite { argument: "b", row: 1 });
}

#[test]
fn a_bad_matrix_is_found_when_it_is_factored() {
    let mut a = line();
    a[(2, 1)] = f64::INFINITY;
    assert_error!(LeastSquares::new(&a).factor(), NotFinite { argument: "a", row: 2, col: 1 });
}
