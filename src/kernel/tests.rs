//! Every kernel against exact arithmetic, at every SIMD level that this machine has.
//!
//! Kernels in working precision get small integers, whose sums are exact in any order, so they
//! must agree to the bit. Those in doubled precision get full mantissas, and big integers judge.

use alloc::vec::Vec;
use alloc::{format, vec};

use fearless_simd::Level;
use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::doubled::{Doubled, Tripled};
use super::panel::Panel;
use super::product::{Part, Sign};
use super::simd::{Lane, MOST_LANES, level};
use super::sweep::Precision;
use super::tuning::{
    PACKED_BYTES, PACKED_ROWS, PANEL_MAX_ROWS, PRODUCT_DEPTH, READ_WORK, THREAD_WORK, TILE_ROWS,
};
use super::{copy, gram, matvec, product, sweep};
use crate::matrix::Matrix;
use crate::scalar::{Real, convert};
use crate::view::{MatrixView, ViewMut};

const EPSILON: f64 = f64::EPSILON;
/// Either side of each vector's length, and of the multiples of it that tiles use.
const SIZES: [usize; 22] =
    [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 25, 31, 32, 33, 48, 49, 63, 64, 65, 97];

fn levels() -> Vec<Level> {
    let best = level();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
        best.as_avx512().map(Level::Avx512),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [Some(best)];
    levels.into_iter().flatten().collect()
}

/// A build for a newer processor would send the lower levels to the higher one's code.
#[test]
#[cfg(not(target_feature = "avx2"))]
fn the_lowest_level_runs_its_own_code() {
    fn lanes_of<S: fearless_simd::Simd>(_: S) -> usize {
        super::simd::lanes::<S, f64>()
    }
    assert_eq!(super::simd::dispatch!(levels()[0], simd => lanes_of(simd)), 2);
}

fn pairs<A: Copy, B: Copy>(left: &[A], right: &[B]) -> Vec<(A, B)> {
    left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b))).collect()
}

fn around(size: usize) -> [usize; 3] {
    [size - 1, size, size + 1]
}

fn rng() -> StdRng {
    StdRng::seed_from_u64(1)
}

/// Three threads split work unevenly, whatever the machine has.
fn on_three_threads(work: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(work);
}

fn integers(rng: &mut StdRng, rows: usize, cols: usize) -> Matrix<f64> {
    Matrix::from_fn(rows, cols, |_, _| rng.random_range(-9..=9).into())
}

/// C ± AB by the definition.
fn sum_of_products(c: &Matrix<f64>, sign: Sign, a: &Matrix<f64>, b: &Matrix<f64>) -> Matrix<f64> {
    let unit = if sign == Sign::Plus { 1.0 } else { -1.0 };
    Matrix::from_fn(c.nrows(), c.ncols(), |i, j| {
        c[(i, j)] + unit * (0..a.ncols()).map(|p| a[(i, p)] * b[(p, j)]).sum::<f64>()
    })
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    RowMajor,
    /// Column-major, with nothing between the columns.
    Packed,
    ColMajor,
    RowsReversed,
    ColsReversed,
    NoUnitStride,
}

const LAYOUTS: [Layout; 6] = [
    Layout::RowMajor,
    Layout::ColMajor,
    Layout::Packed,
    Layout::RowsReversed,
    Layout::ColsReversed,
    Layout::NoUnitStride,
];

/// An input with NaN between its entries, so that a stray read spoils the result.
struct Input<E> {
    data: Vec<E>,
    shape: (usize, usize),
    strides: (isize, isize),
}

