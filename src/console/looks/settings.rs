//! Loads the operator's files over the defaults. A file with a mistake is left out, and said so.

use std::path::{Path, PathBuf};
use std::time::Duration;

use mudeck_basket::read_text;
use mudeck_model::clock::{minutes, scaled};
use mudeck_provider::Settings;
use mudeck_store::config_folder;

use super::keymap::Keymap;
use super::theme::{BUILT_IN, Depth, Theme};

pub struct Looks {
    pub themes: Vec<Theme>,
    pub chosen: usize,
    pub keymap: Keymap,
    pub mouse: bool,
    pub bell: bool,
    pub reads_metrics: bool,
    /// Polling stops after this long with no key or click.
    pub idle_after: Option<Duration>,
    /// Each with its file and line.
    pub mistakes: Vec<String>,
}

fn idle_after(settings: &Settings) -> Option<Duration> {
    (settings.idle_minutes > 0).then(|| scaled(minutes(settings.idle_minutes.into())))
}

impl Looks {
    pub fn of_operator() -> Self {
        Self::load(config_folder().as_deref(), Depth::of_terminal())
    }

    #[cfg(test)]
    pub fn from_folder(folder: Option<&Path>) -> Self {
        Self::load(folder, Depth::True)
    }

    fn load(folder: Option<&Path>, depth: Depth) -> Self {
        let mut looks = Self {
            themes: Vec::new(),
            chosen: 0,
            keymap: Keymap::default(),
            mouse: true,
            bell: true,
            reads_metrics: true,
            idle_after: idle_after(&Settings::default()),
            mistakes: Vec::new(),
        };
        for (name, text) in BUILT_IN {
            looks.add_theme(name, text, depth).ok();
        }
        let Some(folder) = folder else { return looks };
        let mut files: Vec<PathBuf> = std::fs::read_dir(folder.join("themes"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect();
        files.sort();
        for path in files.iter().filter(|path| {
            path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
        }) {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            looks.apply(path, |looks, text| looks.add_theme(&name, text, depth));
        }
        looks.apply(&folder.join("keys.yaml"), |looks, text| looks.keymap.patch(text));
        let path = folder.join(Settings::FILE);
        // A file that turns metrics off must not turn them on by having a mistake.
        looks.reads_metrics = !path.exists();
        looks.apply(&path, |looks, text| {
            let settings = Settings::parse(text)?;
            (looks.mouse, looks.bell) = (settings.mouse, settings.bell);
            (looks.reads_metrics, looks.idle_after) = (settings.metrics, idle_after(&settings));
            if !looks.choose(&settings.theme) {
                let line = text.lines().position(|line| line.contains("theme")).unwrap_or(0) + 1;
                looks.mistakes.push(format!(
                    "{}:{line}: there is no theme `{}`",
                    path.display(),
                    settings.theme
                ));
            }
            Ok(())
        });
        looks
    }

    fn apply(
        &mut self,
        path: &Path,
        take: impl FnOnce(&mut Self, &str) -> Result<(), serde_yaml::Error>,
    ) {
        let mistake = match path.exists().then(|| read_text(path)) {
            Some(Ok(text)) => take(self, &text)
                .err()
                .map(|error| format!("{}: {error}", error.location().map_or(1, |at| at.line()))),
            Some(Err(cause)) => Some(format!(" {cause}")),
            None => None,
        };
        self.mistakes.extend(mistake.map(|mistake| format!("{}:{mistake}", path.display())));
    }

    /// A theme patches the one of its own name, else the first.
    fn add_theme(&mut self, name: &str, text: &str, depth: Depth) -> Result<(), serde_yaml::Error> {
        match self.themes.iter().position(|theme| theme.name == name) {
            Some(index) => self.themes[index] = self.themes[index].patched(name, text, depth)?,
            None => self
                .themes
                .push(self.themes.first().cloned().unwrap_or_default().patched(name, text, depth)?),
        }
        Ok(())
    }

    pub fn choose(&mut self, name: &str) -> bool {
        self.themes
            .iter()
            .position(|theme| theme.name == name)
            .map(|index| self.chosen = index)
            .is_some()
    }

    pub fn theme(&self) -> &Theme {
        &self.themes[self.chosen]
    }
}
