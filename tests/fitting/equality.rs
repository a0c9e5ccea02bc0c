//! Holding Cx = d.

use leastsq::{LeastSquares, Matrix};

use crate::common::{
    Field, Problem, Random, assert_accurate, assert_all_close, assert_error, assert_residual_norm,
    for_each_layout, for_each_scalar, line,
};
use crate::conditions;

for_each_scalar!(constraints_keep_every_digit, what_is_left_free_has_the_least_norm);

/// `held` is the pair C, d.
#[track_caller]
fn assert_constrained<T: Field>(problem: &Problem<T>, held: &Problem<T>) {
    let truth = problem.oracle().equality(&held.a, &held.b).solve();
    for_each_layout(&held.a, |c, layout| {
        let what = format!("{} under {}, {layout}", problem.name, held.name);
        let solution = LeastSquares::new(&problem.a).equality(c, &held.b).solve(&problem.b);
        let solution = solution.expect(&what);
        assert_accurate(&solution, &truth, T::DIGITS, &what);
        assert_residual_norm(&solution, &truth, &what);
    });
}

fn constraints_keep_every_digit<T: Field>() {
    let mut random = Random::new(1);
    for &condition in conditions::<T>() {
        for count in [0, 1, 3, 6, 7] {
            let problem = random.problem::<T>((40, 7), condition, 1.0);
            assert_constrained(&problem, &random.problem((count, 7), 10.0, 0.0));
        }
    }
}

#[test]
fn constraints_may_be_nearly_parallel() {
    let mut random = Random::new(2);
    for &condition in conditions::<f64>() {
        let problem = random.problem::<f64>((30, 6), 10.0, 1.0);
        assert_constrained(&problem, &random.problem((3, 6), condition, 0.0));
    }
}

#[test]
fn units_of_unknowns_and_of_constraints_do_not_matter() {
    let mut random = Random::new(3);
    for spread in [10, 100, 300] {
        let (across, down) = (random.units(6, spread), random.units(3, spread));
        let problem = random.problem::<f64>((30, 6), 1e3, 1.0).scale_columns(|j| across[j]);
        let held = random.problem((3, 6), 10.0, 0.0).scale_columns(|j| across[j]);
        assert_constrained(&problem, &held.scale_rows(|i| down[i]));
    }
}

fn what_is_left_free_has_the_least_norm<T: Field>() {
    let mut random = Random::new(4);
    // Two constraints make up the rank of the first two problems, but not of the others.
    for (shape, rank) in [((20, 6), 4), ((4, 6), 4), ((20, 6), 2), ((2, 6), 2), ((0, 6), 0)] {
        assert_constrained(&random.deficient::<T>(shape, rank), &random.deficient((2, 6), 2));
    }
}

#[test]
fn a_constraint_can_settle_the_dummy_variable_trap() {
    let a = [[1.0, 1.0, 0.0], [1.0, 1.0, 0.0], [1.0, 0.0, 1.0], [1.0, 0.0, 1.0]];
    let problem = LeastSquares::new(&a).equality(&[[0.0, 1.0, 1.0]], &[0.0]);
    assert_all_close(
        &problem.solve(&[1.0, 3.0, 5.0, 7.0]).unwrap().x,
        &[4.0, -2.0, 2.0],
        15.0,
        "x",
    );
}

#[test]
fn redundant_constraints_are_harmless() {
    let problem = Random::new(5).problem::<f64>((20, 3), 10.0, 1.0);
    let (first, second) = (([1.0, 1.0, 0.0], 1.0), ([0.0, 1.0, 3.0], 2.0));
    let (sum, nothing) = (([1.0, 2.0, 3.0], 3.0), ([0.0; 3], 0.0));
    assert_constrained(&problem, &Problem::from_rows([first, first, nothing, second, sum]));
}

#[test]
fn contradictory_constraints_are_refused_in_any_units() {
    let a = line();
    let solve = |c: &[[f64; 2]], d: &[f64]| LeastSquares::new(&a).equality(c, d).solve(&[1.0; 3]);
    for unit in [1.0, 1e-200, 1e200] {
        assert_error!(solve(&[[1.0, 1.0], [2.0, 2.0]], &[unit, 2.000001 * unit]), Infeasible);
        assert_error!(solve(&[[1.0, 1.0], [unit, unit]], &[1.0, 3.0 * unit]), Infeasible);
        assert_error!(solve(&[[0.0, 0.0]], &[unit]), Infeasible);
    }
}

#[test]
fn bad_constraints_are_named() {
    let a = line();
    let solve = |c: Matrix<f64>, d: &[f64]| LeastSquares::new(&a).equality(&c, d).solve(&[1.0; 3]);
    assert_error!(solve([[1.0; 3]].into(), &[1.0]), Shape { argument: "c" });
    assert_error!(solve([[1.0; 2]].into(), &[1.0; 2]), Shape { argument: "d" });
    assert_error!(
        solve([[1.0, f64::NAN]].into(), &[1.0]),
        NotFinite { argument: "c", row: 0, col: 1 }
    );
    assert_error!(solve([[1.0; 2]].into(), &[f64::INFINITY]), NotFinite { argument: "d", row: 0 });
}

#[test]
fn a_slack_variable_does_not_depend_on_the_units_of_the_data() {
    for unit in [-900, -66, -50, 0, 50, 900].map(|k| 2f64.powi(k)) {
        let a = [[unit, 0.0], [2.0 * unit, 0.0]];
        let solver = LeastSquares::new(&a).equality(&[[1.0, 1.0]], &[5.0]);
        let solution = solver.solve(&[3.0 * unit, 6.0 * unit]).unwrap();
        assert_eq!((solution.x, solution.rank), (vec![3.0, 2.0], 2), "unit {unit:e}");
    }
}

#[test]
fn constraints_may_force_a_fit_far_beyond_b() {
    let solution =
        LeastSquares::new(&[[1e155]]).equality(&[[1.0]], &[2.0]).solve(&[1e-27]).unwrap();
    assert_eq!((solution.x, solution.residual_norm), (vec![2.0], 2e155));

    let huge = 2f64.powi(570);
    let a = [[1.0, huge], [1.0, 3.0 * huge]];
    let (fixed, bounded) = (
        LeastSquares::new(&a).equality(&[[0.0, 1.0]], &[2.0]),
        LeastSquares::new(&a).bounds(&[f64::NEG_INFINITY, 2.0], &[f64::INFINITY, 3.0]),
    );
    for solver in [fixed, bounded] {
        assert_eq!(solver.solve(&[1.0, 2.0]).unwrap().x, [-4.0 * huge, 2.0]);
    }
}
