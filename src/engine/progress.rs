//! A call's deadline counts from when its request last moved, so an upload takes as long as its
//! link needs.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until, timeout_at};

/// Small enough that the slowest link takes one well within a deadline.
const CHUNK: usize = 16 << 10;

/// When a call's request last moved.
type Moved = Arc<Mutex<Instant>>;

tokio::task_local! {
    static MOVED: Moved;
}

/// None if the call stood still for as long as `patience`.
pub async fn unless_stalled<T>(patience: Duration, call: impl Future<Output = T>) -> Option<T> {
    let moved = Arc::new(Mutex::new(Instant::now()));
    let mut call = pin!(MOVED.scope(moved.clone(), call));
    loop {
        let last = *moved.lock();
        match timeout_at(last + patience, &mut call).await {
            Ok(answer) => return Some(answer),
            Err(_) if *moved.lock() == last => return None,
            Err(_) => {}
        }
    }
}

/// Returns once the call that this is part of has stood still for so long. Outside one, it sleeps.
pub async fn sleep_until_still(patience: Duration) {
    let began = Instant::now();
    let due = || MOVED.try_with(|moved| *moved.lock()).unwrap_or(began) + patience;
    while Instant::now() < due() {
        sleep_until(due()).await;
    }
}

/// A request's body, which puts off its call's deadline each time that some of it is taken.
pub struct Metered<Inner> {
    inner: Inner,
    rest: Bytes,
    moved: Option<Moved>,
}

impl<Inner> Metered<Inner> {
    /// It must be made inside the attempt that sends it.
    pub fn new(inner: Inner) -> Self {
        Self { inner, rest: Bytes::new(), moved: MOVED.try_with(Arc::clone).ok() }
    }
}

impl<Inner: Body<Data = Bytes> + Unpin> Body for Metered<Inner> {
    type Data = Bytes;
    type Error = Inner::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        if self.rest.is_empty() {
            match ready!(Pin::new(&mut self.inner).poll_frame(task)?).map(Frame::into_data) {
                Some(Ok(data)) => self.rest = data,
                Some(Err(trailers)) => return Poll::Ready(Some(Ok(trailers))),
                None => return Poll::Ready(None),
            }
        }
        if let Some(moved) = &self.moved {
            *moved.lock() = Instant::now();
        }
        let length = self.rest.len().min(CHUNK);
        Poll::Ready(Some(Ok(Frame::data(self.rest.split_to(length)))))
    }

    fn size_hint(&self) -> SizeHint {
        let whole = self.inner.size_hint().exact().map(|left| left + self.rest.len() as u64);
        whole.map_or_else(SizeHint::default, SizeHint::with_exact)
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;

    use mudeck_model::clock::{minutes, seconds};

    use super::*;

    /// Takes a chunk after each pause, and returns how many bytes that came to.
    async fn send(length: usize, pause: Duration) -> usize {
        let (mut body, mut sent) = (Metered::new("x".repeat(length)), 0);
        while let Some(frame) = poll_fn(|task| Pin::new(&mut body).poll_frame(task)).await {
            sent += frame.unwrap().into_data().unwrap().len();
            tokio::time::sleep(pause).await;
        }
        sent
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_request_goes_on_and_one_that_stands_still_is_given_up() {
        assert_eq!(unless_stalled(minutes(1), send(1 << 20, seconds(50))).await, Some(1 << 20));
        assert_eq!(unless_stalled(minutes(1), send(1 << 20, seconds(70))).await, None);
    }
}
