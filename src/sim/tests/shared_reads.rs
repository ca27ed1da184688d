//! When the steps of a run share one listing.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use mudeck_engine::{ApiAction, Class, Context, Mode, Session};
use mudeck_model::{Approval, Deploy, DeployId, Site};
use mudeck_store::Journal;
use tokio::time::{Instant, sleep};

use super::scenario::{in_calm, run_and_check};
use crate::{ID, Simulation};

const LISTING_TIME: Duration = Duration::from_millis(100);

/// A session that may write, on the journal of a deploy that is up.
async fn run_session(sim: &Simulation) -> Arc<Session> {
    run_and_check(sim, 0).await;
    let (backend, id) = (sim.backend(), DeployId::from_stored(ID));
    let lease = backend.lease(&id).await.unwrap();
    let system = backend.access.system.clone();
    let journal = Arc::new(Journal::open(&backend.stored(&id), lease, system).await.unwrap());
    let session = Session::new(backend.access, Deploy::default(), Default::default());
    let (holds, stop) = Default::default();
    Arc::new(session.for_run(journal, &Approval::default(), holds, stop))
}

/// Each step sends a write that takes its own time, and then lists. Returns how long after its
/// write's answer each step's listing began, and how many listings there were.
async fn write_then_list(sim: &Simulation, write_millis: &[u64]) -> (Vec<Duration>, usize) {
    let cx = Context::query(&run_session(sim).await, &Site::default());
    let step = async |millis: &u64| {
        // No other class is sent without a plan's permit.
        let action = ApiAction { name: "thing:Write", class: Class::Read };
        let write = || async {
            sleep(Duration::from_millis(*millis)).await;
            Ok(Instant::now())
        };
        let answered = cx.call(action, Mode::Write, &(), write).await.unwrap();
        let list = async {
            let began = Instant::now();
            sleep(LISTING_TIME).await;
            Ok(began)
        };
        let began = *cx.shared_read("things", list).await.unwrap();
        assert!(began >= answered, "the listing is older than the write");
        (began - answered, began)
    };
    let (delays, mut listings): (Vec<_>, Vec<_>) =
        join_all(write_millis.iter().map(step)).await.into_iter().unzip();
    listings.dedup();
    (delays, listings.len())
}

#[test]
fn steps_whose_writes_are_answered_a_little_apart_share_one_listing() {
    in_calm(async |sim| assert_eq!(write_then_list(sim, &[100, 120, 140]).await.1, 1));
}

#[test]
fn a_slow_write_holds_up_the_listing_of_other_steps_only_briefly() {
    in_calm(async |sim| {
        let (delays, listings) = write_then_list(sim, &[100, 5000]).await;
        assert_eq!((delays, listings), ([50, 5].map(Duration::from_millis).to_vec(), 2));
    });
}
