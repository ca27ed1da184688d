//! `machines`: a slow, tagged object in a network, with a secret, power and a final snapshot.

use async_trait::async_trait;
use mudeck_basket::shape::{Key, key, text};
use mudeck_engine::{Kind, KindInfo, Observed, Ownership, Result, Spec, Tagged, Target, tagged};
use mudeck_model::clock::seconds;
use mudeck_model::expr::id_of;
use mudeck_model::{Address, Part, Power, Record, Secret, Tags, Text, tags};
use mudeck_provider::ResourceType;
use mudeck_provider::compile::{Naming, Scope};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::client::{Client, new_object, nothing_to_update};
use super::{CLOUD, NoAdoption};
use crate::cloud::NewObject;

pub static TYPE: ResourceType = ResourceType {
    kinds: &[tagged::<Machine>(), tagged::<Snapshot>()],
    ..ResourceType::new(CLOUD, "machine", "Machines.", keys, expand, &NoAdoption)
};

fn keys() -> Vec<Key> {
    vec![
        key("network", text(), "The network that it is in.").required(),
        key("size", text(), "How big it is.").default("small"),
        key("script", text(), "What it runs at its first boot."),
    ]
}

fn expand(scope: &mut Scope) {
    let spec = scope.spec.clone();
    let Some(network) = scope.sibling_named("network", spec.get("network")) else { return };
    let machine = Machine {
        network: id_of(&network),
        script: spec.text("script").into(),
        size: spec.text("size").into(),
        running: true,
    };
    let name = scope.cloud_name(Naming::within(60, ""));
    scope.main_part(machine).named(name);
}

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
struct Machine<T: Text = String> {
    #[effect(replaces)]
    network: T,
    #[effect(replaces)]
    script: Secret<T>,
    #[effect(in_place, disturbs = running)]
    size: T,
    #[effect(in_place)]
    running: bool,
}

async fn switch(client: &Client, id: &str, is_on: bool) -> Result<()> {
    client
        .change("machine:Switch", id, move |machine| machine.settings["running"] = is_on.into())
        .await
}

#[async_trait]
impl Kind for Machine {
    type Client = Client;

    const INFO: &KindInfo = &KindInfo {
        data: Some("its disks"),
        snapshots: true,
        lost_on_stop: Some("its memory is lost"),
        ..KindInfo::new("sim.machine", "machine", Ownership::Tagged)
    };

    async fn observe(client: &Client, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        client.find_by_tags(target).await
    }

    async fn create(client: &Client, target: &Target<Self>) -> Result<String> {
        let uses = vec![target.spec.network.clone()];
        client.create(NewObject { uses, takes: seconds(5), ..new_object(target) }).await
    }

    /// It is stopped while its size changes, so a kill can leave it stopped.
    async fn update(
        client: &Client,
        target: &Target<Self>,
        observed: &Observed<Self>,
    ) -> Result<()> {
        if target.spec.size != observed.spec.size {
            switch(client, &observed.id, false).await?;
            let stopped = Self { running: false, ..target.spec.clone() };
            client.update(&target.with(stopped, Self::default()), observed).await?;
        }
        switch(client, &observed.id, true).await
    }

    async fn delete(client: &Client, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        client.delete(observed).await
    }

    fn is_running(&self) -> bool {
        self.running
    }

    async fn power(client: &Client, observed: &Observed<Self>, power: Power) -> Result<()> {
        switch(client, &observed.id, power != Power::Stop).await
    }

    fn final_snapshots(record: &Record, observed: &Observed<Self>) -> Vec<Part> {
        let resource = Address::new("snapshot", record.resource.name());
        let mut tags = record.tags.clone();
        tags.insert(tags::RETAIN.into(), "true".into());
        vec![Part {
            address: resource.child(&observed.id),
            resource,
            kind: Snapshot::INFO.kind_name(),
            site: record.site.clone(),
            want: json!(Snapshot { machine: observed.id.clone() }),
            tags,
            ..Part::default()
        }]
    }
}

#[async_trait]
impl Tagged for Machine {
    async fn retag(
        client: &Client,
        observed: &Observed<Self>,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        client.retag(observed, set, unset).await
    }
}

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
struct Snapshot {
    #[effect(replaces)]
    machine: String,
}

#[async_trait]
impl Kind for Snapshot {
    type Client = Client;

    const INFO: &KindInfo = &KindInfo {
        outlives_dependencies: true,
        ..KindInfo::new("sim.snapshot", "snapshot", Ownership::Tagged)
    };

    async fn observe(client: &Client, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        client.find_by_tags(target).await
    }

    async fn create(client: &Client, target: &Target<Self>) -> Result<String> {
        client.create(NewObject { takes: seconds(2), ..new_object(target) }).await
    }

    async fn update(_: &Client, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        nothing_to_update()
    }

    async fn delete(client: &Client, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        client.delete(observed).await
    }
}

#[async_trait]
impl Tagged for Snapshot {
    async fn retag(
        client: &Client,
        observed: &Observed<Self>,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        client.retag(observed, set, unset).await
    }
}
