//! NumPy and SciPy, in a child process that keeps its own clock.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use super::{NUMPY, SCIPY, installed};
use crate::common::problem::Problem;
use crate::entry::{Answer, Entry, Fallible};

#[derive(Clone, Copy, Debug)]
pub enum Routine {
    Lstsq,
    /// For a problem whose columns are the powers of t, lowest first.
    Polyfit,
    Nnls,
}

pub struct Python {
    path: String,
}

impl Python {
    /// Also returns the versions.
    pub fn find() -> Fallible<(Self, String)> {
        const VERSIONS: &str = "from importlib.metadata import version; print(version('numpy'), 'and', version('scipy'))";
        let path = installed("PEERS_PYTHON")?;
        let output = Command::new(&path).args(["-c", VERSIONS]).output()?;
        if !output.status.success() {
            return Err(format!("{path} lacks one of them").into());
        }
        Ok((Self { path }, String::from_utf8(output.stdout)?.trim().into()))
    }

    pub fn entry<'a>(
        &'a self,
        routine: Routine,
        problem: &'a Problem,
        threads: usize,
    ) -> Entry<'a> {
        let who = if matches!(routine, Routine::Nnls) { SCIPY } else { NUMPY };
        let mut worker = None;
        Entry::self_timed(who, move |calls, answer| {
            let worker = match &mut worker {
                Some(worker) => worker,
                None => worker.insert(self.start(routine, problem, threads)?),
            };
            worker.time(calls, answer)
        })
    }

    fn start(&self, routine: Routine, problem: &Problem, threads: usize) -> Fallible<Worker> {
        let mut command = Command::new(&self.path);
        command
            .args(["-c", include_str!("worker.py"), &format!("{routine:?}")])
            .args([problem.rows, problem.cols].map(|size| size.to_string()))
            .env("OPENBLAS_NUM_THREADS", threads.to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut worker = Worker(command.spawn()?);
        let numbers = problem.a.iter().chain(&problem.b);
        worker.send(&numbers.flat_map(|x| x.to_ne_bytes()).collect::<Vec<_>>())?;
        Ok(worker)
    }
}

struct Worker(Child);

impl Worker {
    fn send(&mut self, bytes: &[u8]) -> Fallible {
        Ok(self.0.stdin.as_mut().ok_or("no pipe")?.write_all(bytes)?)
    }

    fn time(&mut self, calls: u32, answer: &mut Answer) -> Fallible<f64> {
        self.send(format!("{calls}\n").as_bytes())?;
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().ok_or("no pipe")?).read_line(&mut line)?;
        let numbers: Vec<f64> =
            line.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        let (seconds, x) = numbers.split_first().ok_or("Python gave no answer")?;
        answer.record(x)?;
        Ok(*seconds)
    }
}

impl Drop for Worker {
    /// Waiting closes the worker's input, which ends its loop.
    fn drop(&mut self) {
        self.0.wait().ok();
    }
}
