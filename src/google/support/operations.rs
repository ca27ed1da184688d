//! Writes that Google carries out later, and waiting for them.

use std::time::Duration;

use mudeck_engine::{Fault, Mode, Result};
use mudeck_model::clock::{minutes, scaled};
use serde_json::Value as Json;
use tokio::time::Instant;

use super::Google;
use super::errors::status_of_operation;
use super::errors::{STALE, Tolerate, classify};
use super::request::{Api, ApiRequest};
use super::values::{Fields, last_segment, relative};

/// How long a new account or grant may take to reach every service.
pub const PROPAGATION: Duration = minutes(8);

fn is_done(operation: &Json) -> bool {
    operation.flag("done") || operation["status"] == "DONE"
}

/// What an unfinished operation is doing, for its row.
fn activity(operation: &Json) -> String {
    let stage =
        operation.items("metadata/stages").iter().find(|stage| stage["state"] == "IN_PROGRESS");
    let words = [
        stage.map_or("", |stage| stage.text("name")),
        operation.text("detail"),
        operation.text("operationType"),
    ];
    let words = words.into_iter().find(|words| !words.is_empty()).unwrap_or("deploying");
    format!("Google is at work: {}", words.replace('_', " ").to_lowercase())
}

impl Google {
    /// Sends a write, and waits for its operation if it has one.
    pub async fn write_and_wait(&self, mode: Mode, request: ApiRequest) -> Result<Json> {
        self.write_with_id(self.cx.system().uuid(), mode, request).await
    }

    /// Compute does one request once, however often it is sent with the same id.
    pub(super) async fn write_with_id(
        &self,
        mut id: uuid::Uuid,
        mode: Mode,
        request: ApiRequest,
    ) -> Result<Json> {
        let began = Instant::now();
        let mut may_be_replay = mode == Mode::Create && request.api == Api::Compute;
        loop {
            let started = match request.api {
                // The answer is the policy, and no operation.
                Api::Compute if request.path.ends_with("/setIamPolicy") => {
                    return self.send(mode, &request).await;
                }
                Api::Compute
                    if request.path.contains("/global/images/")
                        && request.path.ends_with("/setLabels") =>
                {
                    self.send(mode, &request).await?
                }
                Api::Compute => {
                    self.send(
                        if mode == Mode::Create { Mode::Write } else { mode },
                        &request.clone().with("requestId", id),
                    )
                    .await?
                }
                Api::Container | Api::Functions => self.send(mode, &request).await?,
                _ => return self.send(mode, &request).await,
            };
            // The answer to an earlier run's request, which failed for what may since have been
            // mended.
            let is_replay = std::mem::take(&mut may_be_replay) && is_done(&started);
            let ended = self.finish(&request, started).await?;
            if ended["error"].is_null() {
                return Ok(ended);
            }
            let status = status_of_operation(&ended);
            let may_pass = began.elapsed() < scaled(PROPAGATION);
            match classify(&request.action(), status, &ended["error"]) {
                _ if is_replay => {}
                fault @ (Fault::Busy(_) | Fault::NotYetVisible { .. } | Fault::Throttled(_))
                    if request.api == Api::Compute && may_pass =>
                {
                    self.cx.wait(fault.to_string()).await?
                }
                // What it left behind has to be seen to before another try.
                fault @ Fault::NotYetVisible { .. }
                    if request.api == Api::Functions && mode == Mode::Create =>
                {
                    return Err(fault);
                }
                fault @ Fault::Blocked { .. } => return Err(fault),
                fault if fault.code() == STALE || mode == Mode::Delete && status == 404 => {
                    return Err(fault);
                }
                // Not a refusal, since it may have left something behind.
                fault => return Err(Fault::Failed(fault.to_string())),
            }
            id = self.cx.system().uuid();
        }
    }

    /// Polls an operation until it is done.
    async fn finish(&self, request: &ApiRequest, mut operation: Json) -> Result<Json> {
        let path = match request.api {
            Api::Compute => relative(operation.text("selfLink")).to_owned(),
            _ => {
                let location: Vec<_> = request.path.split('/').take(4).collect();
                format!(
                    "{}/operations/{}",
                    location.join("/"),
                    last_segment(operation.text("name"))
                )
            }
        };
        while !is_done(&operation) {
            self.cx.wait(activity(&operation)).await?;
            operation = self.read(request.api.get(&path)).await.map_err(|fault| match fault {
                Fault::Stopped => fault,
                _ => Fault::Failed(format!(
                    "{fault}; the work goes on, and `mudeck retry` waits for it"
                )),
            })?;
        }
        Ok(operation)
    }

    /// Succeeds if the thing is already gone.
    pub async fn delete(&self, request: ApiRequest) -> Result<()> {
        self.write_and_wait(Mode::Delete, request).await.found().map(drop)
    }

    /// In a run, waits for what an earlier one began. Most of Compute's objects do not show that
    /// themselves.
    pub async fn wait_for_operations(
        &self,
        location: &str,
        is_ours: impl Fn(&str) -> bool + Sync,
    ) -> Result<()> {
        while self.cx.session.journal.is_some() && !self.cx.just_created() {
            let unfinished = self.list(
                Api::Compute.get(format!("{location}/operations")).with("filter", "status != DONE"),
                "items",
            );
            let unfinished =
                self.cx.shared_read(&format!("operations in {location}"), unfinished).await?;
            match unfinished
                .iter()
                .find(|operation| is_ours(relative(operation.text("targetLink"))))
            {
                Some(operation) => self.cx.wait(activity(operation)).await?,
                None => break,
            }
        }
        Ok(())
    }
}
