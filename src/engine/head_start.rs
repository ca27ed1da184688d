//! Begins a read before it is known to be needed.

use std::future::ready;
use std::pin::pin;

use futures::FutureExt;
use futures::future::{BoxFuture, Either, select};

/// Does `work`, and lets `early` run meanwhile. The caller then awaits the rest of `early`, or
/// drops it at once, since a read that is left unfinished could hold up those that follow.
pub async fn with_head_start<'a, Done, Early: Send + 'a>(
    work: impl Future<Output = Done>,
    early: BoxFuture<'a, Early>,
) -> (Done, BoxFuture<'a, Early>) {
    match select(pin!(work), early).await {
        Either::Left((done, early)) => (done, early),
        Either::Right((answer, work)) => (work.await, ready(answer).boxed()),
    }
}
