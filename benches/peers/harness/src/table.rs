//! A table of timings, printed row by row as they are measured.

use crate::chart::Bar;
use crate::common::markdown;
use crate::common::truth::Truth;
use crate::entry::{Entry, Layout, Who};
use crate::limits::{self, Work};
use crate::race::{Finish, race};
use crate::session::Session;

pub const OURS: [Who; 2] = [Who::Ours(Layout::RowMajor), Who::Ours(Layout::ColMajor)];
pub const BASELINES: [Who; 2] = [Who::Baseline(Layout::RowMajor), Who::Baseline(Layout::ColMajor)];

/// The label of a row that does `what` with a matrix of this shape.
pub fn label(rows: usize, cols: usize, what: &str) -> String {
    format!("{}, {what}", markdown::shape(rows, cols))
}

pub struct Table<'a> {
    session: &'a Session,
    title: &'a str,
    note: &'a str,
    columns: Vec<Who>,
    with_limits: bool,
    charted: bool,
    started: bool,
}

impl<'a> Table<'a> {
    /// A table of our two layouts beside `others`. It prints nothing if no row is selected.
    pub fn new(session: &'a Session, title: &'a str, note: &'a str, others: &[Who]) -> Self {
        let columns = [&OURS, others].concat();
        Self { session, title, note, columns, with_limits: false, charted: false, started: false }
    }

    /// Adds a column for each large row's share of the hardware's limit.
    pub fn with_limits(self) -> Self {
        Self { with_limits: true, ..self }
    }

    pub fn charted(self) -> Self {
        Self { charted: true, ..self }
    }

    /// Calls `measure` only if the row is selected, so that no other row's data are made.
    pub fn row(
        &mut self,
        label: &str,
        goal: impl Into<Option<f64>>,
        measure: impl FnOnce(Row<'_, 'a>),
    ) {
        if self.session.options.selects(label) {
            self.start();
            measure(Row { table: self, label, goal: goal.into(), work: None });
        }
    }

    fn start(&mut self) {
        if std::mem::replace(&mut self.started, true) {
            return;
        }
        println!("\n### {}\n", self.title);
        println!(
            "Best time, with correct digits in brackets. The ratio is the fastest rival's time \
             over ours, in our worse layout. {}\n",
            self.note
        );
        let mut head = vec!["Work", "Ratio", "Goal"];
        head.extend(self.columns.iter().map(|who| who.name()));
        if self.with_limits {
            println!("{}\n", limits::describe());
            head.push("Share of limit");
        }
        markdown::head(&head.into_iter().map(String::from).collect::<Vec<_>>());
    }
}

pub struct Row<'t, 'a> {
    table: &'t Table<'a>,
    label: &'t str,
    goal: Option<f64>,
    work: Option<Work>,
}

impl<'a> Row<'_, 'a> {
    pub fn session(&self) -> &'a Session {
        self.table.session
    }

    pub fn with_work(self, work: Work) -> Self {
        Self { work: Some(work), ..self }
    }

    pub fn skip(self, reason: &str) {
        markdown::row(&[self.label.into(), reason.into()]);
    }

    /// Times our entries and those of the others that have a column, and prints the row.
    pub fn race<'e>(
        self,
        ours: impl IntoIterator<Item = Entry<'e>>,
        others: impl IntoIterator<Item = Entry<'e>>,
        truth: Option<&Truth>,
    ) {
        let Table { session, columns, .. } = self.table;
        let entries = ours.into_iter().chain(others).filter(|entry| columns.contains(&entry.who));
        let finishes = race(entries.collect(), session.options.budget as f64 / 1e3);
        let digits = |finish: &Finish| Some(truth?.digits(finish.x.as_ref()?));
        let worst = worst_match(&finishes);

        let goal = self.goal.map_or("–".into(), |goal| format!("{goal:.2}"));
        let mut cells = vec![self.label.into(), "–".into(), goal];
        if let Some((ratio, ours, rival)) = worst {
            let verdict = if Some(ratio) < self.goal { " (short)" } else { "" };
            cells[1] = format!("{ratio:.2}{verdict}");
            if self.table.charted {
                let (label, peer) = (self.label.into(), rival.who.name());
                let digits = digits(ours).zip(digits(rival));
                session.bars.borrow_mut().push(Bar { label, ratio, peer, digits });
            }
        }
        cells.extend(columns.iter().map(|&column| match fastest(&finishes, |who| who == column) {
            None => "–".into(),
            Some(finish) if finish.seconds.is_infinite() => "failed".into(),
            // A baseline may solve another problem than the row's.
            Some(finish) if matches!(column, Who::Baseline(_)) => {
                markdown::timing(finish.seconds, None)
            }
            Some(finish) => markdown::timing(finish.seconds, digits(finish)),
        }));
        if self.table.with_limits {
            let slower = of_ours(&finishes).map(|finish| finish.seconds).fold(0.0, f64::max);
            let work = self.work.filter(|work| work.is_large());
            cells.push(work.map_or("–".into(), |work| limits::share(work, slower)));
        }
        markdown::row(&cells);
    }
}

fn fastest(finishes: &[Finish], among: impl Fn(Who) -> bool) -> Option<&Finish> {
    let finishes = finishes.iter().filter(|finish| among(finish.who));
    finishes.min_by(|a, b| a.seconds.total_cmp(&b.seconds))
}

fn of_ours(finishes: &[Finish]) -> impl Iterator<Item = &Finish> {
    finishes.iter().filter(|finish| OURS.contains(&finish.who))
}

/// The lowest ratio of any layout of ours, with that layout's finish and its fastest rival's.
fn worst_match(finishes: &[Finish]) -> Option<(f64, &Finish, &Finish)> {
    let matches = of_ours(finishes).filter_map(|ours| {
        let rival = fastest(finishes, |who| match who {
            Who::Peer(_) => true,
            Who::Baseline(layout) => ours.who == Who::Ours(layout),
            Who::Ours(_) | Who::Aside(_) => false,
        });
        let rival = rival.filter(|rival| rival.seconds.is_finite())?;
        Some((rival.seconds / ours.seconds, ours, rival))
    });
    matches.min_by(|a, b| a.0.total_cmp(&b.0))
}
