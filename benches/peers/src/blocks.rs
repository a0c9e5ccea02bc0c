//! The building blocks beside faer's and nalgebra's.

use harness::cases;
use harness::common::markdown::count;
use harness::common::problem::Problem;
use harness::entry::{Entry, Who};
use harness::peers::{Block, FAER, NALGEBRA};
use harness::session::Session;
use harness::table::Table;
use leastsq::MatrixView;

use crate::ours::Layouts;

const BLOCKS: [(&str, Block); 6] = [
    ("transpose", Block::Transpose),
    ("matvec", Block::MatVec),
    ("matmul", Block::MatMul),
    ("Cholesky", Block::Cholesky),
    ("inverse", Block::Inverse),
    ("QR", Block::Qr),
];

pub fn run(session: &Session) {
    let note = "Every contender has dynamic sizes, keeps its input and allocates its result.";
    let mut table = Table::new(session, "Building blocks", note, &[FAER, NALGEBRA]);
    for (name, block) in BLOCKS {
        for n in [4, 12, 100, 1_000] {
            // faer's large product is already near the processor's peak.
            let goal = if matches!((block, n), (Block::MatMul, 1_000)) { 0.95 } else { 1.0 };
            table.row(&format!("{name}, n = {}", count(n)), goal, |row| {
                let problem = match block {
                    Block::Cholesky => cases::positive_definite(n),
                    _ => Problem::random(n, n),
                };
                let layouts = Layouts::new(&problem);
                let ours = layouts
                    .views()
                    .map(|(layout, a)| entry(Who::Ours(layout), block, a, &problem.b));
                row.race(ours, session.peers.block(block, &problem), None);
            });
        }
    }
}

fn entry<'a>(who: Who, block: Block, a: MatrixView<'a, f64>, x: &'a [f64]) -> Entry<'a> {
    match block {
        Block::Transpose => Entry::unchecked(who, move || Ok(a.transpose())),
        Block::MatVec => Entry::unchecked(who, move || Ok(a * x)),
        Block::MatMul => Entry::unchecked(who, move || Ok(a.matmul(a)?)),
        Block::Cholesky => Entry::unchecked(who, move || Ok(a.cholesky()?)),
        Block::Inverse => Entry::unchecked(who, move || Ok(a.inverse()?)),
        Block::Qr => Entry::unchecked(who, move || Ok(a.qr()?)),
    }
}
