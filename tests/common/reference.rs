//! Reads the reference data from the folder that `LEASTSQ_DATA` names.
//!
//! That folder holds `problems/`, real problems with their exact solutions, and `nist/`, NIST's
//! linear regression files as published. Benchmarks include this file by its path.

use std::path::{Path, PathBuf};
use std::{env, fs};

use leastsq::Matrix;

/// The data folder, if the environment names one.
pub fn folder() -> Option<PathBuf> {
    env::var_os("LEASTSQ_DATA").map(PathBuf::from)
}

pub struct Reference {
    pub name: String,
    pub a: Matrix<f64>,
    pub b: Vec<f64>,
    /// The exact minimum-norm solution, rounded once.
    pub x: Vec<f64>,
    pub rank: usize,
}

impl Reference {
    /// Every problem, in order of name.
    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(locate("problems")).expect("LEASTSQ_DATA has no `problems`");
        let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
        paths.sort();
        paths.iter().map(|path| Self::named(path.file_stem().unwrap().to_str().unwrap())).collect()
    }

    /// A file has a comment; then rows, columns and rank; then x*; then the rows of [A b].
    pub fn named(name: &str) -> Self {
        let text = read(&locate(&format!("problems/{name}.txt")));
        let lines: Vec<_> = text.lines().skip(1).map(numbers).collect();
        let [m, n, rank] = [0, 1, 2].map(|k| lines[0][k] as usize);
        let rows = &lines[2..];
        assert!(rows.len() == m && rows.iter().all(|row| row.len() == n + 1), "{name} is damaged");
        Self {
            name: name.to_owned(),
            a: Matrix::from_fn(m, n, |i, j| rows[i][j]),
            b: rows.iter().map(|row| row[n]).collect(),
            x: lines[1].clone(),
            rank,
        }
    }
}

/// One of NIST's data sets, with its certified values.
pub struct Certificate {
    pub y: Vec<f64>,
    /// The predictors of each observation.
    pub predictors: Vec<Vec<f64>>,
    pub coefficients: Vec<f64>,
    pub std_errors: Vec<f64>,
    pub residual_std_dev: f64,
    pub r_squared: f64,
    pub f_statistic: f64,
}

impl Certificate {
    pub fn named(name: &str) -> Self {
        let text = read(&locate(&format!("nist/{name}.dat")));
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let (certified, data) = (&lines[30..60], &lines[60..]);
        let labelled = |label: &str| -> Vec<Vec<f64>> {
            let lines = certified.iter().filter(|line| line.starts_with(label));
            lines.map(|line| numbers(line)).collect()
        };
        let last = |label| *labelled(label)[0].last().unwrap();
        let data: Vec<_> =
            data.iter().map(|line| numbers(line)).filter(|row| !row.is_empty()).collect();
        Self {
            y: data.iter().map(|row| row[0]).collect(),
            predictors: data.iter().map(|row| row[1..].to_vec()).collect(),
            coefficients: labelled("B").iter().map(|row| row[0]).collect(),
            std_errors: labelled("B").iter().map(|row| row[1]).collect(),
            residual_std_dev: last("Standard Deviation"),
            r_squared: last("R-Squared"),
            f_statistic: last("Regression"),
        }
    }
}

fn locate(relative: &str) -> PathBuf {
    folder().expect("set LEASTSQ_DATA to the folder of reference data").join(relative)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The numbers on a line, without the words between them.
fn numbers(line: &str) -> Vec<f64> {
    line.split_whitespace().filter_map(|field| field.parse().ok()).collect()
}
