//! The peers, the problems, the clock and the report.
//!
//! Nothing here depends on leastsq, and no generic function that reaches a peer is public, so the
//! peers are compiled once however often leastsq changes.

pub mod cases;
mod chart;
#[path = "../../../common/mod.rs"]
pub mod common;
pub mod entry;
pub mod field;
pub mod limits;
pub mod options;
pub mod peers;
mod race;
pub mod session;
pub mod table;
