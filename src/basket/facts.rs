//! What a template may ask about its deploy and its cloud. Each is asked once, and the answer is
//! stored with the deploy, so that its basket reads the same on every machine.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::node::Node;
use super::{Inputs, Span};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CloudFacts {
    pub account: String,
    pub regions: Vec<String>,
}

/// The placeholders of `check`.
impl Default for CloudFacts {
    fn default() -> Self {
        Self {
            account: "0".repeat(12),
            regions: ["us-east-1", "us-east-2", "us-west-1", "us-west-2"].map(str::to_owned).into(),
        }
    }
}

/// In the order in which they are answered, since an answer may change the questions after it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    /// The region of a basket that names none. Its cloud and its credentials decide that.
    Region {
        cloud: String,
        credentials: String,
    },
    /// The clouds that the operator has set up.
    Clouds,
    /// The `CloudFacts`.
    Account,
    /// This machine's cloud and then its network, or nothing if it is in none.
    Host,
    Zones {
        region: String,
    },
}

impl Question {
    /// Whether it takes a call to the cloud, which `check` cannot make.
    pub fn needs_the_cloud(&self) -> bool {
        !matches!(self, Self::Region { .. } | Self::Clouds)
    }

    /// Its place in `Inputs::answers`. It is stored.
    pub fn key(&self) -> String {
        match self {
            Self::Region { cloud, credentials } => format!("region of {cloud}/{credentials}"),
            Self::Clouds => "clouds".into(),
            Self::Account => "account".into(),
            Self::Host => "host".into(),
            Self::Zones { region } => format!("zones of {region}"),
        }
    }
}

/// What a basket's top level says about itself, which its own templates can use.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub appname: Option<String>,
    pub cloud: Option<String>,
    region: Option<String>,
    credentials: Option<String>,
}

impl Header {
    pub fn of(root: &Node) -> Self {
        let [appname, cloud, region, credentials] = ["appname", "cloud", "region", "credentials"]
            .map(|key| root.find(key).and_then(Node::as_text).map(str::to_owned));
        Self { appname, cloud, region, credentials }
    }
}

/// A question that had no answer.
#[derive(Clone, Debug)]
pub struct Assumption {
    /// The first tag that asked.
    pub span: Span,
    pub words: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    inputs: Arc<Inputs>,
    header: Header,
    /// Copies share it, so that it takes in what boot scripts ask.
    assumed: Arc<Mutex<BTreeMap<Question, Assumption>>>,
}

impl Facts {
    pub fn new(inputs: &Inputs, header: &Header) -> Self {
        Self { inputs: Arc::new(inputs.clone()), header: header.clone(), assumed: Arc::default() }
    }

    pub fn with(self, header: &Header) -> Self {
        Self { header: header.clone(), ..self }
    }

    /// The cloud of resources that name none.
    pub fn cloud(&self) -> Option<&str> {
        let clouds = &self.inputs.clouds;
        let Some(named) = self.header.cloud.as_ref().or(self.inputs.cloud.as_ref()) else {
            return clouds.first().map(String::as_str);
        };
        Some(clouds.iter().find(|cloud| cloud.eq_ignore_ascii_case(named)).unwrap_or(named))
    }

    pub fn account(&self, span: Span) -> CloudFacts {
        self.inputs.facts.clone().unwrap_or_else(|| {
            self.assume(Question::Account, Vec::new(), span);
            CloudFacts::default()
        })
    }

    pub fn region(&self, span: Span) -> Option<String> {
        self.header.region.clone().or_else(|| {
            let cloud = self.cloud().unwrap_or_default().to_owned();
            let credentials = self.header.credentials.clone().unwrap_or_default();
            let usual = vec![self.inputs.region.clone()];
            let mut answer = self.answer(Question::Region { cloud, credentials }, usual, span);
            answer.pop().filter(|region| !region.is_empty())
        })
    }

    pub fn clouds(&self, span: Span) -> Vec<String> {
        self.answer(Question::Clouds, Vec::from_iter(self.cloud().map(str::to_owned)), span)
    }

    /// This machine's cloud and network.
    pub fn host(&self, span: Span) -> Option<[String; 2]> {
        let plausible = match self.inputs.assumes_a_network {
            true => vec![self.cloud().unwrap_or_default().to_owned(), "vpc-00000000".to_owned()],
            false => Vec::new(),
        };
        self.answer(Question::Host, plausible, span).try_into().ok()
    }

    pub fn zones(&self, region: &str, span: Span) -> Vec<String> {
        let plausible = ["a", "b", "c"].map(|letter| format!("{region}{letter}")).into();
        self.answer(Question::Zones { region: region.to_owned() }, plausible, span)
    }

    pub fn assumed(&self) -> BTreeMap<Question, Assumption> {
        self.assumed.lock().clone()
    }

    fn answer(&self, question: Question, plausible: Vec<String>, span: Span) -> Vec<String> {
        let stored = self.inputs.answers.get(&question.key()).cloned();
        stored.unwrap_or_else(|| self.assume(question, plausible, span))
    }

    fn assume(&self, question: Question, words: Vec<String>, span: Span) -> Vec<String> {
        self.assumed.lock().entry(question).or_insert(Assumption { span, words }).words.clone()
    }
}
