//! Redraws the manual's pictures: `cargo run --manifest-path examples/figures/Cargo.toml`.

mod fit;
mod projection;

use plotters::coord::Shift;
use plotters::prelude::*;

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Outcome = Result<(), Box<dyn std::error::Error>>;

// Blue and orange stay apart in the common kinds of colour blindness.
const BLUE: RGBColor = RGBColor(0, 100, 170);
const ORANGE: RGBColor = RGBColor(205, 85, 0);
const INK: RGBColor = RGBColor(30, 30, 30);
const GREY: RGBColor = RGBColor(105, 105, 105);

fn font(size: u32, color: &RGBColor) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(color)
}

fn save(name: &str, draw: fn(&Canvas) -> Outcome) -> Outcome {
    let path = format!("{}/../../docs/images/{name}.svg", env!("CARGO_MANIFEST_DIR"));
    let canvas = SVGBackend::new(&path, (760, 440)).into_drawing_area();
    // A background of its own keeps the picture legible on a dark page.
    canvas.fill(&WHITE)?;
    draw(&canvas)?;
    canvas.present()?;
    println!("wrote docs/images/{name}.svg");
    Ok(())
}

fn main() -> Outcome {
    save("projection", projection::draw)?;
    save("fit", fit::draw)
}
