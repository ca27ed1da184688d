//! Plays one sequence in a new world.

use std::collections::BTreeMap;
use std::time::Duration;

use mudeck_app::report::{json, plan};
use mudeck_model::DeployId;
use mudeck_store::{MemoryStore, Store};
use parking_lot::Mutex;
use tokio::time::sleep;

use super::basket::Basket;
use super::operator::{self, Line, Shown};
use super::oracle::{Memory, Oracle, Violation};
use super::recover::recover;
use super::steps::{Act, HomeChange, Step, TRIAL, Trouble};
use super::strangers;
use crate::{Conditions, Mishap, Simulation, simulate};

/// Longer than any call takes to arrive, and than any listing lags.
const ARRIVAL: Duration = Duration::from_millis(250);
const LAG: Duration = Duration::from_secs(6);
/// Longer than a lease's term, after which `status` says what to do next.
const UNTIL_TAKEN_FOR_DEAD: Duration = Duration::from_secs(65);

pub struct Played {
    pub verdict: Result<(), Violation>,
    /// Every step, with what mudeck said to it.
    pub transcript: String,
}

pub(super) struct Trial<'a> {
    pub sim: &'a Simulation,
    pub oracle: Oracle,
    /// The files that the operator is editing, by deploy.
    baskets: BTreeMap<&'static str, Basket>,
    backup: Option<(MemoryStore, Memory)>,
    export: Option<(MemoryStore, Memory)>,
    imports: u32,
    has_had_password: bool,
    /// The deploy whose worker is frozen.
    frozen_deploy: Option<String>,
    /// Plans are written out only for a failure, since that takes as long as making them.
    is_verbose: bool,
    transcript: String,
}

pub fn play(seed: u64, steps: &[Step], is_verbose: bool) -> Played {
    let test = async |sim: &Simulation| {
        let (oracle, baskets, backup, export, imports, has_had_password, transcript) =
            Default::default();
        let mut trial = Trial {
            sim,
            oracle,
            baskets,
            backup,
            export,
            imports,
            has_had_password,
            frozen_deploy: None,
            is_verbose,
            transcript,
        };
        let verdict = trial.play(steps).await;
        Played { verdict, transcript: trial.transcript }
    };
    simulate(seed, Conditions::CALM, test).unwrap_or_else(|error| Played {
        verdict: Err(Violation::of_recovery(error.to_string())),
        transcript: String::new(),
    })
}

