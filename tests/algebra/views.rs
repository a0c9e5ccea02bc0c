//! Borrowed views: layouts, parts and limits.

use leastsq::{Matrix, MatrixView};

use crate::common::{Random, assert_error, for_each_layout};

const DATA: [i32; 6] = [1, 2, 3, 4, 5, 6];

fn strided(rows: usize, cols: usize, down: isize, across: isize) -> Matrix<i32> {
    MatrixView::strided(&DATA, rows, cols, down, across).unwrap().to_matrix()
}

#[test]
fn the_layout_decides_where_an_entry_lies() {
    let by_rows = MatrixView::row_major(&DATA, 2, 3).unwrap();
    let by_columns = MatrixView::col_major(&DATA, 2, 3).unwrap();
    assert_eq!(by_rows.to_matrix(), Matrix::from([[1, 2, 3], [4, 5, 6]]));
    assert_eq!(by_columns.to_matrix(), Matrix::from([[1, 3, 5], [2, 4, 6]]));
}

#[test]
fn strides_may_skip_repeat_or_run_backwards() {
    assert_eq!(strided(2, 2, 3, 2), Matrix::from([[1, 3], [4, 6]]));
    assert_eq!(strided(2, 3, 0, 1), Matrix::from([[1, 2, 3], [1, 2, 3]]));
    assert_eq!(strided(2, 3, -3, 1), Matrix::from([[4, 5, 6], [1, 2, 3]]));
    assert_eq!(strided(2, 3, 3, -1), Matrix::from([[3, 2, 1], [6, 5, 4]]));
}

#[test]
fn parts_are_the_same_in_every_layout() {
    let a = Random::new(1).matrix::<f64>(5, 4);
    let part = |i0, j0, m, n| Matrix::from_fn(m, n, |i, j| a[(i0 + i, j0 + j)]);
    for_each_layout(&a, |view, layout| {
        assert_eq!(view.to_matrix(), a, "{layout}");
        assert!(view.iter().eq(a.as_slice()), "{layout}");
        assert_eq!((view[(3, 2)], view.get(5, 0)), (a[(3, 2)], None), "{layout}");
        assert_eq!(view.row(2).to_matrix(), part(2, 0, 1, 4), "{layout}");
        assert_eq!(view.col(3).to_matrix(), part(0, 3, 5, 1), "{layout}");
        assert!(view.rows().map(|row| row.to_matrix()).eq((0..5).map(|i| part(i, 0, 1, 4))));
        assert!(view.cols().map(|col| col.to_matrix()).eq((0..4).map(|j| part(0, j, 5, 1))));
        assert_eq!(view.block(1..4, 2..4).to_matrix(), part(1, 2, 3, 2), "{layout}");
        assert_eq!(view.block(5..5, 4..4).shape(), (0, 0), "{layout}");

        let nested = view.block(1..5, 1..4).t().block(1..3, 0..2).t();
        assert_eq!(nested.to_matrix(), part(1, 2, 2, 2), "{layout}");
    });
}

#[test]
fn transposes_are_right_either_side_of_each_tile() {
    let sizes = [0, 1, 3, 4, 5, 7, 8, 9, 16, 17, 31, 33, 64, 65, 130];
    let mut random = Random::new(2);
    for (m, n) in sizes.into_iter().flat_map(|m| sizes.map(|n| (m, n))) {
        let a = random.matrix::<f64>(m, n);
        let expected = Matrix::from_fn(n, m, |i, j| a[(j, i)]);
        for_each_layout(&a, |view, layout| {
            assert!(view.transpose() == expected, "{m}×{n}, {layout}");
            assert!(view.t().to_matrix() == expected, "{m}×{n}, {layout}");
        });
    }
}

#[test]
fn a_view_borrows_and_does_not_copy() {
    let a = Matrix::from([[1, 2], [3, 4]]);
    assert!(std::ptr::eq(&a.t()[(0, 1)], &a[(1, 0)]));
}

#[test]
fn a_view_cannot_reach_past_its_data() {
    assert_error!(MatrixView::row_major(&DATA, 2, 4), DataLength { needed: 8, found: 6 });
    assert_error!(MatrixView::col_major(&DATA, 7, 1), DataLength { needed: 7, found: 6 });
    for (down, across) in [(4, 2), (-4, 2), (4, -2), (-4, -2)] {
        assert_error!(
            MatrixView::strided(&DATA, 2, 2, down, across),
            DataLength { needed: 7, found: 6 }
        );
    }
}

#[test]
fn a_reach_that_overflows_is_an_error() {
    assert_error!(MatrixView::row_major(&DATA, usize::MAX, 2), TooLarge);
    assert_error!(MatrixView::col_major(&DATA, 2, usize::MAX), TooLarge);
    for stride in [isize::MAX, isize::MIN] {
        assert!(MatrixView::strided(&DATA, 3, 3, stride, stride).is_err(), "{stride}");
        assert!(MatrixView::strided(&DATA, 5, 1, stride, 1).is_err(), "{stride}");
    }
}

#[test]
#[should_panic(expected = "2×3")]
fn a_block_must_lie_inside() {
    let _ = MatrixView::row_major(&DATA, 2, 3).unwrap().block(0..2, 2..4);
}
