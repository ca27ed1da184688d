//! The table itself.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_dynamodb::operation::list_tables::ListTablesOutput;
use aws_sdk_dynamodb::types::*;
use mudeck_model::{CautionKind, Record};

use crate::support::ec2::text;
use crate::support::prelude::*;
use crate::support::prices::product;
use crate::support::replies::LastReply;

const STATES: States = States {
    vocabulary: Vocabulary::Enum(TableStatus::values),
    meanings: &[
        ("ACTIVE", Meaning::Ready),
        ("CREATING", Meaning::Pending("AWS is creating it")),
        ("UPDATING", Meaning::Pending("AWS is updating it")),
        ("DELETING", Meaning::Deleting("AWS is deleting it")),
        ("INACCESSIBLE_ENCRYPTION_CREDENTIALS", Meaning::Stuck),
        ("ARCHIVING ARCHIVED REPLICATION_NOT_AUTHORIZED", Meaning::Stuck),
    ],
};

const INDEX_STATES: States = States {
    vocabulary: Vocabulary::Enum(IndexStatus::values),
    meanings: &[
        ("ACTIVE", Meaning::Ready),
        ("CREATING", Meaning::Pending("AWS is creating the index")),
        ("UPDATING", Meaning::Pending("AWS is updating the index")),
        ("DELETING", Meaning::Pending("AWS is deleting the index")),
    ],
};

const TABLE: Output = Output::public("table");
pub const STREAM_ARN: Output = Output::public("stream_arn").handle();
/// Tells a table from an earlier one of the same name.
pub const TABLE_ID: Output = Output::internal("_table_id");

/// A DynamoDB table.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Table<T: Text = String> {
    /// The partition key, then any sort key.
    #[effect(replaces, key = "attributes")]
    pub keys: Vec<Attribute<T>>,
    #[effect(replaces, key = "secondary_indexes", about = "local", spelt = "keys=key_schema")]
    pub local_indexes: BTreeMap<String, Index<T>>,
    #[effect(by = indexes_effect, key = "secondary_indexes", spelt = "keys=key_schema")]
    pub indexes: BTreeMap<String, Index<T>>,
    #[effect(in_place, key = "read_capacity=read write_capacity=write")]
    pub capacity: Units,
    #[effect(by = stream_effect)]
    pub stream: T,
    /// An ARN; empty for none.
    #[effect(in_place, key = "kms_key_id")]
    pub kms_key: Option<T>,
}

/// A key of a table or an index.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Attribute<T: Text = String> {
    pub name: T,
    pub r#type: T,
}

/// A secondary index. A local one has no capacity of its own.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Index<T: Text = String> {
    pub keys: Vec<Attribute<T>>,
    pub projection: T,
    pub includes: BTreeSet<T>,
    pub capacity: Units,
}

/// Zeros for billing on demand.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Units {
    pub read: i64,
    pub write: i64,
}

fn indexes_effect(have: &Table, want: &Table) -> Effect {
    if want.outdated_index(have).is_none() && want.indexes.len() <= have.indexes.len() {
        return Effect::InPlace;
    }
    Effect::Careful(vec![CautionKind::Slow.says(
        "indexes go and come one at a time, and a new one cannot be read until it has every row",
    )])
}

fn stream_effect(have: &Table, _: &Table) -> Effect {
    if have.stream.is_empty() {
        return Effect::InPlace;
    }
    Effect::Careful(vec![
        CautionKind::Irreversible.says("the present stream ends, and its readers with it"),
    ])
}

