//! Tables and the figures in them.

/// Prints one row of a table.
pub fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

/// Prints the head of a table whose first column holds labels and whose others hold figures.
pub fn head(cells: &[String]) {
    row(cells);
    println!("|---|{}", "--:|".repeat(cells.len() - 1));
}

/// A time to three figures, followed by the correct digits where they are known.
pub fn timing(seconds: f64, digits: Option<f64>) -> String {
    let (scale, unit) = [(1.0, "s"), (1e3, "ms"), (1e6, "µs")]
        .into_iter()
        .find(|(scale, _)| seconds * scale >= 1.0)
        .unwrap_or((1e9, "ns"));
    let time = seconds * scale;
    let decimals = usize::from(time < 100.0) + usize::from(time < 10.0);
    let digits = digits.map_or(String::new(), |digits| format!(" ({digits:.1})"));
    format!("{time:.decimals$} {unit}{digits}")
}

/// A shape, as in `10,000×50`.
pub fn shape(rows: usize, cols: usize) -> String {
    format!("{}×{}", count(rows), count(cols))
}

/// A number with its thousands set apart.
pub fn count(n: usize) -> String {
    match n {
        ..1000 => n.to_string(),
        _ => format!("{},{:03}", count(n / 1000), n % 1000),
    }
}
