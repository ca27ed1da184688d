//! Adopts functions, with their code.

use super::INVOKER;
use super::kind::{Function, SERVICE};
use super::trigger::{self, Trigger};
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
                Candidate::resource(Function::INFO, last_segment(function.text("name"))).noting(&[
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
        match function.seen.get(SERVICE) {
            service if service.is_empty() || purpose == Purpose::Cleanup => Ok(Vec::new()),
            service => {
                iam::candidates(&Google::connect(cx).await?, service, |member| member == "allUsers")
                    .await
            }
        }
    }

    fn basket_keys(&self, writer: &mut Writer, object: &Object) -> Json {
        let function: Function = object.settings().unwrap_or_default();
        let mut triggers = Vec::new();
        if let Trigger::Event(event) = &function.trigger {
            let resource = match writer.sibling(&format!("gs://{}", event.bucket), object) {
                Some((_, name)) => name,
                None => format!("{}{}", event.bucket, event.topic),
            };
            triggers.push(json!({"event": event.name, "resource": resource}));
        }
        let variables = function.environment.exposed().into_iter();
        let variables: Json =
            variables.map(|(key, value)| json!({"key": key, "value": value})).collect();
        let bindings = iam::adopted_bindings(writer, object);
        let account = function.service_account.unwrap_or_default();
        json!({
            "runtime": function.runtime,
            "handler": function.handler,
            "code": {"zip_file": writer.file("zip", Content::Download(object.index))},
            "memory": function.memory,
            "timeout": function.timeout,
            "environment_variable": variables,
            "triggers": triggers,
            "allow_unauthenticated": bindings.iter().any(|binding| binding.role == INVOKER),
            "internal_only": function.internal_only,
            "vpc_connector": function.vpc_connector,
            "vpc_connector_allow_all_egress": function.all_egress,
            "service_account": user::adopted_account(writer, &account, object),
        })
    }

    async fn download(&self, cx: &Context, function: &Object) -> Result<Vec<u8>> {
        let google = Google::connect(cx).await?;
        let signed = google
            .read(Api::Functions.post(format!("{}:generateDownloadUrl", function.id()), json!({})))
            .await?;
        let zip = google.transfer(signed.text("downloadUrl"), None).await?;
        zip.ok_or_else(|| Fault::Failed("an emulator invented its address".into()))
    }
}
