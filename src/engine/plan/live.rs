//! A record's object as the cloud shows it now, for the operator to read.

use std::sync::Arc;

use mudeck_model::outputs::{ID, NOTE};
use mudeck_model::secret::without_secrets;
use mudeck_model::{Record, tags};
use serde_json::{Map, Value as Json, json};

use crate::lookup::find;
use crate::{Context, Field, Observed, Phase, Result, Session};

/// None if it is not there.
pub async fn observe_live(session: &Arc<Session>, record: &Record) -> Result<Option<Observed>> {
    let (kind, cx) = (session.kind(&record.kind)?, Context::query(session, &record.site));
    Ok(find(&cx, kind, record, Some(&record.want)).await?.object)
}

/// Only what the cloud itself says: nothing that mudeck keeps for its own use, and no secret. None
/// if it is not there.
pub async fn describe_live(
    session: &Arc<Session>,
    record: &Record,
) -> Result<Option<Map<String, Json>>> {
    let kind = session.kind(&record.kind)?;
    let Some(mut object) = observe_live(session, record).await? else { return Ok(None) };
    let is_ours = |field: &Field| field.is_internal || field.is_unobserved;
    let outputs = object.outputs.public().filter(|(name, _)| {
        let is_our_id = *name == ID.info.name && !kind.info().is_tagged();
        let is_our_setting = kind.fields().iter().any(|it| it.name == *name && is_ours(it));
        !(is_our_id || is_our_setting || *name == NOTE.info.name)
    });
    let mut fields: Map<_, _> = outputs.map(|(name, text)| (name.into(), text.into())).collect();
    let settings = without_secrets(&object.spec);
    for field in kind.fields().iter().filter(|field| !is_ours(field)) {
        fields.entry(field.name).or_insert(settings[field.name].clone());
    }
    object.tags.retain(|key, _| !key.to_uppercase().starts_with(tags::RESERVED_PREFIX));
    fields.insert("state".into(), in_words(object.phase).into());
    fields.insert("tags".into(), json!(object.tags));
    drop_blanks(&mut fields);
    Ok(Some(fields))
}

fn in_words(phase: Phase) -> String {
    match phase {
        Phase::Ready => "ready".to_owned(),
        Phase::Unconfirmed => "unconfirmed".to_owned(),
        Phase::Pending(reason)
        | Phase::Deleting(reason)
        | Phase::Broken(reason)
        | Phase::Stuck(reason) => reason,
        Phase::Remains => "gone, but for its data".to_owned(),
    }
}

fn drop_blanks(fields: &mut Map<String, Json>) {
    fields.values_mut().filter_map(Json::as_object_mut).for_each(drop_blanks);
    fields.retain(|_, value| ![json!(null), json!(""), json!([]), json!({})].contains(value));
}
