//! Adopts service accounts, with their roles in the project.

use super::account::{self, Account};
use crate::support::iam;
use crate::support::outputs::EMAIL;
use crate::support::prelude::*;

pub struct Accounts;

#[async_trait]
impl Adopter for Accounts {
    fn group(&self) -> Group {
        Group::People
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let all = account::all(&Google::connect(cx).await?).await?;
        // The default accounts of Compute Engine and App Engine are at other domains, and are
        // Google's to make.
        let own = all
            .iter()
            .filter(|account| account.text("email").ends_with(".iam.gserviceaccount.com"));
        Ok(own
            .map(|account| Candidate::resource(Account::INFO, account::name_of(account)))
            .collect())
    }

    async fn inside(&self, cx: &Context, user: &mut Object, _: Purpose) -> Result<Vec<Candidate>> {
        if !user.is(Account::INFO) {
            return Ok(Vec::new());
        }
        let (google, own) =
            (Google::connect(cx).await?, format!("serviceAccount:{}", user.seen.get(EMAIL)));
        iam::candidates(&google, &google.project(), |member| member == own).await
    }

    fn basket_keys(&self, writer: &mut Writer, user: &Object) -> Json {
        let bindings = iam::adopted_bindings(writer, user);
        let roles = bindings.iter().map(|binding| json!({"role": {"id": binding.role}}));
        json!({"roles": roles.collect::<Json>()})
    }
}

/// The `service_account` of an adopted object.
pub fn adopted_account(writer: &Writer, email: &str, from: &Object) -> Json {
    if email.is_empty() { Json::Null } else { writer.reference(Account::INFO.name, email, from) }
}
