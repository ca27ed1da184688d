//! The archive that a server's Chef client is run from.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value as Json, json};

use super::Repository;
use crate::compile::files;
use crate::remote::hosts::Host;
use crate::remote::ssh_config::word;

/// It is held in memory, here and on the server.
const MOST_BYTES: usize = 256 << 20;

pub fn pack(
    host: &Host,
    repository: &Repository,
    run_list: &[String],
    variables: &Json,
) -> Result<Vec<u8>> {
    let (mut contents, mut size) = (BTreeMap::new(), 0);
    for (place, source) in &repository.sources {
        for (name, path) in files::walk(source)? {
            let content = files::content(&path)?;
            size += content.len();
            ensure!(size <= MOST_BYTES, "its cookbooks pass the limit of {} MiB", MOST_BYTES >> 20);
            let name = if source.is_dir() { format!("{place}/{name}") } else { place.clone() };
            contents.insert(name, content);
        }
    }
    let text = |(name, text): (String, String)| (name, text.into_bytes());
    contents.extend(data_bags(&variables["mu_vaults"]).map(text));
    contents.insert("node.json".into(), node(run_list, variables).to_string().into_bytes());
    contents.insert("client.rb".into(), config(host, repository)?.into_bytes());

    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, content) in contents {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o600);
        header.set_uid(0);
        header.set_gid(0);
        // Some versions of tar warn of a time of zero.
        header.set_mtime(1);
        archive.append_data(&mut header, name, &*content)?;
    }
    Ok(archive.into_inner()?.finish()?)
}

/// The secrets are left out, since Chef writes a node's attributes to disk when a run fails.
fn node(run_list: &[String], variables: &Json) -> Json {
    let attributes = variables.as_object().into_iter().flatten();
    let public = attributes.filter(|(name, _)| *name != "mu_vaults");
    let mut node: Json = public.map(|(name, value)| (name, value.clone())).collect();
    // Mu's name for it in Chef.
    node["deployment"] = variables["mu_deployment"].clone();
    // With this, `chef_vault_item` reads a plain data bag.
    node["chef-vault"] = json!({"databag_fallback": true});
    node["run_list"] = json!(run_list);
    node
}

/// A file for each secret. A data bag's item must be a map that has its own name as `id`.
fn data_bags(vaults: &Json) -> impl Iterator<Item = (String, String)> {
    vaults.as_object().into_iter().flatten().flat_map(|(vault, items)| {
        items.as_object().into_iter().flatten().map(move |(name, value)| {
            let mut item = if value.is_object() { value.clone() } else { json!({"value": value}) };
            item["id"] = json!(name);
            (format!("data_bags/{vault}/{name}.json"), item.to_string())
        })
    })
}

/// Chef reads this as Ruby, so only plain words go into it.
fn config(host: &Host, repository: &Repository) -> Result<String> {
    // Recipes keep their downloads in the cache, and do their work again if those are gone.
    let cache = if host.is_windows { "C:/chef" } else { "/var/chef" };
    let mut config = format!(
        "chef_repo_path File.expand_path(File.dirname(__FILE__))\n\
         cache_path '{cache}'\n\
         file_cache_path '{cache}/cache'\n\
         node_name '{}'\n",
        word(&host.name)?
    );
    if let Some(environment) = &repository.environment {
        config += &format!("environment '{}'\n", word(environment)?);
    }
    Ok(config)
}