impl<E: Real> Input<E> {
    fn new(a: &Matrix<f64>, layout: Layout) -> Self {
        let (rows, cols) = a.shape();
        let (height, width) = (rows as isize + 1, cols as isize + 1);
        let strides = match layout {
            Layout::RowMajor => (width, 1),
            Layout::ColMajor => (1, height),
            Layout::Packed => (1, rows as isize),
            Layout::RowsReversed => (-width, 1),
            Layout::ColsReversed => (1, -height),
            Layout::NoUnitStride => (2 * width, -2),
        };
        let offset = |k: usize, count: usize, stride: isize| {
            stride.unsigned_abs() * if stride < 0 { count - 1 - k } else { k }
        };
        let mut data = vec![E::nan(); 2 * (rows + 1) * (cols + 1)];
        for i in 0..rows {
            for j in 0..cols {
                data[offset(i, rows, strides.0) + offset(j, cols, strides.1)] = convert(a[(i, j)]);
            }
        }
        Self { data, shape: (rows, cols), strides }
    }

    fn view(&self) -> MatrixView<'_, E> {
        let ((rows, cols), (down, across)) = (self.shape, self.strides);
        MatrixView::strided(&self.data, rows, cols, down, across).unwrap()
    }
}

/// Checks that `kernel` turns the wanted `part` of `before` into `after`, and writes nothing
/// in a border around it.
fn assert_updates<E: Real>(
    (before, after): (&Matrix<f64>, &Matrix<f64>),
    part: Part,
    case: &str,
    kernel: impl Fn(Level, ViewMut<'_, E>),
) {
    const BORDER: f64 = 0.5;
    let (rows, cols) = before.shape();
    let framed = |a: &Matrix<f64>| {
        Matrix::<E>::from_fn(rows + 2, cols + 2, |i, j| {
            convert(*a.get(i.wrapping_sub(1), j.wrapping_sub(1)).unwrap_or(&BORDER))
        })
    };
    let (before, after) = (framed(before), framed(after));
    for level in levels() {
        let mut found = before.clone();
        kernel(level, found.view_mut().block(1..=rows, 1..=cols));
        for i in 0..rows + 2 {
            for j in 0..cols + 2 {
                let is_unwanted =
                    part == Part::Upper && i <= rows && (1..i.min(cols + 1)).contains(&j);
                assert!(
                    is_unwanted || found[(i, j)] == after[(i, j)],
                    "{case}, {rows}×{cols} of {}, {level:?}: wrong at ({i}, {j}), counting from 1",
                    core::any::type_name::<E>(),
                );
            }
        }
    }
}

fn check_copy<A: Lane, B: Lane>(a: &Matrix<f64>, layout: Layout) {
    let from = Input::<A>::new(a, layout);
    let (before, after) = (a.map(|_| f64::NAN), from.view().map(|&entry| convert(entry)));
    assert_updates::<B>((&before, &after), Part::Whole, &format!("{layout:?}"), |level, to| {
        copy::copy(level, from.view(), to)
    });
}

#[test]
fn copy_keeps_or_rounds_each_entry() {
    let (mut rng, sizes) = (rng(), [&[0], &SIZES[..]].concat());
    for (rows, cols) in pairs(&sizes, &sizes) {
        let a = Matrix::from_fn(rows, cols, |_, _| rng.random_range(-1.0..1.0));
        for layout in LAYOUTS {
            check_copy::<f32, f32>(&a, layout);
            check_copy::<f32, f64>(&a, layout);
            check_copy::<f64, f32>(&a, layout);
            check_copy::<f64, f64>(&a, layout);
        }
    }
}

fn check_product<E: Lane>([rows, terms, cols]: [usize; 3], layouts: &[(Layout, Layout)]) {
    let mut rng = rng();
    let [a, b, c] =
        [(rows, terms), (terms, cols), (rows, cols)].map(|(m, n)| integers(&mut rng, m, n));
    for sign in [Sign::Plus, Sign::Minus] {
        let after = sum_of_products(&c, sign, &a, &b);
        for (layouts, part) in pairs(layouts, &[Part::Whole, Part::Upper]) {
            let (a, b) = (Input::<E>::new(&a, layouts.0), Input::new(&b, layouts.1));
            let case = format!("{terms} terms, {layouts:?}, {part:?}, {sign:?}");
            assert_updates((&c, &after), part, &case, |level, c| {
                product::add_product(level, c, part, sign, a.view(), b.view())
            });
        }
    }
}

/// A and B are packed apart, so these two pairs reach both ways of packing each.
const CROSSED: [(Layout, Layout); 2] =
    [(Layout::RowMajor, Layout::ColMajor), (Layout::ColMajor, Layout::RowMajor)];

fn check_products(shape: [usize; 3], layouts: &[(Layout, Layout)]) {
    check_product::<f32>(shape, layouts);
    check_product::<f64>(shape, layouts);
}

#[test]
fn product_is_exact_around_each_tile() {
    let heights = [&[1][..], &around(TILE_ROWS), &around(PACKED_ROWS)].concat();
    for (rows, cols) in pairs(&heights, &SIZES) {
        check_products([rows, 1, cols], &CROSSED);
        check_products([rows, 17, cols], &CROSSED);
    }
}

#[test]
fn product_is_exact_in_every_layout() {
    check_products([PACKED_ROWS + TILE_ROWS + 1, 19, 67], &pairs(&LAYOUTS, &LAYOUTS));
}

#[test]
fn product_is_exact_around_each_block() {
    for terms in [around(PRODUCT_DEPTH), around(2 * PRODUCT_DEPTH)].concat() {
        check_products([TILE_ROWS + 1, terms, 35], &CROSSED);
    }
    for bytes in [size_of::<f32>(), size_of::<f64>()] {
        for cols in around(PACKED_BYTES / (PRODUCT_DEPTH * bytes)) {
            check_products([TILE_ROWS + 1, PRODUCT_DEPTH, cols], &CROSSED);
        }
    }
}

#[test]
fn product_is_exact_between_threads() {
    for (rows, cols) in [(211, 211), (401, 97), (97, 401)] {
        let terms = (4 * THREAD_WORK).div_ceil(rows * cols);
        on_three_threads(|| check_products([rows, terms, cols], &CROSSED[1..]));
    }
}

fn check_matvec<E: Lane>((rows, cols): (usize, usize), layouts: &[Layout]) {
    let mut rng = rng();
    let [a, x, y] = [(rows, cols), (1, cols), (1, rows)].map(|(m, n)| integers(&mut rng, m, n));
    for sign in [Sign::Plus, Sign::Minus] {
        let after = sum_of_products(&y, sign, &x, &a.t().map(|&entry| entry));
        let x: Matrix<E> = x.map(|&entry| convert(entry));
        for &layout in layouts {
            let (a, case) = (Input::new(&a, layout), format!("{cols} terms, {layout:?}, {sign:?}"));
            assert_updates((&y, &after), Part::Whole, &case, |level, y| {
                matvec::add_matvec(level, y.into_row(0), sign, a.view(), x.as_slice())
            });
        }
    }
}

#[test]
fn matvec_is_exact() {
    let sizes = [&[0, 96, 161], &SIZES[..]].concat();
    for shape in pairs(&sizes, &sizes) {
        check_matvec::<f32>(shape, &LAYOUTS);
        check_matvec::<f64>(shape, &LAYOUTS);
    }
    let shape = ((4 * THREAD_WORK / READ_WORK).div_ceil(37), 37);
    on_three_threads(|| check_matvec::<f64>(shape, &LAYOUTS[..2]));
}

/// A panel that has been used before, so that its padding was NaN until it was reset.
fn panel_of<F: Real>(a: &Matrix<Doubled<f64>>, has_low: bool) -> Panel<'static, F> {
    let mut panel = Panel::new();
    panel.reset(a.nrows() + 32, a.ncols() + 1, true);
    let (mut high, mut low) = panel.padded_planes();
    high.fill(F::nan());
    low.fill(F::nan());
    panel.reset(a.nrows(), a.ncols(), has_low);
    let (mut high, mut low) = panel.planes();
    for j in 0..a.ncols() {
        for i in 0..a.nrows() {
            high.row(j)[i] = convert(a[(i, j)].high);
            if has_low {
                low.row(j)[i] = convert(a[(i, j)].low);
            }
        }
    }
    panel
}

