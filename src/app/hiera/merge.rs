//! Joins the answers of several levels.

use serde_json::Value as Json;

pub fn flatten_into(all: &mut Vec<Json>, answer: Json) {
    match answer {
        Json::Array(items) => items.into_iter().for_each(|item| flatten_into(all, item)),
        _ if all.contains(&answer) => {}
        _ => all.push(answer),
    }
}

/// The earlier level wins a conflict. Unless `behavior` is native, what both hold is merged too.
pub fn hashes(earlier: Json, later: Json, behavior: &str) -> Json {
    match (earlier, later) {
        (Json::Object(earlier), Json::Object(mut all)) => {
            for (key, value) in earlier {
                let merged = match all.remove(&key).filter(|_| behavior != "native") {
                    Some(other) => hashes(value, other, behavior),
                    None => value,
                };
                all.insert(key, merged);
            }
            all.into()
        }
        (Json::Array(earlier), Json::Array(mut all)) => {
            let new: Vec<_> = earlier.into_iter().filter(|item| !all.contains(item)).collect();
            all.extend(new);
            all.into()
        }
        (earlier, _) => earlier,
    }
}
