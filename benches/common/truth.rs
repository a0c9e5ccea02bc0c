//! The right answer to a problem too large for rational arithmetic, and the digits of any other.

use twofloat::TwoFloat;

use super::problem::{Problem, add_scaled, dot};

/// A correction this small no longer shows in sixteen digits.
const SETTLED: f64 = 1e-18;
/// Each step gains about −log₁₀(κε) digits, so this many serve up to κ = 1e14.
const MAX_STEPS: usize = 12;

/// Finds the R of A = QR to working precision: its columns, down to the diagonal.
pub type Triangle = fn(&Problem) -> Vec<Vec<f64>>;

/// The exact solution x*, rounded once, and the lengths d of A's columns.
pub struct Truth {
    x: Vec<f64>,
    lengths: Vec<f64>,
}

impl Truth {
    pub fn known(problem: &Problem, x: Vec<f64>) -> Self {
        let lengths = problem.columns().map(|a| dot(a, a).sqrt()).collect();
        Self { x, lengths }
    }

    /// Solves a problem of full rank, for its first right-hand side.
    pub fn refined(problem: &Problem, triangle: Triangle) -> Self {
        let zeros = vec![0.0; problem.cols];
        let x = if problem.rows >= problem.cols {
            refine(problem, &zeros, triangle).0
        } else {
            // The shortest solution is Aᵀy, where AAᵀy = b.
            let (_, residual) = refine(&problem.transposed(zeros), &problem.b, triangle);
            residual.into_iter().map(|r| -r).collect()
        };
        Self::known(problem, x.iter().map(TwoFloat::hi).collect())
    }

    /// −log₁₀ of max dⱼ|xⱼ − x*ⱼ| / max dⱼ|x*ⱼ|, held between 0 and 16.
    pub fn digits(&self, x: &[f64]) -> f64 {
        let error = self.norm(self.x.iter().enumerate().map(|(j, exact)| x[j] - exact));
        let digits = (self.norm(self.x.iter().copied()) / error).log10();
        if digits > 0.0 { digits.min(16.0) } else { 0.0 }
    }

    /// `total_cmp`, unlike `max`, does not hide a NaN.
    fn norm(&self, x: impl Iterator<Item = f64>) -> f64 {
        let scaled = x.zip(&self.lengths).map(|(x, d)| (x * d).abs());
        scaled.max_by(f64::total_cmp).unwrap_or(0.0)
    }
}

/// Solves AᵀAx = Aᵀb + c in doubled precision, and returns x and b − Ax.
fn refine(problem: &Problem, c: &[f64], triangle: Triangle) -> (Vec<TwoFloat>, Vec<TwoFloat>) {
    let r = triangle(problem);
    let mut x = vec![TwoFloat::from(0.0); problem.cols];
    let b = &problem.b[..problem.rows];
    let mut residual: Vec<_> = b.iter().map(|&b| TwoFloat::from(b)).collect();
    for _ in 0..MAX_STEPS {
        let gradient = problem.columns().zip(c).map(|(a, &c)| {
            let terms = residual.iter().zip(a).map(|(r, a)| r * a);
            terms.fold(TwoFloat::from(c), |sum, term| sum + term).hi()
        });
        let step = solve_seminormal(&r, gradient.collect());
        let size: f64 = x.iter().map(|x| x.hi().powi(2)).sum();
        if dot(&step, &step) <= SETTLED * SETTLED * size {
            return (x, residual);
        }
        for ((x, step), a) in x.iter_mut().zip(step).zip(problem.columns()) {
            *x += step;
            for (r, &a) in residual.iter_mut().zip(a) {
                *r -= TwoFloat::new_mul(a, step);
            }
        }
    }
    panic!("the exact solution is out of reach: the problem is too close to singular");
}

/// Solves RᵀRx = g.
fn solve_seminormal(r: &[Vec<f64>], mut g: Vec<f64>) -> Vec<f64> {
    for (j, column) in r.iter().enumerate() {
        g[j] = (g[j] - dot(&column[..j], &g)) / column[j];
    }
    for (j, column) in r.iter().enumerate().rev() {
        g[j] /= column[j];
        let x = g[j];
        add_scaled(&mut g[..j], -x, column);
    }
    g
}
