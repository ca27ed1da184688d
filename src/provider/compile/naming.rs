//! The names of cloud objects: Mu's pattern, within each service's limits.

use mudeck_model::{Deploy, Name};
use sha2::{Digest, Sha256};

use super::scope::Scope;

#[derive(Clone, Copy)]
pub struct Naming {
    pub limit: usize,
    /// What the service allows besides letters, digits and `-`.
    pub punctuation: &'static str,
    pub suffix: &'static str,
    pub lowercase: bool,
    /// With `scrub_mu_isms`, a lower-case name is used as written. Otherwise it begins with the
    /// app and the environment.
    pub bare_as_written: bool,
    /// Always ends in a mark of its own, as a name that had to be shortened does.
    pub unique: bool,
}

impl Naming {
    pub const fn within(limit: usize, punctuation: &'static str) -> Self {
        Self {
            limit,
            punctuation,
            suffix: "",
            lowercase: false,
            bare_as_written: false,
            unique: false,
        }
    }

    fn spell(&self, text: &str) -> String {
        let allowed = |letter: char| {
            if letter.is_ascii_alphanumeric() || self.punctuation.contains(letter) {
                letter
            } else {
                '-'
            }
        };
        let spelt: String = text.chars().map(allowed).collect();
        if self.lowercase { spelt.to_lowercase() } else { spelt }
    }

    fn generate(&self, deploy: &Deploy, name: &str, salt: u32) -> String {
        let room = self.limit - self.suffix.len();
        let spell = |text: String| self.spell(&text.to_uppercase());
        let full = spell(format!("{}-{name}", deploy.id));
        let digest = Sha256::digest(format!("{} {name} {salt}", deploy.id));
        let letter = |byte: u8| char::from_digit(u32::from(byte) % 36, 36).unwrap_or('0');
        let mark = spell(format!("-{}{}{}", letter(digest[0]), letter(digest[1]), digest[2] % 10));
        // A lower-case name is a host name too, and must begin with a letter.
        let fits = |stem: &String, room| {
            stem.len() <= room && (!self.lowercase || stem.starts_with(char::is_alphabetic))
        };
        if !self.unique && salt == 0 && fits(&full, room) {
            return full;
        }
        let Deploy { appname, environment, .. } = deploy;
        let seed = deploy.seed();
        let shorter = [
            full,
            spell(format!("{appname}-{environment}-{seed}-{name}")),
            spell(format!("{appname}-{seed}-{name}")),
        ];
        let stem =
            shorter.into_iter().find(|stem| fits(stem, room - mark.len())).unwrap_or_else(|| {
                let cut: String =
                    spell(format!("{name}-{appname}")).chars().take(room - 7).collect();
                spell(format!("{}-{seed}", cut.trim_end_matches('-')))
            });
        stem + &mark
    }
}

impl Scope<'_, '_> {
    /// The cloud name for this resource's main part.
    pub fn cloud_name(&mut self, naming: Naming) -> Name {
        self.cloud_name_for(&self.lasting_name(), naming)
    }

    pub fn cloud_name_for(&mut self, name: &str, naming: Naming) -> Name {
        let (deploy, bare) = (self.deploy(), self.spec.flag("scrub_mu_isms"));
        let (singular, site) =
            (self.pass.resources[&self.address].entry.definition.singular, self.site.clone());
        let claimant = format!("{} {name}", self.address);
        let claim = |scope: &mut Self, stem: &str| {
            let holder = scope
                .pass
                .names
                .entry((singular.to_owned(), site.clone(), stem.to_uppercase()))
                .or_insert_with(|| claimant.clone());
            *holder == claimant
        };
        let adopted = self.pass.adopted_name(&self.address).filter(|_| name == self.lasting_name());
        let adopted = adopted.map(|whole| whole.strip_suffix(naming.suffix).unwrap_or(whole));
        let adopted = adopted.filter(|stem| stem.len() + naming.suffix.len() <= naming.limit);
        let stem = if let Some(stem) = adopted.map(str::to_owned) {
            claim(self, &stem);
            stem
        } else if bare {
            let whole = if naming.lowercase && !naming.bare_as_written {
                format!("{}-{}{name}", deploy.appname, deploy.environment)
            } else {
                name.to_owned()
            };
            let stem = naming.spell(whole.strip_suffix(naming.suffix).unwrap_or(&whole));
            let written = self.spec.get("name").clone();
            if stem.len() + naming.suffix.len() > naming.limit {
                self.error(
                    &written,
                    format!(
                        "the name `{stem}` is longer than the {} characters allowed",
                        naming.limit
                    ),
                );
            } else if !claim(self, &stem) {
                self.error(
                    &written,
                    format!("another {singular} would also be called `{stem}` in the cloud"),
                );
            }
            stem
        } else {
            let fresh = |scope: &mut Self| {
                (0..)
                    .map(|salt| naming.generate(deploy, name, salt))
                    .find(|stem| claim(scope, stem))
            };
            let fits = |stem: &String| stem.len() + naming.suffix.len() <= naming.limit;
            let stem = self.choose(&format!("name of {name}"), fits, fresh).unwrap_or_default();
            self.pass.names.insert((singular.to_owned(), site, stem.to_uppercase()), claimant);
            stem
        };
        Name { stem, suffix: naming.suffix.to_owned(), limit: naming.limit, bare }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn deploy(appname: &str) -> Deploy {
        Deploy {
            id: mudeck_model::DeployId::from_stored(
                &format!("{appname}-dev-2031040915-QK").to_uppercase(),
            ),
            appname: appname.into(),
            environment: "dev".into(),
            ..Deploy::default()
        }
    }

    #[test]
    fn a_name_that_fits_is_the_deploy_id_and_the_name() {
        assert_eq!(
            Naming::within(255, "").generate(&deploy("shop"), "web", 0),
            "SHOP-DEV-2031040915-QK-WEB"
        );
    }

    #[test]
    fn names_and_their_replacements_keep_to_limits_and_characters() {
        let mut random = StdRng::seed_from_u64(7);
        for _ in 0..3000 {
            let mut word = |first: &str, most| {
                let length = random.random_range(0..most);
                first.to_owned()
                    + &(0..length)
                        .map(|_| char::from(*b"abXY09_.-".choose(&mut random).unwrap()))
                        .collect::<String>()
            };
            let (deploy, name) = (deploy(&word("9", 40)), word("n", 100));
            let lowercase = random.random();
            let naming = Naming {
                lowercase,
                unique: random.random(),
                suffix: ["", ".fifo"][random.random_range(0..2)],
                ..Naming::within(random.random_range(28..100), "")
            };
            let stem = naming.generate(&deploy, &name, random.random_range(0..2));
            let name =
                Name { stem, suffix: naming.suffix.into(), limit: naming.limit, bare: false };
            for whole in [name.first(), name.beside(&mudeck_model::Token::from_stored("ab12cd"))] {
                assert!(whole.len() <= naming.limit, "{whole} is over {}", naming.limit);
                let stem = whole.strip_suffix(naming.suffix).unwrap();
                assert!(
                    stem.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-'),
                    "{whole}"
                );
                assert!(
                    !lowercase
                        || stem.starts_with(char::is_alphabetic) && stem == stem.to_lowercase(),
                    "{whole}"
                );
            }
        }
    }
}
