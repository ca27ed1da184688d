//! The flags that let a groom lose something.

use clap::Args;
use mudeck_engine::plan::GroomScope;
use mudeck_model::Consent;

#[derive(Args)]
pub struct Consents {
    /// Delete what the basket no longer has
    #[arg(long)]
    prune: bool,
    /// Allow changes that need a new object; data is not copied
    #[arg(long)]
    allow_replace: bool,
    /// Go on although another home folder, which imported the same export, has changed it
    #[arg(long)]
    ignoremaster: bool,
    /// Take no final snapshots of the servers that are deleted
    #[arg(long)]
    skipsnapshots: bool,
    /// Delete a bucket or a file system with what it holds; without it, one that holds any stays
    #[arg(long)]
    empty_buckets: bool,
}

impl Consents {
    pub fn scope(&self, only: Vec<String>) -> GroomScope {
        let (prune, allow_replace) = (self.prune, self.allow_replace);
        GroomScope { only, prune, allow_replace, ignore_writer: self.ignoremaster }
    }

    pub fn consent(&self) -> Consent {
        let (skip_snapshots, delete_contents) = (self.skipsnapshots, self.empty_buckets);
        Consent { skip_snapshots, delete_contents, ..Consent::default() }
    }
}
