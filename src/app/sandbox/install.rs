//! Installs a pinned emulator into a virtual environment in the cache folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;
use mudeck_store::Lock;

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
    // Progress goes to standard error, unless the console has the terminal.
    let is_quiet = crossterm::terminal::is_raw_mode_enabled().unwrap_or_default();
    if !is_quiet {
        eprintln!(
            "Installing the emulator, {name} {version}, into {}. This happens once, and takes a \
             minute or two.",
            environment.display()
        );
    }
    let run = |command: &mut Command| {
        let progress = || if is_quiet { Stdio::null() } else { std::io::stderr().into() };
        if !command
            .stdin(Stdio::null())
            .stdout(progress())
            .stderr(progress())
            .status()
            .context(NEEDS_PYTHON)?
            .success()
        {
            bail!(
                "pip could not install {name}; mend that and try again, or name its program with \
                 {variable}"
            );
        }
        Ok(())
    };
    run(Command::new(python).args(["-m", "venv", "--clear"]).arg(environment))?;
    let pip =
        ["-m", "pip", "install", "--disable-pip-version-check", &format!("{package}=={version}")];
    run(Command::new(environment.join("bin/python")).args(pip))
}
