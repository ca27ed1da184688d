//! Reaching servers: SSH, tunnels, the groomers, and the secrets that they are given.

mod chef;
mod deploy_data;
mod deploy_key;
mod groom_log;
mod groomer;
mod hosts;
mod keys;
mod members;
mod play;
mod playbook;
mod powershell;
mod preparing;
mod process;
mod run;
mod secret;
mod shell;
mod ssh;
mod ssh_config;
mod tasks;
mod tunnel;
mod variables;

pub use chef::Repository;
pub use deploy_data::{server_data, watched};
pub use deploy_key::DeployKey;
pub use groom_log::{LogLine, log_file};
pub use hosts::{Hop, Host, Hosts, Login, Outsider};
pub use keys::{decrypt_with_deploy_key, public_key};
pub use members::{Member, Members};
pub use play::Play;
pub use playbook::require_windows_modules;
pub use process::{Background, Transcript, find_program};
pub use run::{Credentials, Grant, Run};
pub use secret::{
    GENERATED, GRANT_HINT, SecretItem, StoredPassword, generated_item, generated_secret,
    secret_command, show_secret,
};
pub use shell::{Shell, ShellRequest, Shells};
pub use ssh::Ssh;
pub use ssh_config::{Mapping, render as ssh_config};
pub use tunnel::{Destination, Tunnel};
