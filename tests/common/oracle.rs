//! The exact answer to a least-squares problem, from its normal equations in big integers.
//!
//! Nothing is rounded until the end, so squaring the condition number does no harm. Of the crate
//! under test this uses only `Matrix`, as a container. Benchmarks include the file by its path.

#[path = "dyadic.rs"]
mod dyadic;

use dyadic::Dyadic;
use leastsq::Matrix;
use num_complex::{Complex, ComplexFloat};

type Vector = Vec<Dyadic>;

/// The minimum-norm solution, with what is needed to measure an error against it.
#[derive(Clone, Debug)]
pub struct Truth {
    pub x: Vec<Complex<f64>>,
    /// What rounding took from `x`. Errors below one rounding cannot be seen without it.
    pub tail: Vec<Complex<f64>>,
    pub rank: usize,
    /// The weighted length of b − Ax.
    pub residual_norm: f64,
    /// log₂ of the length of each weighted column, with its ridge row.
    pub log_lengths: Vec<f64>,
    /// log₂ of the weighted length of b.
    pub log_b: f64,
}

impl Truth {
    pub fn real_x(&self) -> Vec<f64> {
        self.x.iter().map(|x| x.re).collect()
    }

    /// The truth once A and b are both multiplied by `factor`. Repeating the rows k times has the
    /// effect of the factor √k.
    pub fn scaled(&self, factor: f64) -> Self {
        Self {
            residual_norm: self.residual_norm * factor,
            log_lengths: self.log_lengths.iter().map(|length| length + factor.log2()).collect(),
            log_b: self.log_b + factor.log2(),
            ..self.clone()
        }
    }
}

/// Minimises Σ wᵢ|bᵢ − aᵢx|² + Σ λⱼ|xⱼ|² subject to Cx = d.
#[derive(Clone)]
pub struct Oracle {
    cols: usize,
    /// The rows of [A b].
    rows: Vec<Vector>,
    /// [A b]ᴴW[A b].
    gram: Vec<Vector>,
    ridge: Vector,
    /// The rows of [C d].
    constraints: Vec<Vector>,
}

impl Oracle {
    pub fn new<T: ComplexFloat>(a: &Matrix<T>, b: &[T]) -> Self {
        Self::weighted(a, b, &vec![1.0; b.len()])
    }

    pub fn weighted<T: ComplexFloat>(a: &Matrix<T>, b: &[T], weights: &[f64]) -> Self {
        Self::from_rows(a.ncols(), augmented(a, b), weights)
    }

    /// The fit of y by powers of t, which are not rounded.
    pub fn polynomial(t: &[f64], y: &[f64], weights: &[f64], degree: usize) -> Self {
        let row = |(&t, &y)| [powers(t, degree), vec![Dyadic::of::<f64>(y)]].concat();
        Self::from_rows(degree + 1, t.iter().zip(y).map(row).collect(), weights)
    }

    fn from_rows(cols: usize, rows: Vec<Vector>, weights: &[f64]) -> Self {
        let gram = gram(cols + 1, &rows, weights);
        let ridge = vec![Dyadic::default(); cols];
        Self { cols, rows, gram, ridge, constraints: Vec::new() }
    }

    pub fn ridge(mut self, lambdas: &[f64]) -> Self {
        self.ridge = exact(lambdas);
        self
    }

    pub fn equality<T: ComplexFloat>(mut self, c: &Matrix<T>, d: &[T]) -> Self {
        self.constraints.extend(augmented(c, d));
        self
    }

    pub fn solve(&self) -> Truth {
        self.truth(&self.minimum())
    }

