//! Finds tables, and writes them as `nosqldbs`.

use aws_sdk_dynamodb::types::AttributeValue;
use base64::Engine;
use mudeck_provider::adoption::bare_number;

use super::Table;
use super::rows::Item;
use crate::support::describing::*;

pub struct Tables;

const MOST_ROWS: usize = 10_000;

/// `is_exact` is cleared by a value that `populate` would give another type.
fn plain(value: &AttributeValue, is_key: bool, is_exact: &mut bool) -> Json {
    match value {
        AttributeValue::S(text) => json!(text),
        AttributeValue::N(digits) => bare_number(digits),
        AttributeValue::Bool(flag) => json!(flag),
        AttributeValue::Null(_) => Json::Null,
        AttributeValue::L(items) => items.iter().map(|item| plain(item, false, is_exact)).collect(),
        AttributeValue::M(map) => {
            map.iter().map(|(key, item)| (key.clone(), plain(item, false, is_exact))).collect()
        }
        other => {
            *is_exact &= is_key;
            match other {
                AttributeValue::B(bytes) => base64::prelude::BASE64_STANDARD.encode(bytes).into(),
                AttributeValue::Ss(texts) => json!(texts),
                AttributeValue::Ns(numbers) => {
                    numbers.iter().map(|digits| bare_number(digits)).collect()
                }
                _ => Json::Null,
            }
        }
    }
}

/// Each key of the table and of its indexes, once.
fn attributes(table: &Object) -> Vec<Json> {
    let indexes = entries(&table["local_indexes"])
        .chain(entries(&table["indexes"]))
        .map(|(_, index)| &index["keys"]);
    let mut attributes: Vec<Json> = Vec::new();
    for key in std::iter::once(&table["keys"]).chain(indexes).flat_map(one_or_many) {
        if attributes.iter().all(|earlier| earlier["name"] != key["name"]) {
            attributes.push(json!({
                "name": key["name"],
                "type": key["type"],
                "primary_partition": *key == table["keys"][0],
                "primary_sort": *key == table["keys"][1],
            }));
        }
    }
    attributes
}

async fn read_rows(aws: &Aws, table: &mut Object) -> Result<()> {
    let (keys, mut rows, mut is_exact, mut from) = (attributes(table), Vec::new(), true, None);
    while rows.len() <= MOST_ROWS {
        let page = aws
            .read(
                aws.dynamodb()
                    .scan()
                    .table_name(&table.name)
                    .consistent_read(true)
                    .set_exclusive_start_key(from),
            )
            .await?;
        let mut row = |item: &Item| -> Json {
            item.iter()
                .map(|(name, value)| {
                    (
                        name.clone(),
                        plain(value, keys.iter().any(|key| key["name"] == **name), &mut is_exact),
                    )
                })
                .collect()
        };
        rows.extend(page.items().iter().map(&mut row));
        from = page.last_evaluated_key.filter(|key| !key.is_empty());
        if from.is_none() {
            break;
        }
    }
    table.notes.extend(present(&[
        (rows.len() > MOST_ROWS, "more than 10,000 rows, so it has none"),
        (!is_exact, "sets and binary values, which are written as lists and text"),
    ]));
    rows.sort_by_cached_key(|row| {
        keys.iter()
            .map(|key| row[key["name"].as_str().unwrap_or_default()].to_string())
            .collect::<Vec<_>>()
    });
    table.extra = json!({"rows": (rows.len() <= MOST_ROWS).then_some(rows)});
    Ok(())
}

#[async_trait]
impl Adopter for Tables {
    fn permissions(&self) -> &'static str {
        "dynamodb:ListTables"
    }

    fn sweep_permissions(&self) -> &'static str {
        "dynamodb:ListTables dynamodb:DescribeTable dynamodb:ListTagsOfResource"
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        let names = aws.pages(aws.dynamodb().list_tables(), |page| page.table_names()).await?;
        Ok(names.iter().map(|name| Candidate::resource(Table::INFO, name.as_str())).collect())
    }

    async fn inside(
        &self,
        cx: &Context,
        table: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        let Purpose::Adoption { with_rows } = purpose else { return Ok(Vec::new()) };
        let aws = Aws::connect(cx).await?;
        let (client, name) = (aws.dynamodb(), &table.name);
        let whole = aws.read(client.describe_table().table_name(name)).await?.table;
        let expiry = aws
            .read(client.describe_time_to_live().table_name(name))
            .await?
            .time_to_live_description
            .and_then(|ttl| ttl.time_to_live_status);
        let backups = aws
            .read(client.describe_continuous_backups().table_name(name))
            .await?
            .continuous_backups_description;
        let recovery = backups.and_then(|backups| {
            backups.point_in_time_recovery_description?.point_in_time_recovery_status
        });
        table.notes = present(&[
            (expiry.is_some_and(|status| status.as_str() == "ENABLED"), "its time to live"),
            (recovery.is_some_and(|status| status.as_str() == "ENABLED"), "point-in-time recovery"),
            (whole.as_ref().is_some_and(|whole| !whole.replicas().is_empty()), "its replicas"),
            (
                whole.is_some_and(|whole| whole.deletion_protection_enabled == Some(true)),
                "DynamoDB's own deletion protection",
            ),
        ]);
        if with_rows {
            read_rows(&aws, table).await?;
        }
        Ok(Vec::new())
    }

    fn basket_keys(&self, _: &mut Writer, table: &Object) -> Json {
        let is_on_demand = table["capacity"]["read"] == 0;
        let units = |own: &Json, usual: &Json| {
            if is_on_demand || *own == 0 { Json::Null } else { unless(own, usual.clone()) }
        };
        let index = |scope: &str, (name, index): (&String, &Json)| {
            let schema = one_or_many(&index["keys"])
                .iter()
                .zip(["HASH", "RANGE"])
                .map(|(key, role)| json!({"attribute": key["name"], "type": role}));
            let projection =
                json!({"type": index["projection"], "non_key_attributes": index["includes"]});
            json!({
                "index_name": name,
                "type": scope,
                "key_schema": schema.collect::<Json>(),
                "projection": (index["projection"] != "ALL").then_some(projection),
                "read_capacity": units(&index["capacity"]["read"], &table["capacity"]["read"]),
                "write_capacity": units(&index["capacity"]["write"], &table["capacity"]["write"]),
            })
        };
        let local = entries(&table["local_indexes"]).map(|each| index("local", each));
        let global = entries(&table["indexes"]).map(|each| index("global", each));
        json!({
            "attributes": attributes(table),
            "billing_mode": is_on_demand.then_some("on_demand"),
            "read_capacity": units(&table["capacity"]["read"], &json!(1)),
            "write_capacity": units(&table["capacity"]["write"], &json!(1)),
            "stream": table["stream"],
            "kms_key_id": table["kms_key"],
            "secondary_indexes": local.chain(global).collect::<Json>(),
            "populate": table.extra["rows"],
        })
    }
}
