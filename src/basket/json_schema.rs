//! A shape as JSON Schema, for editors.

use serde_json::{Map, Value as Json, json};

use super::diagnostics::Span;
use super::node::Node;
use super::scalars::scalar;
use super::shape::{Key, Shape, Support};

pub fn json_schema(shape: &Shape) -> Json {
    match shape {
        // An unquoted number or boolean is read as the text that was typed.
        Shape::Text => json!({"type": ["string", "number", "boolean"]}),
        Shape::Pattern(pattern, _) => {
            json!({"type": ["string", "number"], "pattern": pattern.expression})
        }
        Shape::OneOf(choices) => json!({"enum": choices}),
        Shape::Bool => json!({"enum": [true, false, "yes", "no", "on", "off"]}),
        Shape::Int(least, most) => json!({"type": "integer", "minimum": least, "maximum": most}),
        Shape::IntOf(choices) => json!({"enum": choices}),
        Shape::Seconds(least, most) => {
            json!({"type": ["integer", "string"], "minimum": least, "maximum": most})
        }
        Shape::Cidr => json!({"type": "string"}),
        Shape::List(item) => json!({"type": "array", "items": json_schema(item)}),
        Shape::Map(keys) => object(keys),
        Shape::MapOrText(keys, _) => json!({"anyOf": [{"type": "string"}, object(keys)]}),
        Shape::Pairs(item) => json!({"type": ["array", "object"], "items": json_schema(item)}),
        Shape::TextOrList => json!({"type": ["string", "number", "boolean", "array"]}),
        Shape::Document => json!({"type": ["object", "string"]}),
        Shape::Free => json!({"type": "object"}),
    }
}

fn object(keys: &[Key]) -> Json {
    let mut properties = Map::new();
    for key in keys {
        let mut property = match key.support {
            Support::Works => json_schema(&key.shape),
            Support::NoEffect(reason) => {
                json!({"deprecated": true, "description": format!("No effect: {reason}.")})
            }
            Support::Lacking(_) => continue,
        };
        if key.support == Support::Works {
            property["description"] = key.about.into();
        }
        if let Some(Ok(default)) = key.default.map(|default| scalar(default, &key.shape)) {
            property["default"] = Node::new(default, Span::START).to_json();
        }
        for name in std::iter::once(&key.name).chain(key.aliases) {
            properties.insert((*name).to_owned(), property.clone());
        }
    }
    let required: Vec<_> = keys
        .iter()
        .filter(|key| key.required && key.aliases.is_empty())
        .map(|key| key.name)
        .collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        // Any key may also be written with hyphens.
        "patternProperties": {"-": true},
        "additionalProperties": false,
    })
}
