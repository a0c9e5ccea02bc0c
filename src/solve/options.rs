//! The builder: options chain, and their checks run when a verb is called.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::covariance::Whitener;
use super::prepared::Prepared;
use super::problem::{Problem, Settings};
use super::source::{Entries, Source, materialize, per_part};
use crate::error::{Error, Result, check_shape};
use crate::factor::cholesky::check_hermitian;
use crate::input::{AsMatrix, AsVector, check};
use crate::matrix::Matrix;
use crate::method::Method;
use crate::scalar::{Real, Scalar, convert, epsilon, parts};
use crate::view::MatrixView;

/// A least-squares problem with options. They chain, and then one verb solves it:
/// [`solve`](Self::solve), [`project`](Self::project), [`solve_many`](Self::solve_many),
/// [`regress`](Self::regress) or [`factor`](Self::factor).
///
/// Nothing is copied or checked until the verb. Setting an option again replaces it.
///
/// ```
/// use leastsq::{LeastSquares, Method};
///
/// let a = [[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]];
/// let solution = LeastSquares::new(&a).method(Method::Qr).solve(&[6.0, 0.0, 0.0])?;
/// assert_eq!(solution.x, [5.0, -3.0]);
/// # Ok::<(), leastsq::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use = "options do nothing until a verb such as `solve` is called"]
pub struct LeastSquares<'a, T: Scalar> {
    pub(crate) a: MatrixView<'a, T>,
    method: Method,
    refine: bool,
    rank_tolerance: Option<T::Real>,
    weights: Option<MatrixView<'a, T::Real>>,
    covariance: Option<MatrixView<'a, T>>,
    ridge: Option<PerColumn<'a, T::Real>>,
    equality: Option<[MatrixView<'a, T>; 2]>,
    pub(crate) bounds: Option<[PerColumn<'a, T::Real>; 2]>,
}

/// One number for all the columns, or one for each.
#[derive(Clone, Copy)]
pub enum PerColumn<'a, R> {
    All(R),
    Each(MatrixView<'a, R>),
}

impl<R: Real> PerColumn<'_, R> {
    fn values(self, argument: &'static str, cols: usize) -> Result<Vec<R>> {
        match self {
            Self::All(value) => Ok(vec![value; cols]),
            Self::Each(values) => check_shape(argument, values.shape(), (cols, 1))
                .map(|()| values.iter().copied().collect()),
        }
    }
}

impl<'a, T: Scalar> LeastSquares<'a, T> {
    /// The problem of minimising ‖Ax − b‖, with no options.
    #[inline]
    pub fn new(a: impl AsMatrix<'a, Element = T>) -> Self {
        Self {
            a: a.as_matrix(),
            method: Method::Auto,
            refine: true,
            rank_tolerance: None,
            weights: None,
            covariance: None,
            ridge: None,
            equality: None,
            bounds: None,
        }
    }

    /// Forces a factorization. If it cannot converge, the verb gives [`Error::NotConverged`].
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Turns refinement off, or back on. Without it, x is what the factorization alone gives, and
    /// one more pass over A still finds `residual_norm` and `error_bound`.
    pub fn refine(self, refine: bool) -> Self {
        Self { refine, ..self }
    }

