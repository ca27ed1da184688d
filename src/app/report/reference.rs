//! The reference pages, from the definitions that `check` and `schema` use.

use mudeck_basket::shape::{Key, Shape, Support};
use mudeck_provider::{Catalogue, ResourceType, common_keys, top_keys};

/// Each page's file name and Markdown.
pub fn pages(catalogue: &Catalogue) -> Vec<(String, String)> {
    let mut index = page("Top level", "The keys of a basket itself.", &top_keys());
    index += "\n## Types\n\n| Key | Cloud | Makes |\n|---|---|---|\n";
    let mut pages = Vec::new();
    for entry in &catalogue.entries {
        let (plural, about) = (entry.plural, entry.definition.about);
        let cloud = entry.definition.cloud;
        let (file, title) = match cloud {
            _ if cloud == catalogue.default_cloud().name() => {
                (format!("{plural}.md"), plural.to_owned())
            }
            _ => (format!("{}-{plural}.md", cloud.to_lowercase()), format!("{plural} on {cloud}")),
        };
        index += &format!("| [`{plural}`]({file}) | {cloud} | {about} |\n");
        let intro = format!("{about} Each also takes the [common keys](README.md#common-keys).");
        let keys = page(&title, &intro, &(entry.definition.keys)());
        pages.push((file, keys + &outputs(entry.definition)));
    }
    index += &format!(
        "\n## Common keys\n\nEvery resource takes these.\n\n{}",
        keys_table(&common_keys())
    );
    pages.push(("README.md".to_owned(), index));
    pages
}

fn page(title: &str, about: &str, keys: &[Key]) -> String {
    format!(
        "<!-- Written by `mudeck schema --markdown docs/reference`. -->\n# \
         {title}\n\n{about}\n\n{}",
        keys_table(keys)
    )
}

fn outputs(of_type: &ResourceType) -> String {
    let Some(info) = of_type.kinds.first().map(|kind| kind.info()) else { return String::new() };
    let own: Vec<_> = info.public_outputs().map(|name| format!("`{name}`")).collect();
    let open = if info.has_open_outputs { " It also has each output of its template." } else { "" };
    let mut text = format!(
        "\n## Outputs\n\n`{{{{{}/NAME.OUTPUT}}}}` [refers](../wiring.md) to one of these: \
         {}.{open}\n",
        of_type.singular,
        own.join(", ")
    );
    if !of_type.outputs.is_empty() {
        text += "\n| Output | Meaning |\n|---|---|\n";
        text.extend(of_type.outputs.iter().map(|it| format!("| `{}` | {} |\n", it.name, it.about)));
    }
    text
}

fn keys_table(keys: &[Key]) -> String {
    let mut all = Vec::new();
    flatten("", keys, &mut all);
    let mut text = "| Key | Holds | Default | Meaning |\n|---|---|---|---|\n".to_owned();
    for (path, key) in all.iter().filter(|(_, key)| key.support == Support::Works) {
        let default = if key.required {
            "required".to_owned()
        } else {
            key.default.map(|value| format!("`{value}`")).unwrap_or_default()
        };
        let aliases: String =
            key.aliases.iter().map(|alias| format!(" Also written `{alias}`.")).collect();
        text += &format!(
            "| `{path}` | {} | {default} | {}{aliases} |\n",
            holds(&key.shape).replace('|', "\\|"),
            key.about
        );
    }
    for (label, is_warning) in [
        ("Mu's keys that have no effect, and give a warning", true),
        ("Mu's keys that are refused", false),
    ] {
        let listed = all.iter().filter(|(_, key)| {
            key.support != Support::Works
                && matches!(key.support, Support::NoEffect(_)) == is_warning
        });
        let names: Vec<_> = listed.map(|(path, _)| format!("`{path}`")).collect();
        if !names.is_empty() {
            text += &format!("\n{label}: {}.\n", names.join(", "));
        }
    }
    text
}

fn inner_keys(shape: &Shape) -> &[Key] {
    match shape {
        Shape::Map(keys) | Shape::MapOrText(keys, _) => keys,
        Shape::List(item) | Shape::Pairs(item) => inner_keys(item),
        _ => &[],
    }
}

fn is_reference(keys: &[Key]) -> bool {
    keys.iter().any(|key| key.name == "deploy_id") && keys.iter().any(|key| key.name == "habitat")
}

/// A reference's own keys are the same everywhere, and docs/baskets.md has them.
fn flatten<'a>(prefix: &str, keys: &'a [Key], all: &mut Vec<(String, &'a Key)>) {
    let shared = mudeck_provider::reference_keys(&[], &[]);
    for key in keys
        .iter()
        .filter(|key| !is_reference(keys) || !shared.iter().any(|common| common.name == key.name))
    {
        all.push((format!("{prefix}{}", key.name), key));
        let list = if matches!(key.shape, Shape::List(_) | Shape::Pairs(_)) { "[]" } else { "" };
        flatten(&format!("{prefix}{}{list}.", key.name), inner_keys(&key.shape), all);
    }
}

fn holds(shape: &Shape) -> String {
    match shape {
        Shape::Text => "text".to_owned(),
        Shape::Pattern(_, rule) => (*rule).to_owned(),
        Shape::OneOf(choices) => {
            choices.iter().map(|choice| format!("`{choice}`")).collect::<Vec<_>>().join(", ")
        }
        Shape::Bool => "true or false".to_owned(),
        Shape::Int(least, most) => format!("{least} to {most}"),
        Shape::IntOf(choices) => choices.iter().map(i64::to_string).collect::<Vec<_>>().join(", "),
        Shape::Seconds(least, most) => format!("a duration, {least} to {most} seconds"),
        Shape::Cidr => "an address block".to_owned(),
        Shape::List(item) => format!("a list, each {}", holds(item)),
        Shape::MapOrText(keys, _) if is_reference(keys) => {
            "a [reference](../baskets.md#references)".to_owned()
        }
        Shape::MapOrText(_, only) => format!("a map, or just its `{only}`"),
        Shape::Map(_) => "a map".to_owned(),
        Shape::Pairs(_) => "a list, each a map; or one map of names to values".to_owned(),
        Shape::TextOrList => "text, or a list".to_owned(),
        Shape::Document => "a map of any keys, or text".to_owned(),
        Shape::Free => "a map of any keys".to_owned(),
    }
}
