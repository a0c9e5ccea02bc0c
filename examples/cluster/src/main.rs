//! One fit across many workers: each sums its own shard, and worker 0 merges the sums and solves.
//!
//! Two threads of one process:
//!
//! ```sh
//! cargo run --release -- --rows 100000000 --threads 2
//! ```
//!
//! Two processes, where the file `hosts` has one `address:port` line for each:
//!
//! ```sh
//! cargo run --release -- --processes 2 --hostfile hosts --process 1 &
//! cargo run --release -- --processes 2 --hostfile hosts --process 0
//! ```

mod shard;

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::mpsc;

use leastsq::Accumulator;
use timely::Config;
use timely::dataflow::operators::{Exchange, Inspect, ToStream};
use timely::worker::Worker;

const DEFAULT_ROWS: usize = 10_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    let mut options = getopts::Options::new();
    options.optopt("", "rows", "rows in all the shards together", "NUM");
    options.optflag("", "help", "print this text");
    Config::install_options(&mut options);
    let arguments = options.parse(std::env::args().skip(1))?;
    if arguments.opt_present("help") {
        print!("{}", options.usage("Usage: cluster [options]"));
        return Ok(());
    }
    let rows = arguments.opt_get_default("rows", DEFAULT_ROWS)?;

    let workers =
        timely::execute(Config::from_matches(&arguments)?, move |worker| fit(worker, rows))?;
    for outcome in workers.join() {
        outcome??;
    }
    Ok(())
}

fn fit(worker: &mut Worker, rows: usize) -> leastsq::Result<()> {
    let own = shard::accumulate(rows, worker.index(), worker.peers())?;
    let sums = gather(worker, own);
    if worker.index() == 0 {
        let mut total = Accumulator::new(shard::COLS);
        // Merging in worker order, not in order of arrival, gives the same bits on every run.
        sums.values().try_for_each(|sum| total.merge(sum))?;
        let fit = total.regress()?;
        println!("{} rows from {} workers\n\n{fit}\n", total.rows(), sums.len());
        println!("x = {:?}", fit.coefficients());
    }
    Ok(())
}

/// Sends each worker's sum to worker 0, which gets them all by sender. The others get none.
fn gather(worker: &mut Worker, own: Accumulator<f64>) -> BTreeMap<usize, Accumulator<f64>> {
    let (inbox, arrived) = mpsc::channel();
    let message = (worker.index(), own);
    worker.dataflow::<u64, _, _>(|scope| {
        [message]
            .to_stream(scope)
            .container::<Vec<_>>()
            .exchange(|_| 0)
            .inspect(move |message| inbox.send(message.clone()).expect("`arrived` is still open"));
    });
    while worker.step_or_park(None) {}
    arrived.try_iter().collect()
}
