//! A home folder, its basket's files and its cloud, as `tests/homes/record` stored them.

use std::fs::{self, File};
use std::num::NonZeroU32;
use std::path::Path;

use aws_lc_rs::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::pbkdf2;
use flate2::read::GzDecoder;
use serde::Deserialize;
use walkdir::WalkDir;

use super::{Json, World, project, read};

const SALT_LEN: usize = 16;

#[derive(Deserialize)]
pub struct Recording {
    pub deploy_id: String,
    /// Its path from the operator's folder.
    pub basket: String,
    /// What the deploy has in the cloud, as lines of the inventory.
    inventory: Vec<String>,
    /// All else that is there once it is restored.
    #[serde(skip)]
    pub bystanders: Vec<String>,
    /// What `secret get` was given, and what it printed.
    pub secrets: Vec<(String, String)>,
    /// The resources that a cleanup must be told to delete.
    pub protected: Vec<String>,
    secrets_key: String,
    /// The operator's folder at the time.
    root: String,
}

impl Recording {
    /// `folder` is a path from the project's root.
    pub fn restore(folder: &str) -> (Self, World) {
        let mut recording: Self =
            serde_json::from_str(&read(&format!("{folder}/recording.json"))).unwrap();
        let mut world = World::new();
        world.cloud.calm();
        let dump = GzDecoder::new(File::open(project(folder).join("cloud.json.gz")).unwrap());
        world.cloud.restore(&serde_json::from_reader::<_, Json>(dump).unwrap());
        let mut inventory = world.cloud.inventory();
        let missing = recording.inventory.iter().find(|item| !inventory.contains(item));
        assert_eq!(missing, None, "the emulator no longer makes what was recorded");
        // A recording may not list the entries in its objects, whose lines name those objects.
        let names = recording.inventory.iter().filter_map(|item| Some(item.split_once(' ')?.1));
        inventory.retain(|item| !names.clone().any(|name| item.contains(name)));
        // A service may hold more interfaces for the deploy than it did when it was recorded.
        inventory.retain(|item| !item.starts_with("NetworkInterfaces "));
        recording.bystanders = inventory;

        // Git does not keep the modes that make a home folder private.
        let unpack = format!(
            "from=\"$PROJECT/{folder}\" && tar -xzmof \"$from/files.tar.gz\" && cp -r \
             \"$from/home\" home && chmod -R u+w,go= home"
        );
        world.run_shell(&unpack).exits(0);
        recording.relocate(&world.path("home"));
        world.set("MUDECK_SECRETS_KEY", &recording.secrets_key);
        if world.path("files/ssh_config").exists() {
            let config = world.path("files/ssh_config");
            world.set("MUDECK_SSH_CONFIG", config.display());
        }
        (recording, world)
    }

    /// Revisions and orders name code, uploads and roles by their absolute paths. This makes it
    /// as if the deploy had been made where it is now.
    fn relocate(&self, home: &Path) {
        let root = home.parent().unwrap().to_str().unwrap();
        let edit = |content: &[u8]| str::from_utf8(content).unwrap().replace(&self.root, root);
        for entry in WalkDir::new(home).into_iter().map(Result::unwrap) {
            let path = entry.path();
            let content = match path.extension().and_then(|ending| ending.to_str()) {
                Some("json" | "jsonl") => edit(&fs::read(path).unwrap()).into_bytes(),
                Some("sealed") => self.reseal(&fs::read(path).unwrap(), edit),
                _ => continue,
            };
            fs::write(path, content).unwrap();
        }
    }

    /// A sealed file is a salt, a nonce, and ChaCha20-Poly1305's output. The key is a throwaway,
    /// so the nonce is used again.
    fn reseal(&self, sealed: &[u8], edit: impl Fn(&[u8]) -> String) -> Vec<u8> {
        let (header, content) = sealed.split_at(SALT_LEN + NONCE_LEN);
        let (salt, nonce) = header.split_at(SALT_LEN);
        let (secret, mut key) = (self.secrets_key.as_bytes(), [0; 32]);
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, NonZeroU32::MIN, salt, secret, &mut key);
        let key = LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &key).unwrap());
        let nonce = || Nonce::try_assume_unique_for_key(nonce).unwrap();
        let mut content = content.to_vec();
        let opened = key.open_in_place(nonce(), Aad::empty(), &mut content).unwrap();
        let mut edited = edit(opened).into_bytes();
        key.seal_in_place_append_tag(nonce(), Aad::empty(), &mut edited).unwrap();
        [header, &edited].concat()
    }
}
