//! Printing.

use leastsq::Matrix;

use crate::common::for_each_layout;

fn uneven() -> Matrix<f64> {
    Matrix::from([[1.0, -200.126], [3000.5, 4.0]])
}

#[test]
fn precision_is_honoured_and_columns_line_up() {
    let text = format!("{:.2}", uneven());
    // Where an entry ends on its line.
    let end = |entry: &str| {
        let start = text.lines().find_map(|line| Some(line[..line.find(entry)?].chars().count()));
        start.unwrap_or_else(|| panic!("no {entry} in\n{text}")) + entry.len()
    };
    assert_eq!(end("1.00"), end("3000.50"), "\n{text}");
    assert_eq!(end("-200.13"), end("4.00"), "\n{text}");
}

#[test]
fn a_view_prints_as_its_matrix_does() {
    let a = uneven();
    for_each_layout(&a, |view, layout| assert_eq!(view.to_string(), a.to_string(), "{layout}"));
}

#[test]
fn a_big_matrix_shows_only_its_corners() {
    let text = Matrix::from_fn(500, 500, |i, j| 1_000_000 + 1000 * i + j).to_string();
    for corner in ["1000000", "1000499", "1499000", "1499499"] {
        assert!(text.contains(corner), "no {corner} in\n{text}");
    }
    assert!(!text.contains("1250250") && text.len() < 10_000, "\n{text}");
}