/// Panels either side of each vector, tile and run between renormalizations, and the tallest.
fn panel_shapes() -> Vec<(usize, usize)> {
    let heights = [&[1][..], &around(8), &around(16), &around(32), &[63, 129, PANEL_MAX_ROWS]];
    pairs(&heights.concat(), &[1, 2, 3, 4, 5, 6, 7, 8, 9, 13])
}

fn check_gram<E: Lane>((rows, cols): (usize, usize)) {
    let mut rng = rng();
    let p = integers(&mut rng, rows, cols);
    let (p_t, panel) = (p.t().map(|&entry| entry), panel_of::<E>(&p.map(|&v| v.into()), false));
    // The solver leaves out the last row when the last column is b.
    for g_rows in [cols, cols - 1] {
        let g = integers(&mut rng, g_rows, cols);
        let after = sum_of_products(&g, Sign::Plus, &p_t, &p);
        assert_updates((&g, &after), Part::Upper, &format!("{rows} terms"), |level, g| {
            gram::add_gram(level, g, 1, &panel)
        });
    }
    // A complex problem needs every other row.
    let g = integers(&mut rng, cols / 2, cols);
    let after =
        sum_of_products(&g, Sign::Plus, &Matrix::from_fn(cols / 2, rows, |i, k| p[(k, 2 * i)]), &p);
    for level in levels() {
        let mut found: Matrix<E> = g.map(|&entry| convert(entry));
        gram::add_gram(level, found.view_mut(), 2, &panel);
        let is_right = |i: usize| (2 * i..cols).all(|j| found[(i, j)] == convert(after[(i, j)]));
        assert!((0..cols / 2).all(is_right), "every other row of {rows}×{cols}, {level:?}");
    }
}

