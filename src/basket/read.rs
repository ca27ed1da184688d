//! Renders and parses a basket, settling its parameters on the way.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_model::text::suggestion;
use serde::{Deserialize, Serialize};

use super::conform::conform;
use super::diagnostics::{Diagnostics, Span};
use super::facts::{Facts, Header, Question};
use super::files::{FileId, Files, SavedFiles};
use super::node::Node;
use super::parameters::{self, Parameter, parameter_shape};
use super::template::{Datum, Format, Names, Rendered, Renderer};
use super::{limits, yaml};

/// A default may use another parameter, whose default may use a third; this many in a row.
const PASSES: usize = 5;

/// Everything besides its files that decides what a basket means.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inputs {
    pub environment: String,
    pub parameters: BTreeMap<String, String>,
    pub cloud: Option<String>,
    pub region: String,
    /// The region came from `-r`, and so outranks the region of a resource's profile.
    pub region_given: bool,
    pub profile: Option<String>,
    /// The Google project of resources that name none.
    pub project: String,
    /// Asked once, and only for a basket whose templates use them.
    pub facts: Option<super::CloudFacts>,
    /// What templates were told of all else that they asked, by `Question::key`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub answers: BTreeMap<String, Vec<String>>,
    /// The names of the clouds, the default one first. A deploy that was made without them keeps
    /// its reading, in which `cloud` has a value only from `--cloud`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clouds: Vec<String>,
    /// For `check`: take this machine to be in a VPC.
    #[serde(skip)]
    pub assumes_a_network: bool,
    /// The values that parameters took from stacks at the last plan.
    pub from_stacks: BTreeMap<String, String>,
}

pub struct Basket {
    /// None if the text could not be parsed.
    pub root: Option<Node>,
    pub parameters: Vec<Parameter>,
    pub files: Files,
    pub diagnostics: Diagnostics,
    names: Names,
    /// Each is rendered once, however many resources use it.
    scripts: BTreeMap<FileId, Option<String>>,
    script_bytes: usize,
}

pub fn read(saved: SavedFiles, inputs: &Inputs) -> Basket {
    let mut files = Files::new(saved);
    let text = files.text(Files::MAIN).clone();
    let (mut parameters, mut header) = (Vec::new(), Header::default());
    let mut pass = 0;
    loop {
        pass += 1;
        let (mut diagnostics, facts) = (Diagnostics::default(), Facts::new(inputs, &header));
        let known = names(inputs, &parameters, &header, facts.clone());
        let rendered = Renderer::new(&mut files, known, &mut diagnostics)
            .render(Files::MAIN, Format::of(&text));
        let root = rendered
            .and_then(|rendered| yaml::load(&rendered, &mut diagnostics))
            .map(|tree| tree.node);
        // An include that needs a parameter's default must not hide that default.
        let top = root
            .clone()
            .or_else(|| header_only(&mut files, names(inputs, &parameters, &header, facts.clone())))
            .or_else(|| parameters_only(&text));
        let before = (values(&parameters), header.clone());
        if let Some(top) = &top {
            let declared = top.find("parameters").cloned().unwrap_or_default();
            let declared =
                conform(&declared, &parameter_shape(), "parameters", &mut Diagnostics::default());
            parameters = parameters::settle(&declared, inputs);
            header = Header::of(top);
        }
        if !text.contains("<%") || before == (values(&parameters), header.clone()) || pass == PASSES
        {
            parameters.iter().for_each(|parameter| parameter.check(&mut diagnostics));
            let names = names(inputs, &parameters, &header, facts.with(&header));
            let (scripts, script_bytes) = Default::default();
            let mut basket =
                Basket { root, parameters, files, diagnostics, names, scripts, script_bytes };
            basket.warn_of_undeclared(inputs);
            basket.diagnostics.drop_consequences_of_broken_yaml();
            return basket;
        }
    }
}

fn header_only(files: &mut Files, names: Names) -> Option<Node> {
    let ignored = &mut Diagnostics::default();
    let format = Format::of(files.text(Files::MAIN));
    let rendered = Renderer::new(files, names, ignored)
        .skipping_missing_files()
        .render(Files::MAIN, format)?;
    yaml::load(&rendered, ignored).map(|tree| tree.node)
}

/// The lines that declare the parameters, so that a mistake elsewhere is not blamed on those.
fn parameters_only(text: &str) -> Option<Node> {
    let mut lines = text.split_inclusive('\n').skip_while(|line| !line.starts_with("parameters:"));
    let first = lines.next()?;
    let rest: String = lines.take_while(|line| line.starts_with([' ', '-', '#', '\n'])).collect();
    let block = Rendered::plain(&format!("{first}{rest}"));
    yaml::load(&block, &mut Diagnostics::default()).map(|tree| tree.node)
}

fn values(parameters: &[Parameter]) -> Vec<(String, Option<String>)> {
    parameters.iter().map(|parameter| (parameter.name.clone(), parameter.value.clone())).collect()
}

