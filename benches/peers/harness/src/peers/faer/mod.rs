//! faer, through its low-level calls, which take their workspace and thread count from the caller.

mod blocks;
mod solvers;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::qr::no_pivoting::factor::{
    qr_in_place, qr_in_place_scratch, recommended_block_size,
};
use faer::traits::ComplexField;
use faer::{Mat, MatRef, Par};

pub use self::blocks::block;
pub use self::solvers::{normal, pivoted_qr, qr, wide_qr};
use crate::common::problem::Problem;
use crate::entry::Fallible;

/// The R of A = QR: its columns, down to the diagonal.
pub fn triangle(problem: &Problem) -> Vec<Vec<f64>> {
    let mut factors = view(problem).to_owned();
    householder(problem.rows, problem.cols, Par::Seq)(
        &mut factors,
        &mut coefficients(problem.rows, problem.cols),
    );
    (0..problem.cols).map(|j| factors.col_as_slice(j)[..=j].to_vec()).collect()
}

fn par(threads: usize) -> Par {
    if threads == 1 { Par::Seq } else { Par::rayon(threads) }
}

fn view<T>(problem: &Problem<T>) -> MatRef<'_, T> {
    MatRef::from_column_major_slice(&problem.a, problem.rows, problem.cols)
}

fn right_hand_sides<T>(problem: &Problem<T>) -> MatRef<'_, T> {
    MatRef::from_column_major_slice(&problem.b, problem.rows, problem.b.len() / problem.rows)
}

/// Room for the block reflectors of a tall matrix.
fn coefficients<T: ComplexField>(m: usize, n: usize) -> Mat<T> {
    Mat::zeros(recommended_block_size::<T>(m, n), n)
}

/// A function that overwrites an m×n matrix and its `coefficients` with their QR factorization.
fn householder<T: ComplexField>(
    m: usize,
    n: usize,
    par: Par,
) -> impl FnMut(&mut Mat<T>, &mut Mat<T>) {
    let block = recommended_block_size::<T>(m, n);
    let mut scratch =
        MemBuffer::new(qr_in_place_scratch::<T>(m, n, block, par, Default::default()));
    move |a, h| {
        qr_in_place(a.as_mut(), h.as_mut(), par, MemStack::new(&mut scratch), Default::default());
    }
}

/// A function that overwrites the lower triangle of an n×n matrix with its Cholesky factor.
fn cholesky<T: ComplexField>(n: usize, par: Par) -> impl FnMut(&mut Mat<T>) -> Fallible {
    let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<T>(n, par, Default::default()));
    move |a| {
        let stack = MemStack::new(&mut scratch);
        cholesky_in_place(a.as_mut(), Default::default(), par, stack, Default::default())?;
        Ok(())
    }
}
