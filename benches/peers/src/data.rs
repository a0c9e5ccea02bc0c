//! The reference problems.

#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../../../tests/common/reference.rs"]
mod reference;

use harness::cases::Case;
use harness::common::problem::Problem;
use harness::common::truth::Truth;

pub use self::reference::Reference;

pub const MISSING: &str = "needs `LEASTSQ_DATA`";

pub fn is_present() -> bool {
    reference::folder().is_some()
}

impl Reference {
    pub fn is_deficient(&self) -> bool {
        self.rank < self.a.nrows().min(self.a.ncols())
    }

    pub fn case(&self) -> Case {
        let (rows, cols) = self.a.shape();
        let problem = Problem::new(rows, cols, |i, j| self.a[(i, j)], self.b.clone());
        Case { truth: Truth::known(&problem, self.x.clone()), problem }
    }
}
