//! faer's building blocks. Like ours, each allocates its result.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting::factor::{lu_in_place, lu_in_place_scratch};
use faer::linalg::lu::partial_pivoting::inverse::{inverse, inverse_scratch};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};

use super::{cholesky, coefficients, householder, par, right_hand_sides, view};
use crate::common::problem::Problem;
use crate::entry::Entry;
use crate::peers::{Block, FAER};

pub fn block(block: Block, problem: &Problem, threads: usize) -> Vec<Entry<'_>> {
    let (a, n, par) = (view(problem).to_owned(), problem.rows, par(threads));
    match block {
        Block::Transpose => vec![Entry::unchecked(FAER, move || Ok(a.transpose().to_owned()))],
        Block::MatVec => products(a, right_hand_sides(problem).to_owned(), par),
        Block::MatMul => products(a.clone(), a, par),
        Block::Cholesky => {
            let mut factor = cholesky(n, par);
            vec![Entry::unchecked(FAER, move || {
                let mut l = a.clone();
                factor(&mut l).map(|()| l)
            })]
        }
        Block::Inverse => vec![inversion(a, par)],
        Block::Qr => {
            let mut factor = householder(n, n, par);
            vec![Entry::unchecked(FAER, move || {
                let (mut qr, mut h) = (a.clone(), coefficients(n, n));
                factor(&mut qr, &mut h);
                Ok((qr, h))
            })]
        }
    }
}

/// The product with the left factor in each layout.
fn products(a: Mat<f64>, b: Mat<f64>, par: Par) -> Vec<Entry<'static>> {
    let entry = |row_major: bool| {
        let (a, b) = (a.clone(), b.clone());
        Entry::unchecked(FAER, move || {
            let a = if row_major { a.transpose() } else { a.as_ref() };
            let mut product = Mat::zeros(a.nrows(), b.ncols());
            matmul(&mut product, Accum::Replace, a, &b, 1.0, par);
            Ok(product)
        })
    };
    vec![entry(false), entry(true)]
}

fn inversion(a: Mat<f64>, par: Par) -> Entry<'static> {
    let n = a.nrows();
    let needed = lu_in_place_scratch::<usize, f64>(n, n, par, Default::default());
    let mut scratch = MemBuffer::new(needed.or(inverse_scratch::<usize, f64>(n, par)));
    let (mut lu, mut forward, mut backward) = (a.clone(), vec![0usize; n], vec![0; n]);
    Entry::unchecked(FAER, move || {
        let stack = MemStack::new(&mut scratch);
        lu.copy_from(&a);
        let (_, rows) =
            lu_in_place(lu.as_mut(), &mut forward, &mut backward, par, stack, Default::default());
        let mut result = Mat::zeros(n, n);
        inverse(result.as_mut(), lu.as_ref(), lu.as_ref(), rows, par, stack);
        Ok(result)
    })
}
