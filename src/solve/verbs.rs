//! The calls that solve a [`LeastSquares`].

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use super::options::LeastSquares;
use super::outcome::Outcome;
use super::prepared::Prepared;
use super::small;
use super::solution::{Projection, Solution};
use super::source::{Entries, is_narrow};
use crate::error::{Result, check_shape};
use crate::input::{AsMatrix, AsVector};
use crate::scalar::{Real, Scalar};
use crate::view::MatrixView;

/// `b` as `cols` right-hand sides for a matrix with `rows` rows.
#[inline]
pub fn right_hand_sides<T>(
    b: MatrixView<'_, T>,
    rows: usize,
    cols: usize,
) -> Result<Entries<'_, T>> {
    check_shape("b", b.shape(), (rows, cols)).map(|()| Entries::vectors("b", b))
}

impl<'a, T: Scalar> LeastSquares<'a, T> {
    /// Finds x. See [`least_squares`](crate::least_squares).
    ///
    /// # Errors
    /// As for `least_squares`; also if an option is invalid, the constraints contradict each other,
    /// or a forced method cannot converge.
    #[inline]
    pub fn solve<'b>(&self, b: impl AsVector<'b, Element = T>) -> Result<Solution<T>> {
        let column = b.as_column();
        let b = right_hand_sides(column, self.a.nrows(), 1)?;
        if self.is_plain()
            && let Some(solution) = small::solve(self.a, column)
        {
            return Ok(solution);
        }
        if const { is_narrow::<T>() } {
            self.prepare::<f64>()?.solve(None, &b)
        } else {
            self.prepare::<T::Real>()?.solve(None, &b)
        }
    }

    /// Finds x, Ax and b − Ax. See [`project`](crate::project). Neither part is weighted: with
    /// weights W, it is Wb⊥ that stands at right angles to the columns.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn project<'b>(&self, b: impl AsVector<'b, Element = T>) -> Result<Projection<T>> {
        let b = right_hand_sides(b.as_column(), self.a.nrows(), 1)?;
        if const { is_narrow::<T>() } {
            self.prepare::<f64>()?.project(None, &b)
        } else {
            self.prepare::<T::Real>()?.project(None, &b)
        }
    }

    /// One solution for each column of B. They share the factorization and each read of A.
    ///
    /// ```
    /// let a = [[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]];
    /// let both = leastsq::LeastSquares::new(&a).solve_many(&[[6.0, 1.0], [0.0, 3.0], [0.0, 5.0]])?;
    /// assert_eq!(both[0].x, [5.0, -3.0]);
    /// assert_eq!(both[1].x, [1.0, 2.0]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn solve_many<'b>(&self, b: impl AsMatrix<'b, Element = T>) -> Result<Vec<Solution<T>>> {
        let b = b.as_matrix();
        let b = right_hand_sides(b, self.a.nrows(), b.ncols())?;
        if const { is_narrow::<T>() } {
            self.prepare::<f64>()?.solve_many(&b)
        } else {
            self.prepare::<T::Real>()?.solve_many(&b)
        }
    }

    /// Factors A now, for right-hand sides that come later. Each of them then costs O(mn), except
    /// under bounds, under very heavy rows and for other crates' floats, where it is solved afresh.
    ///
    /// ```
    /// let a = [[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]];
    /// let factored = leastsq::LeastSquares::new(&a).factor()?;
    /// assert_eq!(factored.solve(&[6.0, 0.0, 0.0])?.x, [5.0, -3.0]);
    /// assert_eq!(factored.project(&[6.0, 0.0, 0.0])?.perpendicular, [1.0, -2.0, 1.0]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`solve`](Self::solve), for all that does not depend on b.
    pub fn factor(&self) -> Result<Factored<'a, T>> {
        let stored = if const { is_narrow::<T>() } {
            store(self.prepare::<f64>()?)
        } else {
            store(self.prepare::<T::Real>()?)
        }?;
        Ok(Factored { shape: self.a.shape(), stored })
    }
}

/// A problem whose matrix has been factored. See [`LeastSquares::factor`].
pub struct Factored<'a, T: Scalar> {
    shape: (usize, usize),
    stored: Box<dyn Stored<T> + 'a>,
}

impl<T: Scalar> Factored<'_, T> {
    /// See [`LeastSquares::solve`].
    ///
    /// # Errors
    /// If `b` has the wrong length or is not finite, or x does not fit in the type.
    pub fn solve<'b>(&self, b: impl AsVector<'b, Element = T>) -> Result<Solution<T>> {
        self.stored.solve(right_hand_sides(b.as_column(), self.shape.0, 1)?)
    }

    /// See [`LeastSquares::project`].
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn project<'b>(&self, b: impl AsVector<'b, Element = T>) -> Result<Projection<T>> {
        self.stored.project(right_hand_sides(b.as_column(), self.shape.0, 1)?)
    }
}

impl<T: Scalar> fmt::Debug for Factored<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Factored").field("shape", &self.shape).finish_non_exhaustive()
    }
}

impl<T: Scalar> fmt::Debug for LeastSquares<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LeastSquares").field("shape", &self.a.shape()).finish_non_exhaustive()
    }
}

/// A factor, with its working type hidden.
trait Stored<T: Scalar>: Send + Sync {
    fn solve(&self, b: Entries<'_, T>) -> Result<Solution<T>>;
    fn project(&self, b: Entries<'_, T>) -> Result<Projection<T>>;
}

fn store<'a, T: Scalar, F: Real>(prepared: Prepared<'a, F>) -> Result<Box<dyn Stored<T> + 'a>> {
    let outcome = prepared.factor()?;
    Ok(Box::new((prepared, outcome)))
}

impl<T: Scalar, F: Real> Stored<T> for (Prepared<'_, F>, Outcome<F>) {
    fn solve(&self, b: Entries<'_, T>) -> Result<Solution<T>> {
        self.0.solve(Some(&self.1), &b)
    }

    fn project(&self, b: Entries<'_, T>) -> Result<Projection<T>> {
        self.0.project(Some(&self.1), &b)
    }
}
