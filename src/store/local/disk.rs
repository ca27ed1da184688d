//! Makes files that are exactly as open as the home folder itself, whatever the umask.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result};

#[derive(Clone, Copy, Debug)]
pub struct Disk {
    folder_mode: u32,
}

impl Disk {
    pub const PRIVATE: Self = Self { folder_mode: 0o700 };

    /// A group shares what the home folder lets it; others never get anything.
    pub fn like(home: &Path) -> Self {
        let shared = |folder: fs::Metadata| Self {
            folder_mode: folder.permissions().mode() & 0o2770 | 0o700,
        };
        fs::metadata(home).map_or(Self::PRIVATE, shared)
    }

    fn file_mode(self) -> Permissions {
        Permissions::from_mode(self.folder_mode & 0o660)
    }

    pub fn make_folder(self, path: &Path) -> Result<()> {
        let Some(parent) = path.parent().filter(|_| !path.is_dir()) else { return Ok(()) };
        self.make_folder(parent)?;
        let made = match fs::DirBuilder::new().mode(0o700).create(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
            made => made
                .and_then(|()| fs::set_permissions(path, Permissions::from_mode(self.folder_mode))),
        };
        made.and_then(|()| sync_parent(path))
            .with_context(|| format!("cannot make the folder {}", path.display()))
    }

    pub fn open_to_append(self, path: &Path) -> Result<File> {
        path.parent().map_or(Ok(()), |parent| self.make_folder(parent))?;
        let mut options = OpenOptions::new();
        options.read(true).append(true).mode(0o600);
        let opened = match options.clone().create_new(true).open(path) {
            Ok(file) => file
                .set_permissions(self.file_mode())
                .and_then(|()| sync_parent(path))
                .map(|()| file),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => options.open(path),
            Err(error) => Err(error),
        };
        opened.with_context(|| format!("cannot write {}", path.display()))
    }

    /// The file is there whole or not at all, after a crash too.
    pub fn write(self, path: &Path, content: &[u8]) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        self.make_folder(folder)?;
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.as_file().set_permissions(self.file_mode())?;
            draft.write_all(content)?;
            draft.as_file().sync_all()?;
            draft.persist(path)?;
            sync_parent(path)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}

fn sync_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), |parent| File::open(parent)?.sync_all())
}
