//! `bins`: an object that holds files, ours and others', and that has a policy which guards them.

use mudeck_basket::shape::{Key, Shape, key, list, text};
use mudeck_engine::States;
use mudeck_engine::{
    Class, Contents, Fault, Kind, KindInfo, Mode, Observed, Ownership, Result, Spec, Target,
    tagged, untagged,
};
use mudeck_model::expr::id_of;
use mudeck_model::{Record, Text};
use mudeck_provider::ResourceType;
use mudeck_provider::compile::{Naming, Scope};
use mudeck_provider::storage::{EMPTYING_FLAG, MARK, holds_objects};
use serde::{Deserialize, Serialize};

use super::CLOUD;
use super::client::{Client, new_object, nothing_to_update, observed, tagged_alike};
use super::search::Search;
use crate::cloud::{NewObject, Object, SimCloud};

pub static TYPE: ResourceType = ResourceType {
    kinds: &[tagged::<Bin>(), untagged::<File>(), untagged::<Policy>()],
    ..ResourceType::new(CLOUD, "bin", "Bins.", keys, expand, &Search(&[Bin::INFO]))
};

fn keys() -> Vec<Key> {
    vec![
        key("tier", text(), "How it stores.").default("hot"),
        key("files", list(text()), "The files to upload."),
        key("edition", text(), "What those files say.").default("one"),
        key("override_existing", Shape::Bool, "Overwrite others' files of those names."),
    ]
}

fn expand(scope: &mut Scope) {
    let (spec, bin) = (scope.spec.clone(), scope.address.clone());
    let name = scope.cloud_name(Naming::within(60, ""));
    scope.main_part(Bin { tier: spec.text("tier").into() }).named(name);
    scope.part(&scope.at("policy"), Policy { bin: id_of(&bin) }).within(&bin);
    for key in spec.texts("files") {
        let file = File { bin: id_of(&bin), key: key.into(), content: spec.text("edition").into() };
        let draft = scope.part(&scope.at(&format!("file/{key}")), file);
        draft.within(&bin).overrides(spec.flag("override_existing"));
    }
}

fn is_ours(client: &Client, file: &Object) -> bool {
    file.tags.get(MARK).is_some_and(|mark| client.cx.session.deploy.id == **mark)
}

async fn files_in(client: &Client, bin: &str) -> Result<Vec<Object>> {
    let all = client.list("file").await?;
    let is_inside = |file: &&Object| file.settings["bin"] == bin && file.going_until.is_none();
    Ok(all.iter().filter(is_inside).cloned().collect())
}

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
struct Bin<T: Text = String> {
    #[effect(replaces)]
    tier: T,
}

impl Kind for Bin {
    type Client = Client;

    const INFO: &KindInfo = &KindInfo {
        data: Some("its files"),
        emptied_by: Some(EMPTYING_FLAG),
        ..KindInfo::new("sim.bin", "bin", Ownership::Named)
    };

    const STATES: &[States] = &[];

    async fn observe(client: &Client, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        client.find_by_name(target).await
    }

    async fn create(client: &Client, target: &Target<Self>) -> Result<String> {
        client.create_named(target).await
    }

    async fn update(_: &Client, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        nothing_to_update()
    }

    async fn contents(client: &Client, id: &str, entries: &[Record]) -> Result<Option<Contents>> {
        let is_upload = |file: &&Object| {
            is_ours(client, file) && entries.iter().any(|it| it.want["key"] == file.settings["key"])
        };
        let count = files_in(client, id).await?.iter().filter(|it| !is_upload(it)).count();
        Ok(Some(Contents { count, noun: "file", has_more: false }))
    }

    async fn delete(client: &Client, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        for file in files_in(client, &observed.id).await? {
            if !client.cx.may(Class::Empty) {
                return Err(holds_objects(&observed.id));
            }
            client.delete_as(Class::Empty, "file", &file.id).await?;
        }
        let id = observed.id.clone();
        // Its policy goes with it.
        let request = move |cloud: &mut SimCloud| {
            cloud.delete("bin", &id)?;
            let service = crate::cloud::Caller { pid: None, ..cloud.caller().clone() };
            cloud
                .as_caller(service, |cloud| cloud.delete("policy", &format!("{id}:policy")))
                .or(Ok(()))
        };
        match client.call("bin:Delete", Class::Delete, Mode::Delete, request).await {
            Err(Fault::NotYetVisible { .. }) => Ok(()),
            other => other,
        }
    }
}

tagged_alike!(Bin);

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
struct File<T: Text = String> {
    #[effect(replaces)]
    bin: T,
    #[effect(replaces)]
    key: T,
    #[effect(in_place)]
    content: T,
}

impl Kind for File {
    type Client = Client;

    const INFO: &KindInfo =
        &KindInfo { data: Some("the file"), ..KindInfo::new("sim.file", "file", Ownership::Entry) };

    const STATES: &[States] = &[];

    async fn observe(client: &Client, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let mut files = files_in(client, &target.spec.bin).await?;
        files.retain(|file| file.settings["key"] == target.spec.key);
        files.retain(|file| !target.existence_only || is_ours(client, file));
        let seen =
            |file: &Object| Ok(Observed { is_foreign: !is_ours(client, file), ..observed(file)? });
        files.iter().map(seen).collect()
    }

    async fn create(client: &Client, target: &Target<Self>) -> Result<String> {
        let id = format!("{}/{}", target.spec.bin, target.spec.key);
        let new = NewObject {
            id: Some(id.clone()),
            tags: [(MARK.to_owned(), client.cx.session.deploy.id.to_string())].into(),
            uses: vec![target.spec.bin.clone()],
            is_consistent: true,
            ..new_object(target)
        };
        let put = move |cloud: &mut SimCloud| {
            let overwrite =
                |it: &mut Object| (it.settings, it.tags) = (new.settings.clone(), new.tags.clone());
            let changed = cloud.change("file", &id, overwrite);
            changed.map(|()| id.clone()).or_else(|_| cloud.create(new.clone()))
        };
        client.call("file:Put", Class::Change, Mode::Write, put).await
    }

    async fn update(client: &Client, target: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Self::create(client, target).await.map(drop)
    }

    async fn delete(client: &Client, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        client.delete(observed).await
    }
}

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
struct Policy<T: Text = String> {
    #[effect(replaces)]
    bin: T,
}

impl Kind for Policy {
    type Client = Client;

    const INFO: &KindInfo = &KindInfo::new("sim.policy", "policy", Ownership::Entry);

    const STATES: &[States] = &[];

    async fn observe(client: &Client, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        client.find(|policy| policy.settings["bin"] == target.spec.bin).await
    }

    async fn create(client: &Client, target: &Target<Self>) -> Result<String> {
        let id = Some(format!("{}:policy", target.spec.bin));
        client.create(NewObject { id, is_consistent: true, ..new_object(target) }).await
    }

    async fn update(_: &Client, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        nothing_to_update()
    }

    async fn delete(client: &Client, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        client.delete(observed).await
    }
}
