//! The rules of docs/architecture.md that the compiler cannot keep.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::process::Command;

use regex::Regex;
use walkdir::WalkDir;

use crate::support::*;

/// The layers that are the same whichever clouds and types there are.
const NEUTRAL: [&str; 5] =
    ["src/model", "src/store", "src/engine", "src/app/status", "src/console"];
/// Clouds and services that are not the name of an SDK crate.
const PRODUCTS: &str =
    "aws amazon google gcp gce gke kubernetes lambda kibana elasticsearch moto arn";
/// Names of types or services that are also plain words. Such a type is caught only as a string.
const PLAIN_WORDS: &str = "alarm collection function log role server user";
/// Text that only looks like such a name.
const HARMLESS: [&str; 5] = [
    // A stored name never changes.
    "#[serde(rename",
    // The cipher's crate only happens to be Amazon's.
    "aws_lc_rs",
    // The folder of Ansible's roles.
    r#""checkpoints", "roles""#,
    // The name of a key's action.
    r#"Logs "logs""#,
    // The word for whatever a type declares that it can be logged in to.
    r#"count(servers.len(), "server")"#,
];

/// The Rust files under these folders, each as its path from the project's root and its text.
fn sources(folders: &[&str]) -> Vec<(String, String)> {
    let entries = folders.iter().flat_map(|folder| WalkDir::new(project(folder)));
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
    let relative = paths.map(|path| path.strip_prefix(project("")).unwrap().display().to_string());
    relative.map(|path| (path.clone(), read(&path))).collect()
}

/// Every cloud's types, as an address names them.
fn types() -> Vec<String> {
    let schema = Operator::new().ok("schema").json();
    let has_kinds = |rules: &Json| {
        rules.as_object().unwrap().keys().any(|key| key.starts_with("x-") && key.ends_with("kinds"))
    };
    let keys = schema["properties"].as_object().unwrap().iter();
    let plurals = keys.filter(|(_, rules)| has_kinds(rules)).map(|(plural, _)| plural);
    plurals.map(|plural| plural.strip_suffix('s').unwrap().to_owned()).collect()
}

fn services() -> Vec<String> {
    let manifest = read("Cargo.toml");
    let names = manifest.lines().filter_map(|line| line.strip_prefix("aws-sdk-")?.split_once(' '));
    names.map(|(service, _)| service.to_owned()).collect()
}

/// Finds the name of a cloud, a service or a type in a line of source.
struct ForeignNames {
    as_words: Regex,
    as_strings: Regex,
    camel_case: Regex,
}

