//! The table. DynamoDB takes one change at a time, and each must finish before the next.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_dynamodb::operation::update_table::builders::UpdateTableFluentBuilder;
use aws_sdk_dynamodb::types::*;

use mudeck_model::CautionKind;
use crate::support::ec2::text;
use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Table {
    /// The partition key, then any sort key.
    keys: Vec<Attribute>,
    local_indexes: BTreeMap<String, Index>,
    indexes: BTreeMap<String, Index>,
    capacity: Units,
    stream: String,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Attribute {
    name: String,
    r#type: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Index {
    keys: Vec<Attribute>,
    projection: String,
    includes: BTreeSet<String>,
    capacity: Units,
}

/// Zeros for billing on demand.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Units {
    read: i64,
    write: i64,
}

impl Units {
    fn throughput(self) -> Option<ProvisionedThroughput> {
        ProvisionedThroughput::builder()
            .read_capacity_units(self.read)
            .write_capacity_units(self.write)
            .build()
            .ok()
            .filter(|_| self.read > 0)
    }

    fn billing(self) -> BillingMode {
        if self.read > 0 { BillingMode::Provisioned } else { BillingMode::PayPerRequest }
    }
}

fn schema(keys: &[Attribute]) -> Option<Vec<KeySchemaElement>> {
    keys.iter()
        .zip([KeyType::Hash, KeyType::Range])
        .map(|(key, role)| {
            KeySchemaElement::builder().attribute_name(&key.name).key_type(role).build().ok()
        })
        .collect()
}

fn definitions<'a>(keys: impl Iterator<Item = &'a Attribute>) -> Option<Vec<AttributeDefinition>> {
    let define = |key: &Attribute| {
        AttributeDefinition::builder()
            .attribute_name(&key.name)
            .attribute_type(key.r#type.as_str().into())
            .build()
            .ok()
    };
    keys.collect::<BTreeSet<_>>().into_iter().map(define).collect()
}

fn stream(view: &str) -> Option<StreamSpecification> {
    StreamSpecification::builder()
        .stream_enabled(!view.is_empty())
        .set_stream_view_type((!view.is_empty()).then(|| view.into()))
        .build()
        .ok()
}

/// The SDK has three builders for an index, alike but for their names.
macro_rules! shaped {
    ($builder:ty, $name:expr, $index:expr) => {{
        let includes = Some($index.includes.iter().cloned().collect::<Vec<_>>())
            .filter(|names| !names.is_empty());
        let projection = Projection::builder()
            .projection_type($index.projection.as_str().into())
            .set_non_key_attributes(includes)
            .build();
        <$builder>::builder()
            .index_name($name)
            .set_key_schema(schema(&$index.keys))
            .projection(projection)
    }};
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
        }
    }

    fn outdated_index<'a>(&self, have: &'a Self) -> Option<&'a String> {
        let stays = |name, old: &Index| {
            self.indexes
                .get(name)
                .is_some_and(|new| Index { capacity: old.capacity, ..new.clone() } == *old)
        };
        have.indexes.iter().find(|(name, old)| !stays(*name, old)).map(|(name, _)| name)
    }

    /// The next one change that brings `have` nearer to this.
    fn next_change(
        &self,
        have: &Self,
        request: UpdateTableFluentBuilder,
    ) -> Result<Option<UpdateTableFluentBuilder>> {
        let update = GlobalSecondaryIndexUpdate::builder;
        if let Some(name) = self.outdated_index(have) {
            return Ok(Some(
                request.global_secondary_index_updates(
                    update()
                        .delete(
                            DeleteGlobalSecondaryIndexAction::builder().index_name(name).build()?,
                        )
                        .build(),
                ),
            ));
        }
        let mut resized = request.clone();
        if self.capacity != have.capacity {
            resized = resized
                .billing_mode(self.capacity.billing())
                .set_provisioned_throughput(self.capacity.throughput());
        }
        for (name, index) in self.indexes.iter().filter(|(name, index)| {
            index.capacity.read > 0 && have.indexes.get(*name).is_some_and(|old| old != *index)
        }) {
            let action = UpdateGlobalSecondaryIndexAction::builder()
                .index_name(name)
                .set_provisioned_throughput(index.capacity.throughput());
            resized =
                resized.global_secondary_index_updates(update().update(action.build()?).build());
        }
        if resized.as_input() != request.as_input() {
            return Ok(Some(resized));
        }
        if self.stream != have.stream {
            // A stream's view cannot change: it is turned off, and then on.
            return Ok(Some(request.set_stream_specification(stream(if have.stream.is_empty() {
                &self.stream
            } else {
                ""
            }))));
        }
        let Some((name, index)) =
            self.indexes.iter().find(|(name, _)| !have.indexes.contains_key(*name))
        else {
            return Ok(None);
        };
        let action = shaped!(CreateGlobalSecondaryIndexAction, name, index)
            .set_provisioned_throughput(index.capacity.throughput())
            .build()?;
        let of_indexes = have
            .indexes
            .values()
            .chain(have.local_indexes.values())
            .chain([index])
            .flat_map(|index| &index.keys);
        Ok(Some(
            request
                .set_attribute_definitions(definitions(have.keys.iter().chain(of_indexes)))
                .global_secondary_index_updates(update().create(action).build()),
        ))
    }
}

