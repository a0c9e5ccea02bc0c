//! faer's least-squares solvers.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::householder::apply_block_householder_sequence_on_the_left_in_place_with_conj as apply_q;
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::qr::no_pivoting::solve::{solve_lstsq_in_place, solve_lstsq_in_place_scratch};
use faer::linalg::solvers::SolveLstsq;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::traits::ComplexField;
use faer::traits::math_utils::{one, zero};
use faer::{Accum, Conj, Mat, Par};

use super::{cholesky, coefficients, householder, par, right_hand_sides, view};
use crate::common::problem::Problem;
use crate::entry::Entry;
use crate::field::Field;
use crate::peers::{FAER, UNREFINED};

pub fn qr<T: Field + ComplexField>(problem: &Problem<T>, threads: usize) -> Entry<'_> {
    let (a, b, par) = (view(problem), right_hand_sides(problem), par(threads));
    let (m, n) = a.shape();
    let (mut qr, mut h, mut x) = (a.cloned(), coefficients(m, n), b.cloned());
    let (mut factor, mut scratch) = (householder(m, n, par), reflector_scratch(&h, &x, par));
    Entry::new(FAER, move |answer| {
        qr.copy_from(a);
        x.copy_from(b);
        factor(&mut qr, &mut h);
        let stack = MemStack::new(&mut scratch);
        solve_lstsq_in_place(qr.as_ref(), h.as_ref(), qr.as_ref(), x.as_mut(), par, stack);
        answer.record(x.col_as_slice(0))
    })
}

/// x = QR⁻ᴴb, where Aᴴ = QR, since faer's own solver refuses a wide matrix.
pub fn wide_qr<T: Field + ComplexField>(problem: &Problem<T>, threads: usize) -> Entry<'_> {
    let (a, b, par) = (view(problem).adjoint().to_owned(), right_hand_sides(problem), par(threads));
    let (m, n) = a.shape();
    let (mut qr, mut h, mut x) = (a.clone(), coefficients(m, n), Mat::zeros(m, b.ncols()));
    let (mut factor, mut scratch) = (householder(m, n, par), reflector_scratch(&h, &x, par));
    Entry::new(FAER, move |answer| {
        qr.copy_from(&a);
        x.as_mut().fill(zero());
        x.get_mut(..n, ..).copy_from(b);
        factor(&mut qr, &mut h);
        solve_lower_triangular_in_place(qr.get(..n, ..).adjoint(), x.get_mut(..n, ..), par);
        apply_q(qr.as_ref(), h.as_ref(), Conj::No, x.as_mut(), par, MemStack::new(&mut scratch));
        answer.record(x.col_as_slice(0))
    })
}

/// The normal equations by Cholesky, with no refinement and no checks.
pub fn normal<T: Field + ComplexField>(problem: &Problem<T>, threads: usize) -> Entry<'_> {
    use BlockStructure::{Rectangular, TriangularLower};
    let (a, b, par) = (view(problem), right_hand_sides(problem), par(threads));
    let n = a.ncols();
    let (mut l, mut x, mut factor) = (Mat::zeros(n, n), Mat::zeros(n, b.ncols()), cholesky(n, par));
    Entry::new(UNREFINED, move |answer| {
        triangular::matmul(
            &mut l,
            TriangularLower,
            Accum::Replace,
            a.adjoint(),
            Rectangular,
            a,
            Rectangular,
            one::<T>(),
            par,
        );
        matmul(&mut x, Accum::Replace, a.adjoint(), b, one::<T>(), par);
        factor(&mut l)?;
        solve_lower_triangular_in_place(l.as_ref(), x.as_mut(), par);
        solve_upper_triangular_in_place(l.adjoint(), x.as_mut(), par);
        answer.record(x.col_as_slice(0))
    })
}

/// Judged for its digits alone, so the plain call serves.
pub fn pivoted_qr(problem: &Problem, threads: usize) -> Entry<'_> {
    Entry::new(FAER, move |answer| {
        faer::set_global_parallelism(par(threads));
        let x = view(problem).col_piv_qr().solve_lstsq(right_hand_sides(problem));
        answer.record(x.col_as_slice(0))
    })
}

/// Workspace for applying the reflectors `h` to `x`.
fn reflector_scratch<T: ComplexField>(h: &Mat<T>, x: &Mat<T>, par: Par) -> MemBuffer {
    MemBuffer::new(solve_lstsq_in_place_scratch::<T>(
        x.nrows(),
        h.ncols(),
        h.nrows(),
        x.ncols(),
        par,
    ))
}
