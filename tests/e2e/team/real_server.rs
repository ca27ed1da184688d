//! The store on MinIO, which is a real S3 server and no emulator.

#[path = "../../../src/store/tests/any_store.rs"]
mod any_store;

use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use mudeck_aws::store::S3Objects;
use mudeck_engine::{Access, AnyKind, Keys, Kinds};
use mudeck_model::Secret;
use mudeck_store::team::TeamStore;
use mudeck_store::{Cipher, Home, MemoryStore, Store};

use self::any_store::{TestSystem, check_remote_store};
use super::takeover::{take_over_from_a_frozen_worker, wake_the_frozen_worker};
use crate::support::*;

const USER: &str = "keeper";
const PASSWORD: &str = "not-a-real-secret";
const TEAM_KEY: &str = "a key that only this test's team shares";

struct Server {
    url: String,
    process: Child,
    _folder: tempfile::TempDir,
}

impl Server {
    fn start() -> Self {
        let (folder, address) =
            (tempfile::tempdir().unwrap(), format!("127.0.0.1:{}", free_port()));
        let process = Command::new(tool("minio"))
            .args(["server", "--quiet", "--address", &address])
            .arg(folder.path().join("data"))
            .env_clear()
            .env("HOME", folder.path())
            .envs([("MINIO_ROOT_USER", USER), ("MINIO_ROOT_PASSWORD", PASSWORD)])
            .envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off")])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let server = Self { url: format!("http://{address}"), process, _folder: folder };
        assert!(eventually(|| TcpStream::connect(&address).is_ok()));
        let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
        let health = || client.get(format!("{}/minio/health/cluster", server.url)).send();
        assert!(eventually(|| health().is_ok_and(|reply| reply.status().is_success())));
        server
    }

    fn admit(&self, operator: &mut Operator) {
        let profile =
            format!("[minio]\naws_access_key_id={USER}\naws_secret_access_key={PASSWORD}");
        operator.write(".aws/credentials", profile);
        operator.set("MUDECK_STORE", STORE);
        operator.set("MUDECK_STORE_PROFILE", "minio");
        operator.set("MUDECK_STORE_ENDPOINT", &self.url);
        operator.set("MUDECK_SECRETS_KEY", TEAM_KEY);
    }

    fn open_store(&self) -> Arc<dyn Store> {
        let access = Access {
            store: Arc::new(MemoryStore::default()),
            home: Home::isolated("/dev/null/home".as_ref()),
            system: Arc::new(TestSystem),
            kinds: &NoKinds,
            sandbox: None,
            profile: None,
            keys: Some(Keys { id: USER.into(), secret: Secret::new(PASSWORD.into()) }),
            prompt: None,
            notify: |_| {},
            ssh_config: None,
        };
        let (region, endpoint) = (Some("us-east-1".into()), Some(self.url.clone()));
        let objects = S3Objects::new(access, STORE.parse().unwrap(), region, endpoint);
        let key = Cipher::with_key(TEAM_KEY, "the test").unwrap();
        Arc::new(TeamStore::new(Arc::new(objects), Arc::new(TestSystem), Some(key)))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

struct NoKinds;

impl Kinds for NoKinds {
    fn kind(&self, _: &str) -> Option<&'static dyn AnyKind> {
        None
    }
}

#[test]
fn the_stores_own_tests_pass_on_a_real_server() {
    let (server, mut operator) = (Server::start(), Operator::new());
    server.admit(&mut operator);
    operator.ok(&format!("store init {STORE} --no-kms --yes")).says("honours conditional writes");
    // Unoptimised, the SDK's futures need more stack than a test's thread has.
    let thread = std::thread::Builder::new().stack_size(16 << 20);
    let check = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(check_remote_store(&|| server.open_store()));
    };
    thread.spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_frozen_worker_is_replaced_on_a_real_server() {
    let (server, mut world) = (Server::start(), World::new());
    server.admit(&mut world);
    let mut colleague = colleague_of(&world);
    server.admit(&mut colleague);
    world.ok(&format!("store init {STORE} --no-kms --yes"));
    colleague.ok("doctor");
    take_over_from_a_frozen_worker(&world, &colleague);
    wake_the_frozen_worker(&world);
    world.assert_cleans_up();
}
