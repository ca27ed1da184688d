//! An operator who runs commands against one simulated world. Each command is a new process.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use mudeck_app::Backend;
use mudeck_app::queries::{
    CleanupRequest, DeployRequest, GroomRequest, PlanRequest, Proposal, propose,
};
use mudeck_app::status::Status;
use mudeck_app::worker::{self, Launch};
use mudeck_basket::{Inputs, SavedFiles};
use mudeck_engine::Access;
use mudeck_engine::plan::GroomScope;
use mudeck_model::DeployId;
use mudeck_store::team::{MemoryObjects, SetUp, TeamStore};
use mudeck_store::{Home, Store};
use parking_lot::{Mutex, MutexGuard};
use rand::SeedableRng;
use rand::rngs::StdRng;
use tokio::time::{Instant, sleep, timeout};

use crate::cloud::{Conditions, SimCloud};
use crate::objects::SimObjects;
use crate::process::{Mishap, Process, World, true_time};
use crate::provider::{CATALOGUE, REGION};
use crate::store::SimStore;

/// The id of the deploy under test.
pub const ID: &str = "TRIAL";
/// No command waits this long unless it hangs.
const LONGEST_COMMAND: Duration = Duration::from_secs(2 * 60 * 60);

#[derive(Clone, Debug)]
pub enum Command {
    /// With the basket's text.
    Deploy(String),
    /// The same, with consent to replace and to prune.
    Groom(String),
    Cleanup,
    /// Any other plan.
    Plan(Box<PlanRequest>),
    Resume,
    Retry,
}

pub struct Simulation {
    pub(crate) world: Arc<World>,
    /// It seeds each process.
    random: Mutex<StdRng>,
    processes: Mutex<u32>,
    /// Those that are to meet a mishap, or have.
    unlucky: Mutex<Vec<Arc<Process>>>,
}

/// Runs a test in a new world.
pub fn simulate<T>(
    seed: u64,
    conditions: Conditions,
    test: impl AsyncFnOnce(&Simulation) -> T,
) -> std::io::Result<T> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build()?;
    Ok(runtime.block_on(async {
        let mut random = StdRng::seed_from_u64(seed);
        let (began, (is_team, is_store_rough, late_writes)) = (Instant::now(), Default::default());
        let world = World {
            cloud: Mutex::new(SimCloud::new(StdRng::from_rng(&mut random), conditions)),
            store: Default::default(),
            appends_left: Mutex::new(None),
            is_team,
            objects: MemoryObjects::new(move || true_time(began.elapsed())),
            is_store_rough,
            late_writes,
            began,
        };
        let (world, random) = (Arc::new(world), Mutex::new(random));
        test(&Simulation { world, random, processes: Mutex::new(0), unlucky: Mutex::default() })
            .await
    }))
}

fn id() -> DeployId {
    DeployId::from_stored(ID)
}

pub(crate) fn files(basket: &str) -> SavedFiles {
    let main = "basket.yaml".to_owned();
    SavedFiles { texts: [(main.clone(), basket.into())].into(), main, folders: Vec::new() }
}

fn backend_of(process: &Arc<Process>) -> Backend {
    let store: Arc<dyn Store> = match *process.world.is_team.lock() {
        true => {
            Arc::new(TeamStore::new(Arc::new(SimObjects(process.clone())), process.clone(), None))
        }
        false => Arc::new(SimStore(process.clone())),
    };
    let access = Access {
        store,
        // Nothing can be made under this, so a use of the disk fails.
        home: Home::isolated(Path::new("/dev/null/home")),
        system: process.clone(),
        kinds: &*CATALOGUE,
        sandbox: None,
        profile: None,
        keys: None,
        prompt: None,
        notify: |_| {},
        ssh_config: None,
    };
    Backend {
        access,
        catalogue: &CATALOGUE,
        launcher: process.clone(),
        show_wait: Arc::new(|_| {}),
    }
}

impl Command {
    async fn propose(&self, backend: &Backend) -> Result<Proposal> {
        let request = match self {
            Self::Deploy(basket) => PlanRequest::Deploy(DeployRequest {
                files: files(basket),
                inputs: Inputs {
                    environment: "dev".into(),
                    region: REGION.into(),
                    ..Inputs::default()
                },
                id: Some(id()),
                ..DeployRequest::default()
            }),
            Self::Groom(basket) => PlanRequest::Groom(GroomRequest {
                id: id(),
                files: Some(files(basket)),
                scope: GroomScope { prune: true, allow_replace: true, ..GroomScope::default() },
                ..GroomRequest::default()
            }),
            Self::Cleanup => {
                PlanRequest::Cleanup(CleanupRequest { id: id(), ..Default::default() })
            }
            Self::Plan(request) => (**request).clone(),
            Self::Resume | Self::Retry => bail!("{self:?} has no plan of its own"),
        };
        propose(backend, request).await
    }