    /// Calls a column dependent if it lies within `tolerance` of the span of the others, once all
    /// are scaled to unit length. The default is 64ε.
    ///
    /// ```
    /// let a = [[1.0, 1.0], [1.0, 1.001]];
    /// assert_eq!(leastsq::LeastSquares::new(&a).rank_tolerance(0.01).solve(&[1.0, 2.0])?.rank, 1);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    pub fn rank_tolerance(self, tolerance: T::Real) -> Self {
        Self { rank_tolerance: Some(tolerance), ..self }
    }

    /// Minimises Σ wᵢ|rᵢ|², with one weight for each row. A row of zero weight counts for nothing.
    ///
    /// ```
    /// let mean = leastsq::LeastSquares::new(&[[1.0], [1.0]]).weights(&[3.0, 1.0]).solve(&[0.0, 8.0])?;
    /// assert_eq!(mean.x, [2.0]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    pub fn weights(self, weights: impl AsVector<'a, Element = T::Real>) -> Self {
        Self { weights: Some(weights.as_column()), ..self }
    }

    /// Generalised least squares: minimises rᴴΣ⁻¹r, where Σ is the m×m covariance of the errors
    /// in b. It takes O(m³) time and a copy of A, and cannot be combined with `weights`.
    ///
    /// ```
    /// let sigma = [[2.0, 1.0], [1.0, 4.0]];
    /// let mean = leastsq::LeastSquares::new(&[[1.0], [1.0]]).covariance(&sigma).solve(&[0.0, 8.0])?;
    /// assert_eq!(mean.x, [2.0]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    pub fn covariance(self, covariance: impl AsMatrix<'a, Element = T>) -> Self {
        Self { covariance: Some(covariance.as_matrix()), ..self }
    }

    /// Minimises ‖Ax − b‖² + λ‖x‖².
    ///
    /// ```
    /// let shrunk = leastsq::LeastSquares::new(&[[1.0], [1.0]]).ridge(2.0).solve(&[3.0, 5.0])?;
    /// assert_eq!(shrunk.x, [2.0]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    pub fn ridge(self, lambda: T::Real) -> Self {
        Self { ridge: Some(PerColumn::All(lambda)), ..self }
    }

    /// Minimises ‖Ax − b‖² + Σ λⱼ|xⱼ|². A zero leaves its column, such as an intercept, free.
    ///
    /// ```
    /// let a = [[1.0, -1.0], [1.0, 1.0]];
    /// let line = leastsq::LeastSquares::new(&a).ridge_per_column(&[0.0, 2.0]).solve(&[1.0, 5.0])?;
    /// assert_eq!(line.x, [3.0, 1.0]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    pub fn ridge_per_column(self, lambdas: impl AsVector<'a, Element = T::Real>) -> Self {
        Self { ridge: Some(PerColumn::Each(lambdas.as_column())), ..self }
    }

    /// Holds Cx = d exactly. A constraint may repeat others; one that contradicts them gives
    /// [`Error::Infeasible`].
    ///
    /// ```
    /// let a = leastsq::Matrix::identity(3);
    /// let triangle = leastsq::LeastSquares::new(&a).equality(&[[1.0; 3]], &[180.0]);
    /// let angles = triangle.solve(&[31.0, 61.0, 91.0])?;
    /// assert_eq!(angles.x, [30.0, 60.0, 90.0]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    pub fn equality(
        self,
        c: impl AsMatrix<'a, Element = T>,
        d: impl AsVector<'a, Element = T>,
    ) -> Self {
        Self { equality: Some([c.as_matrix(), d.as_column()]), ..self }
    }

    /// Whether no option is set.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        let is_weighted =
            self.weights.is_some() || self.covariance.is_some() || self.ridge.is_some();
        let is_constrained = self.equality.is_some() || self.bounds.is_some();
        self.method == Method::Auto
            && self.refine
            && self.rank_tolerance.is_none()
            && !is_weighted
            && !is_constrained
    }

    /// Checks the options, and puts the problem in real numbers of the working type `F`.
    #[inline]
    pub(crate) fn prepare<F: Real>(&self) -> Result<Prepared<'a, F>> {
        let settings = Settings {
            method: self.method,
            refine: self.refine,
            ..Settings::new(epsilon::<T::Real>())
        };
        let mut prepared = Prepared {
            problem: Problem::new(Box::new(Entries::operator("a", self.a)), settings),
            correlated: None,
        };
        if let Some(tolerance) = self.rank_tolerance {
            check_non_negative("rank_tolerance", None, tolerance)?;
            prepared.problem.settings.cutoff = convert(tolerance);
        }
        if self.weights.is_some() || self.ridge.is_some() {
            self.add_weighting(&mut prepared.problem)?;
        }
        if let Some([c, d]) = self.equality {
            check("c", c, (c.nrows(), self.a.ncols()))?;
            check("d", d, (c.nrows(), 1))?;
            let (c, d) =
                (materialize(&Entries::operator("c", c))?, materialize(&Entries::vectors("d", d))?);
            let side_by_side = |i, j| if j < c.ncols() { c[(i, j)] } else { d[(i, 0)] };
            prepared.problem.equality =
                Some(Matrix::from_fn(c.nrows(), c.ncols() + 1, side_by_side));
        }
        if let Some([lower, upper]) = self.bounds {
            let ends = lower
                .values("lower", self.a.ncols())?
                .into_iter()
                .zip(upper.values("upper", self.a.ncols())?);
            prepared.problem.bounds =
                ends.enumerate().map(|(j, ends)| checked_range(j, ends)).collect::<Result<_>>()?;
        }
        if let Some(sigma) = self.covariance {
            if self.weights.is_some() {
                return Err(Error::Conflict { first: "weights", second: "covariance" });
            }
            check_shape("covariance", sigma.shape(), (self.a.nrows(), self.a.nrows()))?;
            check_hermitian("covariance", sigma)?;
            let whitener = Whitener::new(
                &Entries::operator("covariance", sigma),
                settings.epsilon,
                parts::<T>(),
            )?;
            let whitened: Box<dyn Source<F>> = Box::new(whitener.whiten(&*prepared.problem.a)?);
            prepared.correlated =
                Some((whitener, core::mem::replace(&mut prepared.problem.a, whitened)));
        }
        Ok(prepared)
    }

    fn add_weighting<F: Real>(&self, problem: &mut Problem<'a, F>) -> Result<()> {
        let (mut weights, mut ridge) = (Vec::new(), Vec::new());
        if let Some(given) = self.weights {
            weights = checked_weights::<T, F>(given, self.a.nrows())?;
        }
        if let Some(given) = self.ridge {
            if let PerColumn::All(lambda) = given {
                check_non_negative("ridge", None, lambda)?;
            }
            let lambdas = given.values("ridge", self.a.ncols())?;
            lambdas
                .iter()
                .enumerate()
                .try_for_each(|(j, &lambda)| check_non_negative("ridge", Some(j), lambda))?;
            ridge = per_part::<T, F>(MatrixView::column(&lambdas));
        }
        problem.weigh(weights, ridge);
        Ok(())
    }
}

