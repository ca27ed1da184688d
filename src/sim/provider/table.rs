//! `tables`: an object that is known by its name, a step that fills it, and the account's grant to
//! the service, which all tables share.

use async_trait::async_trait;
use mudeck_basket::shape::{Key, Shape, key, text};
use mudeck_engine::{
    Kind, KindInfo, Observed, Ownership, Result, Spec, Tagged, Target, tagged, untagged,
};
use mudeck_model::clock::seconds;
use mudeck_model::expr::id_of;
use mudeck_model::{Address, Tags, Text};
use mudeck_provider::ResourceType;
use mudeck_provider::compile::{Naming, Scope};
use serde::{Deserialize, Serialize};

use super::client::{Client, new_object, nothing_to_update};
use super::{CLOUD, NoAdoption};
use crate::cloud::NewObject;

const GRANT_ID: &str = "tables-grant";

pub static TYPE: ResourceType = ResourceType {
    kinds: &[tagged::<Table>(), untagged::<Fill>(), untagged::<Grant>()],
    ..ResourceType::new(CLOUD, "table", "Tables.", keys, expand, &NoAdoption)
};

fn keys() -> Vec<Key> {
    vec![
        key("key", text(), "What its rows are found by.").default("id"),
        key("capacity", Shape::Int(1, 100), "How fast it is.").default("1"),
        key("rows", text(), "What it is filled with."),
    ]
}

fn expand(scope: &mut Scope) {
    let (spec, table, grant) =
        (scope.spec.clone(), scope.address.clone(), Address::new("grant", "tables"));
    scope.part(&grant, Grant {});
    let name = scope.cloud_name(Naming::within(60, ""));
    let settings = Table { key: spec.text("key").into(), capacity: spec.int("capacity") };
    scope.main_part(settings).named(name).after([grant]);
    if let Some(rows) = spec.get("rows").as_text() {
        let fill = Fill { table: Some(id_of(&table)), rows: Some(rows.into()) };
        scope.part(&scope.at("rows"), fill).within(&table);
    }
}

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
struct Table<T: Text = String> {
    #[effect(replaces)]
    key: T,
    #[effect(in_place)]
    capacity: i64,
}

#[async_trait]
impl Kind for Table {
    type Client = Client;

    const INFO: &KindInfo = &KindInfo {
        data: Some("its rows"),
        ..KindInfo::new("sim.table", "table", Ownership::Named)
    };

    async fn observe(client: &Client, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        client.find(|object| object.id == target.name).await
    }

    async fn create(client: &Client, target: &Target<Self>) -> Result<String> {
        let id = Some(target.name.clone());
        client.create(NewObject { id, takes: seconds(3), ..new_object(target) }).await
    }

    async fn update(
        client: &Client,
        target: &Target<Self>,
        observed: &Observed<Self>,
    ) -> Result<()> {
        let capacity = target.spec.capacity;
        client
            .change("table:Update", &observed.id, move |table| {
                table.settings["capacity"] = capacity.into()
            })
            .await
    }

    async fn delete(client: &Client, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        client.delete(observed).await
    }
}

#[async_trait]
impl Tagged for Table {
    async fn retag(
        client: &Client,
        observed: &Observed<Self>,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        client.retag(observed, set, unset).await
    }
}

/// A step: it leaves nothing of its own to observe.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
struct Fill<T: Text = String> {
    #[effect(replaces)]
    table: Option<T>,
    #[effect(replaces)]
    rows: Option<T>,
}

#[async_trait]
impl Kind for Fill {
    type Client = Client;

    const INFO: &KindInfo = &KindInfo::new("sim.fill", "rows", Ownership::Entry);

    async fn observe(_: &Client, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        Ok(target.as_step())
    }

    async fn create(client: &Client, target: &Target<Self>) -> Result<String> {
        let (id, rows) = (target.spec.table.clone().unwrap_or_default(), target.spec.rows.clone());
        client
            .change("table:Fill", &id, move |table| table.settings["rows"] = rows.clone().into())
            .await?;
        Ok("filled".into())
    }

    async fn update(_: &Client, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        nothing_to_update()
    }

    /// The rows go with their table.
    async fn delete(_: &Client, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
struct Grant {}

#[async_trait]
impl Kind for Grant {
    type Client = Client;

    const INFO: &KindInfo = &KindInfo::new("sim.grant", "grant", Ownership::Ensured);

    async fn observe(client: &Client, _: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        client.find(|object| object.id == GRANT_ID).await
    }

    async fn create(client: &Client, target: &Target<Self>) -> Result<String> {
        client
            .create(NewObject {
                id: Some(GRANT_ID.into()),
                is_consistent: true,
                ..new_object(target)
            })
            .await
    }

    async fn update(_: &Client, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        nothing_to_update()
    }

    /// It really deletes, so that a test would see the engine ask for that.
    async fn delete(client: &Client, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        client.delete(observed).await
    }
}
