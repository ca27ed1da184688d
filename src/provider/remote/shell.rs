//! A shell on the operator's own terminal: by ssh, or by a program that a resource's type names.

use std::process::{Command, ExitStatus};

use anyhow::{Context as _, Result};
use async_trait::async_trait;
use mudeck_engine::Context;
use mudeck_model::{Address, Record};

use super::ssh::Ssh;

pub struct ShellRequest<'a> {
    /// The resource's main record.
    pub record: &'a Record,
    /// The members to choose from, as the operator named them. Empty for any.
    pub member: &'a str,
    /// What the operator wrote after a colon, to name something inside that member.
    pub inner: &'a str,
    /// A command line to run in place of a shell.
    pub command: Option<&'a str>,
}

/// How a resource type opens a shell in one of its members, where ssh does not.
#[async_trait]
pub trait Shells: Sync {
    /// The program to run, and its arguments. It never writes.
    async fn command(
        &self,
        cx: &Context,
        request: ShellRequest<'_>,
    ) -> mudeck_engine::Result<Vec<String>>;
}

/// One that is ready to be opened.
#[derive(Debug)]
pub struct Shell {
    pub resource: Address,
    program: Command,
    /// Its config lasts as long as it does.
    _ssh: Option<Ssh>,
}

impl Shell {
    pub fn by_ssh(ssh: Ssh, command: &[String]) -> Self {
        let (resource, program) = (ssh.host.resource.clone(), ssh.attended(command));
        Self { resource, program, _ssh: Some(ssh) }
    }

    pub async fn by_type(
        shells: &dyn Shells,
        cx: &Context,
        request: ShellRequest<'_>,
    ) -> Result<Self> {
        let resource = request.record.resource.clone();
        let words = shells.command(cx, request).await?;
        let (name, arguments) = words.split_first().context("there is no program to run")?;
        let mut program = Command::new(name);
        program.args(arguments);
        Ok(Self { resource, program, _ssh: None })
    }

    /// Returns once the operator has left it.
    pub fn open(&mut self) -> Result<ExitStatus> {
        let name = self.program.get_program().to_string_lossy().into_owned();
        self.program.status().with_context(|| format!("cannot run {name}"))
    }

    /// Whether it could not connect, and has said why. Only ssh passes on its command's status.
    pub fn has_failed(&self, status: ExitStatus) -> bool {
        match self.program.get_program() == "ssh" {
            true => status.code() == Some(super::ssh::OWN_FAILURE),
            false => !status.success(),
        }
    }
}
