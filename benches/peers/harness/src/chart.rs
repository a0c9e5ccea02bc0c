//! The chart in the documentation.

use std::fs;
use std::path::Path;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::entry::Fallible;

const INK: RGBColor = RGBColor(40, 44, 52);
const FILL: RGBColor = RGBColor(86, 148, 212);

const WIDTH: i32 = 960;
const ROW_HEIGHT: i32 = 24;
/// Room for the titles above the bars, the labels to their left and the figures to their right.
const TOP: i32 = 90;
const LEFT: i32 = 250;
const RIGHT: i32 = 290;

pub struct Bar {
    pub label: String,
    pub ratio: f64,
    pub peer: &'static str,
    /// Ours, and the peer's.
    pub digits: Option<(f64, f64)>,
}

pub fn draw(bars: &[Bar], setting: &str) -> Fallible {
    let longest = bars.iter().map(|bar| bar.ratio).reduce(f64::max);
    let longest = longest.ok_or("no row of `tall` or `solve` ran beside a peer")?.max(1.0);
    let x = |ratio: f64| LEFT + (ratio / longest * f64::from(WIDTH - LEFT - RIGHT)) as i32;
    let bottom = TOP + ROW_HEIGHT * bars.len() as i32;

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../docs/images");
    fs::create_dir_all(&folder)?;
    let path = folder.join("speed.svg");
    let area = SVGBackend::new(&path, (WIDTH as u32, bottom as u32 + 16)).into_drawing_area();
    area.fill(&WHITE)?;
    let write = |text: &str, size: i32, anchor, at| {
        let style = ("sans-serif", size).into_font().color(&INK);
        area.draw_text(text, &style.pos(Pos::new(anchor, VPos::Center)), at)
    };

    write("Speed of leastsq, as a multiple of the fastest peer's", 24, HPos::Left, (16, 24))?;
    write(&format!("{setting}; the slower of our two layouts"), 16, HPos::Left, (16, 50))?;
    write("Correct digits: ours, the peer's", 16, HPos::Right, (WIDTH - 16, TOP - 12))?;
    for (bar, top) in bars.iter().zip((TOP..).step_by(ROW_HEIGHT as usize)) {
        let (end, middle) = (x(bar.ratio), top + ROW_HEIGHT / 2);
        area.draw(&Rectangle::new([(LEFT, top + 3), (end, top + ROW_HEIGHT - 3)], FILL.filled()))?;
        write(&bar.label, 16, HPos::Right, (LEFT - 8, middle))?;
        let figure = format!("{:.1}× {}", bar.ratio, bar.peer);
        write(&figure, 16, HPos::Left, (end.max(x(1.0)) + 6, middle))?;
        if let Some((ours, theirs)) = bar.digits {
            write(&format!("{ours:.1}"), 16, HPos::Right, (WIDTH - 90, middle))?;
            write(&format!("{theirs:.1}"), 16, HPos::Right, (WIDTH - 16, middle))?;
        }
    }
    area.draw(&PathElement::new([(x(1.0), TOP - 2), (x(1.0), bottom + 2)], INK))?;
    write("1×", 16, HPos::Center, (x(1.0), TOP - 12))?;
    Ok(area.present()?)
}
