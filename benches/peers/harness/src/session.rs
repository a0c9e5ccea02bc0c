//! One pass over the benchmarks, at one thread count.

use std::cell::RefCell;
use std::process::{Command, exit};
use std::{env, fs};

use clap::Parser;

use crate::chart::{self, Bar};
use crate::options::Options;
use crate::peers::Peers;

pub struct Session {
    pub options: Options,
    pub threads: usize,
    pub peers: Peers,
    pub(crate) bars: RefCell<Vec<Bar>>,
}

impl Session {
    /// Runs `benchmarks` at each thread count on the command line.
    ///
    /// Each count gets a process, because users call from outside rayon's global pool, and that
    /// pool's size is set only once.
    pub fn run(benchmarks: impl FnOnce(&Session)) {
        let options = Options::parse();
        if let Some(pass) = options.pass {
            let session = Self::start(options.threads[pass].get(), options);
            benchmarks(&session);
            return session.finish();
        }
        for (pass, threads) in options.threads.iter().enumerate() {
            let status = Command::new(env::current_exe().expect("this program has a path"))
                .arg(format!("--pass={pass}"))
                .args(env::args_os().skip(1))
                .env("RAYON_NUM_THREADS", threads.to_string())
                .status()
                .expect("this program can be started");
            if !status.success() {
                eprintln!("The pass on {} ended with {status}", thread_count(threads.get()));
                exit(1);
            }
        }
    }

    /// Whether to do the work that does not depend on the thread count.
    pub fn is_first(&self) -> bool {
        self.options.pass == Some(0)
    }

    fn start(threads: usize, options: Options) -> Self {
        println!("## On {}\n", thread_count(threads));
        let held = if options.avx2 { ", leastsq held to AVX2" } else { "" };
        println!("- Processor: {}{held}", processor());
        let peers = if options.no_peers { Peers::default() } else { Peers::load(threads) };
        Self { options, threads, peers, bars: RefCell::default() }
    }

    fn finish(self) {
        println!();
        if self.options.chart && self.is_first() {
            let setting = format!("{}, {}", processor(), thread_count(self.threads));
            if let Err(error) = chart::draw(&self.bars.borrow(), &setting) {
                eprintln!("The chart was not drawn: {error}");
                exit(1);
            }
        }
    }
}

/// The value of `key` in one of Linux's status files.
pub fn system_value(file: &str, key: &str) -> String {
    let text = fs::read_to_string(file).unwrap_or_default();
    let line = text.lines().find(|line| line.starts_with(key));
    let value = line.and_then(|line| line.split_once(':'));
    value.map_or("unknown", |(_, value)| value.trim()).into()
}

fn processor() -> String {
    system_value("/proc/cpuinfo", "model name")
}

fn thread_count(threads: usize) -> String {
    format!("{threads} thread{}", if threads == 1 { "" } else { "s" })
}
