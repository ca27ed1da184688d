//! One simulated process: its clock, its random numbers, its calls to the cloud, and its mishaps.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use mudeck_app::Backend;
use mudeck_app::worker::{Job, Launch, Launcher, WorkerHandle, work};
use mudeck_model::System;
use mudeck_model::clock::Time;
use mudeck_store::MemoryStore;
use mudeck_store::team::MemoryObjects;
use parking_lot::Mutex;
use rand::Rng;
use rand::rngs::StdRng;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::cloud::{ApiError, Caller, Place, SimCloud};

/// The wall time at which every simulation begins, in seconds since the epoch.
const EPOCH: i64 = 1_933_513_200;

/// How far each machine's clock is ahead of the true time, in seconds.
const MACHINES: [(&str, i64); 4] = [("bastion", 0), ("laptop", 840), ("ci", -780), ("desk", 41)];
/// What a process that has been replaced may still write, since nothing rests on it.
const HARMLESS: [&str; 3] = ["news", "packs/", "locks/"];

/// The true time, so long after a simulation began.
pub fn true_time(elapsed: Duration) -> Time {
    Time::from_timestamp(EPOCH, 0).unwrap_or_default() + elapsed
}

/// What outlives every process.
pub struct World {
    pub cloud: Mutex<SimCloud>,
    /// The home folder, while there is one machine.
    pub store: MemoryStore,
    /// How many more appends that store takes before it is full. None for no limit.
    pub appends_left: Mutex<Option<u32>>,
    /// Whether several machines share a store in `objects`.
    pub is_team: Mutex<bool>,
    pub objects: MemoryObjects,
    pub is_store_rough: Mutex<bool>,
    /// What processes have written since they woke from a freeze.
    pub late_writes: Mutex<Vec<String>>,
    pub began: Instant,
}

/// What happens to a process at one of its kill points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    Killed,
    /// Until it is thawed.
    Frozen,
    /// From the team's store. It can still reach the cloud.
    CutOff(Duration),
}

pub struct Process {
    pub world: Arc<World>,
    pid: u32,
    host: &'static str,
    /// What its wall clock showed at some instant.
    clock: Mutex<(Time, Instant)>,
    random: Mutex<StdRng>,
    /// With the number of its kill point.
    mishap: Option<(u32, Mishap)>,
    pub points_passed: Mutex<u32>,
    pub killed: CancellationToken,
    pub frozen: CancellationToken,
    pub thawed: CancellationToken,
    cut_off_until: Mutex<Option<Instant>>,
}

impl Process {
    /// In a team, each process is on the next machine.
    pub fn new(
        world: &Arc<World>,
        pid: u32,
        random: StdRng,
        mishap: Option<(u32, Mishap)>,
    ) -> Self {
        let machine = if *world.is_team.lock() { pid as usize % MACHINES.len() } else { 0 };
        let (host, skew) = MACHINES[machine];
        let start = Time::from_timestamp(EPOCH + skew, 0).unwrap_or_default();
        let (points_passed, killed, frozen, thawed, cut_off_until) = Default::default();
        Self {
            world: world.clone(),
            pid,
            host,
            clock: Mutex::new((start, world.began)),
            random: Mutex::new(random),
            mishap,
            points_passed,
            killed,
            frozen,
            thawed,
            cut_off_until,
        }
    }

    /// Never returns in a dead process, so nothing that it had begun goes any further.
    async fn stay_if_alive(&self) {
        if self.frozen.is_cancelled() {
            self.thawed.cancelled().await;
        }
        if self.killed.is_cancelled() {
            std::future::pending::<()>().await;
        }
    }

    /// There is one on each side of everything that changes the store or the cloud.
    pub async fn kill_point(&self) {
        self.stay_if_alive().await;
        let number = {
            let mut passed = self.points_passed.lock();
            *passed += 1;
            *passed - 1
        };
        match self.mishap.filter(|(point, _)| *point == number) {
            Some((_, Mishap::Killed)) => self.killed.cancel(),
            Some((_, Mishap::Frozen)) => self.frozen.cancel(),
            Some((_, Mishap::CutOff(time))) => {
                *self.cut_off_until.lock() = Some(Instant::now() + time)
            }
            None => {}
        }
        self.stay_if_alive().await;
    }

    /// One side of a request, which for a write is a kill point.
    pub async fn pass(&self, is_write: bool) {
        if is_write { self.kill_point().await } else { self.stay_if_alive().await }
    }

    pub fn is_cut_off(&self) -> bool {
        self.cut_off_until.lock().is_some_and(|until| Instant::now() < until)
    }

    /// For a key of the store, or an action of the cloud.
    pub fn note_write(&self, what: &str) {
        if self.thawed.is_cancelled() && !HARMLESS.iter().any(|start| what.starts_with(start)) {
            self.world.late_writes.lock().push(what.to_owned());
        }
    }

    /// Sends one request. A write that has been sent arrives even if its sender dies first.
    pub async fn send<Reply: Send + 'static>(
        &self,
        place: Place,
        action: &str,
        is_write: bool,
        request: impl FnOnce(&mut SimCloud) -> Result<Reply, ApiError> + Send + 'static,
    ) -> Result<Reply, ApiError> {
        let pause = || self.pass(is_write);
        pause().await;
        if is_write {
            self.note_write(action);
        }
        let (world, delivery) =
            (self.world.clone(), self.world.cloud.lock().deliver(action, is_write));
        let caller = Caller { place, pid: Some(self.pid) };
        let in_flight = tokio::spawn(async move {
            sleep(delivery.latency).await;
            let reply =
                delivery.takes_effect.then(|| world.cloud.lock().as_caller(caller, request));
            delivery.error.map(Err).or(reply)
        });
        pause().await;
        let reply = in_flight.await.ok().flatten().unwrap_or(Err(ApiError::NoReply));
        pause().await;
        reply
    }
}

impl System for Process {
    fn now(&self) -> Time {
        let (shown, at) = *self.clock.lock();
        shown + at.elapsed()
    }

    fn set_clock(&self, now: Time) {
        *self.clock.lock() = (now, Instant::now());
    }

    fn uptime(&self) -> Duration {
        self.world.began.elapsed()
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        self.random.lock().fill_bytes(bytes);
    }

    fn user(&self) -> String {
        "ops".into()
    }

    fn host(&self) -> String {
        self.host.into()
    }

    fn pid(&self) -> u32 {
        self.pid
    }
}

/// A worker is a task of the process that starts it, and dies with that process.
#[async_trait]
impl Launcher for Process {
    async fn launch(&self, backend: &Backend, job: Job, _: Launch) -> Result<WorkerHandle> {
        let worker = work(backend.clone(), job, CancellationToken::new());
        let until_killed = self.killed.clone().run_until_cancelled_owned(worker);
        Ok(tokio::spawn(async { until_killed.await.unwrap_or(Ok(())) }))
    }
}
