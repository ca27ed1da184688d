use super::code;
use crate::support::prelude::*;
use crate::support::values::given;

pub struct Function;

impl Function {
    pub const INFO: &KindInfo = &KindInfo {
        fixed: &["trigger"],
        secret: &["environment"],
        slow: Some("a few minutes"),
        timeout: minutes(30),
        ..KindInfo::new("google.function", "function", Ownership::Named)
    };
}

/// A variable of the build, which holds the digest of the code that it built.
const CODE: &str = "MUDECK_CODE";
/// Google adds it to every function.
const GOOGLES_VARIABLE: &str = "LOG_EXECUTION_ID";
/// Each setting, and the fields that hold it.
const MASKS: [(&str, &str); 11] = [
    ("runtime", "buildConfig.runtime"),
    ("handler", "buildConfig.entryPoint"),
    ("code", "buildConfig.source,buildConfig.environmentVariables"),
    ("memory", "serviceConfig.availableMemory,serviceConfig.availableCpu"),
    ("timeout", "serviceConfig.timeoutSeconds"),
    ("environment", "serviceConfig.environmentVariables"),
    ("service_account", "serviceConfig.serviceAccountEmail"),
    ("internal_only", "serviceConfig.ingressSettings"),
    ("vpc_connector", "serviceConfig.vpcConnector"),
    ("vpc_connector", "serviceConfig.vpcConnectorEgressSettings"),
    ("all_egress", "serviceConfig.vpcConnectorEgressSettings"),
];

fn collection(google: &Google, region: &str) -> String {
    format!("{}/locations/{region}/functions", google.project())
}

/// `256M` is taken for `256Mi`, as Google's own tools do.
fn mebibytes(quantity: &str) -> i64 {
    let (number, unit) = quantity.split_at(
        quantity.find(|letter: char| letter.is_ascii_alphabetic()).unwrap_or(quantity.len()),
    );
    let factor = match unit.trim_end_matches('i') {
        "G" => 1024.0,
        "M" => 1.0,
        "k" | "K" => 1.0 / 1024.0,
        _ => 1.0 / 1_048_576.0,
    };
    (number.parse::<f64>().unwrap_or_default() * factor) as i64
}

/// The share of a processor that Google's table gives this much memory.
fn processors(memory: i64) -> &'static str {
    let tiers = [
        (128, "0.0833"),
        (256, "0.1666"),
        (512, "0.3333"),
        (1024, "0.5833"),
        (2048, "1"),
        (8192, "2"),
        (16_384, "4"),
    ];
    tiers.into_iter().find(|(most, _)| memory <= *most).map_or("8", |(_, share)| share)
}

fn body(
    want: &Json,
    source: Option<Json>,
    mut build_variables: serde_json::Map<String, Json>,
) -> Json {
    let egress = if want.flag("all_egress") { "ALL_TRAFFIC" } else { "PRIVATE_RANGES_ONLY" };
    build_variables.extend(source.is_some().then(|| (CODE.to_owned(), want["code"].clone())));
    let mut body = given(json!({
        "buildConfig": {"runtime": want["runtime"], "entryPoint": want["handler"], "source": source.map(|source| json!({"storageSource": source}))},
        "serviceConfig": {
            "availableMemory": format!("{}Mi", want["memory"]),
            "availableCpu": processors(want.number("memory")),
            "timeoutSeconds": want["timeout"],
            "serviceAccountEmail": want["service_account"],
            "ingressSettings": if want.flag("internal_only") { "ALLOW_INTERNAL_ONLY" } else { "ALLOW_ALL" },
            "vpcConnector": want["vpc_connector"],
            "vpcConnectorEgressSettings": (want["vpc_connector"] != "").then_some(egress),
        },
    }));
    (body["buildConfig"]["environmentVariables"], body["serviceConfig"]["environmentVariables"]) =
        (build_variables.into(), want["environment"].clone());
    body
}

