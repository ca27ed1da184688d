//! The function itself.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_lambda::primitives::Blob;
use aws_sdk_lambda::types::{
    Environment, FunctionCode, FunctionConfiguration, LastUpdateStatus, State, TracingConfig,
    TracingMode, VpcConfig,
};

use super::code;
use crate::support::ec2::text;
use crate::support::prelude::*;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Function {
    /// A zip's digest. For code from S3, whose digest we do not know, what the description says of it.
    code: String,
    /// The cloud does not show it.
    source: Source,
    runtime: String,
    handler: String,
    memory: i32,
    timeout: i32,
    environment: serde_json::Value,
    role: String,
    network: Network,
    traces: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Source {
    path: Option<String>,
    bucket: Option<String>,
    key: Option<String>,
    version: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Network {
    subnet_ids: BTreeSet<String>,
    group_ids: BTreeSet<String>,
}

/// Creating and updating take a function's settings alike.
macro_rules! configured {
    ($request:expr, $want:expr) => {{
        let want: &Function = $want;
        $request
            .runtime(want.runtime.as_str().into())
            .handler(&want.handler)
            .memory_size(want.memory)
            .timeout(want.timeout)
            .role(&want.role)
            .description(if want.source.bucket.is_some() { &want.code } else { "" })
            .environment(
                Environment::builder()
                    .set_variables(serde_json::from_value(want.environment.clone()).ok())
                    .build(),
            )
            .vpc_config(
                VpcConfig::builder()
                    .set_subnet_ids(as_list(&want.network.subnet_ids))
                    .set_security_group_ids(as_list(&want.network.group_ids))
                    .build(),
            )
            .tracing_config(
                TracingConfig::builder()
                    .mode(if want.traces { TracingMode::Active } else { TracingMode::PassThrough })
                    .build(),
            )
    }};
}

impl Function {
    fn read(have: &FunctionConfiguration, source: &Source) -> Self {
        let network = have.vpc_config().map(|vpc| Network {
            subnet_ids: vpc.subnet_ids().iter().cloned().collect(),
            group_ids: vpc.security_group_ids().iter().cloned().collect(),
        });
        let variables: BTreeMap<_, _> = have
            .environment()
            .and_then(|environment| environment.variables())
            .into_iter()
            .flatten()
            .collect();
        Self {
            code: text(if source.bucket.is_some() {
                have.description()
            } else {
                have.code_sha256()
            }),
            source: source.clone(),
            runtime: text(have.runtime().map(AsRef::as_ref)),
            handler: text(have.handler()),
            memory: have.memory_size().unwrap_or_default(),
            timeout: have.timeout().unwrap_or_default(),
            environment: serde_json::json!(variables),
            role: text(have.role()),
            network: network.unwrap_or_default(),
            traces: have.tracing_config().and_then(|tracing| tracing.mode())
                == Some(&TracingMode::Active),
        }
    }

    fn code(&self) -> Result<FunctionCode> {
        let Source { path, bucket, key, version } = self.source.clone();
        let archive = path
            .as_ref()
            .map(|path| mudeck_model::clock::blocking(|| code::archive(path.as_ref())))
            .transpose()?;
        if let Some(path) =
            path.filter(|_| archive.as_deref().map(code::digest).as_ref() != Some(&self.code))
        {
            return Err(Fault::Failed(format!("{path} has changed since the plan; groom again")));
        }
        Ok(FunctionCode::builder()
            .set_zip_file(archive.map(Blob::new))
            .set_s3_bucket(bucket)
            .set_s3_key(key)
            .set_s3_object_version(version)
            .build())
    }
}

fn phase(have: &FunctionConfiguration) -> Phase {
    match (have.state(), have.last_update_status()) {
        (Some(State::Pending), _) => Phase::Pending("AWS is creating it".into()),
        (Some(State::Failed), _) => Phase::Broken(text(have.state_reason())),
        (_, Some(LastUpdateStatus::InProgress)) => Phase::Pending("AWS is updating it".into()),
        _ => Phase::Ready,
    }
}

/// Lambda takes one update at a time, and may refuse it after accepting it.
async fn await_update(aws: &Aws, name: &str) -> Result<()> {
    while let Some(have) =
        aws.read(aws.lambda().get_function().function_name(name)).await?.configuration
    {
        match phase(&have) {
            Phase::Pending(reason) => aws.cx.wait(reason).await?,
            _ if have.last_update_status() == Some(&LastUpdateStatus::Failed) => {
                return Err(Fault::Failed(format!(
                    "the update failed: {}",
                    text(have.last_update_status_reason())
                )));
            }
            _ => break,
        }
    }
    Ok(())
}

#[async_trait]
impl Kind for Function {
    const INFO: &KindInfo = &KindInfo {
        secret: &["environment"],
        timeout: minutes(20),
        permissions: "lambda:GetFunction lambda:ListTags lambda:CreateFunction lambda:UpdateFunctionCode lambda:UpdateFunctionConfiguration lambda:DeleteFunction
            lambda:TagResource lambda:UntagResource iam:PassRole ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs",
        ..KindInfo::new("aws.function", "function", Ownership::Named)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let Some(reply) =
            aws.read(aws.lambda().get_function().function_name(&target.name)).await.found()?
        else {
            return Ok(Vec::new());
        };
        let see = |have: FunctionConfiguration| {
            let seen = Observed::new(&target.name, Self::read(&have, &target.spec.source))
                .tagged(reply.tags.into_iter().flatten().collect())
                .in_phase(phase(&have));
            let log_group = format!("/aws/lambda/{}", target.name);
            seen.output("name", &*target.name)
                .output("arn", have.function_arn())
                .output("_role_arn", have.role())
                .output("log_group", &*log_group)
        };
        Ok(reply.configuration.map(see).into_iter().collect())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let request = configured!(aws.lambda().create_function(), &target.spec)
            .function_name(&target.name)
            .code(target.spec.code()?);
        let network = request.get_vpc_config().clone().filter(|vpc| !vpc.subnet_ids().is_empty());
        aws.create(request
                .set_vpc_config(network)
                .set_tags(Some(target.tags.clone().into_iter().collect()))).await
        .map(|_| target.name.clone())
    }

    async fn update(aws: &Aws, target: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        let (want, have, client) = (&target.spec, &seen.spec, aws.lambda());
        if want.code != have.code {
            let FunctionCode { zip_file, s3_bucket, s3_key, s3_object_version, .. } =
                want.code()?;
            let request =
                client.update_function_code().function_name(&seen.id).set_zip_file(zip_file);
            aws.change(request
                    .set_s3_bucket(s3_bucket)
                    .set_s3_key(s3_key)
                    .set_s3_object_version(s3_object_version)).await?;
            await_update(aws, &seen.id).await?;
        }
        // After the code, since the description says which code it has.
        if want.source.bucket.is_some()
            || *want != (Self { code: want.code.clone(), ..have.clone() })
        {
            let request =
                configured!(client.update_function_configuration(), want).function_name(&seen.id);
            let network = request.get_vpc_config().clone().filter(|_| want.network != have.network);
            aws.change(request.set_vpc_config(network)).await?;
            await_update(aws, &seen.id).await?;
        }
        Ok(())
    }

    async fn retag(aws: &Aws, seen: &Observed<Self>, set: &Tags, unset: &[String]) -> Result<()> {
        let (client, arn) = (aws.lambda(), seen.get("arn"));
        retag!(aws, set => client.tag_resource().resource(arn).set_tags(Some(set.clone().into_iter().collect())), unset => client.untag_resource().resource(arn).set_tag_keys(Some(unset.into())))
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        aws.delete(aws.lambda().delete_function().function_name(&seen.id)).await
    }
}
