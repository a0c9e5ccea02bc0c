//! Printing, with aligned columns and the middle of a big matrix left out.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Debug, Display, Formatter, LowerExp};

use super::Matrix;
use crate::view::MatrixView;

/// An axis longer than this is elided, unless the format is `{:#}`.
const LONGEST: usize = 12;
/// The entries kept at each end of an elided axis.
const KEPT: usize = 4;

/// The indices to print, with `None` where the rest are left out.
fn shown(len: usize, in_full: bool) -> Vec<Option<usize>> {
    if in_full || len <= LONGEST {
        (0..len).map(Some).collect()
    } else {
        (0..KEPT).map(Some).chain([None]).chain((len - KEPT..len).map(Some)).collect()
    }
}

fn write_table<T>(
    a: MatrixView<'_, T>,
    f: &mut Formatter<'_>,
    text: impl Fn(&T) -> String,
) -> fmt::Result {
    let (m, n) = a.shape();
    if m == 0 || n == 0 {
        return write!(f, "[] ({m}×{n})");
    }
    let (rows, cols) = (shown(m, f.alternate()), shown(n, f.alternate()));
    let cells = Matrix::from_fn(rows.len(), cols.len(), |i, j| match (rows[i], cols[j]) {
        (Some(i), Some(j)) => text(&a[(i, j)]),
        (Some(_), None) => "…".into(),
        (None, Some(_)) => "⋮".into(),
        (None, None) => "⋱".into(),
    });
    let widest = |column: MatrixView<'_, String>| {
        column.iter().map(|cell| cell.chars().count()).chain(f.width()).max()
    };
    let widths: Vec<usize> = cells.cols().filter_map(widest).collect();
    for (i, row) in cells.rows().enumerate() {
        f.write_str(if i == 0 { "[" } else { "\n[" })?;
        for (j, (cell, width)) in row.iter().zip(&widths).enumerate() {
            write!(f, "{}{cell:>width$}", if j == 0 { "" } else { "  " })?;
        }
        f.write_str("]")?;
    }
    if cells.shape() != (m, n) { write!(f, " ({m}×{n})") } else { Ok(()) }
}

macro_rules! formats {
    ($($trait:ident: $plain:literal, $precise:literal;)*) => {$(
        impl<T: $trait> $trait for MatrixView<'_, T> {
            /// Honours the width and the precision. `#` prints a big matrix in full.
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                let precision = f.precision();
                write_table(*self, f, |entry| match precision {
                    Some(digits) => format!($precise, digits, entry),
                    None => format!($plain, entry),
                })
            }
        }

        impl<T: $trait> $trait for Matrix<T> {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                $trait::fmt(&self.view(), f)
            }
        }
    )*};
}

formats! {
    Display: "{}", "{:.*}";
    Debug: "{:?}", "{:.*?}";
    LowerExp: "{:e}", "{:.*e}";
}
