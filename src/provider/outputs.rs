//! The outputs that code outside a kind reads, whichever cloud gives them. An output that only one
//! cloud reads is declared in that cloud's crate.

use mudeck_model::Output;
pub use mudeck_model::outputs::{ID, NAME, NOTE};

use crate::remote::{Login, Members};

pub const URL: Output = Output::public("url").handle();
/// A host name or URL at which it serves.
pub const ENDPOINT: Output = Output::public("endpoint").handle();
/// The name that a lesser part gives its resource in DNS.
pub const DNS_NAME: Output = Output::of_resource("resource.dns_name");
/// The id of the network that it is in.
pub const NETWORK: Output = Output::internal("_network");
/// Its own region, where one listing serves every region.
pub const REGION: Output = Output::internal("_region");

pub const PRIVATE_IP: Output = Output::public("private_ip").handle();
/// Every private address of a server that has more than one.
pub const PRIVATE_IPS: Output<Vec<String>> = Output::internal("_private_ips");
pub const PUBLIC_IP: Output = Output::public("public_ip");
/// The address that a lesser part attaches to a server.
pub const ATTACHED_PUBLIC_IP: Output = Output::of_resource("resource.public_ip");
pub const PRIVATE_DNS_NAME: Output = Output::internal("_private_dns_name");
pub const ZONE: Output = Output::internal("_zone");
/// The identity that a server or a function runs as.
pub const ROLE_ARN: Output = Output::internal("_role_arn");
/// A server that has this can be logged in to.
pub const SSH_USER: Output = Output::public("ssh_user");
pub const LOGIN: Output<Login> = Output::internal("_login");
/// A resource that has this is logged in to by way of these.
pub const MEMBERS: Output<Members> = Output::internal("_members");
/// The command that prints a server's password.
pub const PASSWORD_COMMAND: Output = Output::of_resource("resource.password");

/// The command that prints a stored secret.
pub const SECRET_COMMAND: Output = Output::of_resource("resource.secret");
pub const SECRET_VERSION: Output = Output::internal("_version");