    /// The best feasible point among all 3ⁿ ways to hold each unknown at a bound or leave it free.
    /// The minimum must be unique.
    pub fn solve_within(&self, lower: &[f64], upper: &[f64]) -> Truth {
        let mut active_sets = vec![self.constraints.clone()];
        for j in 0..self.cols {
            let free = active_sets.clone();
            for end in [lower[j], upper[j]].into_iter().filter(|end| end.is_finite()) {
                let mut held = vec![Dyadic::default(); self.cols + 1];
                (held[j], held[self.cols]) = (Dyadic::one(), Dyadic::of(end));
                active_sets.extend(free.iter().map(|set| [set, &[held.clone()][..]].concat()));
            }
        }
        let best = active_sets
            .iter()
            .filter_map(|set| self.minimum_subject_to(set))
            .filter(|x| x.is_within(lower, upper))
            .reduce(|x, y| if self.is_better(&x, &y) { x } else { y });
        self.truth(&best.expect("no point is feasible"))
    }

    /// b∥ and b⊥.
    pub fn project(&self) -> [Vec<Complex<f64>>; 2] {
        self.split(&self.minimum())
    }

    /// b∥ and b⊥ to 30 digits, for real problems with κ < 1e5 and too many columns to eliminate
    /// exactly. Each step corrects x by a rounded solve of the exact gradient.
    pub fn project_by_iteration(&self) -> [Vec<Complex<f64>>; 2] {
        let n = self.cols;
        let round = |z: &Dyadic| z.over(&Dyadic::one()).re;
        let mut upper: Vec<Vec<f64>> =
            self.gram[..n].iter().map(|row| row.iter().map(round).collect()).collect();
        for k in 0..n {
            let (done, rest) = upper.split_at_mut(k + 1);
            for row in rest {
                let factor = row[k] / done[k][k];
                (k..n).for_each(|j| row[j] -= factor * done[k][j]);
            }
        }

        let mut x = vec![Dyadic::default(); n];
        for _ in 0..20 {
            let gradient = |row: &Vector| round(&(row[n].clone() - dot(row, &x)));
            let mut step: Vec<f64> = self.gram[..n].iter().map(gradient).collect();
            for k in 0..n {
                step[k] /= upper[k][k];
                (k + 1..n).for_each(|j| step[j] -= upper[k][j] * step[k]);
            }
            for k in (0..n).rev() {
                (k + 1..n).for_each(|j| step[k] -= upper[k][j] / upper[k][k] * step[j]);
            }
            x = x.into_iter().zip(exact(&step)).map(|(x, step)| x + step).collect();
            let largest = x.iter().map(|x| round(x).abs()).fold(0.0, f64::max);
            if step.iter().all(|step| step.abs() < 1e-35 * largest) {
                return self.split(&Fraction { top: x, bottom: Dyadic::one(), pivots: Vec::new() });
            }
        }
        panic!("the problem is too ill-conditioned to iterate on");
    }

    /// uᵀ(AᵀWA)⁻¹v, of which covariances and leverages are made.
    pub fn inverse_form(&self, u: &[f64], v: &[f64]) -> f64 {
        self.exact_inverse_form(&exact(u), &exact(v))
    }

    /// The fitted polynomial at t, and its variance there for unit noise.
    pub fn polynomial_at(&self, t: f64) -> (f64, f64) {
        let (x, row) = (self.minimum(), powers(t, self.cols - 1));
        (dot(&row, &x.top).over(&x.bottom).re, self.exact_inverse_form(&row, &row))
    }

    fn exact_inverse_form(&self, u: &[Dyadic], v: &[Dyadic]) -> f64 {
        let equation = |(row, v): (&Vector, &Dyadic)| with_last(&row[..self.cols], v.clone());
        let y = eliminate(self.gram.iter().zip(v).map(equation).collect());
        let y = y.expect("the data do not determine this combination");
        dot(u, &y.top).over(&y.bottom).re
    }

    fn minimum(&self) -> Fraction {
        self.minimum_subject_to(&self.constraints).expect("the constraints contradict each other")
    }