#[test]
fn gram_is_exact() {
    // The last shape has several strips, and is shared between threads.
    for shape in [panel_shapes(), vec![(PANEL_MAX_ROWS, 197)]].concat() {
        on_three_threads(|| {
            check_gram::<f32>(shape);
            check_gram::<f64>(shape);
        });
    }
}

/// Exact numbers are whole multiples of 2⁻²⁵⁶, and their products of its square.
const UNIT_BITS: i32 = 256;

fn exact(value: Doubled<f64>) -> BigInt {
    let units = |part: f64| BigInt::from_f64(part * 2f64.powi(UNIT_BITS)).expect("a finite number");
    units(value.high) + units(value.low)
}

/// `value` on the scale of products.
fn exact_product(value: Doubled<f64>) -> BigInt {
    exact(value) << UNIT_BITS
}

fn rounded(product: &BigInt) -> f64 {
    product.to_f64().unwrap() * 2f64.powi(-2 * UNIT_BITS)
}

fn exact_dot(x: MatrixView<'_, BigInt>, y: MatrixView<'_, BigInt>) -> BigInt {
    x.iter().zip(y.iter()).map(|(x, y)| x * y).sum()
}

fn lengths(a: &Matrix<Doubled<f64>>) -> Vec<f64> {
    a.cols().map(|col| col.iter().map(|v| v.high * v.high).sum::<f64>().sqrt()).collect()
}

#[track_caller]
fn assert_within(found: Doubled<f64>, expected: &BigInt, tolerance: f64, case: &str, level: Level) {
    let error = rounded(&(exact_product(found) - expected).abs());
    assert!(error <= tolerance, "{case}, {level:?}: error {error:e} is above {tolerance:e}");
    assert!(found.high + found.low == found.high, "{case}, {level:?}: {found:?} overlaps");
}

/// Entries with full mantissas, in rows and columns of very different sizes. Every third column
/// keeps one sign, which drives its sums as near to their offsets as they can go.
fn reals(rng: &mut StdRng, (rows, cols): (usize, usize), has_low: bool) -> Matrix<Doubled<f64>> {
    Matrix::from_fn(rows, cols, |i, j| {
        let size = 2f64.powi([0, 0, -23, 0, -5][i % 5] + [0, 17, -11, 3][j % 4]);
        let high =
            size * [1.0, -1.0, rng.random_range(-1.0..1.0)][j % 3] * rng.random_range(0.5..1.0);
        let low = if has_low { high * EPSILON * rng.random_range(-0.25..0.25) } else { 0.0 };
        Doubled { high, low }
    })
}

