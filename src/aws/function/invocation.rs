//! Calls a function. A call whose answer is lost is made again, so it runs at least once.

use aws_sdk_lambda::primitives::Blob;

use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Invocation {
    function: Option<String>,
    code: Option<String>,
    sort: Option<String>,
    payload: Option<String>,
}

#[async_trait]
impl Kind for Invocation {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["function", "code", "sort", "payload"],
        secret: &["payload"],
        permissions: "lambda:InvokeFunction",
        ..KindInfo::new("aws.invocation", "invocation", Ownership::Entry)
    };

    async fn observe(_: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        Ok(target.as_step())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let Self { function, sort, payload, .. } = target.spec.clone();
        let reply = aws.create(aws.lambda()
                .invoke()
                .set_function_name(function)
                .set_invocation_type(sort.as_deref().map(Into::into))
                .set_payload(payload.map(Blob::new))).await?;
        match reply.function_error {
            Some(sort) => {
                Err(Fault::Failed(format!("the function failed ({sort}); its log has the cause")))
            }
            None => Ok("called".to_owned()),
        }
    }

    async fn delete(_: &Aws, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Ok(())
    }
}
