//! The outputs that several AWS types share, with those that every cloud does.

use mudeck_model::Output;
pub use mudeck_provider::outputs::*;

/// EC2's kinds declare it as `ARN.info.unlisted()`.
pub const ARN: Output = Output::public("arn").handle().listed_instead_of_id();
/// The name of the log group that `log::LogGroupEvents` reads.
pub const LOG_GROUP: Output = Output::public("log_group");
/// A name that identifies the object, and that the operator is not shown.
pub const INTERNAL_NAME: Output = Output::internal("_name");
/// Only AWS's own default object has it. Its text depends on the kind, and means nothing.
pub const IS_DEFAULT: Output = Output::internal("_is_default");
/// The id of its first network interface, or of the one that it is attached to.
pub const INTERFACE: Output = Output::internal("_interface").handle();
/// The ids of all its network interfaces.
pub const INTERFACES: Output<Vec<String>> = Output::internal("_interfaces");
