use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use mudeck_app::report::Line;
use mudeck_model::failure::{DONE, usage};

use super::output;

macro_rules! example {
    ($name:literal $(, $part:literal)*) => {
        (
            $name,
            include_str!(concat!("../../baskets/", $name, ".yaml")),
            &[$(($part, include_str!(concat!("../../baskets/", $part)))),*],
        )
    };
}

type Example = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

const EXAMPLES: [Example; 5] = [
    example!("shop", "parts/boot.sh"),
    example!("three-tier", "parts/serve.sh"),
    example!(
        "serverless",
        "parts/intake/filer.py",
        "parts/site/index.html",
        "parts/site/error.html"
    ),
    example!("containers", "parts/site/index.html", "parts/site/error.html"),
    example!("two-clouds", "parts/relay/main.py", "parts/site/index.html", "parts/site/error.html"),
];

#[derive(Args)]
pub struct Init {
    /// Where to write it; the files that it uses go beside it
    #[arg(default_value = "basket.yaml")]
    basket: PathBuf,
    /// Which example to start from
    #[arg(long, default_value = "shop", value_parser = EXAMPLES.map(|(name, ..)| name))]
    example: String,
}

impl Init {
    pub fn run(self) -> Result<u8> {
        let (_, basket, parts) = EXAMPLES
            .into_iter()
            .find(|(name, ..)| *name == self.example)
            .context("there is no such example")?;
        let beside = parts.iter().map(|(name, text)| (self.basket.with_file_name(name), *text));
        let files: Vec<_> = std::iter::once((self.basket.clone(), basket)).chain(beside).collect();
        if let Some((path, _)) = files.iter().find(|(path, text)| {
            path.exists() && std::fs::read(path).ok().as_deref() != Some(text.as_bytes())
        }) {
            return Err(usage(format!(
                "{} exists, so nothing was written; name a file in another folder",
                path.display()
            )));
        }
        for (path, text) in &files {
            let written = path
                .parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::write(path, text));
            written.with_context(|| format!("cannot write {}", path.display()))?;
            output::result([Line::plain(format!("Wrote {}", path.display()))]);
        }
        let next = match self.basket.display() {
            path if basket.contains("cloud: Google") => {
                format!("See its plan: mudeck deploy {path} -p project=YOURS --noop")
            }
            path => format!("Try it with no AWS account: mudeck deploy {path} --sandbox"),
        };
        output::result([Line::plain(next)]);
        Ok(DONE)
    }
}
