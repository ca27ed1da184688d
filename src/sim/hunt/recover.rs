//! Once the faults have stopped, does only what mudeck suggests, until each deploy is `ready` or
//! `cleaned`.

use std::collections::{BTreeMap, VecDeque};

use super::oracle::Violation;
use super::steps::{ADOPTED, TENANT, TRIAL, Trouble};
use super::strangers;
use super::trial::Trial;
use crate::cloud::Object;

/// An operator who has tried this many suggestions gives up.
const PATIENCE: usize = 24;
/// The flags that a refusal may advise, and whether each names a resource.
const FLAGS: [(&str, bool); 8] = [
    ("--allow-replace", false),
    ("--prune", false),
    ("--empty-buckets", false),
    ("--ignoremaster", false),
    ("--revive", false),
    ("--keep", true),
    ("--only", true),
    ("--unprotect", true),
];

pub async fn recover(trial: &mut Trial<'_>) -> Result<(), Violation> {
    strangers::withdraw(&mut trial.sim.cloud(), |it| {
        it.kind == "machine" && trial.oracle.is_strangers(it)
    });
    for deploy in [TENANT, ADOPTED, TRIAL] {
        let mut queue = VecDeque::from(commands_in(&trial.status(deploy).await?.text, deploy));
        let mut tried = BTreeMap::<String, u32>::new();
        while !is_settled(trial, deploy).await? {
            // What failed before may work once something else has been done.
            queue.retain(|line| tried.get(line).is_none_or(|times| *times < 2));
            let next = (0..queue.len()).min_by_key(|index| tried.get(&queue[*index]));
            let next =
                next.filter(|_| tried.len() < PATIENCE).and_then(|index| queue.remove(index));
            let Some(line) = next else {
                let message = format!("nothing that mudeck suggests settles {deploy}");
                return Err(Violation::of_recovery(message));
            };
            *tried.entry(line.clone()).or_default() += 1;
            let said = trial.run(&line, &Trouble::None).await?;
            if remove_unknown_blockers(&said, deploy, trial) {
                tried.clear();
            }
            let picks = picks_in(&said, trial)
                .into_iter()
                .map(|id| format!("cleanup {deploy} --only {id}"));
            for suggestion in picks.chain(with_advised_flags(&line, &said)) {
                queue.push_front(suggestion);
            }
            queue.extend(commands_in(&said, deploy));
        }
    }
    Ok(())
}

async fn is_settled(trial: &Trial<'_>, deploy: &str) -> Result<bool, Violation> {
    let status = trial.status(deploy).await?.json;
    Ok(status.is_null() || status["state"] == "ready" || status["state"] == "cleaned")
}

/// The whole commands that the text gives for the deploy.
fn commands_in(text: &str, deploy: &str) -> Vec<String> {
    let is_run = |line: &&str| {
        let verbs = ["resume", "retry", "groom", "cleanup"];
        verbs.iter().any(|verb| line.starts_with(&format!("{verb} {deploy}")))
    };
    let ends =
        |rest: &'_ str| rest.split(['`', '\n']).next()?.split("  ").next().map(str::to_owned);
    let commands = text.split("mudeck ").skip(1).filter(is_run).filter_map(ends);
    // The report ends with what to do next, and before that says how to delete what is kept.
    let (lesser, next): (Vec<_>, Vec<_>) = commands.partition(|line| line.contains("--only"));
    next.into_iter().chain(lesser).map(|line| line.replace(" FILE", "")).collect()
}

/// The line again with each flag that the text advises, one at a time.
fn with_advised_flags(line: &str, text: &str) -> Vec<String> {
    let words: Vec<_> = text.split([' ', '`', '\n', ';', ',']).collect();
    let advised = words.windows(2).filter_map(|pair| {
        let (flag, names) = FLAGS.into_iter().find(|(flag, _)| *flag == pair[0])?;
        match names {
            true => pair[1].contains('/').then(|| format!("{flag} {}", pair[1])),
            false => Some(flag.to_owned()),
        }
    });
    // A list of what is left advises `--only` too, but for a command of its own.
    let is_new = |flag: &String| {
        !line.contains(flag) && (!flag.starts_with("--only") || line.contains("--only"))
    };
    let takes_flags = line.starts_with("groom") || line.starts_with("cleanup");
    advised
        .filter(|flag| takes_flags && is_new(flag))
        .map(|flag| format!("{line} {flag}"))
        .collect()
}

/// Where mudeck cannot tell an object from its copy, the operator knows which is theirs. If all
/// are copies, the operator does away with them.
fn picks_in(text: &str, trial: &Trial) -> Vec<String> {
    let doubts: Vec<_> =
        text.lines().filter(|line| line.contains("carry the same token")).collect();
    let is_named = |id: &str| doubts.iter().any(|line| line.split(' ').any(|word| word == id));
    let mut cloud = trial.sim.cloud();
    let own = cloud.existing().filter(|it| is_named(&it.id) && !trial.oracle.is_strangers(it));
    let picks: Vec<_> = own.map(|object| object.id.clone()).collect();
    if picks.is_empty() {
        strangers::withdraw(&mut cloud, |it| is_named(&it.id));
    }
    picks
}

/// An entry has no tags, so to a home folder that is out of date it is a stranger's. mudeck names
/// one that is in the way, and the operator removes it. True if there was one.
fn remove_unknown_blockers(text: &str, deploy: &str, trial: &Trial) -> bool {
    let is_blocker = |object: &Object| {
        object.tags.is_empty() && text.contains(&format!("blocked by {}; remove that", object.id))
    };
    !trial.oracle.memory.is_true_of(deploy)
        && strangers::withdraw(&mut trial.sim.cloud(), is_blocker)
}
