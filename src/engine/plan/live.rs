//! A record's object as the cloud shows it now, for the operator to read.

use std::sync::Arc;

use mudeck_model::secret::concealed;
use mudeck_model::{Outputs, Record, Tags};
use serde::Serialize;
use serde_json::Value as Json;

use crate::lookup::find;
use crate::{Context, Phase, Result, Session};

#[derive(Serialize)]
pub struct Live {
    pub state: String,
    pub outputs: Outputs,
    /// With secrets concealed.
    pub settings: Json,
    pub tags: Tags,
}

/// None if it is not there.
pub async fn observe_live(session: &Arc<Session>, record: &Record) -> Result<Option<Live>> {
    let (kind, cx) = (session.kind(&record.kind)?, Context::query(session, &record.site));
    let found = find(&cx, kind, record, Some(&record.want)).await?;
    Ok(found.object.map(|object| {
        let state = match object.phase {
            Phase::Ready => "ready".to_owned(),
            Phase::Unconfirmed => "unconfirmed".to_owned(),
            Phase::Pending(reason)
            | Phase::Deleting(reason)
            | Phase::Broken(reason)
            | Phase::Stuck(reason) => reason,
            Phase::Remains => "gone, but for its data".to_owned(),
        };
        let settings = concealed(&object.spec);
        Live { state, outputs: object.outputs, settings, tags: object.tags }
    }))
}
