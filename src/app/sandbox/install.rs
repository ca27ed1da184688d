//! Installs a pinned emulator into a virtual environment in the cache folder.

use std::fs::{self, File};
use std::io::{IsTerminal, Write, stderr};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;
use mudeck_store::Lock;
use tokio::time::Instant;

use super::Program;

const NEEDS_PYTHON: &str = "the sandbox needs Python 3.10 or later with its venv module (Debian: \
                            apt install python3-venv; Amazon Linux: dnf install python3.11), or \
                            an emulator named by MUDECK_MOTO or MUDECK_DRONGO";

pub fn executable(program: &Program) -> Result<PathBuf> {
    if let Some(named) = std::env::var_os(program.variable).filter(|named| !named.is_empty()) {
        return Ok(named.into());
    }
    let cache = Xdg::new()
        .context("there is no cache folder; set XDG_CACHE_HOME")?
        .cache_dir()
        .join("mudeck");
    fs::create_dir_all(&cache).with_context(|| format!("cannot make {}", cache.display()))?;
    let _lock = Lock::wait(File::create(cache.join("install.lock"))?)?;
    let environment = cache.join(format!("{}-{}", program.name, program.version));
    let finished = environment.join("installed");
    if !finished.exists() {
        install(program, &environment)?;
        fs::write(&finished, "")?;
    }
    Ok(environment.join("bin").join(program.executable))
}

pub fn python() -> Result<&'static str> {
    let is_recent = |python: &&str| {
        let check = Command::new(python)
            .args(["-c", "import sys, ensurepip; sys.exit(sys.version_info < (3, 10))"])
            .stderr(Stdio::null())
            .status();
        check.is_ok_and(|status| status.success())
    };
    ["python3", "python3.13", "python3.12", "python3.11", "python3.10"]
        .into_iter()
        .find(is_recent)
        .context(NEEDS_PYTHON)
}

fn install(program: &Program, environment: &Path) -> Result<()> {
    let (python, Program { name, version, package, variable, .. }) = (python()?, program);
    let path = environment.with_added_extension("log");
    let log = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    let progress =
        Progress::begin(format!("Installing the emulator, {name} {version} (only once)"));
    let run = |command: &mut Command| {
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let mut child = command.spawn().context(NEEDS_PYTHON)?;
        while child.try_wait()?.is_none() {
            progress.show_time();
            std::thread::sleep(Duration::from_millis(250));
        }
        if !child.wait()?.success() {
            let said = fs::read_to_string(&path).unwrap_or_default();
            let last = said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
            bail!(
                "pip could not install {name}: {last}; all that it said is in {}. Mend that and \
                 try again, or name the emulator's program with {variable}",
                path.display()
            );
        }
        Ok(())
    };
    run(Command::new(python).args(["-m", "venv", "--clear"]).arg(environment))?;
    let pip =
        ["-m", "pip", "install", "--disable-pip-version-check", &format!("{package}=={version}")];
    run(Command::new(environment.join("bin/python")).args(pip))
}

/// One line on standard error, unless the console has the terminal.
struct Progress {
    words: String,
    began: Instant,
    /// On a terminal, the line is written again as time passes.
    is_rewritten: bool,
}

impl Progress {
    fn begin(words: String) -> Self {
        let is_quiet = crossterm::terminal::is_raw_mode_enabled().unwrap_or_default();
        let is_rewritten = !is_quiet && stderr().is_terminal();
        if !is_quiet && !is_rewritten {
            writeln!(stderr(), "{words}. It takes a minute or two.").ok();
        }
        Self { words, began: Instant::now(), is_rewritten }
    }

    fn show_time(&self) {
        if self.is_rewritten {
            let seconds = self.began.elapsed().as_secs();
            write!(stderr(), "\r{}: {seconds} s of a minute or two", self.words).ok();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_rewritten {
            writeln!(stderr()).ok();
        }
    }
}
