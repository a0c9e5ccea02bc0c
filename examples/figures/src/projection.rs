//! b, b∥ and b⊥ over the plane that the two columns of A span.

use leastsq::{Matrix, project};
use plotters::prelude::*;

use crate::{BLUE, Canvas, GREY, INK, ORANGE, Outcome, font};

/// Two coordinates in the plane, and the height above it.
type Point = [f64; 3];
type Pixel = (i32, i32);

const ORIGIN: Point = [0.0; 3];

/// Where a point appears, seen from a little above the plane.
fn pixel([u, v, height]: Point) -> Pixel {
    const SCALE: f64 = 60.0;
    let (turn, tilt) = (0.75_f64, 0.5_f64);
    let (right, away) = (u * turn.cos() + v * turn.sin(), v * turn.cos() - u * turn.sin());
    let up = away * tilt.sin() + height * tilt.cos();
    ((140.0 + SCALE * right).round() as i32, (235.0 - SCALE * up).round() as i32)
}

fn arrow(canvas: &Canvas, from: Point, to: Point, color: RGBColor, width: u32) -> Outcome {
    let (tail, tip) = (pixel(from), pixel(to));
    let (sin, cos) = f64::from(tip.1 - tail.1).atan2(f64::from(tip.0 - tail.0)).sin_cos();
    let behind_tip = |back: f64, side: f64| {
        let (dx, dy) = (back * cos + side * sin, back * sin - side * cos);
        (tip.0 - dx.round() as i32, tip.1 - dy.round() as i32)
    };
    canvas.draw(&PathElement::new([tail, behind_tip(12.0, 0.0)], color.stroke_width(width)))?;
    Ok(canvas.draw(&Polygon::new([tip, behind_tip(15.0, 6.0), behind_tip(15.0, -6.0)], color))?)
}

fn tuple(vector: &[f64]) -> String {
    // Adding zero turns −0 into 0.
    format!("({})", Vec::from_iter(vector.iter().map(|v| (v + 0.0).to_string())).join(", "))
        .replace('-', "−")
}

pub fn draw(canvas: &Canvas) -> Outcome {
    let (a, b) = (Matrix::from([[2.0, 0.0], [1.0, 1.0], [0.0, 2.0]]), [2.0, 7.0, 0.0]);
    let p = project(&a, &b)?;

    // With AᵀA = LLᵀ, the point Ax has the coordinates Lᵀx in an orthonormal basis of the plane.
    let l = (a.t() * &a).cholesky()?.l();
    let above = |x: [f64; 2], height: f64| {
        let along = l.t() * x;
        [along[0], along[1], height]
    };
    let x = [p.x[0], p.x[1]];
    let height = p.perpendicular.iter().map(|v| v * v).sum::<f64>().sqrt();
    let (foot, top) = (above(x, 0.0), above(x, height));
    let (a_1, a_2) = (above([1.0, 0.0], 0.0), above([0.0, 1.0], 0.0));

    // The grid lines lie at whole multiples of the columns, so x* can be read off them.
    let on_plane = |x| pixel(above(x, 0.0));
    let (low, high) = (-0.5, [3.0, 2.0]);
    let corners = [[low, low], [high[0], low], high, [low, high[1]]].map(on_plane);
    canvas.draw(&Polygon::new(corners, BLUE.mix(0.1)))?;
    let first = (0..3).map(f64::from).map(|k| [[k, low], [k, high[1]]]);
    let second = (0..2).map(f64::from).map(|k| [[low, k], [high[0], k]]);
    for line in first.chain(second) {
        canvas.draw(&PathElement::new(line.map(on_plane), BLUE.mix(0.25)))?;
    }

    let inward = x.map(|v| 0.93 * v);
    let right_angle = [above(inward, 0.0), above(inward, 0.38), above(x, 0.38)];
    canvas.draw(&PathElement::new(right_angle.map(pixel), INK))?;
    arrow(canvas, ORIGIN, a_1, GREY, 2)?;
    arrow(canvas, ORIGIN, a_2, GREY, 2)?;
    arrow(canvas, ORIGIN, foot, BLUE, 3)?;
    arrow(canvas, foot, top, ORANGE, 3)?;
    arrow(canvas, ORIGIN, top, INK, 3)?;

    let column = |j| tuple(a.col(j).to_matrix().as_slice());
    let middle = top.map(|v| v / 2.0);
    let labels = [
        (format!("b = {}", tuple(&b)), middle, (-125, -25), INK),
        (
            format!("b⊥ = b − b∥ = {}", tuple(&p.perpendicular)),
            above(x, height / 2.0),
            (14, -10),
            ORANGE,
        ),
        (format!("b∥ = Ax* = {}", tuple(&p.parallel)), foot, (14, -12), BLUE),
        (format!("x* = {}", tuple(&p.x)), foot, (14, 12), BLUE),
        (format!("a₁ = {}", column(0)), a_1, (-130, 8), GREY),
        (format!("a₂ = {}", column(1)), a_2, (8, -10), GREY),
        ("0".into(), ORIGIN, (-20, -8), INK),
        ("the plane of A’s columns".into(), above([high[0], low], 0.0), (75, -22), GREY),
    ];
    for (text, anchor, (right, down), color) in labels {
        let (x, y) = pixel(anchor);
        canvas.draw(&Text::new(text, (x + right, y + down), font(22, &color)))?;
    }
    Ok(())
}