impl Table {
    fn read(table: &TableDescription) -> Self {
        let is_on_demand = table.billing_mode_summary().and_then(|summary| summary.billing_mode())
            == Some(&BillingMode::PayPerRequest);
        let units = |throughput: Option<&ProvisionedThroughputDescription>| {
            let given = throughput.filter(|_| !is_on_demand);
            Units {
                read: given.and_then(|each| each.read_capacity_units).unwrap_or(0),
                write: given.and_then(|each| each.write_capacity_units).unwrap_or(0),
            }
        };
        let keys = |schema: &[KeySchemaElement]| {
            let named = [KeyType::Hash, KeyType::Range]
                .map(|role| schema.iter().find(|key| key.key_type == role));
            let defined = named.into_iter().flatten().filter_map(|key| {
                table
                    .attribute_definitions()
                    .iter()
                    .find(|each| each.attribute_name == key.attribute_name)
            });
            defined
                .map(|each| Attribute {
                    name: each.attribute_name.clone(),
                    r#type: each.attribute_type.to_string(),
                })
                .collect()
        };
        let index = |name: Option<&str>, schema, projection: Option<&Projection>, throughput| {
            let includes = projection
                .into_iter()
                .flat_map(|each| each.non_key_attributes())
                .cloned()
                .collect();
            let projection = text(
                projection.and_then(|each| each.projection_type()).map(ProjectionType::as_str),
            );
            (
                text(name),
                Index { keys: keys(schema), projection, includes, capacity: units(throughput) },
            )
        };
        let stream = table
            .stream_specification()
            .filter(|stream| stream.stream_enabled)
            .and_then(|stream| stream.stream_view_type());
        Self {
            keys: keys(table.key_schema()),
            local_indexes: table
                .local_secondary_indexes()
                .iter()
                .map(|each| index(each.index_name(), each.key_schema(), each.projection(), None))
                .collect(),
            indexes: table
                .global_secondary_indexes()
                .iter()
                .map(|each| {
                    index(
                        each.index_name(),
                        each.key_schema(),
                        each.projection(),
                        each.provisioned_throughput(),
                    )
                })
                .collect(),
            capacity: units(table.provisioned_throughput()),
            stream: text(stream.map(StreamViewType::as_str)),
            kms_key: Some(text(table.sse_description().and_then(|sse| sse.kms_master_key_arn()))),
        }
    }
}

fn phase(table: &TableDescription) -> Phase {
    let busy_index = table.global_secondary_indexes().iter().find_map(|index| {
        match INDEX_STATES.phase_of(index.index_status(), None)? {
            Phase::Pending(words) => {
                Some(Phase::Pending(format!("{words} {}", index.index_name()?)))
            }
            _ => None,
        }
    });
    let key_status = table.sse_description().and_then(|sse| sse.status()).map(AsRef::as_ref);
    match STATES.phase_of(table.table_status(), None).unwrap_or_default() {
        Phase::Ready if key_status == Some("UPDATING") => {
            Phase::Pending("AWS is changing its key".into())
        }
        own @ (Phase::Ready | Phase::Pending(_)) => busy_index.unwrap_or(own),
        own => own,
    }
}

async fn find(aws: &Aws, name: &str) -> Result<Option<TableDescription>> {
    Ok(aws
        .read(aws.dynamodb().describe_table().table_name(name))
        .await
        .found()?
        .and_then(|reply| reply.table))
}

async fn tags_of(aws: &Aws, table: &TableDescription) -> Result<Tags> {
    let request = aws.dynamodb().list_tags_of_resource().set_resource_arn(table.table_arn.clone());
    let tags = aws.pages(request, |page| page.tags()).await.found()?;
    Ok(tags.into_iter().flatten().map(|tag| (tag.key, tag.value)).collect())
}

fn names_on(page: &ListTablesOutput) -> Vec<&str> {
    page.table_names().iter().map(String::as_str).collect()
}