    /// Solves [G Cᴴ; C 0][x; μ] = [h; d], where Gx = h are the normal equations.
    fn minimum_subject_to(&self, constraints: &[Vector]) -> Option<Fraction> {
        let (n, p) = (self.cols, constraints.len());
        // Adding ‖Cx − d‖² moves no feasible minimum, and leaves G singular only where x is free.
        let mut normal = gram(n + 1, constraints, &vec![1.0; p]);
        for (i, row) in normal[..n].iter_mut().enumerate() {
            row.iter_mut().zip(&self.gram[i]).for_each(|(sum, g)| add_to(sum, g.clone()));
            add_to(&mut row[i], self.ridge[i].clone());
        }
        let stationary = normal[..n].iter().enumerate().map(|(i, row)| {
            let multipliers: Vector = constraints.iter().map(|c| c[i].conj()).collect();
            [&row[..n], &multipliers, &row[n..]].concat()
        });
        let zeros = vec![Dyadic::default(); p];
        let feasible = constraints.iter().map(|c| [&c[..n], &zeros, &c[n..]].concat());

        let mut x = eliminate(stationary.chain(feasible).collect())?;
        x.top.truncate(n);
        x.pivots.retain(|&k| k < n);
        Some(if x.pivots.len() < n { shortest(x, &normal) } else { x })
    }

    /// Σ wᵢ|rᵢ|², times the square of x's denominator.
    fn squares(&self, x: &Fraction) -> Dyadic {
        let z = with_last(&x.top, -x.bottom.clone());
        self.gram.iter().zip(&z).map(|(row, zi)| &zi.conj() * &dot(row, &z)).sum()
    }

    fn is_better(&self, x: &Fraction, y: &Fraction) -> bool {
        let cost = |x: &Fraction, other: &Fraction| {
            let penalty = self.ridge.iter().zip(&x.top).map(|(l, x)| l * &(&x.conj() * x)).sum();
            &(self.squares(x) + penalty) * &(&other.bottom * &other.bottom)
        };
        (cost(x, y) - cost(y, x)).is_negative()
    }

    fn split(&self, x: &Fraction) -> [Vec<Complex<f64>>; 2] {
        let parts = self.rows.iter().map(|row| {
            let fitted = dot(row, &x.top);
            (fitted.over(&x.bottom), (&row[self.cols] * &x.bottom - fitted).over(&x.bottom))
        });
        <(Vec<_>, Vec<_>)>::from_iter(parts).into()
    }

    fn truth(&self, x: &Fraction) -> Truth {
        let n = self.cols;
        let rounded: Vec<_> = x.top.iter().map(|top| top.over(&x.bottom)).collect();
        let tail = |(top, &head): (&Dyadic, &Complex<f64>)| {
            (top.clone() - &Dyadic::of(head) * &x.bottom).over(&x.bottom)
        };
        let log_length = |j: usize| (self.gram[j][j].clone() + self.ridge[j].clone()).log2() / 2.0;
        Truth {
            tail: x.top.iter().zip(&rounded).map(tail).collect(),
            x: rounded,
            rank: x.pivots.len(),
            residual_norm: self.squares(x).sqrt_over(&(&x.bottom * &x.bottom)),
            log_lengths: (0..n).map(log_length).collect(),
            log_b: self.gram[n][n].log2() / 2.0,
        }
    }
}

/// A vector over one positive denominator, with the independent equations that gave it.
struct Fraction {
    top: Vector,
    bottom: Dyadic,
    pivots: Vec<usize>,
}

impl Fraction {
    fn is_within(&self, lower: &[f64], upper: &[f64]) -> bool {
        self.top.iter().zip(lower.iter().zip(upper)).all(|(top, (&lower, &upper))| {
            let excess = |end: f64| top.clone() - &Dyadic::of(end) * &self.bottom;
            (lower.is_infinite() || !excess(lower).is_negative())
                && (upper.is_infinite() || !(-excess(upper)).is_negative())
        })
    }
}

