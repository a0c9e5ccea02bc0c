//! The sizes, ranks and scales of LAPACK's acceptance tests for its least-squares drivers.

use crate::common::{Field, Random, for_each_scalar};

for_each_scalar!(full_rank, three_quarters_rank);

const SIZES: [usize; 7] = [0, 1, 2, 3, 5, 10, 50];

fn grid<T: Field>(rank_of: fn(usize) -> usize) {
    let extreme = if T::SINGLE { 78 } else { 916 };
    let mut random = Random::new(1);
    for (m, n) in SIZES.into_iter().flat_map(|m| SIZES.map(|n| (m, n))) {
        let problem = random.deficient::<T>((m, n), rank_of(m.min(n)));
        let truth = problem.truth();
        for scale in [0, -extreme, extreme].map(|exponent| 2f64.powi(exponent)) {
            let scaled = problem.clone().scale_rows(|_| scale).noting(format!("× {scale:.0e}"));
            scaled.assert_solves_as(&truth.scaled(scale), T::DIGITS);
        }
    }
}

fn full_rank<T: Field>() {
    grid::<T>(|most| most);
}

fn three_quarters_rank<T: Field>() {
    grid::<T>(|most| 3 * most / 4);
}
