//! Runs the commands of a trial's stages.

use std::process::Stdio;
use std::time::Instant;

use anyhow::Result;
use mudeck_model::DeployId;
use serde::Serialize;
use tempfile::TempDir;

use super::redaction::Redaction;
use super::stages::{FILES, Stage};
use crate::cli::globals::Globals;
use crate::cli::output;
use crate::cli::system::RealSystem;

/// The end of a failed command's output says why it failed.
const MOST_LINES: usize = 60;

/// How one command of a stage went.
#[derive(Serialize)]
pub struct Outcome {
    stage: &'static str,
    command: &'static str,
    pub passed: bool,
    seconds: u64,
    /// Empty if it passed.
    output: Vec<String>,
}

pub struct Runner<'a> {
    globals: &'a Globals,
    region: &'a str,
    redaction: Redaction,
    /// It holds the baskets and their files.
    folder: TempDir,
}

impl<'a> Runner<'a> {
    pub fn new(globals: &'a Globals, region: &'a str, redaction: Redaction) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("mudeck-trial-").tempdir()?;
        for (name, text) in FILES {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
            std::fs::write(path, text)?;
        }
        Ok(Self { globals, region, redaction, folder })
    }

    /// Returns whether all that the stage made has gone again.
    pub async fn try_stage(&self, stage: &Stage, outcomes: &mut Vec<Outcome>) -> Result<bool> {
        let basket = self.folder.path().join(format!("{}.yaml", stage.name));
        std::fs::write(&basket, stage.basket)?;
        let id = DeployId::generate("trial", "dev", &RealSystem);
        let cleanup = format!("mudeck cleanup {id}{}", self.globals.flags());
        output::result_text(&format!("{}: if you stop this, run `{cleanup}`\n", stage.name));
        let arguments = [&*basket.to_string_lossy(), "--id", &id, "--region", self.region];
        let deployed = self.run(stage, "deploy", &arguments, outcomes).await?;
        if deployed {
            self.run(stage, "groom", &[&id, "--noop", "--exit-code"], outcomes).await?;
        }
        let was_begun = self.globals.offline_backend()?.stored(&id).exists().await?;
        if !was_begun || self.run(stage, "cleanup", &[&id, "--skipsnapshots"], outcomes).await? {
            return Ok(true);
        }
        output::result_text(&format!("Some of it is left, and may be billed. Run `{cleanup}`.\n"));
        Ok(false)
    }

    async fn run(
        &self,
        stage: &Stage,
        command: &'static str,
        arguments: &[&str],
        outcomes: &mut Vec<Outcome>,
    ) -> Result<bool> {
        let (began, flags) = (Instant::now(), shlex::split(&self.globals.flags()));
        let said = tokio::process::Command::new(std::env::current_exe()?)
            .arg(command)
            .args(arguments)
            .args(["--yes", "--plain"])
            .args(flags.unwrap_or_default())
            .stdin(Stdio::null())
            .output()
            .await?;
        let (passed, seconds) = (said.status.success(), began.elapsed().as_secs());
        let text = String::from_utf8_lossy(&[said.stderr, said.stdout].concat()).into_owned();
        let lines: Vec<_> = text.lines().filter(|_| !passed).collect();
        let ending = &lines[lines.len().saturating_sub(MOST_LINES)..];
        let verdict = if passed { "passed" } else { "FAILED" };
        output::result_text(&format!("  {command} {verdict} in {seconds}s\n"));
        ending.iter().for_each(|line| output::progress_text(&format!("    {line}\n")));
        let output = ending.iter().map(|line| self.redaction.apply(line)).collect();
        outcomes.push(Outcome { stage: stage.name, command, passed, seconds, output });
        Ok(passed)
    }
}
