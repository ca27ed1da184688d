use std::sync::Arc;

use crate::support::prelude::*;

pub struct Account;

impl Account {
    pub const INFO: &KindInfo =
        &KindInfo::new("google.service_account", "service account", Ownership::Named);
}

fn collection(google: &Google) -> String {
    format!("{}/serviceAccounts", google.project())
}

/// Asking for one that is not there can be refused as forbidden, so they are listed.
pub async fn all(google: &Google) -> Result<Arc<Vec<Json>>> {
    google
        .cx
        .shared_read(
            "service accounts",
            google.list(Api::Iam.get(collection(google)).with("pageSize", 100), "accounts"),
        )
        .await
}

pub fn name_of(account: &Json) -> &str {
    account.text("email").split('@').next().unwrap_or_default()
}

#[async_trait]
impl Kind for Account {
    fn traits(&self) -> &'static KindInfo {
        Self::INFO
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let see = |account: &Json| {
            let spec = json!({"enabled": !account.flag("disabled")});
            labels::described(cx, target, account.text("name"), account, spec)
                .output("email", account.text("email"))
                .output("name", name_of(account))
        };
        Ok(all(&Google::connect(cx).await?)
            .await?
            .iter()
            .filter(|account| name_of(account) == target.name)
            .map(see)
            .collect())
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let google = Google::connect(cx).await?;
        let body = json!({"accountId": target.name, "serviceAccount": {"displayName": target.name, "description": labels::description(&target.tags)}});
        Ok(google
            .send(Mode::Create, &Api::Iam.post(collection(&google), body))
            .await?
            .text("name")
            .to_owned())
    }

    async fn update(&self, cx: &Context, _: &Target, seen: &Observed) -> Result<()> {
        let request = Api::Iam.post(format!("{}:enable", seen.get("_link")), json!({}));
        Google::connect(cx).await?.send(Mode::Write, &request).await.map(drop)
    }

    async fn delete(&self, cx: &Context, _: &Target, seen: &Observed) -> Result<()> {
        Google::connect(cx).await?.delete(Api::Iam.delete(seen.get("_link"))).await
    }
}
