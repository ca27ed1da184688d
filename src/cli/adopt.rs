use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use mudeck_app::Backend;
use mudeck_app::queries::adopt::{self, Draft, Selection, Style, parse_appname};
use mudeck_app::queries::baseline::{baseline, compare};
use mudeck_app::queries::take_over::Takeover;
use mudeck_app::report::{Line, change_lines};
use mudeck_app::status::{DeployState, listings};
use mudeck_basket::parse_environment;
use mudeck_model::failure::{DONE, FAILED, usage};
use mudeck_model::text::count;
use mudeck_model::{Action, Address, DeployId};
use mudeck_provider::adoption::{Group, Inventory};
use regex::{Regex, RegexBuilder};
use serde_json::{Value as Json, json};

use super::clouds::Clouds;
use super::globals::Globals;
use super::output;
use super::running::{Preview, RunMode};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Grouping {
    /// One basket
    Omnibus,
    /// One each for people, network, storage and services
    Logical,
}

#[derive(Args)]
pub struct Adopt {
    /// The basket's appname
    #[arg(long, default_value = "mu", value_parser = parse_appname)]
    appname: String,
    /// The environment of a deploy that is saved
    #[arg(short, long, default_value = "dev", value_parser = parse_environment)]
    environment: String,
    /// Only these types
    #[arg(long, value_delimiter = ',', num_args = 1..)]
    types: Vec<String>,
    /// Look in these regions, or `all` [default: the current one]
    #[arg(long, value_delimiter = ',', num_args = 1..)]
    regions: Vec<String>,
    #[command(flatten)]
    clouds: Clouds,
    /// Only names that match this regular expression, in any letter case
    #[arg(long, value_parser = parse_pattern)]
    pattern: Option<Regex>,
    /// Only what has this tag; may be repeated
    #[arg(long, value_name = "KEY[=VALUE]")]
    tag: Vec<String>,
    #[arg(long, default_value = "omnibus")]
    grouping: Grouping,
    /// Have a deploy of the basket use its names as written
    #[arg(long)]
    scrub: bool,
    /// Copy each table's rows into `populate`
    #[arg(long)]
    rows: bool,
    /// A file, a folder, or - for standard output [default: APPNAME.yaml]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Take the resources under management, as a new deploy
    #[arg(long, conflicts_with_all = ["diff", "merge_changes"])]
    savedeploys: bool,
    /// Report what has changed since --savedeploys
    #[arg(long)]
    diff: bool,
    /// Report that, and accept it into the deploy and its basket
    #[arg(long)]
    merge_changes: bool,
    #[command(flatten)]
    run_mode: RunMode,
}

fn parse_pattern(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text).case_insensitive(true).build()
}

fn warn(notes: &[String]) {
    output::progress(notes.iter().map(|note| Line::plain(format!("note: {note}"))));
}

impl Adopt {
    fn writes_to_stdout(&self) -> bool {
        self.output.as_deref() == Some(Path::new("-"))
    }

    /// What --diff must repeat, which it does by itself if it is given none of it.
    fn flags(&self) -> Json {
        json!({
            "types": self.types,
            "regions": self.regions,
            "pattern": self.pattern.as_ref().map(Regex::as_str),
            "tag": self.tag,
            "rows": self.rows,
            "clouds": self.clouds,
        })
    }

    fn recall(&mut self, flags: &Json) -> Result<()> {
        for (own, key) in
            [(&mut self.types, "types"), (&mut self.regions, "regions"), (&mut self.tag, "tag")]
        {
            if own.is_empty() {
                *own = serde_json::from_value(flags[key].clone())?;
            }
        }
        self.pattern =
            self.pattern.take().or(flags["pattern"].as_str().map(parse_pattern).transpose()?);
        if !self.clouds.is_given() {
            self.clouds = serde_json::from_value(flags["clouds"].clone()).unwrap_or_default();
        }
        self.rows |= flags["rows"] == true;
        Ok(())
    }

