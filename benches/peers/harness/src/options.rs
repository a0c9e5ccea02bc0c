//! The command line.

use clap::{Parser, ValueEnum};

/// Times leastsq beside faer, nalgebra, OpenBLAS, MKL, NumPy and SciPy, and prints Markdown.
///
/// Rows on real data need LEASTSQ_DATA, the folder that holds `problems/`.
#[derive(Parser)]
#[command(bin_name = "benches/peers/run")]
pub struct Options {
    /// The sections to run [default: all but `billion`]
    pub sections: Vec<Section>,
    /// Run only rows whose label holds this text, as in `10000x50`; may be repeated
    #[arg(short, long)]
    pub filter: Vec<String>,
    /// The thread counts to run with
    #[arg(short, long, value_delimiter = ',', default_value = "1,2")]
    pub threads: Vec<std::num::NonZeroUsize>,
    /// Milliseconds to spend on each contender of a row
    #[arg(short, long, default_value_t = 40)]
    pub budget: u64,
    /// Time leastsq alone
    #[arg(long)]
    pub no_peers: bool,
    /// Hold leastsq, but not the peers, to AVX2
    #[arg(long)]
    pub avx2: bool,
    /// Draw docs/images/speed.svg from `tall` and `solve`, at the first thread count
    #[arg(long)]
    pub chart: bool,
    /// Which of the thread counts this process measures
    #[arg(long, hide = true)]
    pub pass: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Section {
    /// Tall, well-conditioned problems
    Tall,
    /// Square, wide, real, ill-conditioned and deficient problems; other scalars
    Solve,
    /// Odd sizes and power-of-two strides
    Nearby,
    /// Up to ten million rows
    Growth,
    /// Solves inside the caller's rayon loop
    Nested,
    /// Transpose, products and factorizations
    Blocks,
    /// Weights, ridge, constraints, statistics and polynomials
    Fit,
    /// Accumulator and Rolling
    Stream,
    /// Other crates' matrices and strided views
    Interop,
    /// Correct digits on the reference problems
    Digits,
    /// A billion rows through an Accumulator: time and peak memory
    Billion,
}

impl Options {
    pub fn wants(&self, section: Section) -> bool {
        self.sections.contains(&section) || self.sections.is_empty() && section != Section::Billion
    }

    /// Commas are ignored and `x` stands for `×`, so that a shape is easy to type.
    pub fn selects(&self, label: &str) -> bool {
        let plain = |text: &str| text.replace(',', "").replace('×', "x").to_lowercase();
        let matches = |filter: &String| plain(label).contains(&plain(filter));
        self.filter.is_empty() || self.filter.iter().any(matches)
    }
}
