//! Fits the height of a thrown ball, and prints the statistics of the fit.

use leastsq::{LeastSquares, Matrix, project};

fn main() -> Result<(), leastsq::Error> {
    let seconds = [0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0];
    let metres = [1.52, 3.67, 5.31, 6.21, 6.63, 6.30, 5.49, 3.95, 1.91];

    // height = start + speed·t − gravity·t²/2
    let a: Matrix<f64> = seconds.iter().map(|&t| [1.0, t, -t * t / 2.0]).collect();
    let fit = LeastSquares::new(&a).regress(&metres)?;
    let fit = fit.with_names(["start", "speed", "gravity"])?;
    println!("{fit}\n");

    let solution = fit.solution();
    println!(
        "Condition number {:.0}, error at most {:.1e}",
        solution.condition, solution.error_bound
    );

    let parts = project(&a, &metres)?;
    println!("b∥ = {:.3?}", parts.parallel);
    println!("b⊥ = {:.3?}", parts.perpendicular);
    Ok(())
}
