//! What every target holds to.

use mudeck_basket::{Basket, Inputs, SavedFiles};

/// Reads the first text as the basket, and offers the others as files. It never opens the disk.
pub fn read<'a>(texts: impl Iterator<Item = &'a str>, inputs: &Inputs) -> Basket {
    let names = ["main.yaml", "part.yaml", "part.json", "part.inc"];
    let texts = names.iter().zip(texts).map(|(name, text)| (name.to_string(), text.into()));
    let files = SavedFiles { main: names[0].into(), folders: Vec::new(), texts: texts.collect() };
    mudeck_basket::read(files, inputs)
}

/// Whether a file could read as this. Reading one refuses NUL, and turns CR into LF.
pub fn is_file_text(text: &str) -> bool {
    !text.contains(['\0', '\r'])
}

/// A refusal gives a reason, and the report is safe to print.
pub fn check_report(basket: &Basket) {
    let report = basket.diagnostics.report(&basket.files);
    assert!(basket.root.is_some() || report.errors().count() > 0, "refused in silence");
    assert!(!report.to_string().contains(|letter: char| letter.is_control() && letter != '\n'));
}