    /// The ending of each basket's appname.
    fn groups(&self) -> Vec<&'static str> {
        if self.grouping == Grouping::Omnibus {
            vec![""]
        } else {
            Group::ALL.map(Group::word).into()
        }
    }

    /// The deploy that an earlier adoption saved, and what it stored.
    async fn saved(&self, backend: &Backend, group: &str) -> Result<Option<(DeployId, Json)>> {
        let appname = format!("{}{group}", self.appname);
        let is_it = |each: &mudeck_app::status::Listing| {
            each.appname.eq_ignore_ascii_case(&appname)
                && each.environment == self.environment
                && each.state != DeployState::Cleaned
        };
        for id in
            listings(backend).await?.into_iter().rev().filter(is_it).map(|each| each.deploy_id)
        {
            let adoption = backend.stored(&id).ledger().await?.run.approval.adoption;
            if !adoption.is_null() {
                return Ok(Some((id, adoption)));
            }
        }
        Ok(None)
    }

    pub async fn run(mut self, globals: &Globals) -> Result<u8> {
        let (backend, compares) = (globals.backend()?, self.diff || self.merge_changes);
        if self.savedeploys || self.merge_changes {
            globals.require_writable()?;
        }
        if self.grouping == Grouping::Logical
            && self.output.as_ref().is_some_and(|path| !path.is_dir())
        {
            return Err(usage(
                "`--grouping logical` writes several baskets, so --output must be a folder",
            ));
        }
        let mut saved = Vec::new();
        for group in self.groups() {
            saved.push(self.saved(&backend, group).await?);
        }
        match saved.iter().flatten().next() {
            Some((_, adoption)) if compares => self.recall(&adoption["flags"])?,
            Some((id, _)) if self.savedeploys => {
                return Err(usage(format!(
                    "{} was saved by an adoption of this app; --merge-changes adds to it",
                    id
                )));
            }
            None if compares => anyhow::bail!(
                "no adoption of `{}` has been saved in {}; run it with --savedeploys first",
                self.appname,
                self.environment
            ),
            _ => {}
        }
        let range = self.clouds.range(globals, self.regions.clone(), self.types.clone()).await?;
        self.regions.clone_from(&range.regions);
        let tags = self
            .tag
            .iter()
            .map(|tag| {
                tag.split_once('=')
                    .map_or((tag.clone(), None), |(key, value)| (key.into(), Some(value.into())))
            })
            .collect();
        let selection =
            Selection { range, pattern: self.pattern.clone(), tags, with_rows: self.rows };
        let inventory = adopt::scan(&backend, &selection, &|news| {
            output::progress([Line::plain(format!("read {news}"))])
        })
        .await?;
        output::progress(
            inventory.gaps.iter().map(|gap| Line::plain(format!("error: {}", gap.message))),
        );
        if !inventory.gaps.is_empty() && (compares || self.savedeploys) {
            anyhow::bail!(
                "not everything could be read, so nothing was done; mend that, or narrow it with \
                 --types and --regions"
            );
        }
        let (chosen, warnings) = adopt::select(&inventory, &selection)?;
        warn(&warnings);
        if chosen.is_empty() && !compares {
            anyhow::bail!("there is nothing to adopt in {} that matches", selection.range);
        }
        let mut status = if inventory.gaps.is_empty() { DONE } else { FAILED };
        for (group, saved) in self.groups().into_iter().zip(saved) {
            let group_of = |index: &usize| inventory.objects[*index].of_type.adopter.group().word();
            // What a resource makes by itself goes with that resource.
            let follows = |index: &usize| {
                inventory.objects[*index]
                    .of_type
                    .adopter
                    .absorbed_by(&inventory, &inventory.objects[*index])
                    .is_some_and(|owner| chosen.contains(&owner.index))
            };
            let own: Vec<_> = chosen
                .iter()
                .copied()
                .filter(|index| group.is_empty() || group_of(index) == group && !follows(index))
                .collect();
            if !own.is_empty() || saved.is_some() && compares {
                status = status.max(
                    self.adopt(
                        globals,
                        &backend,
                        &inventory,
                        own,
                        group,
                        saved.filter(|_| compares),
                    )
                    .await?,
                );
            }
        }
        Ok(status)
    }

    async fn adopt(
        &self,
        globals: &Globals,
        backend: &Backend,
        inventory: &Inventory,
        chosen: Vec<usize>,
        group: &str,
        saved: Option<(DeployId, Json)>,
    ) -> Result<u8> {
        let will_run = self.savedeploys || self.merge_changes;
        let style = Style {
            appname: format!("{}{group}", self.appname),
            scrubs: self.scrub,
            protects: will_run,
        };
        let draft = adopt::draft(backend, inventory, chosen, &style).await;
        let now = baseline(&draft.written, &draft.files);
        if self.diff || self.merge_changes {
            let before = saved
                .as_ref()
                .map(|(_, adoption)| serde_json::from_value(adoption["resources"].clone()))
                .transpose()?;
            if !report(globals, &before.unwrap_or_default(), &now) || !self.merge_changes {
                return Ok(DONE);
            }
        }
        let (folder, name) = self.save(&draft, &style, globals)?;
        warn(&draft.written.notes);
        let inputs = mudeck_basket::Inputs {
            environment: self.environment.clone(),
            ..globals.inputs(true).await
        };
        let takeover = Takeover {
            inventory,
            written: &draft.written,
            folder: &folder,
            name,
            inputs,
            id: saved.map(|(id, _)| id),
            will_run,
        };
        let (mut proposal, notes) = match takeover.plan(backend).await {
            Err(error) if !will_run => {
                output::progress_text("The basket needs your hand before it will deploy:\n");
                output::progress(format!("{error:#}").lines().map(Line::plain));
                return Ok(FAILED);
            }
            planned => planned?,
        };
        warn(&notes);
        if !will_run {
            return Ok(DONE);
        }
        proposal.order.approval.adoption = json!({"flags": self.flags(), "resources": now});
        self.run_mode
            .run(globals, backend, proposal, Preview { only: false, exit_code: false }, true)
            .await
    }

    /// The folder that the basket's files are in, and its name.
    fn save(&self, draft: &Draft, style: &Style, globals: &Globals) -> Result<(PathBuf, String)> {
        let usual = format!("{}.yaml", style.appname);
        let path = match &self.output {
            Some(path) if path.is_dir() => path.join(usual),
            Some(path) if !self.writes_to_stdout() => path.clone(),
            _ => usual.into(),
        };
        let folder =
            std::path::absolute(&path)?.parent().context("--output names no file")?.to_owned();
        draft.save(&folder, (!self.writes_to_stdout()).then_some(&path), self.merge_changes)?;
        let resources = &draft.written.resources;
        if self.writes_to_stdout() {
            output::result_text(&draft.written.text);
        } else if globals.json {
            output::json_line(
                &json!({"basket": path, "resources": resources.keys().collect::<Vec<_>>()}),
            );
        } else {
            output::result([Line::plain(format!(
                "Wrote {}, with {}.",
                path.display(),
                count(resources.len(), "resource")
            ))]);
        }
        Ok((folder, path.display().to_string()))
    }
}

/// Whether anything has changed.
fn report(
    globals: &Globals,
    before: &BTreeMap<Address, Json>,
    now: &BTreeMap<Address, Json>,
) -> bool {
    let steps = compare(before, now);
    let word = |action| match action {
        Action::Create => "added",
        Action::Delete => "removed",
        _ => "changed",
    };
    if globals.json {
        let fields = |step: &mudeck_model::Step| {
            step.changes
                .iter()
                .map(|each| json!({"field": each.field, "from": each.from, "to": each.to}))
                .collect::<Json>()
        };
        output::json_line(&json!({
            "changes": steps.iter().map(|step| json!({
                "resource": step.resource,
                "change": word(step.action),
                "fields": fields(step),
            })).collect::<Json>(),
        }));
    } else if steps.is_empty() {
        output::result([Line::plain("Nothing has changed.")]);
    } else {
        let heading = |step: &mudeck_model::Step| {
            Line::plain(format!("{:<8}{}", word(step.action), step.resource))
        };
        output::result(steps.iter().flat_map(|step| {
            std::iter::once(heading(step))
                .chain(step.changes.iter().flat_map(|change| change_lines(change, 10)))
        }));
    }
    !steps.is_empty()
}
