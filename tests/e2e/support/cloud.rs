//! One test's cloud.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use etcetera::BaseStrategy;
use parking_lot::Mutex;

use super::{Json, eventually, items, json, project, text};

/// A program that `tests/run` installs.
pub fn tool(name: &str) -> PathBuf {
    let path = etcetera::base_strategy::Xdg::new()
        .unwrap()
        .cache_dir()
        .join("mudeck-tests/bin")
        .join(name);
    assert!(path.exists(), "{} is missing; run the tests with tests/run", path.display());
    path
}

static CLOUDS: LazyLock<Mutex<Child>> = LazyLock::new(|| {
    let checks = [
        "IAM_LOAD_MANAGED_POLICIES",
        "ENABLE_AMI_VALIDATION",
        "ENABLE_KEYPAIR_VALIDATION",
        "EC2_ENABLE_INSTANCE_TYPE_VALIDATION",
    ];
    let mut command = Command::new(tool("python"));
    command
        .args(["-m", "strict"])
        .current_dir(project("tests"))
        .env("AWS_EC2_METADATA_DISABLED", "true");
    command.env("MOTO_ACM_VALIDATION_WAIT", "0");
    command.envs(checks.map(|check| (format!("MOTO_{check}"), "true")));
    Mutex::new(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
});

pub struct Cloud {
    pub url: String,
    pub region: &'static str,
    /// The access key of the tests' own client. One that is all digits is of that account.
    pub key: &'static str,
    client: reqwest::blocking::Client,
}

impl Cloud {
    pub fn start(seed: u64, scale: f64) -> Self {
        let (mut clouds, mut port) = (CLOUDS.lock(), String::new());
        writeln!(clouds.stdin.as_mut().unwrap(), "{seed} {scale}").unwrap();
        BufReader::new(clouds.stdout.as_mut().unwrap()).read_line(&mut port).unwrap();
        assert!(!port.is_empty(), "the strict layer did not start");
        let client = reqwest::blocking::Client::builder().no_proxy().timeout(None).build().unwrap();
        let url = format!("http://127.0.0.1:{}", port.trim());
        Self { url, region: "us-east-1", key: "judge", client }
    }

    /// See `Front.control` in `tests/strict/front.py`.
    pub fn control(&self, command: &str, given: &Json) -> Json {
        let reply = self
            .client
            .post(format!("{}/_strict/{command}", self.url))
            .json(given)
            .send()
            .unwrap()
            .text()
            .unwrap();
        serde_json::from_str(&reply)
            .unwrap_or_else(|_| panic!("{command} {:.500}: {reply}", given.to_string()))
    }

    /// Calls moto with the tests' own client. `action` is botocore's `service:Operation`.
    pub fn try_ask(&self, action: &str, params: Json) -> Json {
        let (service, operation) = action.split_once(':').unwrap();
        self.control(
            "ask",
            &json!({
                "service": service,
                "region": self.region,
                "key": self.key,
                "operation": operation,
                "params": params,
            }),
        )
    }

    pub fn ask(&self, action: &str, params: Json) -> Json {
        let reply = self.try_ask(action, params);
        assert!(reply.get("Error").is_none(), "{action}: {reply}");
        reply
    }

    /// moto gives a new group the tags of a deleted one of the same name.
    pub fn make_untagged_log(&self, name: &str) {
        self.ask("logs:CreateLogGroup", json!({"logGroupName": name}));
        let tags = self.ask("logs:ListTagsLogGroup", json!({"logGroupName": name}));
        self.ask(
            "logs:UntagLogGroup",
            json!({
                "logGroupName": name,
                "tags": tags["tags"].as_object().unwrap().keys().collect::<Vec<_>>(),
            }),
        );
    }

    /// `Listing name` for everything that exists.
    pub fn inventory(&self) -> Vec<String> {
        let place = json!({"region": self.region, "key": self.key});
        serde_json::from_value(self.control("inventory", &place)).unwrap()
    }

    /// The same for what has been added in the regions of which no inventory was asked.
    pub fn elsewhere(&self) -> Vec<String> {
        serde_json::from_value(self.control("elsewhere", &json!({}))).unwrap()
    }

    /// Takes stock of another region now. At its first write, that stalls every call for seconds,
    /// which at the tests' time scale is longer than mudeck looks for a twin.
    pub fn prepare(&self, region: &str) {
        self.control("prepare", &json!({"region": region}));
    }

    /// Makes a recorded cloud again. See `tests/strict/recording.py`.
    pub fn restore(&self, dump: &Json) {
        self.control("restore", dump);
    }

    /// A place in the record of calls.
    pub fn mark(&self) -> u64 {
        self.control("state", &json!({}))["calls"].as_u64().unwrap()
    }

    pub fn calls(&self, mark: u64) -> Vec<Json> {
        items(&self.control("calls", &json!({"from": mark}))).to_vec()
    }

    /// How often this action was called, whatever came of it.
    pub fn count(&self, mark: u64, action: &str) -> usize {
        self.calls(mark).iter().filter(|call| call["action"] == action).count()
    }

    /// The action of every write that was sent, whatever came of it.
    pub fn writes(&self, mark: u64) -> Vec<String> {
        self.calls(mark)
            .iter()
            .filter(|call| call["write"] == true)
            .map(|call| text(&call["action"]).to_owned())
            .collect()
    }

    /// The parameters of each call of this action that took effect.
    pub fn accepted(&self, action: &str) -> Vec<Json> {
        let calls = self
            .calls(0)
            .into_iter()
            .filter(|call| call["action"] == action && call["result"] == "ok");
        calls.map(|call| call["params"].clone()).collect()
    }

    /// See `tests/strict/faults.py`.
    pub fn fault(&self, fault: Json) {
        self.control("fault", &fault);
    }

    /// Answers these calls with an error until the cloud is mended.
    pub fn refuse(&self, action: &str, code: &str, message: &str) {
        self.fault(
            json!({"do": "error", "action": action, "code": code, "message": message, "times": -1}),
        );
    }

    pub fn set(&self, settings: Json) {
        self.control("set", &settings);
    }

    /// Shows an object in a state for the next few reads. See `tests/strict/settling.py`.
    pub fn hold(&self, hold: &Json) {
        self.control("hold", hold);
    }

    pub fn is_holding(&self) -> bool {
        self.control("state", &json!({}))["held"] != 0
    }

    /// Serves the same cloud over TLS too. Returns its URL, and the authority that signed for it.
    pub fn serve_tls(&self) -> (String, String) {
        serde_json::from_value(self.control("tls", &json!({}))).unwrap()
    }

    /// No more throttling or lost replies at random.
    pub fn calm(&self) {
        self.set(json!({"throttle_rate": 0, "drop_rate": 0}));
    }

    pub fn is_frozen(&self) -> bool {
        self.control("state", &json!({}))["frozen"] == true
    }

    pub fn await_freeze(&self) {
        assert!(eventually(|| self.is_frozen()), "the call never came");
    }

    pub fn mend(&self) {
        self.control("mend", &json!({}));
    }
}

impl Drop for Cloud {
    fn drop(&mut self) {
        self.client.post(format!("{}/_strict/quit", self.url)).send().ok();
    }
}