fn names(inputs: &Inputs, parameters: &[Parameter], header: &Header, facts: Facts) -> Names {
    let passed = inputs.parameters.keys().cloned().collect();
    let mut names = Names { passed, facts, ..Names::default() };
    if let Some(cloud) = names.facts.cloud().filter(|_| !inputs.clouds.is_empty()) {
        // `$cloud` stays nil, which is how a basket learns that `--cloud` was not passed.
        names.values.insert("cloud".into(), Datum::Text(cloud.into()));
    }
    let built_in = [
        ("environment", Some(inputs.environment.clone())),
        ("myAppName", header.appname.as_deref().map(str::to_uppercase)),
        ("myRegion", Some(inputs.region.clone())),
        ("credentials", inputs.profile.clone()),
        ("cloud", inputs.cloud.clone()),
    ];
    for (name, value) in built_in {
        if let Some(value) = value {
            names.define_both(name, Datum::Text(value.into()));
        }
    }
    for (name, value) in &inputs.parameters {
        names.define_both(name, Datum::Text(value.as_str().into()));
    }
    for parameter in parameters {
        match parameter.datum() {
            Some(datum) if names.passed.contains(&parameter.name) => {
                names.define_both(&parameter.name, datum)
            }
            Some(datum) => drop(names.values.insert(parameter.name.clone(), datum)),
            None => {}
        }
    }
    names
}

impl Basket {
    /// Whether any of its files has these words, in whichever branch.
    pub fn mentions(&self, words: &str) -> bool {
        self.files.save().texts.values().any(|text| text.contains(words))
    }

    /// What its templates asked and had no answer to, in the order in which to answer.
    pub fn questions(&self) -> Vec<Question> {
        self.names.facts.assumed().into_keys().collect()
    }

    /// Says what stood in for the answers that can change which resources there are.
    pub fn warn_of_assumptions(&mut self) {
        for (question, assumption) in self.names.facts.assumed() {
            let assumed = match (question, assumption.words.last()) {
                (Question::Host, None) => "that this machine is in no VPC".to_owned(),
                (Question::Host, Some(network)) => format!("that this machine is in {network}"),
                (Question::Zones { .. }, _) => format!("the zones {}", assumption.words.join(", ")),
                _ => continue,
            };
            let message = format!("this check assumes {assumed}; a plan asks the cloud");
            self.diagnostics.warn(assumption.span, message);
        }
    }

    /// A file that the basket names, such as a boot script, rendered with the basket's names.
    pub fn script(&mut self, path: &Node, render: bool) -> Option<String> {
        if self.script_bytes > limits::SCRIPT_BYTES {
            return None;
        }
        let file = self
            .files
            .open(path.as_text()?)
            .map_err(|cause| self.diagnostics.error(path.span, cause))
            .ok()?;
        let mut work = 0;
        let text = if render {
            let render = || {
                let mut renderer =
                    Renderer::new(&mut self.files, self.names.clone(), &mut self.diagnostics);
                let rendered = renderer.render(file, Format::Script);
                work = renderer.spent().min(limits::BYTES);
                rendered.map(|rendered| rendered.text)
            };
            self.scripts.entry(file).or_insert_with(render).clone()
        } else {
            Some(self.files.text(file).to_string())
        };
        self.script_bytes += work.max(text.as_ref().map_or(0, String::len));
        if self.script_bytes > limits::SCRIPT_BYTES {
            let complaint = format!(
                "boot scripts and stack templates pass the limit of {} MiB, counted for each \
                 resource that names one",
                limits::SCRIPT_BYTES >> 20
            );
            self.diagnostics.error(path.span, complaint);
            return None;
        }
        text
    }

    /// A file that the basket names, as `verbatim` holds it.
    pub fn verbatim(&mut self, path: &Node) -> Option<String> {
        let file = self.files.open_verbatim(path.as_text()?);
        let file = file.map_err(|cause| self.diagnostics.error(path.span, cause)).ok()?;
        Some(self.files.text(file).to_string())
    }

    /// Gives scripts these values, each as `$mu.NAME`.
    pub fn define_deploy(&mut self, values: &[(&str, &str)]) {
        for (name, value) in values {
            self.names.values.insert(format!("mu.{name}"), Datum::Text((*value).into()));
        }
    }

    /// Mu accepts any `-p`, so this is only a warning, and only for what looks like a slip.
    fn warn_of_undeclared(&mut self, inputs: &Inputs) {
        let declared: BTreeSet<_> = self.parameters.iter().map(|it| it.name.as_str()).collect();
        let undeclared = inputs.parameters.keys().filter(|name| !declared.contains(name.as_str()));
        for name in undeclared.take(limits::DIAGNOSTICS) {
            let hint = suggestion(name, declared.iter().copied());
            if !hint.is_empty() {
                self.diagnostics
                    .warn(Span::START, format!("the basket declares no parameter `{name}`{hint}"));
            }
        }
    }
}

/// An environment is part of the deploy id.
pub fn parse_environment(text: &str) -> Result<String, String> {
    let is_valid = (1..=24).contains(&text.len())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    is_valid
        .then(|| text.to_owned())
        .ok_or_else(|| "an environment is at most 24 letters, digits, `-` and `_`".to_owned())
}