/// Bareiss's fraction-free elimination of an augmented Hermitian system; `None` if inconsistent.
///
/// Every system here is semidefinite block by block, so a zero pivot means a zero row.
fn eliminate(mut system: Vec<Vector>) -> Option<Fraction> {
    let n = system.len();
    let (mut pivots, mut determinant) = (Vec::new(), Dyadic::one());
    for k in 0..n {
        let (done, rest) = system.split_at_mut(k + 1);
        let pivot = &done[k];
        if pivot[k].is_zero() {
            if pivot[n].is_zero() {
                continue;
            }
            return None;
        }
        for (i, row) in (k + 1..).zip(rest) {
            let below = pivot[i].conj();
            for j in i..=n {
                row[j] = (&pivot[k] * &row[j] - &below * &pivot[j]).div_exact(&determinant);
            }
        }
        determinant = pivot[k].clone();
        pivots.push(k);
    }

    let bottom = if determinant.is_negative() { -determinant } else { determinant };
    let mut top = vec![Dyadic::default(); n];
    for &k in pivots.iter().rev() {
        top[k] = (&system[k][n] * &bottom - dot(&system[k], &top)).div_exact(&system[k][k]);
    }
    Some(Fraction { top, bottom, pivots })
}

/// Eᴴ(EEᴴ)⁻¹Ex, the part of x in the span of the independent normal equations E.
fn shortest(x: Fraction, normal: &[Vector]) -> Fraction {
    let n = x.top.len();
    let e: Vec<&[Dyadic]> = x.pivots.iter().map(|&k| &normal[k][..n]).collect();
    let adjoint: Vec<Vector> = (0..n).map(|j| e.iter().map(|e| e[j].conj()).collect()).collect();
    let outer = gram(e.len(), &adjoint, &vec![1.0; n]);
    let system = outer.iter().zip(&e).map(|(row, e)| with_last(row, dot(e, &x.top)));
    let y = eliminate(system.collect()).expect("the equations are independent");
    let top = adjoint.iter().map(|row| dot(row, &y.top)).collect();
    Fraction { top, bottom: &x.bottom * &y.bottom, pivots: x.pivots }
}

/// Σ wᵢ·rowᵢᴴ·rowᵢ.
fn gram(n: usize, rows: &[Vector], weights: &[f64]) -> Vec<Vector> {
    assert_eq!(rows.len(), weights.len());
    let mut sum = vec![vec![Dyadic::default(); n]; n];
    for (row, weight) in rows.iter().zip(exact(weights)) {
        let occupied: Vec<usize> = (0..n).filter(|&j| !row[j].is_zero()).collect();
        for (start, &i) in occupied.iter().enumerate() {
            let left = &row[i].conj() * &weight;
            occupied[start..].iter().for_each(|&j| add_to(&mut sum[i][j], &left * &row[j]));
        }
    }
    let entry = |i: usize, j: usize| if i <= j { sum[i][j].clone() } else { sum[j][i].conj() };
    (0..n).map(|i| (0..n).map(|j| entry(i, j)).collect()).collect()
}

/// Σ uⱼvⱼ over the shorter of the two, so that an augmented row leaves out its last entry.
fn dot(u: &[Dyadic], v: &[Dyadic]) -> Dyadic {
    u.iter().zip(v).map(|(u, v)| u * v).sum()
}

fn add_to(sum: &mut Dyadic, term: Dyadic) {
    *sum = std::mem::take(sum) + term;
}

fn with_last(row: &[Dyadic], last: Dyadic) -> Vector {
    [row, &[last]].concat()
}

fn exact(values: &[f64]) -> Vector {
    values.iter().copied().map(Dyadic::of).collect()
}

fn augmented<T: ComplexFloat>(a: &Matrix<T>, b: &[T]) -> Vec<Vector> {
    assert_eq!(a.nrows(), b.len());
    let row = |i| (0..a.ncols()).map(|j| a[(i, j)]).chain([b[i]]).map(Dyadic::of).collect();
    (0..b.len()).map(row).collect()
}

fn powers(t: f64, degree: usize) -> Vector {
    let next = |power: &Dyadic| Some(power * &Dyadic::of(t));
    std::iter::successors(Some(Dyadic::one()), next).take(degree + 1).collect()
}
