//! The other libraries, each in its best layout and with its workspace ready.

mod faer;
mod lapack;
mod nalgebra;
mod python;

pub(crate) use self::faer::triangle;
use self::lapack::Lapack;
use self::python::Python;
pub use self::python::Routine;
use crate::common::problem::Problem;
use crate::entry::{Entry, Fallible, Who};
use crate::field::Field;

pub const FAER: Who = Who::Peer("faer");
pub const NALGEBRA: Who = Who::Peer("nalgebra");
pub const OPENBLAS: Who = Who::Peer("OpenBLAS");
pub const MKL: Who = Who::Peer("MKL");
pub const NUMPY: Who = Who::Peer("NumPy");
pub const SCIPY: Who = Who::Peer("SciPy");
/// The fastest wrong answer.
pub const UNREFINED: Who = Who::Aside("faer AᵀA, unrefined");
pub const SOLVERS: [Who; 4] = [FAER, NALGEBRA, OPENBLAS, MKL];

/// Beyond this mn², nalgebra's unblocked QR takes seconds and ten times as long as faer's.
const NALGEBRA_LIMIT: usize = 3_000_000_000;

/// An operation on a square matrix, which returns a new result.
#[derive(Clone, Copy)]
pub enum Block {
    Transpose,
    MatVec,
    MatMul,
    Cholesky,
    Inverse,
    Qr,
}

/// The peers that were found. The default is none.
#[derive(Default)]
pub struct Peers {
    /// One thread and all: a peer enters with each, and keeps the better time.
    threads: Vec<usize>,
    lapacks: Vec<Lapack>,
    python: Option<Python>,
}

impl Peers {
    /// Prints the version of each peer that is not compiled in, or why it is missing.
    pub(crate) fn load(threads: usize) -> Self {
        let lapacks = [announce("OpenBLAS", Lapack::openblas()), announce("MKL", Lapack::mkl())];
        Self {
            threads: if threads == 1 { vec![1] } else { vec![1, threads] },
            lapacks: lapacks.into_iter().flatten().collect(),
            python: announce("NumPy and SciPy", Python::find()),
        }
    }

    pub(crate) fn full_rank<'a, T>(&'a self, problem: &'a Problem<T>) -> Vec<Entry<'a>>
    where
        T: Field + ::faer::traits::ComplexField<Canonical = T> + ::nalgebra::ComplexField,
    {
        self.enter(|entries, threads| {
            if problem.rows >= problem.cols {
                entries.extend([faer::qr(problem, threads), faer::normal(problem, threads)]);
                let bearable = problem.rows * problem.cols.pow(2) < NALGEBRA_LIMIT;
                entries.extend((threads == 1 && bearable).then(|| nalgebra::qr(problem)));
            } else {
                entries.push(faer::wide_qr(problem, threads));
                entries.extend((threads == 1).then(|| nalgebra::wide_qr(problem)));
            }
            entries.extend(self.lapacks.iter().flat_map(|lapack| lapack.gels(problem, threads)));
        })
    }

    /// The solvers that find the shortest solution when columns are dependent.
    pub fn deficient<'a>(&'a self, problem: &'a Problem) -> Vec<Entry<'a>> {
        self.enter(|entries, threads| {
            entries.extend(self.lapacks.iter().map(|lapack| lapack.gelsy(problem, threads)));
        })
    }

    /// faer's choice for dependent columns, which does not seek the shortest solution.
    pub fn pivoted<'a>(&self, problem: &'a Problem) -> Vec<Entry<'a>> {
        self.enter(|entries, threads| entries.push(faer::pivoted_qr(problem, threads)))
    }

    pub fn python<'a>(&'a self, routine: Routine, problem: &'a Problem) -> Vec<Entry<'a>> {
        self.enter(|entries, threads| {
            entries
                .extend(self.python.iter().map(|python| python.entry(routine, problem, threads)));
        })
    }

    pub fn block<'a>(&self, block: Block, problem: &'a Problem) -> Vec<Entry<'a>> {
        self.enter(|entries, threads| {
            entries.extend(faer::block(block, problem, threads));
            entries.extend((threads == 1).then(|| nalgebra::block(block, problem)));
        })
    }

    fn enter<'a>(&self, add: impl Fn(&mut Vec<Entry<'a>>, usize)) -> Vec<Entry<'a>> {
        let mut entries = Vec::new();
        self.threads.iter().for_each(|&threads| add(&mut entries, threads));
        entries
    }
}

fn announce<P>(name: &str, found: Fallible<(P, String)>) -> Option<P> {
    match &found {
        Ok((_, version)) => println!("- {name}: {version}"),
        Err(error) => println!("- {name}: **missing** ({error})"),
    }
    found.ok().map(|(peer, _)| peer)
}

/// The path that `run` leaves in an environment variable.
fn installed(variable: &str) -> Fallible<String> {
    Ok(std::env::var(variable).map_err(|_| "`benches/peers/run` installs it")?)
}
