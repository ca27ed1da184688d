//! The rows of `populate`, in DynamoDB's own JSON.

use base64::Engine;
use mudeck_basket::Value;

use crate::support::declaring::*;
use crate::support::refusing::refuse_if_new;

/// Checks and converts the rows. `primary` has the attributes of the primary key.
pub fn read(scope: &mut Scope, declared: &super::Declared, primary: &[&Node]) -> Vec<Json> {
    let (spec, mut taken) = (scope.spec.clone(), std::collections::BTreeSet::new());
    let mut read_row = |row: &Node| {
        let mut item = json!({});
        for entry in row.entries() {
            item[&*entry.key] = match declared.get(&*entry.key) {
                Some(attribute) => declared_value(scope, &entry.node, attribute.text("type")),
                None => inferred(scope, &entry.node),
            };
        }
        for (key, most) in
            primary.iter().zip([2048, 1024]).filter(|(key, _)| key.text("type") == "S")
        {
            let written = row.find(key.text("name"));
            if let Some(long) = written.filter(|it| it.as_text().is_some_and(|it| it.len() > most))
            {
                let message = format!("this key is at most {most} bytes long");
                refuse_if_new(scope, &scope.at("populate"), long, message);
            }
        }
        match primary.iter().map(|key| key.text("name")).find(|name| item.get(name).is_none()) {
            Some(name) => scope.error(row, format!("this row lacks the key `{name}`")),
            None if !taken.insert(
                primary.iter().map(|key| item[key.text("name")].to_string()).collect::<Vec<_>>(),
            ) =>
            {
                scope.error(row, "an earlier row has the same key")
            }
            None => {}
        }
        item
    };
    spec.list("populate").iter().map(&mut read_row).collect()
}

fn declared_value(scope: &mut Scope, node: &Node, kind: &str) -> Json {
    let text = node.as_text().unwrap_or_default();
    let (is_valid, rule) = match kind {
        "N" => (text.parse().is_ok_and(f64::is_finite), "a number"),
        "B" => (
            !text.is_empty() && base64::prelude::BASE64_STANDARD.decode(text).is_ok(),
            "binary, written in base64",
        ),
        _ => (!text.is_empty(), "text that is not empty"),
    };
    if !is_valid {
        scope.error(node, format!("`attributes` makes this {rule}"));
    }
    json!({kind: text})
}

fn inferred(scope: &Scope, node: &Node) -> Json {
    match (&node.value, node.as_text().map(|_| scope.typed_json(node))) {
        (Value::List(items), _) => {
            json!({"L": items.iter().map(|item| inferred(scope, item)).collect::<Json>()})
        }
        (Value::Map(entries), _) => {
            let fields =
                entries.iter().map(|entry| (entry.key.to_string(), inferred(scope, &entry.node)));
            json!({"M": fields.collect::<Json>()})
        }
        // As it was typed, since DynamoDB keeps more digits than JSON does.
        (Value::Text(text), Some(Json::Number(_))) => json!({"N": text}),
        (_, Some(Json::Bool(flag))) => json!({"BOOL": flag}),
        (_, Some(text)) => json!({"S": text}),
        _ => json!({"NULL": true}),
    }
}
