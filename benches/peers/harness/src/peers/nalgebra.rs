//! nalgebra's dynamically sized matrices. Its factorizations consume their matrix and take no
//! workspace, so the copy that they need is an allocation too.

use nalgebra::{ComplexField, DMatrix, DVector};

use super::{Block, NALGEBRA};
use crate::common::problem::Problem;
use crate::entry::Entry;
use crate::field::Field;

const SINGULAR: &str = "the matrix is singular";

/// `QR::solve` refuses a tall matrix, so this applies Qᴴ and solves with R.
pub fn qr<T: Field + ComplexField>(problem: &Problem<T>) -> Entry<'_> {
    let ((a, mut x), n) = (matrices(problem), problem.cols);
    Entry::new(NALGEBRA, move |answer| {
        let qr = a.clone().qr();
        x.as_mut_slice().copy_from_slice(&problem.b);
        qr.q_tr_mul(&mut x);
        if !qr.r().solve_upper_triangular_mut(&mut x.rows_mut(0, n)) {
            return Err(SINGULAR.into());
        }
        answer.record(x.as_slice())
    })
}

/// x = QR⁻ᴴb, where Aᴴ = QR. nalgebra can apply Q only by forming it.
pub fn wide_qr<T: Field + ComplexField>(problem: &Problem<T>) -> Entry<'_> {
    let (a, b) = matrices(problem);
    let adjoint = a.adjoint();
    Entry::new(NALGEBRA, move |answer| {
        let qr = adjoint.clone().qr();
        let y = qr.r().ad_solve_upper_triangular(&b).ok_or(SINGULAR)?;
        answer.record((qr.q() * y).as_slice())
    })
}

pub fn block(block: Block, problem: &Problem) -> Entry<'_> {
    let (a, x) = (matrices(problem).0, DVector::from_column_slice(&problem.b));
    match block {
        Block::Transpose => Entry::unchecked(NALGEBRA, move || Ok(a.transpose())),
        Block::MatVec => Entry::unchecked(NALGEBRA, move || Ok(&a * &x)),
        Block::MatMul => Entry::unchecked(NALGEBRA, move || Ok(&a * &a)),
        Block::Cholesky => {
            Entry::unchecked(NALGEBRA, move || Ok(a.clone().cholesky().ok_or(SINGULAR)?))
        }
        Block::Inverse => {
            Entry::unchecked(NALGEBRA, move || Ok(a.clone().try_inverse().ok_or(SINGULAR)?))
        }
        Block::Qr => Entry::unchecked(NALGEBRA, move || Ok(a.clone().qr())),
    }
}

fn matrices<T: ComplexField>(problem: &Problem<T>) -> (DMatrix<T>, DMatrix<T>) {
    let matrix =
        |data: &[T]| DMatrix::from_column_slice(problem.rows, data.len() / problem.rows, data);
    (matrix(&problem.a), matrix(&problem.b))
}
