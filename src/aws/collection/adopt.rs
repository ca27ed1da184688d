//! Finds stacks, and writes them as `collections`.

use aws_sdk_cloudformation::types::{self, Parameter, TemplateStage};

use super::stack::{MASK, Stack};
use crate::support::describing::*;

pub struct Stacks;

fn candidate(stack: &types::Stack) -> Candidate {
    let parameter = |each: &Parameter| {
        let (key, value) = (each.parameter_key(), each.parameter_value());
        json!({"parameter_key": key, "parameter_value": value})
    };
    let parameters: Json = stack.parameters().iter().map(parameter).collect();
    let is_masked = stack.parameters().iter().any(|each| each.parameter_value() == Some(MASK));
    let obstacle = is_masked.then_some("CloudFormation hides the value of one of its parameters");
    let tags = stack.tags().iter().filter_map(|tag| tag.key.clone().zip(tag.value.clone()));
    let candidate = Candidate::resource(Stack::INFO, stack.stack_name())
        .noting(&[(stack.role_arn().is_some(), "its service role")]);
    Candidate {
        tags: Some(tags.collect()),
        extra: json!({"parameters": parameters, "obstacle": obstacle}),
        ..candidate
    }
}

#[async_trait]
impl Adopter for Stacks {
    fn permissions(&self) -> &'static str {
        "cloudformation:DescribeStacks"
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        // A nested stack is its parent's, and has its parent's tags.
        let is_its_own = |stack: &&types::Stack| {
            stack.parent_id().is_none()
                && !stack.stack_name().unwrap_or_default().starts_with("StackSet-")
        };
        Ok(aws
            .pages(aws.stacks().describe_stacks(), |page| page.stacks())
            .await?
            .iter()
            .filter(is_its_own)
            .map(candidate)
            .collect())
    }

    async fn inside(
        &self,
        cx: &Context,
        stack: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        if purpose != Purpose::Cleanup {
            let aws = Aws::connect(cx).await?;
            let template = aws
                .read(
                    aws.stacks()
                        .get_template()
                        .stack_name(stack.id())
                        .template_stage(TemplateStage::Original),
                )
                .await?
                .template_body
                .unwrap_or_default();
            if template.len() > super::MOST_DIRECT_BYTES {
                stack.extra["obstacle"] = "its template is too large to send directly".into();
            }
            stack.extra["template"] = template.into();
        }
        Ok(Vec::new())
    }

    fn basket_keys(&self, writer: &mut Writer, stack: &Object) -> Json {
        let template = stack.extra["template"].as_str().unwrap_or_default();
        let ending = if template.trim_start().starts_with('{') { "json" } else { "yaml" };
        let file = writer.file(ending, Content::Text(template.into()));
        json!({"template_file": file, "parameters": stack.extra["parameters"]})
    }
}