impl Trial<'_> {
    async fn play(&mut self, steps: &[Step]) -> Result<(), Violation> {
        strangers::make_selected_network(&mut self.sim.cloud()).ok();
        self.sim.world.store.claim_owner("first").await.ok();
        for step in steps {
            if !matches!(step, Step::Run(..)) {
                self.transcript += &format!("{step}\n");
            }
            match step {
                Step::Edit(deploy, edit) => self.baskets.entry(deploy).or_default().apply(edit),
                Step::Run(line, trouble) => drop(self.run(line, trouble).await?),
                Step::Other(act) => self.let_others(act)?,
                Step::ShareAStore => drop(self.sim.share_a_store().await),
                Step::Home(change) => self.change_home(*change).await,
            }
        }
        self.transcript += "the faults stop\n";
        sleep(LAG).await;
        recover(self).await
    }

    fn let_others(&mut self, act: &Act) -> Result<(), Violation> {
        strangers::act(&mut self.sim.cloud(), act, |object| self.oracle.has_served(object));
        self.judge_history()
    }

    pub fn judge_history(&mut self) -> Result<(), Violation> {
        let history = std::mem::take(&mut self.sim.cloud().history);
        history.iter().try_for_each(|happening| self.oracle.witness(happening))
    }

    pub async fn status(&self, deploy: &str) -> Result<Shown, Violation> {
        let shown = operator::status(&self.sim.backend(), deploy).await;
        shown.map_err(|error| Violation::of_recovery(format!("status fails: {error:#}")))
    }

    /// Runs a command line, judges all that came of it, and returns what it printed at its end.
    pub async fn run(&mut self, text: &str, trouble: &Trouble) -> Result<String, Violation> {
        self.transcript += &format!("{}\n", Step::Run(text.to_owned(), trouble.clone()));
        self.judge_history()?;
        let (sim, line) = (self.sim, Line::new(text));
        let basket = self.baskets.get(line.deploy()).cloned().unwrap_or_default();
        let (mishap, is_team) = (self.brew(trouble), *sim.world.is_team.lock());
        let wakes_frozen = self.frozen_deploy.as_deref() == Some(line.deploy());
        let has_woken = Mutex::new(false);
        let runs_before =
            if mishap.is_some() { Some(self.runs_of(line.deploy()).await) } else { None };
        let (approved, oracle) = (Mutex::new(None), &self.oracle);
        let (transcript, is_verbose) = (Mutex::new(String::new()), self.is_verbose);
        let work = async |backend: &mudeck_app::Backend| {
            let (proposal, pid) = (line.plan(backend, &basket).await?, backend.access.system.pid());
            if let Some(order) = proposal.as_ref().map(|proposal| &proposal.order) {
                let lines = is_verbose.then(|| plan::body(&order.approval.plan, false));
                transcript.lock().extend(lines.iter().flatten().map(|line| format!("{line}\n")));
                let refusals = order.approval.plan.refusals.iter().map(|it| it.message.as_str());
                let refusals = refusals.collect::<Vec<_>>().join("\n");
                anyhow::ensure!(refusals.is_empty(), "{refusals}");
            }
            let shown = proposal.as_ref().map(|it| json::plan(&it.order, &it.cost));
            *approved.lock() = Some((pid, shown, tokio::time::Instant::now()));
            if let Trouble::Meanwhile(act) = trouble {
                strangers::act(&mut sim.cloud(), act, |object| oracle.has_served(object));
            }
            let started = line.start(backend, proposal).await?;
            if wakes_frozen && started.foreground.is_some() {
                *has_woken.lock() = true;
                sim.thaw();
            }
            match started.foreground {
                Some(worker) => worker.await?,
                None => Ok(()),
            }
        };
        let ended = sim.in_process(mishap, work).await;
        let (_, ended) = ended.map_err(|_| Violation::of_recovery("the command hangs".into()))?;
        sleep(ARRIVAL).await;
        if is_team && mishap.is_some() {
            sleep(UNTIL_TAKEN_FOR_DEAD).await;
        }
        if *has_woken.lock() {
            self.frozen_deploy = None;
        }
        if ended.is_none() && matches!(mishap, Some((_, Mishap::Frozen))) {
            self.frozen_deploy = Some(line.deploy().to_owned());
        }
        if let Some(write) = sim.late_writes().first() {
            return Err(Violation::of_recovery(format!(
                "a worker that was replaced wrote {write}"
            )));
        }
        self.brew(&Trouble::None);

        let (status, has_ended_well) =
            (self.status(line.deploy()).await?, matches!(ended, Some(Ok(()))));
        let said = match ended {
            Some(Err(error)) => format!("{error:#}\n"),
            _ => status.text.clone(),
        };
        let all_said = transcript.into_inner() + &said;
        self.transcript.extend(all_said.lines().map(|line| format!("    {line}\n")));
        if let Some((pid, plan, at)) = approved.into_inner() {
            let has_begun = match runs_before {
                Some(before) => self.runs_of(line.deploy()).await > before,
                None => has_ended_well,
            };
            self.oracle.approve(pid, &line, &basket, plan.filter(|_| has_begun), at);
        }
        self.judge_history()?;
        self.has_had_password |= basket.uses_password();
        let plain_text = || sim.world.store.plain_text() + &sim.world.objects.plain_text();
        let stored = if self.has_had_password { plain_text() } else { String::new() };
        self.oracle.after_command(&line, &status, has_ended_well, &(stored + &all_said))?;
        Ok(said)
    }

    /// How many runs the deploy's journal has.
    async fn runs_of(&self, deploy: &str) -> u32 {
        let stored = self.sim.backend().stored(&DeployId::from_stored(deploy));
        stored.ledger().await.map_or(0, |ledger| ledger.run.run)
    }

    /// Sets the cloud's weather, and returns the mishap with its kill point.
    fn brew(&self, trouble: &Trouble) -> Option<(u32, Mishap)> {
        let mut cloud = self.sim.cloud();
        (cloud.conditions, cloud.denied) = match trouble {
            Trouble::Rough | Trouble::RoughAndKilled(_) => (Conditions::ROUGH, Vec::new()),
            Trouble::Refused(action) => (Conditions::CALM, vec![(*action).to_owned()]),
            _ => (Conditions::CALM, Vec::new()),
        };
        match trouble {
            Trouble::Killed(point) | Trouble::RoughAndKilled(point) => {
                Some((*point, Mishap::Killed))
            }
            // All that are frozen wake together, so there is one at a time.
            Trouble::Frozen(point) if self.frozen_deploy.is_some() => {
                Some((*point, Mishap::Killed))
            }
            Trouble::Frozen(point) => Some((*point, Mishap::Frozen)),
            Trouble::CutOff(point) => Some((*point, Mishap::CutOff(UNTIL_TAKEN_FOR_DEAD * 2))),
            _ => None,
        }
    }

    async fn change_home(&mut self, change: HomeChange) {
        let (store, id) = (&self.sim.world.store, DeployId::from_stored(TRIAL));
        // Nobody does this within minutes of a run.
        sleep(Duration::from_secs(600)).await;
        match change {
            HomeChange::BackUp => {
                let copy = MemoryStore::default();
                copy.restore_from(store);
                self.backup = Some((copy, self.oracle.memory.clone()));
            }
            HomeChange::Restore => {
                let Some((copy, memory)) = &self.backup else { return };
                store.restore_from(copy);
                self.oracle.memory = memory.clone().out_of_date();
            }
            HomeChange::Lose => {
                self.move_to_new_home(&store.known_owner().unwrap_or_default()).await;
                self.oracle.memory = Memory::default().out_of_date();
            }
            HomeChange::HandOver | HomeChange::ImportAgain => {
                if change == HomeChange::HandOver && self.runs_of(TRIAL).await > 0 {
                    self.export = Some((store.export(&id), self.oracle.memory.only_of(TRIAL)));
                }
                let Some((file, memory)) = &self.export else { return };
                self.imports += 1;
                let import_id = format!("import-{}", self.imports);
                self.move_to_new_home(&import_id).await;
                store.import(file, &id, &import_id);
                self.oracle.memory =
                    memory.clone().imported(self.imports, change == HomeChange::ImportAgain);
            }
        }
    }

    async fn move_to_new_home(&self, owner: &str) {
        let empty = MemoryStore::default();
        empty.claim_owner(owner).await.ok();
        self.sim.world.store.restore_from(&empty);
    }
}
