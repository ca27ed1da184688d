//! A file of parameters' values, such as those of one environment.

use std::collections::BTreeMap;

use super::conform::with_commas;
use super::diagnostics::{Diagnostics, Report, Span};
use super::files::{Files, SavedFiles};
use super::node::{Node, Value};
use super::template::Rendered;
use super::{parameters, yaml};

/// Reads a YAML or JSON map of names to values. It is no template.
pub fn read_parameter_file(saved: SavedFiles) -> Result<BTreeMap<String, String>, Report> {
    let (files, mut diagnostics) = (Files::new(saved), Diagnostics::default());
    let loaded = yaml::load(&Rendered::plain(files.text(Files::MAIN)), &mut diagnostics);
    let root = loaded.unwrap_or_default().node;
    match root.value {
        Value::Map(_) => {}
        // A step that failed to write the file must not lead to a deploy of the defaults.
        Value::Null if !diagnostics.has_errors() => {
            diagnostics.error(Span::START, "this file is empty; write `{}` for no parameters");
        }
        Value::Null => {}
        _ => diagnostics
            .error(root.span, "write each parameter on a line of its own, as `name: value`"),
    }
    let mut values = BTreeMap::new();
    for entry in root.entries() {
        let name = parameters::check_name(&entry.key);
        match name.and_then(|()| value_of(&entry.node)) {
            Ok(value) => drop(values.insert(entry.key.to_string(), value)),
            Err(complaint) => diagnostics.error(entry.key_span, complaint),
        }
    }
    if diagnostics.has_errors() {
        Err(diagnostics.report(&files).without_source())
    } else {
        Ok(values)
    }
}

/// As `-p` would give it.
fn value_of(node: &Node) -> Result<String, String> {
    match &node.value {
        Value::Text(text) => Ok(text.to_string()),
        Value::List(items) => with_commas(items).map_err(|rule| format!("a parameter {rule}")),
        Value::Map(_) => Err("a parameter holds one value or a list, and this is a map".into()),
        _ => Err("this parameter has no value; write \"\" for an empty one".into()),
    }
}
