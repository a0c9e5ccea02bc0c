//! A quadratic through noisy points, with its confidence and prediction bands.

use leastsq::{Interval, Prediction, polyfit};
use plotters::prelude::*;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;

use crate::{BLUE, Canvas, GREY, INK, Outcome, font};

const LEVEL: f64 = 0.95;

pub fn draw(canvas: &Canvas) -> Outcome {
    let mut rng = StdRng::seed_from_u64(3);
    let t = Vec::from_iter((0..21).map(|i| 1.0 + 0.4 * f64::from(i)));
    let mut measure =
        |t: &f64| 3.0 + 2.4 * t - 0.16 * t * t + 0.8 * rng.sample::<f64, _>(StandardNormal);
    let y = Vec::from_iter(t.iter().map(&mut measure));

    let poly = polyfit(&t, &y, 2)?;
    // The curve runs past the points, where the bands show how fast certainty is lost.
    let curve = (0..=50).map(|i| f64::from(i) / 5.0).map(|t| Ok((t, poly.predict(t, LEVEL)?)));
    let curve = curve.collect::<leastsq::Result<Vec<_>>>()?;

    let mut chart = ChartBuilder::on(canvas)
        .margin(16)
        .x_label_area_size(48)
        .y_label_area_size(54)
        .build_cartesian_2d(0.0..10.0, 0.0..16.0)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(GREY.mix(0.12))
        .axis_style(GREY)
        .label_style(font(18, &INK))
        .x_label_formatter(&f64::to_string)
        .y_label_formatter(&f64::to_string)
        .x_desc("t")
        .y_desc("y")
        .draw()?;

    let mut band = |name: &str, opacity: f64, interval: fn(&Prediction<f64>) -> Interval<f64>| {
        let upper = curve.iter().map(|(t, p)| (*t, interval(p).upper));
        let lower = curve.iter().rev().map(|(t, p)| (*t, interval(p).lower));
        let style = BLUE.mix(opacity).filled();
        chart.draw_series([Polygon::new(Vec::from_iter(upper.chain(lower)), style)]).map(|series| {
            series
                .label(format!("{:.0}% {name}", 100.0 * LEVEL))
                .legend(move |(x, y)| Rectangle::new([(x, y - 7), (x + 22, y + 7)], style));
        })
    };
    band("prediction band, for a new point", 0.1, |p| p.prediction)?;
    band("confidence band, for the curve", 0.3, |p| p.confidence)?;

    let line = BLUE.stroke_width(2);
    chart
        .draw_series(LineSeries::new(curve.iter().map(|(t, p)| (*t, p.value)), line))?
        .label("polyfit(&t, &y, 2)")
        .legend(move |(x, y)| PathElement::new([(x, y), (x + 22, y)], line));
    chart
        .draw_series(t.iter().zip(&y).map(|(&t, &y)| Circle::new((t, y), 3, INK.filled())))?
        .label("simulated measurements")
        .legend(|(x, y)| Circle::new((x + 11, y), 3, INK.filled()));
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::LowerRight)
        .label_font(font(18, &INK))
        .background_style(WHITE)
        .border_style(GREY.mix(0.4))
        .draw()?;
    Ok(())
}
