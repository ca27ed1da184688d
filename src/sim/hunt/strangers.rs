//! What applications and strangers do to the simulated cloud.

use serde_json::json;

use super::operator::SELECTING_TAG;
use super::steps::{Act, TRIAL};
use crate::cloud::{ApiError, Caller, NewObject, Object, SimCloud};

/// The network that an adoption finds first.
pub fn make_selected_network(cloud: &mut SimCloud) -> Result<String, ApiError> {
    let tags = [("Name".into(), "lan".into()), (SELECTING_TAG.into(), "web".into())].into();
    let settings = json!({"block": "z"});
    cloud.create(NewObject {
        kind: "network",
        tags,
        settings,
        is_consistent: true,
        ..NewObject::default()
    })
}

/// `is_serving` says which objects the deploy has shown to be ready. Others know of no other.
pub fn act(cloud: &mut SimCloud, act: &Act, is_serving: impl Fn(&Object) -> bool) {
    let object_of = |name: &str| {
        let is_it = |object: &&Object| {
            let part = object.tags.get("MU-PART").and_then(|part| part.split_once('/'));
            is_serving(object)
                && object.tags.get("MU-ID").is_some_and(|deploy| deploy == TRIAL)
                && part.is_some_and(|(_, own)| own == name)
        };
        cloud.existing().filter(is_it).last().cloned()
    };
    let object = match act {
        Act::TakeRecord => return drop(take_record(cloud)),
        Act::MoveSelectingTag => return drop(move_selecting_tag(cloud)),
        Act::Write(name)
        | Act::WriteFile(name, _)
        | Act::Copy(name)
        | Act::Delete(name)
        | Act::TakeName(name)
        | Act::TagAsProtected(name)
        | Act::KeepRowsLonger(name) => object_of(name),
    };
    if let Some(object) = object {
        // What the cloud refuses a stranger simply does not happen.
        let caller = Caller { place: object.place.clone(), pid: None };
        cloud.as_caller(caller, |cloud| act_on(cloud, act, &object)).ok();
    }
}

fn act_on(cloud: &mut SimCloud, act: &Act, object: &Object) -> Result<(), ApiError> {
    let Object { kind, id, .. } = object;
    let same = NewObject {
        kind,
        name: object.name.clone(),
        settings: object.settings.clone(),
        uses: object.uses.clone(),
        is_consistent: true,
        ..NewObject::default()
    };
    match act {
        Act::Write(_) => cloud.change(kind, id, |object| object.data += 1),
        Act::WriteFile(_, key) => {
            let (path, settings) =
                (format!("{id}/{key}"), json!({"bin": id, "key": key, "content": "theirs"}));
            let overwrite = |file: &mut Object| {
                (file.settings, file.tags) = (settings.clone(), Default::default())
            };
            cloud.change("file", &path, overwrite).or_else(|_| {
                let new = NewObject {
                    kind: "file",
                    id: Some(path),
                    settings,
                    uses: vec![id.clone()],
                    ..same
                };
                cloud.create(new).map(drop)
            })
        }
        Act::Copy(_) => cloud.create(NewObject { tags: object.tags.clone(), ..same }).map(drop),
        Act::Delete(_) => delete(cloud, object),
        Act::TakeName(_) if *id == object.name => {
            delete(cloud, object)?;
            cloud.create(NewObject { id: Some(id.clone()), data: 1, ..same }).map(drop)
        }
        Act::TagAsProtected(_) => cloud.change(kind, id, |object| {
            drop(object.tags.insert("MU-PROTECT".into(), "true".into()))
        }),
        Act::KeepRowsLonger(_) if *kind == "table" => {
            cloud.change(kind, id, |table| table.settings["days"] = 99.into())
        }
        _ => Ok(()),
    }
}

/// With the entries in it.
fn delete(cloud: &mut SimCloud, object: &Object) -> Result<(), ApiError> {
    let is_inside = |entry: &&Object| {
        entry.place == object.place
            && ["rule", "file", "policy"].contains(&entry.kind)
            && entry.settings[object.kind] == object.id
    };
    for entry in cloud.existing().filter(is_inside).cloned().collect::<Vec<_>>() {
        cloud.delete(entry.kind, &entry.id)?;
    }
    cloud.delete(object.kind, &object.id)
}

fn take_record(cloud: &mut SimCloud) -> Result<(), ApiError> {
    let settings = json!({"name": "www", "target": "theirs"});
    cloud.change("record", "www", |record| record.settings = settings.clone()).or_else(|_| {
        let new =
            NewObject { kind: "record", id: Some("www".into()), settings, ..NewObject::default() };
        cloud.create(NewObject { is_consistent: true, ..new }).map(drop)
    })
}

fn move_selecting_tag(cloud: &mut SimCloud) -> Result<String, ApiError> {
    let selected = cloud.existing().filter(|object| object.tags.contains_key(SELECTING_TAG));
    for id in selected.map(|object| object.id.clone()).collect::<Vec<_>>() {
        cloud.change("network", &id, |network| drop(network.tags.remove(SELECTING_TAG)))?;
    }
    make_selected_network(cloud)
}

/// Removes what is in the way of a deletion, as mudeck asks the operator to. True if any went.
pub fn withdraw(cloud: &mut SimCloud, is_in_the_way: impl Fn(&Object) -> bool) -> bool {
    let mut has_removed = false;
    for object in cloud.existing().filter(|it| is_in_the_way(it)).cloned().collect::<Vec<_>>() {
        let caller = Caller { place: object.place.clone(), pid: None };
        has_removed |=
            cloud.as_caller(caller, |cloud| cloud.delete(object.kind, &object.id)).is_ok();
    }
    has_removed
}
