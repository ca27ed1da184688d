//! `tables`: an object that is known by its name, a step that fills it, and the account's grant to
//! the service, which all tables share.

use mudeck_basket::shape::{Key, Shape, key, map, text};
use mudeck_engine::States;
use mudeck_engine::{
    Class, Connect, Contents, Context, Effect, Fault, Kind, KindInfo, Observed, Ownership, Result,
    Spec, Target, tagged, untagged,
};
use mudeck_model::expr::id_of;
use mudeck_model::{Address, Expr, Record, Text};
use mudeck_provider::ResourceType;
use mudeck_provider::compile::{Found, Naming, Scope, Selector, reference_keys};
use serde::{Deserialize, Serialize};

use super::CLOUD;
use super::client::{Client, named_and_plain, new_object, nothing_to_update, tagged_alike};
use super::search::Search;
use crate::cloud::{NewObject, Object};

const GRANT_ID: &str = "tables-grant";

pub static TYPE: ResourceType = ResourceType {
    kinds: &[tagged::<Table>(), tagged::<ClassicTable>(), untagged::<Fill>(), untagged::<Grant>()],
    ..ResourceType::new(
        CLOUD,
        "table",
        "Tables.",
        keys,
        expand,
        &Search(&[Table::INFO, ClassicTable::INFO]),
    )
};

fn keys() -> Vec<Key> {
    vec![
        key("key", text(), "What its rows are found by.").default("id"),
        key("capacity", Shape::Int(1, 100), "How fast it is.").default("1"),
        key("rows", text(), "What it is filled with."),
        key("days", Shape::Int(1, 100), "How long it keeps a row.").default("30"),
        key("classic", Shape::Bool, "Make it of an older kind."),
        key("spill", map(reference_keys(&[], &[])), "The table that takes what it cannot."),
    ]
}

fn expand(scope: &mut Scope) {
    let (spec, table, grant) =
        (scope.spec.clone(), scope.address.clone(), Address::new("grant", "tables"));
    scope.part(&grant, Grant {});
    let name = scope.cloud_name(Naming::within(60, ""));
    if spec.flag("classic") {
        scope.main_part(ClassicTable {}).named(name);
        return;
    }
    let (key, spill) = (spec.text("key").into(), spill(scope).unwrap_or_default());
    let settings = Table { key, capacity: spec.int("capacity"), days: spec.int("days"), spill };
    scope.main_part(settings).named(name).after([grant]);
    if let Some(rows) = spec.get("rows").as_text() {
        let fill = Fill { table: Some(id_of(&table)), rows: Some(rows.into()) };
        scope.part(&scope.at("rows"), fill).within(&table);
    }
}

/// The id of the table that `spill` names. The cloud lets that one be deleted all the same.
fn spill(scope: &mut Scope) -> Option<Expr> {
    let written = scope.spec.find("spill").filter(|written| written.is_given())?.clone();
    let (id, site) = match scope.locate(&written, "table") {
        Found::Sibling(address) => return Some(id_of(&address)),
        Found::Outside(Selector::Id(id), site) => (id, site),
        Found::Outside(..) | Found::Unknown => return None,
    };
    let about = format!("table {id}");
    let look = |cx: Context| async move {
        let found = Client::connect(&cx).await?.find::<Table>(|table| table.id == id).await?.pop();
        found.map(|table| table.id).ok_or_else(|| Fault::Failed(format!("there is no table {id}")))
    };
    let id = scope.ask(&site, &about, &written, look)?;
    scope.rely_on(&id);
    Some(id.into())
}

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
struct Table<T: Text = String> {
    #[effect(replaces)]
    key: T,
    #[effect(in_place)]
    capacity: i64,
    #[effect(by = days_effect)]
    days: i64,
    #[effect(in_place)]
    spill: T,
}

fn days_effect(have: &Table, want: &Table) -> Effect {
    if want.days < have.days { Effect::loses_data("its older rows") } else { Effect::InPlace }
}

impl Kind for Table {
    type Client = Client;

    const INFO: &KindInfo = &KindInfo {
        data: Some("its rows"),
        ..KindInfo::new("sim.table", "table", Ownership::Named)
    };

    const STATES: &[States] = &[];

    async fn observe(client: &Client, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        client.find_by_name(target).await
    }

    async fn create(client: &Client, target: &Target<Self>) -> Result<String> {
        client.create_named(target).await
    }

    async fn update(
        client: &Client,
        target: &Target<Self>,
        observed: &Observed<Self>,
    ) -> Result<()> {
        client.update(target, observed).await
    }

    async fn contents(client: &Client, id: &str, _: &[Record]) -> Result<Option<Contents>> {
        let all = client.list("table").await?;
        let count = all.iter().find(|table| table.id == id).map(|table| table.data as usize);
        Ok(count.map(|count| Contents { count, noun: "row", has_more: false }))
    }

    async fn delete(client: &Client, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        client.delete(observed).await
    }
}

/// It has a namespace of its own, and cannot be counted.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
struct ClassicTable {}

named_and_plain!(
    ClassicTable,
    KindInfo {
        data: Some("its rows"),
        ..KindInfo::new("sim.classic", "classic", Ownership::Named)
    }
);

tagged_alike!(Table);

/// A step: it leaves nothing of its own to observe.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
struct Fill<T: Text = String> {
    #[effect(replaces)]
    table: Option<T>,
    #[effect(replaces)]
    rows: Option<T>,
}

impl Kind for Fill {
    type Client = Client;

    const INFO: &KindInfo = &KindInfo::new("sim.fill", "rows", Ownership::Entry);

    const STATES: &[States] = &[];

    async fn observe(_: &Client, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        Ok(target.as_step())
    }

    async fn create(client: &Client, target: &Target<Self>) -> Result<String> {
        let (id, rows) = (target.spec.table.clone().unwrap_or_default(), target.spec.rows.clone());
        let fill = move |table: &mut Object| table.settings["rows"] = rows.clone().into();
        client.change(("table", "Fill", Class::Change), &id, fill).await?;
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

impl Kind for Grant {
    type Client = Client;

    const INFO: &KindInfo = &KindInfo::new("sim.grant", "grant", Ownership::Ensured);

    const STATES: &[States] = &[];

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
