//! Installs a pinned moto into a virtual environment in the cache folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

use crate::store::Lock;

const VERSION: &str = "5.2.7";
const NEEDS_PYTHON: &str = "the sandbox needs Python 3.10 or later with its venv module (Debian: apt install python3-venv; \
    Amazon Linux: dnf install python3.11), or a moto_server named by MUDECK_MOTO";

pub fn moto_server() -> Result<PathBuf> {
    if let Some(named) = std::env::var_os("MUDECK_MOTO").filter(|named| !named.is_empty()) {
        return Ok(named.into());
    }
    let cache = Xdg::new().context("there is no cache folder; set XDG_CACHE_HOME")?.cache_dir().join("mudeck");
    fs::create_dir_all(&cache).with_context(|| format!("cannot make {}", cache.display()))?;
    let _turn = Lock::wait(File::create(cache.join("install.lock"))?)?;
    let environment = cache.join(format!("moto-{VERSION}"));
    let finished = environment.join("installed");
    if !finished.exists() {
        install(&environment)?;
        fs::write(&finished, "")?;
    }
    Ok(environment.join("bin/moto_server"))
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

fn install(environment: &Path) -> Result<()> {
    let python = python()?;
    eprintln!(
        "Installing the emulator, moto {VERSION}, into {}. This happens once, and takes a minute or two.",
        environment.display()
    );
    run(Command::new(python).args(["-m", "venv", "--clear"]).arg(environment))?;
    run(Command::new(environment.join("bin/python")).args([
        "-m",
        "pip",
        "install",
        "--disable-pip-version-check",
        &format!("moto[server]=={VERSION}"),
    ]))
}

fn run(command: &mut Command) -> Result<()> {
    // Progress, so not on standard output.
    if !command.stdin(Stdio::null()).stdout(std::io::stderr()).status().context(NEEDS_PYTHON)?.success() {
        bail!(
            "the emulator could not be installed (see above); mend that and try again, or name a moto_server with MUDECK_MOTO"
        );
    }
    Ok(())
}
