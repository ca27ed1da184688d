//! A lock that the kernel frees when its holder dies.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

/// Held for as long as any copy of the file is open, so a worker can inherit it with no gap.
#[derive(Debug)]
pub struct Lock(pub File);

impl Lock {
    /// None if another process holds it.
    pub fn take(file: File) -> Result<Option<Self>> {
        // A viewer's probe holds it for an instant.
        for _ in 0..20 {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self(file))),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
                Err(TryLockError::Error(error)) => return Err(error).context(UNLOCKABLE),
            }
        }
        Ok(None)
    }

    pub fn wait(file: File) -> Result<Self> {
        file.lock().context(UNLOCKABLE)?;
        Ok(Self(file))
    }

    pub fn is_held(path: &Path) -> bool {
        File::open(path)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

const UNLOCKABLE: &str = "cannot lock a file in the home folder; keep it on a local disk";
