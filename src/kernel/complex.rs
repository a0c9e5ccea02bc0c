//! A complex product as one real product, with the same number of multiplications.
//!
//! A and C hold each entry's parts side by side, and an entry a + bi of B becomes [a b; −b a].

use alloc::vec::Vec;

use fearless_simd::Level;
use num_complex::Complex;

use super::product::{self, Part, Sign};
use super::simd::Lane;
use super::tuning::PRODUCT_DEPTH;
use crate::view::{MatrixView, ViewMut};

/// C ± AB.
pub fn add_product<E: Lane>(
    level: Level,
    mut c: ViewMut<'_, Complex<E>>,
    part: Part,
    sign: Sign,
    a: MatrixView<'_, Complex<E>>,
    b: MatrixView<'_, Complex<E>>,
) {
    let (rows, cols) = c.shape();
    let (mut real_a, mut real_b, mut real_c) = (Vec::new(), Vec::new(), Vec::new());
    (0..rows).for_each(|i| append_row(&mut real_c, c.view(), i, |z| [z.re, z.im]));
    // A few terms at a time, so that the copies of A and B stay small.
    for first in (0..a.ncols()).step_by(PRODUCT_DEPTH / 2) {
        let terms = first..a.ncols().min(first + PRODUCT_DEPTH / 2);
        let (a, depth) = (a.block(.., terms.clone()), 2 * terms.len());
        real_a.clear();
        real_b.clear();
        (0..rows).for_each(|i| append_row(&mut real_a, a, i, |z| [z.re, z.im]));
        for p in terms {
            append_row(&mut real_b, b, p, |z| [z.re, z.im]);
            append_row(&mut real_b, b, p, |z| [-z.im, z.re]);
        }
        product::add_product(
            level,
            ViewMut::new(real_c.as_flattened_mut(), (rows, 2 * cols), 2 * cols),
            part,
            sign,
            MatrixView::rows_of(real_a.as_flattened(), rows, depth),
            MatrixView::rows_of(real_b.as_flattened(), depth, 2 * cols),
        );
    }
    for (i, pairs) in real_c.chunks_exact(cols).enumerate() {
        c.row(i).iter_mut().zip(pairs).for_each(|(z, &[re, im])| *z = Complex { re, im });
    }
}

fn append_row<E>(
    to: &mut Vec<[E; 2]>,
    from: MatrixView<'_, Complex<E>>,
    i: usize,
    parts: impl Fn(&Complex<E>) -> [E; 2],
) {
    to.extend(from.row_iter(i).map(parts));
}
