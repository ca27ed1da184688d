//! Settings that are left to others until a basket first names them.

use mudeck_engine::Kind;
use mudeck_model::Expr;
use mudeck_provider::compile::Scope;

/// Whether the resource's main part has ever been given the setting that `recorded` picks out.
pub fn was_set<K: Kind, Value>(scope: &Scope, recorded: impl Fn(K) -> Option<Value>) -> bool {
    scope.recorded(&scope.address).into_iter().any(|settings| recorded(settings).is_some())
}

/// The text of one of the resource's keys. Once that key is taken out again, it is `reset`.
pub fn setting_or_reset<K: Kind>(
    scope: &Scope,
    key: &str,
    reset: &str,
    recorded: impl Fn(K) -> Option<String>,
) -> Option<Expr> {
    let written = scope.spec.get(key).as_text();
    written.or_else(|| was_set(scope, recorded).then_some(reset)).map(Expr::from)
}
