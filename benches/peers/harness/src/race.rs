//! Best-of-N timing. Entries take turns, so that a noisy moment falls on all alike.

use std::thread::sleep;
use std::time::Duration;

use crate::entry::{Answer, Entry, Fallible, Who};

/// Seconds in a batch of calls that make the clock's own cost vanish.
const BATCH: f64 = 1e-4;
/// Seconds in a turn: enough to warm the caches and wake the threads.
const TURN: f64 = 4e-3;
/// After a call this long, a second one would find the caches no warmer.
const LONG_CALL: f64 = 2e-2;
/// Turns that an entry gets whatever they cost, unless it is outclassed.
const MIN_TURNS: usize = 4;
/// The first turn may touch fresh memory, so nothing is judged on it alone.
const TRIAL_TURNS: usize = 2;
/// A peer this many times slower than another will not catch up in further turns.
const OUTCLASSED: f64 = 1.6;
/// Outlasts the spinning of the last entry's idle threads.
const PAUSE: Duration = Duration::from_millis(2);

/// How an entry did.
pub struct Finish {
    pub who: Who,
    /// Infinite if the entry failed.
    pub seconds: f64,
    pub x: Option<Vec<f64>>,
}

struct Runner<'a> {
    entry: Entry<'a>,
    answer: Answer,
    best: f64,
    spent: f64,
}

impl Runner<'_> {
    fn take_turn(&mut self) -> Fallible {
        let (mut elapsed, mut batches) = (0.0, 0);
        while elapsed < TURN || (batches < 2 && elapsed < LONG_CALL) {
            let calls = (BATCH / self.best).max(1.0) as u32;
            let seconds = (self.entry.batch)(calls, &mut self.answer)?;
            self.best = self.best.min(seconds / f64::from(calls));
            (elapsed, batches) = (elapsed + seconds, batches + 1);
        }
        self.spent += elapsed;
        Ok(())
    }
}

/// Gives turns to each entry until it has used `budget` seconds.
pub fn race(entries: Vec<Entry>, budget: f64) -> Vec<Finish> {
    let start =
        |entry| Runner { entry, answer: Answer::default(), best: f64::INFINITY, spent: 0.0 };
    let mut runners: Vec<_> = entries.into_iter().map(start).collect();
    for turn in 0.. {
        let peers = runners.iter().filter(|runner| matches!(runner.entry.who, Who::Peer(_)));
        let lead = peers.map(|peer| peer.best).fold(f64::INFINITY, f64::min);
        let mut ran = false;
        for runner in &mut runners {
            let outclassed =
                matches!(runner.entry.who, Who::Peer(_)) && runner.best > OUTCLASSED * lead;
            let failed = turn > 0 && runner.best.is_infinite();
            let owed = turn < if outclassed { TRIAL_TURNS } else { MIN_TURNS };
            if failed || !owed && runner.spent >= budget {
                continue;
            }
            if rayon::current_num_threads() > 1 {
                sleep(PAUSE);
                runner.spent += PAUSE.as_secs_f64();
            }
            if let Err(error) = runner.take_turn() {
                eprintln!("{} failed: {error}", runner.entry.who.name());
                runner.best = f64::INFINITY;
            }
            ran = true;
        }
        if !ran {
            break;
        }
    }
    let finish = |runner: Runner| Finish {
        who: runner.entry.who,
        seconds: runner.best * runner.entry.scale,
        x: runner.answer.0,
    };
    runners.into_iter().map(finish).collect()
}
