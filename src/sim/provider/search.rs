//! How the simulated types are found by their tags, and adopted.

use async_trait::async_trait;
use mudeck_engine::{Connect, Context, KindInfo, Result};
use mudeck_provider::adoption::{Adopter, Candidate, Object, Purpose, Writer};
use serde_json::{Value as Json, json};

use super::client::Client;
use super::network::Rule;

/// Lists these kinds. The first is that of a whole resource.
pub struct Search(pub &'static [&'static KindInfo]);

#[async_trait]
impl Adopter for Search {
    fn is_global(&self) -> bool {
        self.0[0].is_global
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let (client, mut candidates) = (Client::connect(cx).await?, Vec::new());
        for kind in self.0 {
            for object in client.list(kind.noun).await?.iter() {
                let name = if kind.ownership == mudeck_engine::Ownership::Named {
                    &*object.id
                } else {
                    ""
                };
                candidates.push(Candidate {
                    id: Some(object.id.clone()),
                    tags: Some(object.tags.clone()),
                    is_resource: kind.name == self.0[0].name,
                    ..Candidate::part(kind, name)
                });
            }
        }
        Ok(candidates)
    }

    async fn inside(
        &self,
        cx: &Context,
        object: &mut Object,
        _: Purpose,
    ) -> Result<Vec<Candidate>> {
        if object.kind.noun != "network" {
            return Ok(Vec::new());
        }
        let rules = Client::connect(cx)
            .await?
            .find::<Rule>(|it| it.settings["network"] == object.id())
            .await?;
        Ok(rules.into_iter().map(|rule| Candidate::entry(rule.spec)).collect())
    }

    /// Only networks are adopted.
    fn basket_keys(&self, _: &mut Writer, object: &Object) -> Json {
        json!({"block": object["block"]})
    }
}
