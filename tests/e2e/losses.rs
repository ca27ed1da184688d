//! Ordinary sequences that could lose data or report a false success. The numbers are those in
//! docs/safety.md.

mod consent;
mod identity;
mod replacements;
mod strangers;
mod sweeps;

use crate::support::*;

const ORDERS: &str = "TRIAL-ORDERS";
const SERVER: &str = "servers: [{name: web, size: t3.micro}]";

/// A table with this partition key. `more` has further keys, each after a comma.
fn table(key: &str, more: &str) -> String {
    let attributes = format!("[{{name: {key}, type: S, primary_partition: true}}]");
    format!("nosqldbs: [{{name: orders, attributes: {attributes}{more}}}]\n")
}

/// A world in which the table has a row, beside these other resources.
fn with_orders(others: &str) -> World {
    let world = World::with(&(table("id", "") + others));
    put_row(&world, ORDERS);
    world
}

fn put_row(world: &World, table: &str) {
    world.cloud.ask("dynamodb:PutItem", json!({"TableName": table, "Item": {"id": {"S": "1"}}}));
}

fn has_row(world: &World, table: &str) -> bool {
    world.cloud.try_ask("dynamodb:Scan", json!({"TableName": table}))["Count"] == 1
}

fn put_object(world: &World, bucket: &str, key: &str) {
    world.cloud.ask("s3:PutObject", json!({"Bucket": bucket, "Key": key, "Body": "theirs"}));
}

/// Runs a command that must end with this status and write nothing.
#[track_caller]
fn refused(world: &World, status: i32, run: impl FnOnce() -> Said) -> Said {
    let mark = world.cloud.mark();
    let said = run().exits(status);
    assert_eq!(world.cloud.writes(mark), [""; 0]);
    said
}
