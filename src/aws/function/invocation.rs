//! Calls a function. A call whose answer is lost is made again, so it runs at least once.

use aws_sdk_lambda::primitives::Blob;

use crate::providers::aws::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Invocation {
    function: Option<String>,
    code: Option<String>,
    sort: Option<String>,
    payload: Option<String>,
}

#[async_trait]
impl AwsKind for Invocation {
    const TRAITS: &Traits = &Traits {
        fixed: &["function", "code", "sort", "payload"],
        secret: &["payload"],
        permissions: "lambda:InvokeFunction",
        ..Traits::new("aws.invocation", "invocation", Ownership::Entry)
    };

    async fn observe(_: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        Ok(target.as_step())
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        let Self { function, sort, payload, .. } = target.spec.clone();
        let reply = create!(
            aws,
            aws.lambda()
                .invoke()
                .set_function_name(function)
                .set_invocation_type(sort.as_deref().map(Into::into))
                .set_payload(payload.map(Blob::new))
        )?;
        match reply.function_error {
            Some(sort) => {
                Err(Fault::Failed(format!("the function failed ({sort}); its log has the cause")))
            }
            None => Ok("called".to_owned()),
        }
    }

    async fn delete(_: &Aws<'_>, _: &Target<Self>, _: &Seen<Self>) -> Result<()> {
        Ok(())
    }
}
