//! `hunt COUNT [FIRST_SEED]` plays that many sequences, and shrinks and shows those that fail.

use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};

use mudeck_sim::hunt::{Violation, play, sequence, shrink};
use parking_lot::Mutex;

/// The hunt stops after this many failures, unless `MUDECK_FAILURES` gives another number.
const MOST_FAILURES: usize = 1;

fn main() -> anyhow::Result<ExitCode> {
    let numbers = std::env::args().skip(1).map(|word| word.parse());
    let numbers = numbers.collect::<Result<Vec<u64>, _>>()?;
    let (count, first) = (*numbers.first().unwrap_or(&2000), *numbers.get(1).unwrap_or(&1));
    let most = std::env::var("MUDECK_FAILURES").map_or(Ok(MOST_FAILURES), |it| it.parse())?;
    let (next, failures) = (AtomicU64::new(first), Mutex::new(Vec::new()));
    let work = || {
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for seed in seeds.take_while(|seed| *seed < first + count && failures.lock().len() < most) {
            if let Err(violation) = play(seed, &sequence(seed), false).verdict {
                failures.lock().push((seed, violation));
            }
        }
    };
    let threads = std::thread::available_parallelism()?.get();
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    let failures = failures.into_inner();
    failures.iter().take(most).for_each(|(seed, violation)| show(*seed, violation));
    if failures.is_empty() {
        println!("{count} sequences, from seed {first}, broke no rule.");
    }
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn show(seed: u64, violation: &Violation) {
    let steps = shrink(seed, sequence(seed), violation);
    let played = play(seed, &steps, true);
    println!("Seed {seed} breaks {}", played.verdict.err().as_ref().unwrap_or(violation));
    steps.iter().for_each(|step| println!("  {step}"));
    println!("In full:");
    played.transcript.lines().for_each(|line| println!("  | {line}"));
}
