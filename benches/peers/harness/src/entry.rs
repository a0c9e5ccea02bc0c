//! One way of doing a row's work, ready to be timed.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use crate::field::Field;

pub type Fallible<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    RowMajor,
    ColMajor,
}

/// A column of a table. Where several entries share one, it shows the fastest.
#[derive(Clone, Copy, PartialEq)]
pub enum Who {
    Ours(Layout),
    /// Another call of ours, which stands in for the peers against the same layout.
    Baseline(Layout),
    Peer(&'static str),
    /// Shown, but left out of the ratio.
    Aside(&'static str),
}

impl Who {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ours(Layout::RowMajor) => "Row-major",
            Self::Ours(Layout::ColMajor) => "Column-major",
            Self::Baseline(Layout::RowMajor) => "Baseline, row-major",
            Self::Baseline(Layout::ColMajor) => "Baseline, column-major",
            Self::Peer(name) | Self::Aside(name) => name,
        }
    }
}

/// Where an entry leaves its x. Only the first is kept, so the timed calls copy nothing.
#[derive(Default)]
pub struct Answer(pub Option<Vec<f64>>);

impl Answer {
    /// Never fails: the `Result` lets this call end an entry's work.
    pub fn record<T: Field>(&mut self, x: &[T]) -> Fallible {
        let x = black_box(x);
        self.0.get_or_insert_with(|| x.iter().flat_map(|x| x.parts()).collect());
        Ok(())
    }
}

/// Does the work a number of times, and returns the seconds that took.
type Batch<'a> = Box<dyn FnMut(u32, &mut Answer) -> Fallible<f64> + 'a>;

pub struct Entry<'a> {
    pub who: Who,
    pub(crate) batch: Batch<'a>,
    pub(crate) scale: f64,
}

impl<'a> Entry<'a> {
    pub fn new(who: Who, mut work: impl FnMut(&mut Answer) -> Fallible + 'a) -> Self {
        Self::self_timed(who, move |calls, answer| {
            let start = Instant::now();
            for _ in 0..calls {
                black_box(&mut work)(answer)?;
            }
            Ok(start.elapsed().as_secs_f64())
        })
    }

    /// An entry whose result is not a solution.
    pub fn unchecked<R>(who: Who, mut work: impl FnMut() -> Fallible<R> + 'a) -> Self {
        Self::new(who, move |_| work().map(|result| drop(black_box(result))))
    }

    pub fn self_timed(who: Who, batch: impl FnMut(u32, &mut Answer) -> Fallible<f64> + 'a) -> Self {
        Self { who, batch: Box::new(batch), scale: 1.0 }
    }

    /// Reports `scale` times the time of a call.
    pub fn scaled(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    /// Does the work once, for its x.
    pub fn answer(&mut self) -> Fallible<Vec<f64>> {
        let mut answer = Answer::default();
        (self.batch)(1, &mut answer)?;
        Ok(answer.0.ok_or("no solution")?)
    }
}
