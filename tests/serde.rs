//! Saving and restoring matrices and results, as JSON and in a binary format.
#![cfg(feature = "serde")]

use std::fmt::Debug;

use leastsq::{Complex, Matrix, Method, Solution, least_squares, project};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{from_value, json, to_value};

const A: [[f64; 2]; 3] = [[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]];
const B: [f64; 3] = [6.0, 0.0, 0.0];

/// Goes through a JSON tree, because serde_json's default parser may miss a float's last bit.
#[track_caller]
fn assert_round_trips<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    assert_eq!(&from_value::<T>(to_value(value).unwrap()).unwrap(), value);
    assert_eq!(&postcard::from_bytes::<T>(&postcard::to_allocvec(value).unwrap()).unwrap(), value);
}

#[test]
fn matrices_round_trip() {
    assert_round_trips(&Matrix::from([[0.1, -2e300, 5e-324], [4.0, 5.0, 6.0]]));
    assert_round_trips(&Matrix::from([[Complex::new(1.5f32, -2.0)]]));
    assert_round_trips(&Matrix::<i32>::zeros(0, 3));
    assert_round_trips(&Matrix::<i32>::zeros(3, 0));
}

#[test]
fn a_matrix_is_saved_row_by_row() {
    let saved = json!({"rows": 2, "cols": 3, "data": [1, 2, 3, 4, 5, 6]});
    let a = Matrix::from([[1, 2, 3], [4, 5, 6]]);
    assert_eq!(to_value(&a).unwrap(), saved);
    assert_eq!(from_value::<Matrix<i32>>(saved).unwrap(), a);
}

#[test]
fn a_shape_that_disagrees_with_its_data_is_an_error() {
    for (rows, cols) in [(2, 2), (1, 2), (0, 3), (1 << 28, 1 << 28), (usize::MAX, usize::MAX)] {
        let data = vec![1.0, 2.0, 3.0];
        let error = from_value::<Matrix<f64>>(json!({"rows": rows, "cols": cols, "data": data}));
        let message = error.unwrap_err().to_string();
        assert!(message.contains(&format!("{rows}×{cols}")), "{message}");
        let bytes = postcard::to_allocvec(&(rows, cols, data)).unwrap();
        assert!(postcard::from_bytes::<Matrix<f64>>(&bytes).is_err());
    }
}

#[test]
fn data_that_is_cut_short_is_an_error() {
    let bytes = postcard::to_allocvec(&Matrix::from(A)).unwrap();
    for len in 0..bytes.len() {
        assert!(postcard::from_bytes::<Matrix<f64>>(&bytes[..len]).is_err());
    }
    // The shape and the length agree on more than any machine could allocate.
    let claim = postcard::to_allocvec(&(1u64 << 28, 1u64 << 28, 1u64 << 56, 1.0)).unwrap();
    assert!(postcard::from_bytes::<Matrix<f64>>(&claim).is_err());
}

#[test]
fn results_round_trip() {
    assert_round_trips(&least_squares(&A, &B).unwrap());
    assert_round_trips(&project(&A, &B).unwrap());
    let (a, b) = ([[Complex::new(1.0f32, 2.0)]], [Complex::new(3.0, 1.0)]);
    assert_round_trips(&least_squares(&a, &b).unwrap());
}

#[test]
fn infinite_estimates_survive_json() {
    let text = r#"{"x":[1.5],"rank":1,"residual_norm":null,"condition":null,"error_bound":null,"method":"Qr"}"#;
    let solution: Solution<f64> = serde_json::from_str(text).unwrap();
    let estimates = [solution.residual_norm, solution.condition, solution.error_bound];
    assert_eq!((estimates, solution.method), ([f64::INFINITY; 3], Method::Qr));
    assert_eq!(serde_json::to_string(&solution).unwrap(), text);
    assert_round_trips(&solution);
}
