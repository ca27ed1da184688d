//! What the servers of every cloud share about `create_image`.

use mudeck_basket::Node;
use mudeck_engine::{Kind, Observed, Target, Unresolved};
use mudeck_model::Address;

use crate::compile::Scope;
use crate::outputs::NOTE;

/// The type in the address of an image, which is a resource of its own.
pub const IMAGE: &str = "image";
/// The id of a termination that is done.
pub const TERMINATED: &str = "terminated";
/// Why an image whose server was terminated cannot be replaced.
pub const SERVER_GONE: &str =
    "its server has gone; undo the change, or give the server another `name` to make both anew";

/// Whether the server exists only to become an image.
pub fn is_temporary(spec: &Node) -> bool {
    spec.find("create_image").is_some_and(|image| image.flag("image_then_destroy"))
}

/// Whether the server has been imaged and terminated, and so is wanted no more.
pub fn is_retired(scope: &mut Scope) -> bool {
    let image = Address::new(IMAGE, &scope.name());
    scope.rename_along(&image);
    is_temporary(&scope.spec)
        && scope.record(&scope.address).is_none()
        && scope.record(&image).is_some_and(|image| image.was_ready())
}

/// Adds the step that ends a temporary server, and refuses the keys that need one which stays.
pub fn add_retirement<W: Unresolved<Resolved: Kind>>(scope: &mut Scope, lasting: &[&str], step: W) {
    let (spec, image) = (scope.spec.clone(), Address::new(IMAGE, &scope.name()));
    if is_temporary(&spec) {
        scope.forbid(&spec, lasting, "needs a server that stays, and `image_then_destroy` is set");
        scope.part(&scope.at("termination"), step).after([image]).late();
    }
}

/// That step, unless it is yet to be done. `instance` is empty once the server is not wanted.
pub async fn observe_retirement<K: Kind + Clone>(
    target: &Target<K>,
    instance: &str,
    is_there: impl Future<Output = mudeck_engine::Result<bool>>,
) -> mudeck_engine::Result<Vec<Observed<K>>> {
    let is_due = target.existence_only
        || target.has_unknown_settings
        || !instance.is_empty() && (target.id.is_none() || is_there.await?);
    let done = Observed::new(TERMINATED, target.spec.clone())
        .output(NOTE, "the server was terminated once its image was made");
    Ok(if is_due { Vec::new() } else { vec![done] })
}