impl ForeignNames {
    fn new() -> Self {
        let (types, services) = (types(), services());
        let names = types.iter().chain(&services).map(String::as_str);
        let is_plain = |name: &&str| PLAIN_WORDS.split(' ').any(|word| word == *name);
        let words: Vec<_> =
            names.filter(|name| !is_plain(name)).chain(PRODUCTS.split(' ')).collect();
        let (words, types) = (words.join("|"), types.join("|"));
        Self {
            as_words: Regex::new(&format!("(?i)(^|[^a-z])({words})s?([^a-z]|$)")).unwrap(),
            as_strings: Regex::new(&format!(r#""({types})s?["/]"#)).unwrap(),
            camel_case: Regex::new("([a-z])([A-Z])").unwrap(),
        }
    }

    fn is_in(&self, line: &str) -> bool {
        self.as_words.is_match(&self.camel_case.replace_all(line, "${1}_$2"))
            || self.as_strings.is_match(line)
    }
}

#[test]
fn the_search_for_names_finds_each_way_of_writing_one() {
    let names = ForeignNames::new();
    for line in [
        r#"if kind == "aws.instance" {"#,
        r#"address.starts_with("server/")"#,
        "let search_domains = 1;",
        "enum Sort { ContainerCluster }",
        "struct SqsQueue;",
        "/// As in Google's APIs.",
    ] {
        assert!(names.is_in(line), "{line}");
    }
    assert!(!names.is_in("/// The user draws a warning from the log."));
}

#[test]
fn the_neutral_layers_name_no_cloud_service_or_type() {
    let (names, mut found) = (ForeignNames::new(), Vec::new());
    for (path, text) in sources(&NEUTRAL).iter().filter(|(path, _)| !path.contains("/tests")) {
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for (number, line) in (1..).zip(product.lines()) {
            if names.is_in(line) && !HARMLESS.iter().any(|text| line.contains(text)) {
                found.push(format!("{path}:{number}: {}", line.trim()));
            }
        }
    }
    assert!(found.is_empty(), "have the type declare it:\n{}", found.join("\n"));
}

/// Each crate that Cargo builds for these arguments, with its features.
fn built_crates(arguments: &str) -> BTreeSet<(String, String)> {
    let output = Command::new(env!("CARGO"))
        .args(["tree", "--frozen", "--prefix=none", "--format={p}|{f}"])
        .args(arguments.split(' '))
        .current_dir(project(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let tree = String::from_utf8(output.stdout).unwrap().replace(" (*)", "");
    let crates = tree.lines().filter_map(|line| line.split_once('|'));
    crates.map(|(name, features)| (name.to_owned(), features.to_owned())).collect()
}

#[test]
fn only_the_aws_crate_and_the_binary_need_the_sdk() {
    let needs_sdk = |package: &str| {
        let built = built_crates(&format!("--package=mudeck-{package}"));
        built.iter().any(|(name, _)| name.starts_with("aws-smithy"))
    };
    let crates = files("src", "").into_iter().filter(|path| project(path).join("lib.rs").exists());
    let packages: Vec<_> = crates.map(|folder| folder.replace("src/", "")).collect();
    assert_eq!(packages.iter().filter(|package| needs_sdk(package)).collect::<Vec<_>>(), ["aws"]);
}

#[test]
fn running_and_testing_share_one_build_of_the_sdk() {
    let packages = services().into_iter().map(|service| format!(" --package=aws-sdk-{service}"));
    let arguments =
        format!("--edges=normal,build --package=aws-config{}", String::from_iter(packages));
    let of_sdk: BTreeMap<_, _> = built_crates(&arguments).into_iter().collect();
    let features = |arguments| {
        let mut built = built_crates(arguments);
        built.retain(|(name, _)| of_sdk.contains_key(name));
        built
    };
    let for_all_tests = features("--workspace");
    for arguments in ["--package=mudeck --edges=normal,build", "--package=mudeck-aws"] {
        let own = features(arguments);
        let differing: Vec<_> = own.difference(&for_all_tests).collect();
        assert!(differing.is_empty(), "pin the features of {differing:?} in src/features");
    }
}

#[test]
fn every_select_is_biased() {
    let select = Regex::new(r"select! \{\s*(\w+)").unwrap();
    let mut count = 0;
    for (path, text) in sources(&["src"]) {
        for found in select.captures_iter(&text) {
            assert_eq!(&found[1], "biased", "{path}");
            count += 1;
        }
        assert_eq!(select.find_iter(&text).count(), text.matches("select! {").count(), "{path}");
    }
    assert!(count > 0);
}

/// rustfmt leaves strings, comments and macros as they are.
#[test]
fn no_line_passes_100_columns() {
    for (path, text) in sources(&["src", "tests/e2e"]) {
        assert_eq!(text.lines().find(|line| line.chars().count() > 100), None, "{path}");
    }
}

#[test]
fn the_binary_is_position_independent() {
    const ET_DYN: u16 = 3;
    let mut header = [0; 18];
    std::fs::File::open(env!("CARGO_BIN_EXE_mudeck")).unwrap().read_exact(&mut header).unwrap();
    assert_eq!(u16::from_ne_bytes([header[16], header[17]]), ET_DYN);
}

/// Only a release build uses the script, and the tests make none.
#[test]
fn a_program_links_and_runs_with_the_list_of_hot_code() {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("main.rs"), folder.path().join("program"));
    std::fs::write(&source, r#"fn main() { print!("linked") }"#).unwrap();
    let script = format!("-Clink-arg=-T{}", project("src/link/hot-code.ld").display());
    let built = Command::new("rustc").arg(source).arg(script).arg("-o").arg(&program).output();
    let built = built.unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    assert_eq!(Command::new(program).output().unwrap().stdout, b"linked");
}