fn check_doubled_gram(shape: (usize, usize), g_rows: usize, has_low: bool) {
    let p = reals(&mut rng(), shape, has_low);
    let (panel, lengths, p) = (panel_of(&p, has_low), lengths(&p), p.map(|&entry| exact(entry)));
    let before = Matrix::from_fn(g_rows, shape.1, |i, j| Doubled::from(lengths[i] * lengths[j]));
    let found = levels().into_iter().map(|level| {
        let mut g = before.clone();
        gram::add_doubled_gram(level, g.view_mut(), &panel);
        (level, g)
    });
    let found: Vec<_> = found.collect();
    for i in 0..g_rows {
        for j in i..shape.1 {
            let expected = exact_product(before[(i, j)]) + exact_dot(p.col(i), p.col(j));
            let tolerance = 100.0 * EPSILON.powi(2) * lengths[i] * lengths[j];
            let case = format!("({i}, {j}) of {shape:?}, low parts: {has_low}");
            for (level, g) in &found {
                assert_within(g[(i, j)], &expected, tolerance, &case, *level);
            }
        }
    }
}

#[test]
fn doubled_gram_has_twice_the_digits() {
    for (shape, has_low) in pairs(&panel_shapes(), &[false, true]) {
        check_doubled_gram(shape, shape.1, has_low);
        check_doubled_gram(shape, shape.1 - 1, has_low);
    }
}

#[test]
fn doubled_gram_has_them_across_strips_and_threads() {
    check_doubled_gram((PANEL_MAX_ROWS, 53), 7, true);
    on_three_threads(|| {
        check_doubled_gram(((2 * THREAD_WORK).div_ceil(193 * 193), 193), 193, false)
    });
}

/// Runs `check` on the panel of [A | b], and on one that borrows A in each layout where it can.
fn for_each_panel(ab: &Matrix<Doubled<f64>>, has_low: bool, mut check: impl FnMut(&Panel<f64>)) {
    check(&panel_of(ab, has_low));
    let (rows, n) = (ab.nrows(), ab.ncols() - 1);
    if has_low || rows % MOST_LANES != 0 {
        return;
    }
    let only_b =
        Matrix::from_fn(rows, n + 1, |i, j| if j == n { ab[(i, j)] } else { f64::NAN.into() });
    for &layout in &[Layout::ColMajor, Layout::RowMajor][..1 + usize::from(n >= MOST_LANES)] {
        let a = Input::new(&ab.block(.., ..n).map(|entry| entry.high), layout);
        let mut panel = panel_of(&only_b, false);
        panel.borrowed = Some(a.view());
        check(&panel);
    }
}

/// Those shapes, and rows either side of each strip of vectors.
fn sweep_shapes() -> Vec<(usize, usize)> {
    [panel_shapes(), pairs(&[8, 72], &[15, 16, 17, 24, 25, 31, 32, 33, 41, 65])].concat()
}