fn see(cx: &Context, target: &Target, function: &Json) -> Observed {
    let (build, service, trigger) =
        (&function["buildConfig"], &function["serviceConfig"], &function["eventTrigger"]);
    let mut environment = service.map("environmentVariables");
    environment
        .retain(|name, _| name != GOOGLES_VARIABLE || !target.spec["environment"][name].is_null());
    let bucket = trigger
        .items("eventFilters")
        .iter()
        .find(|filter| filter["attribute"] == "bucket")
        .map_or("", |filter| filter.text("value"));
    // Google shows the topic that it made itself for a bucket's events.
    let topic = if bucket.is_empty() { trigger.text("pubsubTopic") } else { "" };
    let spec = json!({
        "runtime": build["runtime"],
        "handler": build.text("entryPoint"),
        "code": build["environmentVariables"].text(CODE),
        "source": target.spec["source"],
        "memory": mebibytes(service.text("availableMemory")),
        "timeout": service.number("timeoutSeconds"),
        "environment": environment,
        "service_account": service.text("serviceAccountEmail"),
        "internal_only": service.text("ingressSettings").starts_with("ALLOW_INTERNAL"),
        "vpc_connector": service.text("vpcConnector"),
        "all_egress": service["vpcConnectorEgressSettings"] == "ALL_TRAFFIC",
        "trigger": if trigger.is_null() { json!({}) } else { json!({"event": trigger["eventType"], "topic": topic, "bucket": bucket, "region": trigger["triggerRegion"]}) },
    });
    let phase = match function.text("state") {
        "DEPLOYING" => Phase::Pending("Google is deploying it".into()),
        "DELETING" => Phase::Deleting("Google is deleting it".into()),
        "FAILED" => Phase::Broken(format!(
            "Google could not deploy it: {}",
            function.text("stateMessages/0/message")
        )),
        _ => Phase::Ready,
    };
    let link = function.text("name");
    let seen = Observed::new(link, spec)
        .in_phase(phase)
        .output("name", last_word(link))
        .output("url", function.text("url"))
        .output("_service", service.text("service"))
        .output("_region", link.split('/').nth(3));
    labels::labelled(cx, target, seen, &function["labels"])
}

#[async_trait]
impl Kind for Function {
    fn traits(&self) -> &'static KindInfo {
        Self::INFO
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let google = Google::connect(cx).await?;
        let link = target
            .id
            .clone()
            .unwrap_or_else(|| format!("{}/{}", collection(&google, &cx.site.region), target.name));
        Ok(google
            .find(Api::Functions.get(link))
            .await?
            .iter()
            .map(|function| see(cx, target, function))
            .collect())
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let (google, want, trigger) =
            (Google::connect(cx).await?, &target.spec, &target.spec["trigger"]);
        let collection = collection(&google, &cx.site.region);
        let mut body =
            body(want, Some(code::send(&google, &collection, want).await?), Default::default());
        body["labels"] = labels::of(&target.tags).into();
        if !trigger["event"].is_null() {
            body["eventTrigger"] = given(json!({
                "eventType": trigger["event"],
                "triggerRegion": trigger["region"],
                "pubsubTopic": trigger["topic"],
                "eventFilters": Vec::from_iter((trigger["bucket"] != "").then(|| json!({"attribute": "bucket", "value": trigger["bucket"]}))),
                "serviceAccountEmail": want["service_account"],
            }));
        }
        google
            .operate(
                Mode::Create,
                Api::Functions.post(&collection, body).with("functionId", &target.name),
            )
            .await?;
        Ok(format!("{collection}/{}", target.name))
    }

    async fn update(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        let (google, want) = (Google::connect(cx).await?, &target.spec);
        let differs =
            |setting: &str| !want[setting].is_null() && want[setting] != seen.spec[setting];
        let source = if differs("code") {
            Some(code::send(&google, &collection(&google, &cx.site.region), want).await?)
        } else {
            None
        };
        let now = google.read(Api::Functions.get(&seen.id)).await?;
        let mut body = body(want, source, now.map("buildConfig/environmentVariables"));
        let mut mask: indexmap::IndexSet<_> = MASKS
            .into_iter()
            .filter(|(setting, _)| differs(setting))
            .map(|(_, fields)| fields)
            .collect();
        if differs("service_account") && !now["eventTrigger"].is_null() {
            body["eventTrigger"] = json!({"eventType": now["eventTrigger"]["eventType"], "serviceAccountEmail": want["service_account"]});
            mask.insert("eventTrigger.serviceAccountEmail");
        }
        let request =
            Api::Functions.patch(&seen.id, body).with("updateMask", Vec::from_iter(mask).join(","));
        google.operate(Mode::Write, request).await.map(drop)
    }

    async fn retag(&self, cx: &Context, seen: &Observed, set: &Tags, unset: &[String]) -> Result<()> {
        let edit = |now: &Json| {
            Some(
                Api::Functions
                    .patch(
                        &seen.id,
                        json!({"labels": labels::changed(cx, seen, &now["labels"], set, unset)}),
                    )
                    .with("updateMask", "labels"),
            )
        };
        Google::connect(cx).await?.revise(Api::Functions.get(&seen.id), edit).await
    }

    async fn delete(&self, cx: &Context, _: &Target, seen: &Observed) -> Result<()> {
        Google::connect(cx).await?.delete(Api::Functions.delete(&seen.id)).await
    }
}