    async fn run(&self, backend: &Backend) -> Result<()> {
        let launch = Launch::Foreground;
        let started = match self {
            Self::Resume => worker::resume(backend, &id(), launch).await?,
            Self::Retry => worker::retry(backend, &id(), None, launch).await?,
            _ => worker::start(backend, self.propose(backend).await?, launch).await?,
        };
        match started.foreground {
            Some(worker) => worker.await?,
            None => Ok(()),
        }
    }
}

impl Simulation {
    fn new_process(&self, mishap: Option<(u32, Mishap)>) -> Arc<Process> {
        let mut pid = self.processes.lock();
        *pid += 1;
        let random = StdRng::from_rng(&mut *self.random.lock());
        let process = Arc::new(Process::new(&self.world, *pid, random, mishap));
        self.unlucky.lock().extend(mishap.map(|_| process.clone()));
        process
    }

    /// From now on the processes are on several machines, which share a team's store.
    pub async fn share_a_store(&self) -> Result<()> {
        let process = self.new_process(None);
        let set_up = SetUp::new(Arc::new(SimObjects(process.clone())), process);
        set_up.create_manifest(Some("key".into()), None).await?;
        (*self.world.is_team.lock(), *self.world.is_store_rough.lock()) = (true, true);
        Ok(())
    }

    /// Wakes every process that is frozen.
    pub fn thaw(&self) {
        let unlucky = self.unlucky.lock();
        unlucky.iter().filter(|it| it.frozen.is_cancelled()).for_each(|it| it.thawed.cancel());
    }

    /// What processes have written to the store or the cloud since they were thawed.
    pub fn late_writes(&self) -> Vec<String> {
        self.world.late_writes.lock().clone()
    }

    pub fn is_anyone_cut_off(&self) -> bool {
        self.unlucky.lock().iter().any(|process| process.is_cut_off())
    }

    pub fn cloud(&self) -> MutexGuard<'_, SimCloud> {
        self.world.cloud.lock()
    }

    /// What a new process is handed.
    pub fn backend(&self) -> Backend {
        backend_of(&self.new_process(None))
    }

    pub async fn plan(&self, command: &Command) -> Result<Proposal> {
        command.propose(&self.backend()).await
    }

    /// Runs a command until its worker exits. Returns how many kill points it passed.
    pub async fn run(&self, command: &Command) -> Result<u32> {
        self.run_until_killed(command, None).await
    }

    /// The same, but its process dies at the kill point of this number, if it gets that far.
    pub async fn run_until_killed(&self, command: &Command, point: Option<u32>) -> Result<u32> {
        self.run_with(command, point.map(|point| (point, Mishap::Killed))).await
    }

    /// The same for any mishap. It returns once the process is frozen.
    pub async fn run_with(&self, command: &Command, mishap: Option<(u32, Mishap)>) -> Result<u32> {
        let (points, ended) =
            self.in_process(mishap, async |backend| command.run(backend).await).await?;
        ended.transpose().map(|_| points)
    }

    /// Does some work in a new process. Returns how many kill points that passed, and what came of
    /// the work unless it was killed or frozen. It fails if the work hangs.
    pub async fn in_process<T>(
        &self,
        mishap: Option<(u32, Mishap)>,
        work: impl AsyncFnOnce(&Backend) -> T,
    ) -> Result<(u32, Option<T>)> {
        let process = self.new_process(mishap);
        let backend = backend_of(&process);
        let whole = Box::pin(async {
            let result = work(&backend).await;
            if let Some(remote) = backend.access.store.remote() {
                remote.finish().await;
            }
            result
        });
        let running = process.killed.run_until_cancelled(process.frozen.run_until_cancelled(whole));
        let ended = timeout(LONGEST_COMMAND, running).await?.flatten();
        // The process's other tasks end meanwhile, and let go of what they held.
        sleep(Duration::from_millis(1)).await;
        Ok((*process.points_passed.lock(), ended))
    }

    pub async fn status(&self) -> Result<Status> {
        Status::read(&self.backend(), &id()).await
    }
}
