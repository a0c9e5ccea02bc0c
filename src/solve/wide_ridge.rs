//! (AᵀA + Λ)⁻¹ for a wide A, from an m×m factor instead of an n×n one.
//!
//! Split A into Z, its penalised columns times Λ^−½, and E, its free ones. With K = ZZᵀ + I, the
//! step (p, e) for the gradient (g, h) follows from eliminating u = Zp + Ee:
//!
//! ```text
//! EᵀK⁻¹E·e = h − EᵀK⁻¹Zg      u = K⁻¹(Zg + Ee)      p = g − Zᵀu
//! ```

use alloc::vec::Vec;

use super::quality::Factor;
use crate::factor::{cholesky, triangular};
use crate::kernel::{Doubled, Part, Sign, add_matvec, add_product, dot};
use crate::matrix::Matrix;
use crate::scalar::{Real, convert};

pub struct WideRidge<F> {
    /// Zᵀ, with a row of zeros for each free column.
    z_t: Matrix<F>,
    /// Λ^−½, or zero for a free column.
    scales: Vec<F>,
    free: Vec<usize>,
    /// [R | R⁻ᵀE], where RᵀR = K.
    k: Matrix<F>,
    /// The Cholesky factor of EᵀK⁻¹E.
    schur: Matrix<F>,
}

impl<F: Real> WideRidge<F> {
    /// From Aᵀ and the roots of Λ. `None` if the free columns are not independent.
    pub fn new(mut z_t: Matrix<F>, roots: &[F]) -> Option<Self> {
        let (n, m) = z_t.shape();
        let free: Vec<usize> = (0..n).filter(|&j| roots[j].is_zero()).collect();
        if free.len() > m {
            return None;
        }
        let mut k = Matrix::from_fn(m, m + free.len(), |i, j| match j.checked_sub(m) {
            Some(j) => z_t[(free[j], i)],
            None if i == j => F::one(),
            None => F::zero(),
        });
        let scale = |&root: &F| if root.is_zero() { root } else { root.recip() };
        let scales: Vec<F> = roots.iter().map(scale).collect();
        for (j, &scale) in scales.iter().enumerate() {
            z_t.row_mut(j).iter_mut().for_each(|entry| *entry = *entry * scale);
        }
        add_product(k.view_mut().block(.., ..m), Part::Upper, Sign::Plus, z_t.t(), z_t.view());
        cholesky::factor(k.view_mut()).ok()?;
        let mut schur = k.block(.., m..).t() * k.block(.., m..);
        cholesky::factor(schur.view_mut()).ok()?;
        Some(Self { z_t, scales, free, k, schur })
    }

    /// A bound on ‖Z‖. The last formula cancels by the square of it.
    pub fn cancellation(&self) -> f64 {
        convert(dot(self.z_t.as_slice(), self.z_t.as_slice()).sqrt())
    }
}

impl<F: Real> Factor<F> for WideRidge<F> {
    fn correct(&self, g: &mut [Doubled<F>]) -> f64 {
        let m = self.k.nrows();
        let (r, free_columns) = (self.k.block(.., ..m), self.k.block(.., m..));
        let mut p: Vec<F> = g.iter().zip(&self.scales).map(|(g, &scale)| g.high * scale).collect();
        let mut e: Vec<F> = self.free.iter().map(|&j| g[j].high).collect();
        let mut u = self.z_t.t() * &p;
        triangular::solve_adjoint(r, &mut u);
        add_matvec(&mut e, Sign::Minus, free_columns.t(), &u);
        triangular::solve_adjoint(self.schur.view(), &mut e);
        triangular::solve(self.schur.view(), &mut e);
        add_matvec(&mut u, Sign::Plus, free_columns, &e);
        triangular::solve(r, &mut u);
        add_matvec(&mut p, Sign::Minus, self.z_t.view(), &u);

        g.iter_mut()
            .zip(&p)
            .zip(&self.scales)
            .for_each(|((g, &p), &scale)| *g = (p * scale).into());
        self.free.iter().zip(e).for_each(|(&j, e)| g[j] = e.into());
        convert((dot(&u, &u) + dot(&p, &p)).sqrt())
    }
}
