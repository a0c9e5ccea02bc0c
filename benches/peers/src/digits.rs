//! Correct digits on the reference problems.

use harness::cases::Case;
use harness::common::markdown;
use harness::entry::Who;
use harness::field::Field;
use harness::peers::{NUMPY, Routine, SOLVERS, UNREFINED};
use harness::session::Session;
use harness::table::OURS;

use crate::data::{self, Reference};
use crate::ours::Layouts;

pub fn run(session: &Session) {
    if !session.is_first() {
        return;
    }
    if !data::is_present() {
        return println!("\nThe table of digits {}.", data::MISSING);
    }
    let mut references = Reference::all();
    references.retain(|reference| session.options.selects(&reference.name));
    if references.is_empty() {
        return;
    }

    println!("\n### Correct digits on the reference problems\n");
    println!("Where columns are dependent, LAPACK runs `dgelsy` and faer its pivoted QR.\n");
    let columns = [&OURS[..], &SOLVERS, &[NUMPY, UNREFINED]].concat();
    let names = columns.iter().map(|who| who.name());
    let head = ["Problem", "Shape", "Rank"].into_iter().chain(names);
    markdown::head(&head.map(String::from).collect::<Vec<_>>());
    for reference in references {
        let (rows, cols) = reference.a.shape();
        let mut cells =
            vec![reference.name.clone(), markdown::shape(rows, cols), reference.rank.to_string()];
        cells.extend(digits(session, &reference, &columns));
        markdown::row(&cells);
    }
}

fn digits(session: &Session, reference: &Reference, columns: &[Who]) -> Vec<String> {
    let (Case { problem, truth }, peers) = (&reference.case(), &session.peers);
    let layouts = Layouts::new(problem);
    let mut entries = Vec::from(layouts.solves(Who::Ours));
    entries.extend(peers.python(Routine::Lstsq, problem));
    if reference.is_deficient() {
        entries.extend(peers.deficient(problem).into_iter().chain(peers.pivoted(problem)));
    } else {
        entries.extend(f64::solvers(peers, problem));
    }
    let cell = |&who: &Who| match entries.iter_mut().find(|entry| entry.who == who) {
        None => "–".into(),
        Some(entry) => {
            entry.answer().map_or("failed".into(), |x| format!("{:.1}", truth.digits(&x)))
        }
    };
    columns.iter().map(cell).collect()
}
