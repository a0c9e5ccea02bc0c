//! The reference problems.

use std::path::PathBuf;
use std::{env, fs};

use harness::cases::Case;
use harness::common::problem::Problem;
use harness::common::truth::Truth;
use leastsq::Matrix;

pub const MISSING: &str = "needs `LEASTSQ_DATA`";

pub fn is_present() -> bool {
    folder().is_some()
}

fn folder() -> Option<PathBuf> {
    Some(PathBuf::from(env::var_os("LEASTSQ_DATA")?).join("problems"))
}

pub struct Reference {
    pub name: String,
    pub a: Matrix<f64>,
    b: Vec<f64>,
    x: Vec<f64>,
    pub rank: usize,
}

impl Reference {
    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(folder().unwrap()).expect("LEASTSQ_DATA has no `problems`");
        let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
        paths.sort();
        paths.iter().map(|path| Self::named(&path.file_stem().unwrap().to_string_lossy())).collect()
    }

    pub fn named(name: &str) -> Self {
        let text = fs::read_to_string(folder().unwrap().join(format!("{name}.txt"))).unwrap();
        let numbers = |line: &str| line.split_whitespace().map(|x| x.parse().unwrap()).collect();
        let lines: Vec<Vec<f64>> = text.lines().skip(1).map(numbers).collect();
        let ([m, n, rank], rows) = ([0, 1, 2].map(|k| lines[0][k] as usize), &lines[2..]);
        let (a, b) = (Matrix::from_fn(m, n, |i, j| rows[i][j]), rows.iter().map(|row| row[n]));
        Self { name: name.into(), a, b: b.collect(), x: lines[1].clone(), rank }
    }

    pub fn is_deficient(&self) -> bool {
        self.rank < self.a.nrows().min(self.a.ncols())
    }

    pub fn case(&self) -> Case {
        let (rows, cols) = self.a.shape();
        let problem = Problem::new(rows, cols, |i, j| self.a[(i, j)], self.b.clone());
        Case { truth: Truth::known(&problem, self.x.clone()), problem }
    }
}
