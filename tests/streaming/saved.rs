//! The saved form of an accumulator, as JSON and in a binary format.

use leastsq::{Accumulator, Complex};
use serde_json::{Value, from_str, from_value, json, to_string};

use crate::common::{Field, Random, assert_close, assert_names, for_each_scalar};

for_each_scalar!(a_restored_job_goes_on_bit_for_bit);

/// Format version 1, with the rows (1, t·2⁶⁰⁰) and b = (3, 3, 7, 12). Those for t = 0, 1, 2 came as
/// a block, and the one for t = 3 is pending, with weight two.
const JSON: &str = include_str!("samples/accumulator-1.json");
const POSTCARD: &[u8] = include_bytes!("samples/accumulator-1.postcard");

#[test]
fn the_samples_of_version_1_open_whole() {
    let samples: [Accumulator<f64>; 2] =
        [from_str(JSON).unwrap(), postcard::from_bytes(POSTCARD).unwrap()];
    for sum in samples {
        assert_eq!((sum.cols(), sum.rows()), (2, 4));
        // Σw = 5, Σwt = 9, Σwt² = 23, Σwb = 37, Σwtb = 89 and Σwb² = 355.
        let (intercept, slope) = (50.0 / 34.0, 112.0 / 34.0);
        let solution = sum.solve().unwrap();
        assert_eq!(solution.x, [intercept, slope * 2f64.powi(-600)]);
        assert_close(solution.residual_norm, (252.0f64 / 34.0).sqrt(), 15.0, "the residual");
    }
}

fn a_restored_job_goes_on_bit_for_bit<T: Field>() {
    let mut random = Random::new(1);
    let problem = random.problem::<T>((1300, 5), 1e3, 1.0);
    let feed = |sum: &mut Accumulator<T>, rows: std::ops::Range<usize>| {
        rows.for_each(|i| sum.push(problem.row(i), problem.b[i]).unwrap());
    };
    // With no rows, with only pending rows, with none pending, and with both kinds.
    for stop in [0, 7, 512, 700] {
        let mut unbroken = Accumulator::new(5);
        feed(&mut unbroken, 0..stop);
        let restored: [Accumulator<T>; 2] = [
            from_str(&to_string(&unbroken).unwrap()).unwrap(),
            postcard::from_bytes(&postcard::to_allocvec(&unbroken).unwrap()).unwrap(),
        ];
        feed(&mut unbroken, stop..1300);
        for mut resumed in restored {
            feed(&mut resumed, stop..1300);
            assert_eq!(to_string(&resumed).unwrap(), to_string(&unbroken).unwrap(), "row {stop}");
            assert!(resumed.solve().unwrap().x == unbroken.solve().unwrap().x, "row {stop}");
        }
    }
}

fn with_field(field: &str, value: Value) -> serde_json::Result<Accumulator<f64>> {
    let mut saved: Value = from_str(JSON).unwrap();
    saved[field] = value;
    from_value(saved)
}

#[test]
fn a_form_that_is_cut_short_is_an_error() {
    for len in 0..JSON.trim_end().len() {
        assert!(from_str::<Accumulator<f64>>(&JSON[..len]).is_err(), "{len} bytes");
    }
    for len in 0..POSTCARD.len() {
        assert!(postcard::from_bytes::<Accumulator<f64>>(&POSTCARD[..len]).is_err(), "{len} bytes");
    }
}

#[test]
fn a_later_version_or_another_scalar_is_named() {
    assert_names!(with_field("version", json!(2)), "version 2", "version 1");
    assert_names!(from_str::<Accumulator<f32>>(JSON), "f64", "f32");
    assert_names!(from_str::<Accumulator<Complex<f64>>>(JSON), "complex f64");
}

#[test]
fn an_inconsistent_form_names_its_field() {
    let [one, minus_one, nan] = [1.0, -1.0, f64::NAN].map(f64::to_bits);
    for (field, value, named) in [
        ("cols", json!(3), "gram"),
        ("cols", json!(1u64 << 31), "gram"),
        ("cols", json!(u64::MAX), "cols"),
        ("shifts", json!([0]), "shifts"),
        ("shifts", json!([0, i32::MIN, 0, 0]), "shifts"),
        ("lightest", json!(i32::MIN), "lightest"),
        ("gram", json!([]), "rows"),
        ("gram", json!(vec![[nan, 0]; 10]), "gram"),
        ("gram", json!(vec![[minus_one, 0]; 10]), "gram"),
        ("gram", json!(vec![[one, one]; 10]), "gram"),
        ("pending", json!([one, one, one]), "pending"),
        ("pending", json!([one, nan, one, one]), "pending"),
        ("pending", json!([one, one, one, minus_one]), "pending"),
    ] {
        assert_names!(with_field(field, value), &format!("`{named}`"));
    }
}

#[test]
fn a_claimed_size_is_never_allocated() {
    let no_shifts: &[i32] = &[];
    let claim = (1u32, "f64", 1u64 << 28, 1u64, 1u64, 0i32, no_shifts, 1u64 << 55, [0u64; 2]);
    let bytes = postcard::to_allocvec(&claim).unwrap();
    assert!(postcard::from_bytes::<Accumulator<f64>>(&bytes).is_err());
}