fn phase(table: &TableDescription) -> Phase {
    let busy_index = table.global_secondary_indexes().iter().find_map(|index| {
        Some((
            index.index_name()?,
            index.index_status().filter(|status| **status != IndexStatus::Active)?,
        ))
    });
    match (table.table_status(), busy_index) {
        (Some(TableStatus::Deleting), _) => Phase::Deleting("AWS is deleting it".into()),
        (_, Some((name, status))) => {
            Phase::Pending(format!("AWS is {} the index {name}", status.as_str().to_lowercase()))
        }
        (Some(status @ (TableStatus::Creating | TableStatus::Updating)), _) => {
            Phase::Pending(format!("AWS is {} it", status.as_str().to_lowercase()))
        }
        _ => Phase::Ready,
    }
}

async fn describe(aws: &Aws, name: &str) -> Result<Option<TableDescription>> {
    Ok(aws.read(aws.dynamodb().describe_table().table_name(name)).await
        .found()?
        .and_then(|reply| reply.table))
}

#[async_trait]
impl Kind for Table {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["keys", "local_indexes"],
        data: Some("its rows"),
volatile: &["stream_arn"],
        timeout: minutes(360),
        permissions: "dynamodb:DescribeTable dynamodb:ListTagsOfResource dynamodb:CreateTable dynamodb:UpdateTable dynamodb:DeleteTable
            dynamodb:TagResource dynamodb:UntagResource",
        ..KindInfo::new("aws.table", "table", Ownership::Named)
    };

    fn effect(field: &str, have: &Self, want: &Self) -> Effect {
        let rebuilds =
            want.outdated_index(have).is_some() || want.indexes.len() > have.indexes.len();
        match field {
            "indexes" if rebuilds => Effect::Careful(vec![
                CautionKind::Slow
                    .says("indexes go and come one at a time, and a new one cannot be read until it has every row"),
            ]),
            "stream" if !have.stream.is_empty() => Effect::Careful(vec![
                CautionKind::Irreversible.says("the present stream ends, and its readers with it"),
            ]),
            _ => Effect::InPlace,
        }
    }

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let Some(table) = describe(aws, &target.name).await? else { return Ok(Vec::new()) };
        let request =
            aws.dynamodb().list_tags_of_resource().set_resource_arn(table.table_arn.clone());
        let tags = aws.pages(request, |page| page.tags()).await
            .found()?
            .into_iter()
            .flatten()
            .map(|tag| (tag.key, tag.value))
            .collect();
        let (spec, made) =
            (Self::read(&table), table.creation_date_time().map(ToString::to_string));
        let stream = table.latest_stream_arn().filter(|_| !spec.stream.is_empty());
        let seen = Observed::new(&target.name, spec)
            .tagged(tags)
            .in_phase(phase(&table))
            .output("name", &*target.name)
            .output("table", &*target.name);
        Ok(vec![
            seen.output("arn", table.table_arn())
                .output("stream_arn", stream)
                .output("_table_id", table.table_id().or(made.as_deref())),
        ])
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let want = &target.spec;
        let of_indexes =
            want.indexes.values().chain(want.local_indexes.values()).flat_map(|index| &index.keys);
        let mut request = aws
            .dynamodb()
            .create_table()
            .table_name(&target.name)
            .set_key_schema(schema(&want.keys))
            .set_attribute_definitions(definitions(want.keys.iter().chain(of_indexes)))
            .billing_mode(want.capacity.billing())
            .set_provisioned_throughput(want.capacity.throughput())
            .set_stream_specification(stream(&want.stream).filter(|stream| stream.stream_enabled))
            .set_tags(tag_list!(Tag, target.tags));
        for (name, index) in &want.indexes {
            request = request.global_secondary_indexes(
                shaped!(GlobalSecondaryIndex, name, index)
                    .set_provisioned_throughput(index.capacity.throughput())
                    .build()?,
            );
        }
        for (name, index) in &want.local_indexes {
            request =
                request.local_secondary_indexes(shaped!(LocalSecondaryIndex, name, index).build()?);
        }
        aws.create(request).await.map(|_| target.name.clone())
    }

    async fn update(aws: &Aws, target: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        let mut sent = None;
        while let Some(table) = describe(aws, &seen.id).await? {
            if let Phase::Pending(reason) = phase(&table) {
                aws.cx.wait(reason).await?;
                continue;
            }
            let Some(change) = target.spec.next_change(
                &Self::read(&table),
                aws.dynamodb().update_table().table_name(&seen.id),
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

    async fn retag(aws: &Aws, seen: &Observed<Self>, set: &Tags, unset: &[String]) -> Result<()> {
        let (client, arn) = (aws.dynamodb(), seen.get("arn"));
        retag!(aws, set => client.tag_resource().resource_arn(arn).set_tags(tag_list!(Tag, set)), unset => client.untag_resource().resource_arn(arn).set_tag_keys(Some(unset.into())))
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        aws.delete(aws.dynamodb().delete_table().table_name(&seen.id)).await.blocked(
            "ResourceInUseException",
            "a change that AWS is still making to it",
            minutes(360),
        )
    }
}
