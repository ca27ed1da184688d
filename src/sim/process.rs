//! One simulated process: its clock, its random numbers, its calls to the cloud, and its death.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use mudeck_app::Backend;
use mudeck_app::worker::{Job, Launch, Launcher, WorkerHandle, work};
use mudeck_model::System;
use mudeck_model::clock::Time;
use mudeck_store::MemoryStore;
use parking_lot::Mutex;
use rand::Rng;
use rand::rngs::StdRng;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::cloud::{ApiError, Caller, Place, SimCloud};

/// The wall time at which every simulation begins, in seconds since the epoch.
const EPOCH: i64 = 1_933_513_200;

/// What outlives every process.
pub struct World {
    pub cloud: Mutex<SimCloud>,
    pub store: MemoryStore,
    /// How many more appends the store takes before it is full. None for no limit.
    pub appends_left: Mutex<Option<u32>>,
    pub began: Instant,
}

pub struct Process {
    pub world: Arc<World>,
    pub pid: u32,
    pub random: Mutex<StdRng>,
    /// The number of the kill point at which it dies.
    pub dies_at: Option<u32>,
    pub points_passed: Mutex<u32>,
    pub killed: CancellationToken,
}

impl Process {
    /// Never returns in a dead process, so nothing that it had begun goes any further.
    pub async fn stay_if_alive(&self) {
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
        if self.dies_at == Some(number) {
            self.killed.cancel();
        }
        self.stay_if_alive().await;
    }

    /// Sends one request. A write that has been sent arrives even if its sender dies first.
    pub async fn send<Reply: Send + 'static>(
        &self,
        place: Place,
        action: &str,
        is_write: bool,
        request: impl FnOnce(&mut SimCloud) -> Result<Reply, ApiError> + Send + 'static,
    ) -> Result<Reply, ApiError> {
        let pause =
            async || if is_write { self.kill_point().await } else { self.stay_if_alive().await };
        pause().await;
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
        Time::from_timestamp(EPOCH, 0).unwrap_or_default() + self.world.began.elapsed()
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        self.random.lock().fill_bytes(bytes);
    }

    fn user(&self) -> String {
        "ops".into()
    }

    fn host(&self) -> String {
        "bastion".into()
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
