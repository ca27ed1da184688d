//! Reaching servers: SSH, tunnels, the Ansible groomer, and the secrets that it is given.

mod deploy_data;
mod hosts;
mod keys;
mod members;
mod play;
mod playbook;
mod process;
mod secret;
mod ssh;
mod ssh_config;
mod tasks;
mod tunnel;

pub use deploy_data::server_data;
pub use hosts::{Hop, Host, Hosts, Login, Outsider};
pub use keys::{decrypt_with_deploy_key, public_key};
pub use members::{Member, Members};
pub use play::{Credentials, GRANT_HINT, Grant, Play, Run, log_file};
pub use playbook::LogLine;
pub use process::{Background, Transcript, find_program};
pub use secret::{
    GENERATED, SecretItem, StoredPassword, generated_item, generated_secret, secret_command,
    show_secret,
};
pub use ssh::Ssh;
pub use ssh_config::{Mapping, render as ssh_config};
pub use tunnel::{Destination, Tunnel};
