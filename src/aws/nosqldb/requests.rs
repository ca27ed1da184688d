//! The requests that make and change a table. DynamoDB takes one change at a time.

use std::collections::BTreeSet;

use aws_sdk_dynamodb::operation::create_table::builders::CreateTableFluentBuilder;
use aws_sdk_dynamodb::operation::update_table::builders::UpdateTableFluentBuilder;
use aws_sdk_dynamodb::types::*;
use mudeck_engine::Result;

use super::table::{Attribute, Index, Table, Units};
use crate::support::Complete;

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

/// With no key of the operator's, DynamoDB uses one of its own.
fn encryption(key: &str) -> SseSpecification {
    let builder = SseSpecification::builder().enabled(!key.is_empty());
    if key.is_empty() { builder } else { builder.sse_type(SseType::Kms).kms_master_key_id(key) }
        .build()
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
    /// Adds these settings to a request to create a table.
    pub fn creation(&self, request: CreateTableFluentBuilder) -> Result<CreateTableFluentBuilder> {
        let of_indexes =
            self.indexes.values().chain(self.local_indexes.values()).flat_map(|index| &index.keys);
        let mut request = request
            .set_key_schema(schema(&self.keys))
            .set_attribute_definitions(definitions(self.keys.iter().chain(of_indexes)))
            .billing_mode(self.capacity.billing())
            .set_provisioned_throughput(self.capacity.throughput())
            .set_sse_specification(
                self.kms_key.as_deref().filter(|key| !key.is_empty()).map(encryption),
            )
            .set_stream_specification(stream(&self.stream).filter(|stream| stream.stream_enabled));
        for (name, index) in &self.indexes {
            request = request.global_secondary_indexes(
                shaped!(GlobalSecondaryIndex, name, index)
                    .set_provisioned_throughput(index.capacity.throughput())
                    .build()
                    .complete()?,
            );
        }
        for (name, index) in &self.local_indexes {
            request = request.local_secondary_indexes(
                shaped!(LocalSecondaryIndex, name, index).build().complete()?,
            );
        }
        Ok(request)
    }

    /// A global index that must be deleted, since it is not wanted or cannot be changed.
    pub fn outdated_index<'a>(&self, have: &'a Self) -> Option<&'a String> {
        let stays = |name, old: &Index| {
            self.indexes
                .get(name)
                .is_some_and(|new| Index { capacity: old.capacity, ..new.clone() } == *old)
        };
        have.indexes.iter().find(|(name, old)| !stays(*name, old)).map(|(name, _)| name)
    }

    /// The next one change that brings `have` nearer to this.
    pub fn next_change(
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
                            DeleteGlobalSecondaryIndexAction::builder()
                                .index_name(name)
                                .build()
                                .complete()?,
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
            resized = resized.global_secondary_index_updates(
                update().update(action.build().complete()?).build(),
            );
        }
        if resized.as_input() != request.as_input() {
            return Ok(Some(resized));
        }
        if let Some(key) = self.kms_key.as_ref().filter(|_| self.kms_key != have.kms_key) {
            return Ok(Some(request.sse_specification(encryption(key))));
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
            .build()
            .complete()?;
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