impl Kind for Table {
    type Client = Aws;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[NAME.info, TABLE.info, ARN.info, STREAM_ARN.info.volatile(), TABLE_ID.info],
        data: Some("its rows"),
        timeout: minutes(360),
        permissions: "dynamodb:DescribeTable dynamodb:ListTagsOfResource dynamodb:CreateTable \
                      dynamodb:UpdateTable dynamodb:DeleteTable dynamodb:TagResource \
                      dynamodb:UntagResource dynamodb:Scan",
        reports_health: true,
        has_description: true,
        ..KindInfo::new("aws.table", "table", Ownership::Named)
    };

    const STATES: &[States] = &[STATES, INDEX_STATES];

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        if aws.is_unlisted(target, aws.dynamodb().list_tables(), names_on).await? {
            return Ok(Vec::new());
        }
        let Some(table) = find(aws, &target.name).await? else { return Ok(Vec::new()) };
        // A new table's tags can lag. They are read once it is active, and not at every poll.
        let is_being_made = target.expected == Expected::JustMade
            && table.table_status() == Some(&TableStatus::Creating);
        let tags = if is_being_made { target.tags.clone() } else { tags_of(aws, &table).await? };
        let (spec, made) =
            (Self::read(&table), table.creation_date_time().map(ToString::to_string));
        let stream = table.latest_stream_arn().filter(|_| !spec.stream.is_empty());
        let observed = Observed::new(&target.name, spec)
            .tagged(tags)
            .in_phase(phase(&table))
            .output(NAME, &*target.name)
            .output(TABLE, &*target.name);
        Ok(vec![
            observed
                .output(ARN, table.table_arn())
                .output(STREAM_ARN, stream)
                .output(TABLE_ID, table.table_id().or(made.as_deref())),
        ])
    }

    /// The count that DynamoDB keeps is up to six hours old, so the first rows are counted afresh.
    async fn contents(aws: &Aws, id: &str, _: &[Record]) -> Result<Option<Contents>> {
        const MOST_COUNTED: i32 = 100;
        let request = aws.dynamodb().scan().table_name(id).select(Select::Count);
        let Some(page) =
            aws.read(request.limit(MOST_COUNTED).consistent_read(true)).await.found()?
        else {
            return Ok(None);
        };
        let (count, has_more) = (page.count.max(0) as usize, page.last_evaluated_key.is_some());
        Ok(Some(Contents { count, noun: "row", has_more }))
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let request = aws.dynamodb().create_table().table_name(&target.name);
        let request = target.spec.creation(request)?.set_tags(tag_list!(Tag, target.tags));
        aws.create(request).await.map(|_| target.name.clone())
    }

    async fn update(aws: &Aws, target: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        let mut sent = None;
        while let Some(table) = find(aws, &observed.id).await? {
            if let Phase::Pending(reason) = phase(&table) {
                aws.cx.wait(reason).await?;
                continue;
            }
            let Some(change) = target.spec.next_change(
                &Self::read(&table),
                aws.dynamodb().update_table().table_name(&observed.id),
            )?
            else {
                break;
            };
            // A repeat would be refused, so a change is sent again only after a look.
            if sent.replace(change.as_input().clone()).as_ref() == Some(change.as_input()) {
                aws.cx.wait("waiting for the change to show").await?;
                sent = None;
                continue;
            }
            match aws.create(change).await.unless("ResourceInUseException") {
                Ok(None) => aws.cx.wait("AWS is still changing it").await?,
                Ok(Some(_)) | Err(Fault::Uncertain(_)) => {}
                Err(fault) => return Err(fault),
            }
        }
        Ok(())
    }

    async fn delete(aws: &Aws, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        aws.delete(aws.dynamodb().delete_table().table_name(&observed.id)).await.blocked(
            "ResourceInUseException",
            "a change that AWS is still making to it",
            minutes(360),
        )
    }

    async fn description(aws: &Aws, record: &Record) -> Result<Option<serde_json::Value>> {
        let reply = LastReply::default();
        let config = aws.dynamodb().config().to_builder().interceptor(reply.clone()).build();
        let request = aws_sdk_dynamodb::Client::from_conf(config).describe_table();
        let found = aws.read(request.table_name(&record.name)).await.found().if_allowed()?;
        Ok(found.flatten().map(|_| reply.in_snake_case("Table", &[])))
    }

    fn metrics(record: &Record) -> Vec<Metric> {
        let table = Measured::new("AWS/DynamoDB", "TableName", &record.name);
        vec![
            table.per_second("Read units", "ConsumedReadCapacityUnits", Unit::Count("reads/s")),
            table.per_second("Write units", "ConsumedWriteCapacityUnits", Unit::Count("writes/s")),
            table.per_minute("Throttled reads", "ReadThrottleEvents", "a minute"),
            table.per_minute("Throttled writes", "WriteThrottleEvents", "a minute"),
        ]
    }

    fn charges(&self, at: &Surroundings) -> Vec<Charge> {
        if self.capacity.read == 0 {
            return vec![Charge::ByUse("requests"), Charge::ByUse("storage")];
        }
        let all = || self.indexes.values().map(|index| &index.capacity).chain([&self.capacity]);
        let units = |group: &str, count: i64, what: &str| {
            let unit = product(at, "AmazonDynamoDB", "Provisioned IOPS").with("group", group);
            unit.times(count as f64, format!("{count} {what} units"))
        };
        vec![
            units("DDB-ReadUnits", all().map(|units| units.read).sum(), "read"),
            units("DDB-WriteUnits", all().map(|units| units.write).sum(), "write"),
            Charge::ByUse("storage"),
        ]
    }
}

impl Tagged for Table {
    async fn retag(
        aws: &Aws,
        observed: &Observed<Self>,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        let (client, arn) = (aws.dynamodb(), observed.get(ARN));
        let tag = client.tag_resource().resource_arn(arn).set_tags(tag_list!(Tag, set));
        let untag = client.untag_resource().resource_arn(arn).set_tag_keys(Some(unset.into()));
        aws.retag(set, tag, unset, untag).await
    }
}
