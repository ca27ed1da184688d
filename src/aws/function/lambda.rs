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

/// A Lambda function.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Function<T: Text = String> {
    /// A zip's digest. Code from S3 has a version of our own, which is kept in the description.
    #[effect(in_place)]
    pub code: String,
    /// The cloud does not show it.
    #[effect(in_place)]
    pub source: Source<T>,
    #[effect(in_place)]
    pub runtime: T,
    #[effect(in_place)]
    pub handler: T,
    #[effect(in_place)]
    pub memory: i32,
    #[effect(in_place)]
    pub timeout: i32,
    #[effect(in_place)]
    pub environment: Secret<BTreeMap<String, T>>,
    #[effect(in_place)]
    pub role: T,
    #[effect(in_place)]
    pub network: Network<T>,
    #[effect(in_place)]
    pub traces: bool,
}

/// Where its code comes from: a path on this machine, or an object in S3.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Source<T: Text = String> {
    pub path: Option<T>,
    pub bucket: Option<T>,
    pub key: Option<T>,
    pub version: Option<T>,
}

/// Empty unless it runs in a VPC.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Network<T: Text = String> {
    pub subnet_ids: BTreeSet<T>,
    pub group_ids: BTreeSet<T>,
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
            .environment(want.environment())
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
        let variables = have
            .environment()
            .and_then(|environment| environment.variables())
            .into_iter()
            .flatten()
            .map(|(name, value)| (name.clone(), value.clone()))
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
            environment: Secret::new(variables),
            role: text(have.role()),
            network: network.unwrap_or_default(),
            traces: have.tracing_config().and_then(|tracing| tracing.mode())
                == Some(&TracingMode::Active),
        }
    }

    fn environment(&self) -> Environment {
        let variables = self.environment.expose().map(|all| all.clone().into_iter().collect());
        Environment::builder().set_variables(variables).build()
    }

    /// The code to send, if it is still what was planned.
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
    type Client = Aws;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[NAME.info, ARN.info, ROLE_ARN.info, LOG_GROUP.info],
        timeout: minutes(20),
        permissions: "lambda:GetFunction lambda:ListTags lambda:CreateFunction \
                      lambda:UpdateFunctionCode lambda:UpdateFunctionConfiguration \
                      lambda:DeleteFunction lambda:TagResource lambda:UntagResource iam:PassRole \
                      ec2:DescribeSecurityGroups ec2:DescribeSubnets ec2:DescribeVpcs",
        ..KindInfo::new("aws.function", "function", Ownership::Named)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let Some(reply) =
            aws.read(aws.lambda().get_function().function_name(&target.name)).await.found()?
        else {
            return Ok(Vec::new());
        };
        let to_observed = |have: FunctionConfiguration| {
            let observed = Observed::new(&target.name, Self::read(&have, &target.spec.source))
                .tagged(reply.tags.into_iter().flatten().collect())
                .in_phase(phase(&have));
            let log_group = format!("/aws/lambda/{}", target.name);
            observed
                .output(NAME, &*target.name)
                .output(ARN, have.function_arn())
                .output(ROLE_ARN, have.role())
                .output(LOG_GROUP, &*log_group)
        };
        Ok(reply.configuration.map(to_observed).into_iter().collect())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let request = configured!(aws.lambda().create_function(), &target.spec)
            .function_name(&target.name)
            .code(target.spec.code()?);
        let network = request.get_vpc_config().clone().filter(|vpc| !vpc.subnet_ids().is_empty());
        aws.create(
            request
                .set_vpc_config(network)
                .set_tags(Some(target.tags.clone().into_iter().collect())),
        )
        .await
        .map(|_| target.name.clone())
    }

    async fn update(aws: &Aws, target: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        let (want, have, client) = (&target.spec, &observed.spec, aws.lambda());
        if want.code != have.code {
            let FunctionCode { zip_file, s3_bucket, s3_key, s3_object_version, .. } =
                want.code()?;
            let request =
                client.update_function_code().function_name(&observed.id).set_zip_file(zip_file);
            aws.change(
                request
                    .set_s3_bucket(s3_bucket)
                    .set_s3_key(s3_key)
                    .set_s3_object_version(s3_object_version),
            )
            .await?;
            await_update(aws, &observed.id).await?;
        }
        // After the code, since the description says which code it has.
        if want.source.bucket.is_some()
            || *want != (Self { code: want.code.clone(), ..have.clone() })
        {
            let request = configured!(client.update_function_configuration(), want)
                .function_name(&observed.id);
            let network = request.get_vpc_config().clone().filter(|_| want.network != have.network);
            aws.change(request.set_vpc_config(network)).await?;
            await_update(aws, &observed.id).await?;
        }
        Ok(())
    }

    async fn delete(aws: &Aws, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        aws.delete(aws.lambda().delete_function().function_name(&observed.id)).await
    }
}

#[async_trait]
impl Tagged for Function {
    async fn retag(
        aws: &Aws,
        observed: &Observed<Self>,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        let (client, arn) = (aws.lambda(), observed.get(ARN));
        let tag =
            client.tag_resource().resource(arn).set_tags(Some(set.clone().into_iter().collect()));
        let untag = client.untag_resource().resource(arn).set_tag_keys(Some(unset.into()));
        aws.retag(set, tag, unset, untag).await
    }
}
