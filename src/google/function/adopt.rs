use super::service::Function;
use super::{INVOKER, trigger};
use crate::support::iam;
use crate::support::prelude::*;
use crate::user;

pub struct Functions;

#[async_trait]
impl Adopter for Functions {
    fn needs(&self) -> &'static [&'static str] {
        &["user", "bucket"]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let google = Google::connect(cx).await?;
        let candidate = |function: &Json| {
            let (service, event) =
                (&function["serviceConfig"], function.text("eventTrigger/eventType"));
            let obstacle = match () {
                () if function["environment"] == "GEN_1" => Some("it is of the first generation"),
                () if !event.is_empty() && !trigger::is_known(event) => {
                    Some("a basket cannot express its trigger")
                }
                () => None,
            };
            let candidate =
                Candidate::resource(Function::INFO, last_word(function.text("name"))).noting(&[
                    (
                        !service.items("secretEnvironmentVariables").is_empty()
                            || !service.items("secretVolumes").is_empty(),
                        "its secrets",
                    ),
                    (service.number("minInstanceCount") > 0, "its idle instances"),
                ]);
            Candidate {
                id: Some(function.text("name").to_owned()),
                extra: json!({"obstacle": obstacle}),
                ..candidate
            }
        };
        Ok(google
            .list(
                Api::Functions.get(format!("{}/locations/-/functions", google.project())),
                "functions",
            )
            .await?
            .iter()
            .map(candidate)
            .collect())
    }

    async fn inside(
        &self,
        cx: &Context,
        function: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        match function.seen.get("_service") {
            service if service.is_empty() || purpose == Purpose::Cleanup => Ok(Vec::new()),
            service => {
                iam::candidates(&Google::connect(cx).await?, service, |member| member == "allUsers")
                    .await
            }
        }
    }

    fn basket_keys(&self, writer: &mut Writer, function: &Object) -> Json {
        let trigger = &function["trigger"];
        let bucket = writer
            .sibling(&format!("gs://{}", trigger.text("bucket")), function)
            .map(|(_, name)| name);
        let resource = bucket.unwrap_or([trigger.text("bucket"), trigger.text("topic")].concat());
        let variables = function
            .seen
            .spec
            .map("environment")
            .into_iter()
            .map(|(key, value)| json!({"key": key, "value": value}));
        json!({
            "runtime": function["runtime"],
            "handler": function["handler"],
            "code": {"zip_file": writer.file("zip", Content::Download(function.place))},
            "memory": function["memory"],
            "timeout": function["timeout"],
            "environment_variable": variables.collect::<Json>(),
            "triggers": Vec::from_iter(trigger["event"].as_str().map(|event| json!({"event": event, "resource": resource}))),
            "allow_unauthenticated": writer.inventory.inside(function, iam::INFO.name).any(|binding| binding["role"] == INVOKER),
            "internal_only": function["internal_only"],
            "vpc_connector": function["vpc_connector"],
            "vpc_connector_allow_all_egress": function["all_egress"],
            "service_account": user::written(writer, function.text("service_account"), function),
        })
    }

    async fn download(&self, cx: &Context, function: &Object) -> Result<Vec<u8>> {
        let google = Google::connect(cx).await?;
        let place = google
            .read(Api::Functions.post(format!("{}:generateDownloadUrl", function.id()), json!({})))
            .await?;
        let zip = google.transfer(place.text("downloadUrl"), None).await?;
        zip.ok_or_else(|| Fault::Failed("an emulator invented its address".into()))
    }
}
