//! OpenBLAS and MKL, loaded at run time. LAPACK overwrites A, so its copy is timed.

use std::ffi::{CStr, c_char, c_int};

use libloading::Library;

use super::{MKL, OPENBLAS, installed};
use crate::common::problem::Problem;
use crate::entry::{Entry, Fallible, Who};
use crate::field::Field;

type Int<'a> = &'a c_int;
type SetThreads = unsafe extern "C" fn(c_int);
/// trans, m, n, nrhs, a, lda, b, ldb, work, lwork, info, and the length of trans.
type Gels<T> = unsafe extern "C" fn(
    &u8,
    Int,
    Int,
    Int,
    *mut T,
    Int,
    *mut T,
    Int,
    *mut T,
    Int,
    &mut c_int,
    usize,
);
/// m, n, nrhs, a, lda, b, ldb, jpvt, rcond, rank, work, lwork, info.
type Gelsy<T> = unsafe extern "C" fn(
    Int,
    Int,
    Int,
    *mut T,
    Int,
    *mut T,
    Int,
    *mut c_int,
    &T,
    &mut c_int,
    *mut T,
    Int,
    &mut c_int,
);

pub struct Lapack {
    who: Who,
    /// Never unloaded, since its threads outlive every call.
    library: &'static Library,
    prefix: &'static str,
    set_threads: SetThreads,
}

impl Lapack {
    /// Also returns the version, with the kernel that OpenBLAS picked.
    pub fn openblas() -> Fallible<(Self, String)> {
        let lapack = Self::open(OPENBLAS, "PEERS_OPENBLAS", "scipy_", "openblas_set_num_threads")?;
        // SAFETY: this is the function's signature, and it returns a static C string.
        let version = unsafe {
            let config: unsafe extern "C" fn() -> *const c_char =
                lapack.symbol("openblas_get_config");
            CStr::from_ptr(config())
        };
        Ok((lapack, version.to_string_lossy().into()))
    }

    pub fn mkl() -> Fallible<(Self, String)> {
        let lapack = Self::open(MKL, "PEERS_MKL", "", "MKL_Set_Num_Threads")?;
        let mut text = [0; 256];
        // SAFETY: this is the function's signature, and it writes at most the given length.
        unsafe {
            let version: unsafe extern "C" fn(*mut u8, c_int) =
                lapack.symbol("MKL_Get_Version_String");
            version(text.as_mut_ptr(), text.len() as c_int - 1);
        }
        let version = CStr::from_bytes_until_nul(&text)?.to_string_lossy();
        Ok((lapack, version.trim().into()))
    }

    /// `gels`. A wide real matrix also enters as its transpose, which trades LQ for the faster QR.
    pub fn gels<'a, T: Field>(&self, problem: &'a Problem<T>, threads: usize) -> Vec<Entry<'a>> {
        // SAFETY: this is the routine's signature.
        let gels: Gels<T> = unsafe { self.symbol(&format!("{}gels_", T::LAPACK)) };
        let entry = |trans: u8, stored: Problem<T>| {
            let (m, n, k) = (stored.rows as c_int, stored.cols as c_int, rhs_count(problem));
            self.entry(problem, stored.a, threads, move |a, b, work, lwork, info| {
                // SAFETY: `entry` passes buffers of the sizes that these arguments state.
                unsafe { gels(&trans, &m, &n, &k, a, &m, b, &m.max(n), work, &lwork, info, 1) }
            })
        };
        let mut entries = vec![entry(b'N', problem.clone())];
        if problem.rows < problem.cols && T::LAPACK != 'z' {
            entries.push(entry(b'T', problem.transposed(Vec::new())));
        }
        entries
    }

    /// `dgelsy`, with NumPy's cutoff for the rank.
    pub fn gelsy<'a>(&self, problem: &'a Problem, threads: usize) -> Entry<'a> {
        // SAFETY: this is the routine's signature.
        let gelsy: Gelsy<f64> = unsafe { self.symbol("dgelsy_") };
        let (m, n, k) = (problem.rows as c_int, problem.cols as c_int, rhs_count(problem));
        let (cutoff, mut order) = (f64::EPSILON * f64::from(m.max(n)), vec![0; problem.cols]);
        self.entry(problem, problem.a.clone(), threads, move |a, b, work, lwork, info| {
            // Zero leaves a column free to move.
            order.fill(0);
            let (order, ldb) = (order.as_mut_ptr(), m.max(n));
            // SAFETY: `entry` passes buffers of the sizes that these arguments state.
            unsafe { gelsy(&m, &n, &k, a, &m, b, &ldb, order, &cutoff, &mut 0, work, &lwork, info) }
        })
    }

    /// Times `driver(a, b, work, lwork, info)`, where b's columns have room for the longer side of A.
    fn entry<'a, T: Field>(
        &self,
        problem: &'a Problem<T>,
        stored: Vec<T>,
        threads: usize,
        mut driver: impl FnMut(*mut T, *mut T, *mut T, c_int, &mut c_int) + 'a,
    ) -> Entry<'a> {
        let set_threads = self.set_threads;
        // SAFETY: any positive count is valid.
        let claim_threads = move || unsafe { set_threads(threads as c_int) };
        let (m, ldb) = (problem.rows, problem.rows.max(problem.cols));
        let (mut a, mut x) = (stored.clone(), vec![T::default(); ldb * (problem.b.len() / m)]);

        let (mut size, mut info) = (T::default(), 0);
        claim_threads();
        driver(a.as_mut_ptr(), x.as_mut_ptr(), &mut size, -1, &mut info);
        let mut work = vec![size; size.parts().sum::<f64>() as usize];

        let mut solve = Entry::new(self.who, move |answer| {
            a.copy_from_slice(&stored);
            for (x, b) in x.chunks_exact_mut(ldb).zip(problem.b.chunks_exact(m)) {
                x[..m].copy_from_slice(b);
            }
            driver(
                a.as_mut_ptr(),
                x.as_mut_ptr(),
                work.as_mut_ptr(),
                work.len() as c_int,
                &mut info,
            );
            if info == 0 { answer.record(&x) } else { Err(format!("info = {info}").into()) }
        });
        Entry::self_timed(self.who, move |calls, answer| {
            claim_threads();
            (solve.batch)(calls, answer)
        })
    }

    fn open(who: Who, variable: &str, prefix: &'static str, set_threads: &str) -> Fallible<Self> {
        // SAFETY: the path names the library in question, whose function has this signature.
        unsafe {
            let library = Box::leak(Box::new(Library::new(installed(variable)?)?));
            let set_threads = *library.get(format!("{prefix}{set_threads}").as_bytes())?;
            Ok(Self { who, library, prefix, set_threads })
        }
    }

    /// # Safety
    ///
    /// `F` must be the type of the function `name`.
    unsafe fn symbol<F: Copy>(&self, name: &str) -> F {
        // SAFETY: the caller vouches for the type, and the library stays loaded.
        let symbol = unsafe { self.library.get(format!("{}{name}", self.prefix).as_bytes()) };
        *symbol.unwrap_or_else(|error| panic!("{} lacks {name}: {error}", self.who.name()))
    }
}

fn rhs_count<T>(problem: &Problem<T>) -> c_int {
    (problem.b.len() / problem.rows) as c_int
}
