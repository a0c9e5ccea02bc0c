//! Times leastsq beside its peers. Start it with `benches/peers/run`.

mod billion;
mod blocks;
mod data;
mod digits;
mod fit;
mod interop;
mod ours;
mod scaling;
mod solve;
mod stream;

use harness::options::Section;
use harness::session::Session;

type Benchmark = fn(&Session);

const SECTIONS: &[(Section, Benchmark)] = &[
    (Section::Tall, solve::tall),
    (Section::Solve, solve::others),
    (Section::Nearby, solve::nearby),
    (Section::Growth, scaling::growth),
    (Section::Nested, scaling::nested),
    (Section::Blocks, blocks::run),
    (Section::Fit, fit::run),
    (Section::Stream, stream::run),
    (Section::Interop, interop::run),
    (Section::Digits, digits::run),
    (Section::Billion, billion::run),
];

fn main() {
    Session::run(|session| {
        for (section, run) in SECTIONS {
            if session.options.wants(*section) {
                run(session);
            }
        }
    });
}
