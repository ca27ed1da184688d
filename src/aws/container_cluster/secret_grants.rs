//! What an execution role needs in order to give containers their secrets.

use std::collections::BTreeSet;

use crate::role::{self, Grants};
use crate::support::arn;
use crate::support::declaring::*;

/// A secret's ARN has so many fields. A key, a stage and a version may follow them.
const FIELDS_OF_A_SECRET: usize = 7;

const READ_SECRET: &str = "secretsmanager:GetSecretValue";

#[derive(Default)]
pub struct Needs {
    /// The parts that are the service's own secrets.
    pub own: Vec<Address>,
    /// What their names begin with.
    pub own_prefix: String,
    /// The ARNs of the others that are read.
    secrets: BTreeSet<Expr>,
    parameters: BTreeSet<Expr>,
}

impl Needs {
    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.secrets.is_empty() && self.parameters.is_empty()
    }

    /// `source` is a `value_from`.
    pub fn add_written(&mut self, scope: &mut Scope, source: &str) {
        let whole_reference = source.starts_with("{{").then(|| source.split_inclusive("}}").next());
        match (arn::service(source), whole_reference.flatten()) {
            // What it is an ARN of is not known yet.
            (_, Some(reference)) => {
                self.secrets.insert(reference.into());
                self.parameters.insert(reference.into());
            }
            (Some("secretsmanager"), _) => {
                let arn = Vec::from_iter(source.split(':').take(FIELDS_OF_A_SECRET)).join(":");
                // It may have been written without the six characters that AWS adds.
                self.secrets.extend([format!("{arn}-??????").into(), arn.into()]);
            }
            (Some(_), _) => drop(self.parameters.insert(source.into())),
            (None, _) => {
                let resource = format!("parameter/{}", source.trim_start_matches('/'));
                self.parameters.insert(arn::here(scope, "ssm", &resource).into());
            }
        }
    }

    /// `owner` tells this service's policies from those of others that have the same role.
    pub fn grant(&self, scope: &mut Scope, role: &Address, owner: &str) {
        // A policy changes before the release does. After a rollback, ECS must still be able to
        // start a task with a secret that has been dropped, so this grant stays once it is made.
        let recorded: Vec<Grants> = scope.recorded(&role::grants_of(role));
        let had_own =
            recorded.iter().any(|it| it.inline.contains_key(&format!("{owner}-own-secrets")));
        let mut own = BTreeSet::new();
        if had_own || !self.own.is_empty() {
            own.insert(
                arn::here(scope, "secretsmanager", &format!("secret:{}*", self.own_prefix)).into(),
            );
        }
        for (noun, action, arns) in [
            ("own-secrets", READ_SECRET, &own),
            ("secrets", READ_SECRET, &self.secrets),
            ("parameters", "ssm:GetParameters", &self.parameters),
        ] {
            if !arns.is_empty() {
                let statement = json!({"Effect": "Allow", "Action": action, "Resource": arns});
                role::grant(scope, role, &format!("{owner}-{noun}"), statement);
            }
        }
    }
}
