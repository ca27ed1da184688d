//! Finds a listener's certificate.

use mudeck_engine::{Context, Fault, Result};

use crate::certificate;
use crate::support::declaring::*;
use crate::support::{Aws, Tolerate};

/// Empty for a listener that is not encrypted.
pub fn of_listener(scope: &mut Scope, listener: &Node) -> Expr {
    if !matches!(listener.text("lb_protocol"), "HTTPS" | "SSL" | "") {
        scope.forbid(
            listener,
            &["ssl_certificate_name", "ssl_certificate_id", "tls_policy"],
            "needs an HTTPS or SSL listener",
        );
        return Expr::default();
    }
    let node = listener.get("ssl_certificate_id").or(listener.get("ssl_certificate_name"));
    if listener.has("ssl_certificate_id") == listener.has("ssl_certificate_name") {
        scope.error(
            listener.get("lb_protocol"),
            "this listener takes either `ssl_certificate_name` or `ssl_certificate_id`",
        );
    }
    let Some(written) = node.as_text().map(str::to_owned) else { return Expr::default() };
    if let Some(arn) = certificate::of_basket(scope, node) {
        return arn;
    }
    scope.needs("acm:ListCertificates iam:GetServerCertificate");
    let (site, about) = (scope.site.clone(), format!("certificate {written}"));
    let found: Option<String> = scope.ask(&site, &about, node, |cx| look_up(cx, written));
    found.iter().for_each(|arn| scope.rely_on(arn));
    found.unwrap_or_default().into()
}

async fn look_up(cx: Context, written: String) -> Result<String> {
    let aws = Aws::connect(&cx).await?;
    if let Some(arn) = certificate::issued(&aws, &written).await?.and_then(|it| it.certificate_arn)
    {
        return Ok(arn);
    }
    let name =
        written.rsplit('/').next().filter(|name| !name.contains('*') && !written.contains(":acm:"));
    let stored = match name {
        Some(name) => aws
            .read(aws.iam().get_server_certificate().server_certificate_name(name))
            .await
            .found()?,
        None => None,
    };
    let arn =
        stored.and_then(|reply| Some(reply.server_certificate?.server_certificate_metadata?.arn));
    arn.ok_or_else(|| {
        Fault::Failed(format!(
            "neither ACM in {} nor IAM has an issued certificate `{written}`",
            aws.region()
        ))
    })
}