impl<'a, T: Real> LeastSquares<'a, T> {
    /// Holds lowerⱼ ≤ xⱼ ≤ upperⱼ. An end may be infinite. Complex numbers have no order, so this
    /// is for real types.
    ///
    /// ```
    /// let a = [[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]];
    /// let (lower, upper) = ([f64::NEG_INFINITY, -1.0], [f64::INFINITY, 1.0]);
    /// let line = leastsq::LeastSquares::new(&a).bounds(&lower, &upper).solve(&[6.0, 0.0, 0.0])?;
    /// assert_eq!(line.x, [3.0, -1.0]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    pub fn bounds(
        self,
        lower: impl AsVector<'a, Element = T>,
        upper: impl AsVector<'a, Element = T>,
    ) -> Self {
        Self { bounds: Some([lower.as_column(), upper.as_column()].map(PerColumn::Each)), ..self }
    }

    /// Holds x ≥ 0: short for [`bounds`](Self::bounds) of zero and infinity.
    ///
    /// ```
    /// let a = [[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]];
    /// assert_eq!(leastsq::LeastSquares::new(&a).non_negative().solve(&[4.0, 2.0, 0.0])?.x, [2.0, 0.0]);
    /// # Ok::<(), leastsq::Error>(())
    /// ```
    pub fn non_negative(self) -> Self {
        Self { bounds: Some([T::zero(), T::infinity()].map(PerColumn::All)), ..self }
    }
}

/// One weight for each real row, from one for each of the user's `rows`.
pub fn checked_weights<T: Scalar, F: Real>(
    weights: MatrixView<'_, T::Real>,
    rows: usize,
) -> Result<Vec<F>> {
    check_shape("weights", weights.shape(), (rows, 1))?;
    let all = per_part::<T, F>(weights);
    if !all.iter().fold(true, |all, &weight| all & (weight >= F::zero()) & (weight < F::infinity()))
    {
        weights
            .iter()
            .enumerate()
            .try_for_each(|(i, &weight)| check_non_negative("weights", Some(i), weight))?;
    }
    Ok(all)
}

#[inline]
pub fn check_non_negative<R: Real>(
    argument: &'static str,
    index: Option<usize>,
    value: R,
) -> Result<()> {
    match index {
        _ if value.is_finite() && value >= R::zero() => Ok(()),
        _ if value.is_finite() => Err(Error::Invalid { argument, index, reason: "is negative" }),
        Some(row) => Err(Error::NotFinite { argument, row, col: 0 }),
        None => Err(Error::Invalid { argument, index, reason: "is NaN or infinite" }),
    }
}

fn checked_range<R: Real, F: Real>(j: usize, (lower, upper): (R, R)) -> Result<[Option<F>; 2]> {
    // Not every crate's float can compare its infinities.
    let (low, high): (f64, f64) = (convert(lower), convert(upper));
    let invalid = |argument, reason| Err(Error::Invalid { argument, index: Some(j), reason });
    if low.is_nan() || low == f64::INFINITY {
        invalid("lower", "is NaN or +∞")
    } else if high.is_nan() || high == f64::NEG_INFINITY {
        invalid("upper", "is NaN or −∞")
    } else if low.is_finite() && high.is_finite() && lower > upper {
        invalid("lower", "is above its upper bound")
    } else {
        Ok([low.is_finite().then(|| convert(lower)), high.is_finite().then(|| convert(upper))])
    }
}
