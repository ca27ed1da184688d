//! Cuts a failing sequence down to one that breaks the same rule with nothing to spare.

use super::oracle::Violation;
use super::steps::{Step, Trouble};
use super::trial::play;

pub fn shrink(seed: u64, mut steps: Vec<Step>, violation: &Violation) -> Vec<Step> {
    let still_fails = |steps: &Vec<Step>| {
        play(seed, steps, false).verdict.is_err_and(|other| other.rule == violation.rule)
    };
    loop {
        let candidates = (0..steps.len()).rev().flat_map(|index| simpler(&steps, index));
        match candidates.into_iter().find(still_fails) {
            Some(shorter) => steps = shorter,
            None => return steps,
        }
    }
}

/// The sequence without one step, without that step's trouble, and without each of its flags.
fn simpler(steps: &[Step], index: usize) -> Vec<Vec<Step>> {
    let mut variants = vec![None];
    if let Step::Run(line, trouble) = &steps[index] {
        if *trouble != Trouble::None {
            variants.push(Some(Step::Run(line.clone(), Trouble::None)));
        }
        let pieces: Vec<_> = line.split(" --").collect();
        for dropped in 1..pieces.len() {
            let rest = [&pieces[..dropped], &pieces[dropped + 1..]].concat();
            variants.push(Some(Step::Run(rest.join(" --"), trouble.clone())));
        }
    }
    let with =
        |step: Option<Step>| [&steps[..index], step.as_slice(), &steps[index + 1..]].concat();
    variants.into_iter().map(with).collect()
}