fn check_residual((rows, n): (usize, usize), has_b: bool, (a_has_low, x_has_low): (bool, bool)) {
    let mut rng = rng();
    let x = reals(&mut rng, (1, n), x_has_low);
    let mut ab = reals(&mut rng, (rows, n + 1), a_has_low);
    let (exact_a, exact_x) = (ab.block(.., ..n).map(|&v| exact(v)), x.map(|&v| exact(v)));
    let (mut expected, mut sizes) = (Vec::new(), Vec::new());
    for i in 0..rows {
        let ax = exact_dot(exact_a.row(i), exact_x.view());
        // In half of the rows, b cancels all the leading digits of Ax.
        if i % 2 == 0 {
            ab[(i, n)] = rounded(&ax).into();
        }
        let b = if has_b { ab[(i, n)] } else { Doubled::zero() };
        expected.push(exact_product(b) - ax);
        sizes.push(b.size() + (0..n).map(|j| ab[(i, j)].size() * x[(0, j)].size()).sum::<f64>());
    }
    let squares: f64 = expected.iter().map(|r| rounded(r).powi(2)).sum();
    let largest = sizes.iter().copied().fold(0.0, f64::max);
    for_each_panel(&ab, a_has_low, |panel| {
        for (level, bound) in pairs(&levels(), &[None, Some(largest)]) {
            let case =
                format!("{rows}×{n}, b: {has_b}, low parts: {a_has_low}, {x_has_low}, {bound:?}");
            let mut r = panel_of(&Matrix::from_fn(rows, 1, |_, _| f64::NAN.into()), true);
            let found =
                sweep::residual(level, &mut r, panel, has_b.then_some(n), x.as_slice(), bound);
            // Each of n + 2 terms rounds a low part that holds up to n + 2 earlier errors.
            let tolerance = |size: f64| ((n + 2) as f64 * EPSILON).powi(2) * size;
            for i in 0..rows {
                let tolerance = tolerance(bound.unwrap_or(sizes[i]));
                assert_within(r.entry(i, 0), &expected[i], tolerance, &case, level);
            }
            let slack = (rows + 2) as f64 * (EPSILON * squares.sqrt() + tolerance(largest));
            assert!((found.sqrt() - squares.sqrt()).abs() <= slack, "‖r‖² of {case}, {level:?}");
            let mut padding = r.col(0)[rows..].iter().chain(&r.low(0)[rows..]);
            assert!(padding.all(Zero::is_zero), "padding of {case}, {level:?}");
        }
    });
}

#[test]
fn residual_has_twice_the_digits() {
    for (shape, has_b) in pairs(&sweep_shapes(), &[false, true]) {
        for low_parts in pairs(&[false, true], &[false, true]) {
            check_residual(shape, has_b, low_parts);
        }
    }
}

fn check_gradient((rows, n): (usize, usize), has_low: bool) {
    let mut rng = rng();
    let (ab, r) = (reals(&mut rng, (rows, n + 1), has_low), reals(&mut rng, (rows, 1), true));
    let (entries, r_panel) = (ab.clone(), panel_of(&r, true));
    let (a_lengths, r_length) = (lengths(&ab), lengths(&r)[0]);
    let (ab, r) = (ab.map(|&entry| exact(entry)), r.map(|&entry| exact(entry)));
    // g starts from minus the first 106 bits of Aᵀr, so that what is left shows the third part.
    let mut before = vec![Tripled::zero(); n];
    let mut expected: Vec<_> = (0..n).map(|j| exact_dot(ab.col(j), r.view())).collect();
    for (g, rest) in before.iter_mut().zip(&mut expected) {
        for _ in 0..2 {
            let leading = rounded(rest);
            g.add(-leading);
            *rest -= exact_product(leading.into());
        }
    }
    let growth = (rows + 8) as f64 * EPSILON;
    // The products of two low parts are left out.
    let left_out = if has_low { EPSILON.powi(2) / 16.0 } else { 0.0 };
    let precisions = [(Precision::Doubled, growth.powi(2)), (Precision::Tripled, growth.powi(3))];
    for_each_panel(&entries, has_low, |panel| {
        for (level, (precision, error)) in pairs(&levels(), &precisions) {
            if precision == Precision::Tripled && panel.borrowed.is_some() {
                continue;
            }
            let mut g = before.clone();
            sweep::add_gradient(level, &mut g, panel, &a_lengths, (&r_panel, r_length), precision);
            for j in 0..n {
                let case = format!("entry {j} of {rows}×{n}, low parts: {has_low}, {precision:?}");
                let tolerance = (error + left_out) * a_lengths[j] * r_length;
                assert_within(g[j].total(), &expected[j], tolerance, &case, level);
            }
        }
    });
}

#[test]
fn gradient_has_twice_or_three_times_the_digits() {
    for (shape, has_low) in pairs(&sweep_shapes(), &[false, true]) {
        check_gradient(shape, has_low);
    }
}
