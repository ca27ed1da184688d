//! Finds functions, and writes them as `functions`.

use anyhow::Context as _;
use mudeck_model::text::is_loopback;

use super::events::Mapping;
use super::{Function, LogGroup};
use crate::support::describing::*;
use crate::support::{Policy, arn};

pub struct Functions;

/// Another adopted resource's name, URL or ARN is written as a reference to that resource.
fn variable(writer: &mut Writer, value: &str, function: &Object) -> String {
    let by_name = || {
        let is_namesake =
            |other: &&Object| other.site == function.site && other.seen.get(NAME) == value;
        let namesakes =
            writer.inventory.objects.iter().filter(|other| other.is_resource).filter(is_namesake);
        let [other] = namesakes.collect::<Vec<_>>()[..] else { return None };
        Some((other, writer.name_of(other).filter(|_| !value.is_empty())?))
    };
    let followed = writer
        .sibling(value, function)
        .or_else(by_name)
        .filter(|(other, _)| other.index != function.index)
        .and_then(|(other, name)| {
            let output = [NAME, URL, ARN, ENDPOINT]
                .into_iter()
                .find(|output| other.seen.get(*output) == value)?;
            Some((Address::new(other.of_type.singular, &name), output))
        });
    followed.map_or(value.to_owned(), |(address, output)| writer.refer_to(&address, output))
}

fn triggers(writer: &mut Writer, function: &Object) -> Json {
    let mappings =
        writer.inventory.inside(function, Mapping::INFO.name).map(|mapping| mapping.text("source"));
    let mut triggers = Vec::new();
    for source in mappings.chain(texts(&function.extra["callers"])) {
        let (service, sibling) =
            (arn::service(source).unwrap_or_default(), writer.sibling(source, function));
        let service = match service {
            // The notifier and the balancer say this themselves.
            "elasticloadbalancing" => continue,
            "sns" if sibling.is_some() => continue,
            "sns" | "s3" | "sqs" | "dynamodb" | "kinesis" | "events" | "iot" | "lex" => service,
            "execute-api" => "apigateway",
            "cognito-idp" => "cognito",
            _ => {
                writer.lacks(format!("being called by {source}"));
                continue;
            }
        };
        let name = sibling.map_or(source.to_owned(), |(_, name)| name);
        triggers.push(json!({"service": service, "name": name}));
    }
    triggers.sort_by_key(Json::to_string);
    triggers.dedup();
    triggers.into()
}

#[async_trait]
impl Adopter for Functions {
    fn permissions(&self) -> &'static str {
        "lambda:ListFunctions lambda:ListEventSourceMappings"
    }

    fn sweep_permissions(&self) -> &'static str {
        "lambda:ListFunctions lambda:GetFunction lambda:ListTags"
    }

    fn needs(&self) -> &'static [&'static str] {
        &["vpc", "firewall_rule", "log", "loadbalancer"]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        let candidate = |function: &aws_sdk_lambda::types::FunctionConfiguration| {
            Candidate::resource(Function::INFO, function.function_name()).noting(&[
                (!function.layers().is_empty(), "its layers"),
                (
                    function.architectures().iter().any(|each| each.as_str() == "arm64"),
                    "that it runs on ARM",
                ),
                (
                    function
                        .dead_letter_config()
                        .is_some_and(|config| config.target_arn().is_some()),
                    "its dead-letter queue",
                ),
                (
                    function.ephemeral_storage().is_some_and(|storage| storage.size != 512),
                    "the size of its /tmp",
                ),
                (!function.file_system_configs().is_empty(), "its file systems"),
                (
                    function
                        .description()
                        .is_some_and(|words| !words.is_empty() && !words.starts_with("S3 object")),
                    "its description, which a change of its settings clears",
                ),
            ])
        };
        Ok(aws
            .pages(aws.lambda().list_functions(), |page| page.functions())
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
        if !function.is(Function::INFO) {
            return Ok(Vec::new());
        }
        let (aws, arn) = (Aws::connect(cx).await?, function.seen.get(ARN).to_owned());
        if purpose != Purpose::Cleanup {
            let policy = Policy::parse(
                aws.read(aws.lambda().get_policy().function_name(&function.name))
                    .await
                    .found()?
                    .and_then(|reply| reply.policy)
                    .as_deref(),
            );
            let caller = |statement: &Json| {
                statement
                    .pointer("/Condition/ArnLike/AWS:SourceArn")
                    .and_then(|arn| texts(arn).next())
                    .map_or(statement["Principal"].to_string(), str::to_owned)
            };
            function.extra["callers"] = policy.statements().iter().map(caller).collect();
        }
        let mappings = aws
            .pages(
                aws.lambda().list_event_source_mappings().function_name(&function.name),
                |page| page.event_source_mappings(),
            )
            .await?;
        Ok(mappings
            .iter()
            .filter_map(|mapping| mapping.event_source_arn())
            .map(|source| {
                Candidate::entry(Mapping {
                    function: arn.clone(),
                    source: source.to_owned(),
                    ..Mapping::default()
                })
            })
            .collect())
    }

    fn basket_keys(&self, writer: &mut Writer, function: &Object) -> Json {
        let log =
            writer.inventory.find(LogGroup::INFO.name, function.seen.get(LOG_GROUP), function);
        if let Some(log) = log.filter(|log| writer.is_absorbed(log, function)) {
            writer.claim("log", log);
        }
        let variables = entries(&function["environment"]).map(|(key, value)| {
            let value = variable(writer, value.as_str().unwrap_or_default(), function);
            json!({"key": key, "value": value})
        });
        let variables: Json = variables.collect();
        let role = role_reference(writer, function.text("role"), function);
        let mut keys = json!({
            "runtime": function["runtime"],
            "handler": function["handler"],
            "memory": function["memory"],
            "timeout": function["timeout"],
            "kms_key_id": function["kms_key"],
            "environment_variable": variables,
            "role": role,
            "permissions": (function["traces"] == true).then_some(["xray"]),
            "vpc": placement(writer, &function["network"]["subnet_ids"], function),
            "loadbalancers": balancers_joined(writer, function),
        });
        keys["code"] = json!({"zip_file": writer.file("zip", Content::Download(function.index))});
        keys["triggers"] = triggers(writer, function);
        add_groups(writer, function, &mut keys);
        keys
    }

    async fn download(&self, cx: &Context, function: &Object) -> Result<Vec<u8>> {
        let aws = Aws::connect(cx).await?;
        let code = aws.read(aws.lambda().get_function().function_name(&function.name)).await?.code;
        let fetch = async {
            let url = code
                .and_then(|code| code.location)
                .context("it is a container image, not a zip")?;
            let is_invented = aws.custom_endpoint().is_some_and(|endpoint| is_loopback(&endpoint))
                && !is_loopback(&url);
            anyhow::ensure!(!is_invented, "an emulator invented the address of its code");
            // The URL is signed, and so is kept out of any error.
            let get = async {
                reqwest::Client::new()
                    .get(url)
                    .timeout(mudeck_model::clock::minutes(5))
                    .send()
                    .await?
                    .error_for_status()?
                    .bytes()
                    .await
            };
            Ok(get.await.map_err(reqwest::Error::without_url)?.to_vec())
        };
        Ok(fetch.await?)
    }
}
