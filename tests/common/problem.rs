//! A matrix with its right-hand side, and ways to make the pair harder.

use std::ops::Range;

use leastsq::{Matrix, least_squares, project};

use super::{
    Field, Oracle, Truth, assert_digits, assert_projected, assert_solved, for_each_layout,
};

/// The model of a straight line through t = 0, 1, 2.
pub fn line() -> Matrix<f64> {
    Matrix::from([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
}

#[derive(Clone, Debug)]
pub struct Problem<T> {
    pub a: Matrix<T>,
    pub b: Vec<T>,
    /// Names the problem in a failure.
    pub name: String,
}

impl<T: Field> Problem<T> {
    pub fn new(a: Matrix<T>, b: impl Into<Vec<T>>) -> Self {
        let name = format!("{}×{}", a.nrows(), a.ncols());
        Self { a, b: b.into(), name }
    }

    /// From rows of A, each with its entry of b.
    pub fn from_rows<const N: usize>(rows: impl IntoIterator<Item = ([T; N], T)>) -> Self {
        let (rows, b): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        Self::new(Matrix::from_fn(rows.len(), N, |i, j| rows[i][j]), b)
    }

    pub fn noting(mut self, note: impl AsRef<str>) -> Self {
        self.name = format!("{}, {}", self.name, note.as_ref());
        self
    }

    pub fn row(&self, i: usize) -> &[T] {
        &self.a.as_slice()[i * self.a.ncols()..][..self.a.ncols()]
    }

    pub fn rows(&self, range: Range<usize>) -> Self {
        self.pick_rows(range.len(), |i| range.start + i).noting(format!("rows {range:?}"))
    }

    /// Repeats the rows, which leaves x* as it was and spares the oracle the long matrix.
    pub fn repeated(&self, times: usize) -> Self {
        let m = self.b.len();
        self.pick_rows(m * times, |i| i % m).noting(format!("repeated {times} times"))
    }

    fn pick_rows(&self, count: usize, source: impl Fn(usize) -> usize) -> Self {
        Self {
            a: Matrix::from_fn(count, self.a.ncols(), |i, j| self.a[(source(i), j)]),
            b: (0..count).map(|i| self.b[source(i)]).collect(),
            name: self.name.clone(),
        }
    }

    pub fn scale_columns(mut self, factor: impl Fn(usize) -> f64) -> Self {
        let (m, n) = self.a.shape();
        self.a = Matrix::from_fn(m, n, |i, j| self.a[(i, j)].times(factor(j)));
        self
    }

    pub fn scale_b(mut self, factor: f64) -> Self {
        self.b.iter_mut().for_each(|b| *b = b.times(factor));
        self
    }

    /// Scales the rows of both A and b.
    pub fn scale_rows(mut self, factor: impl Fn(usize) -> f64) -> Self {
        let (m, n) = self.a.shape();
        self.a = Matrix::from_fn(m, n, |i, j| self.a[(i, j)].times(factor(i)));
        self.b = (0..m).map(|i| self.b[i].times(factor(i))).collect();
        self
    }

    pub fn oracle(&self) -> Oracle {
        Oracle::new(&self.a, &self.b)
    }

    pub fn truth(&self) -> Truth {
        self.oracle().solve()
    }

    /// `least_squares` agrees with the oracle in every layout.
    #[track_caller]
    pub fn assert_solves(&self, digits: f64) {
        self.assert_solves_as(&self.truth(), digits);
    }

    /// It does so too when the rows are repeated.
    #[track_caller]
    pub fn assert_solves_repeated(&self, times: usize, digits: f64) {
        self.repeated(times).assert_solves_as(&self.truth().scaled((times as f64).sqrt()), digits);
    }

    #[track_caller]
    pub fn assert_solves_as(&self, truth: &Truth, digits: f64) {
        for_each_layout(&self.a, |a, layout| {
            let what = format!("{}, {layout}", self.name);
            let solution = least_squares(a, &self.b).expect(&what);
            assert_solved(&solution, truth, digits, &what);
        });
    }

    /// `project` agrees with the oracle in every layout.
    #[track_caller]
    pub fn assert_projects(&self) {
        let oracle = self.oracle();
        let (truth, parts) = (oracle.solve(), oracle.project());
        for_each_layout(&self.a, |a, layout| {
            let what = format!("{}, {layout}", self.name);
            let projection = project(a, &self.b).expect(&what);
            assert_eq!(projection.rank, truth.rank, "{what}: rank");
            assert_digits(&projection.x, &truth, T::DIGITS, &what);
            assert_projected(&projection, &parts, &what);
        });
    }
}
