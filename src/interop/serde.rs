//! The saved form of a matrix, and of a number that may be infinite.

use alloc::vec::Vec;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Matrix;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Matrix")]
struct Saved<Data> {
    rows: usize,
    cols: usize,
    data: Data,
}

/// Writes the shape, and the entries row by row.
///
/// ```
/// let json = serde_json::to_string(&leastsq::Matrix::from([[1, 2], [3, 4]]))?;
/// assert_eq!(json, r#"{"rows":2,"cols":2,"data":[1,2,3,4]}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
impl<T: Serialize> Serialize for Matrix<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Saved { rows: self.nrows(), cols: self.ncols(), data: self.as_slice() }
            .serialize(serializer)
    }
}

/// A shape that disagrees with the data is an error. No memory is reserved on the shape's word.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Matrix<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { rows, cols, data } = Saved::<Vec<T>>::deserialize(deserializer)?;
        Self::from_vec(rows, cols, data).map_err(de::Error::custom)
    }
}
