//! The flags that every command takes.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::{Arc, Once};

use anyhow::Result;
use clap::Args;
use mudeck_app::report::Line;
use mudeck_app::status::find_deploy;
use mudeck_app::{Backend, sandbox};
use mudeck_basket::Inputs;
use mudeck_console::{Opening, Options};
use mudeck_engine::Access;
use mudeck_engine::Context;
use mudeck_model::DeployId;
use mudeck_model::Site;
use mudeck_model::failure::usage;
use mudeck_provider::Cloud;
use mudeck_store::{Home, LocalStore};

use super::logout::logout_warning;
use super::registry::{CATALOGUE, EMULATORS};
use super::system::RealSystem;
use super::team;
use super::worker::ProcessLauncher;

#[derive(Args, Clone)]
#[command(next_help_heading = "Everywhere")]
pub struct Globals {
    /// Use the local emulator instead of a cloud
    #[arg(long, global = true)]
    pub sandbox: bool,
    /// Where deploys are stored [default: the XDG state folder]
    #[arg(long, global = true, env = "MUDECK_HOME", value_name = "DIR", hide_env_values = true)]
    pub home: Option<PathBuf>,
    /// A team's store, as s3://BUCKET[/PREFIX], or `local` for the home folder [default:
    /// MUDECK_STORE, or the setting `store`]
    #[arg(long, global = true, value_name = "URL")]
    pub store: Option<String>,
    /// The AWS profile for resources that name no `credentials`
    #[arg(long, global = true, alias = "credentials")]
    pub profile: Option<String>,
    /// The region for a new deploy's resources that name none
    #[arg(short, long, global = true)]
    pub region: Option<String>,
    /// Your own SSH config, which outranks mudeck's
    #[arg(
        long,
        global = true,
        env = "MUDECK_SSH_CONFIG",
        value_name = "FILE",
        hide_env_values = true
    )]
    pub ssh_config: Option<PathBuf>,
    /// Print lines instead of opening the console
    #[arg(long, global = true)]
    pub plain: bool,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Refuse anything that would change the cloud
    #[arg(long, global = true)]
    pub read_only: bool,
    /// Skip the preview
    #[arg(short, long, global = true)]
    pub yes: bool,
    /// This process is a detached worker, which has no terminal.
    #[arg(skip)]
    pub is_worker: bool,
}

impl Globals {
    pub fn home(&self) -> Result<Home> {
        Home::find(self.home.as_deref(), self.sandbox)
    }

    pub async fn find(&self, deploy: &str) -> Result<DeployId> {
        find_deploy(&self.offline_backend()?, deploy).await
    }

    /// For what only reads the store or a basket. It starts no emulator.
    pub fn offline_backend(&self) -> Result<Backend> {
        let mut backend = self.local_backend()?;
        let access = &mut backend.access;
        if let Some(location) = team::chosen(self.store.as_deref(), &access.home)? {
            let home = access.home.clone().working_for(&location.to_string());
            (access.store, access.home) = (team::open(access, location)?, home);
        }
        Ok(backend)
    }

    /// The same with the home folder's own store, whichever is chosen.
    pub fn local_backend(&self) -> Result<Backend> {
        let home = self.home()?;
        let emulators = sandbox::Emulators { home: home.clone(), programs: EMULATORS.into() };
        let notify: fn(&str) = match self.is_worker {
            true => |news| tracing::info!("{news}"),
            false => super::output::notice,
        };
        let access = Access {
            store: Arc::new(LocalStore { home: home.clone() }),
            home,
            system: Arc::new(RealSystem),
            kinds: &*CATALOGUE,
            sandbox: self.sandbox.then(|| Arc::new(emulators) as _),
            profile: self.profile.clone(),
            keys: None,
            prompt: (!self.is_worker).then(|| Arc::new(super::input::Terminal) as _),
            notify,
            ssh_config: None,
        };
        let show_wait = Arc::new(move |what: Option<&str>| what.into_iter().for_each(notify));
        Ok(Backend {
            access,
            catalogue: &CATALOGUE,
            launcher: Arc::new(ProcessLauncher),
            show_wait,
        })
    }

    /// Starts the emulator, if this is the sandbox and it is not running.
    pub fn backend(&self) -> Result<Backend> {
        let mut backend = self.offline_backend()?;
        self.warn_of_aws_files();
        if self.sandbox {
            sandbox::start(&backend.access.home, &sandbox::MOTO)?;
        }
        let found = |path: &PathBuf| {
            path.canonicalize()
                .map_err(|error| usage(format!("cannot read {}: {error}", path.display())))
        };
        backend.access.ssh_config = self.ssh_config.as_ref().map(found).transpose()?;
        Ok(backend)
    }

    /// It is no error, since variables and flags may give all that is needed.
    fn warn_of_aws_files(&self) {
        static WARNED: Once = Once::new();
        WARNED.call_once(|| {
            let mistake = if self.sandbox { None } else { mudeck_aws::config_mistake() };
            let warning = |it| Line::plain(format!("warning: {it}; no profile can be used"));
            super::output::progress(mistake.map(warning));
        });
    }

    pub fn has_console(&self) -> bool {
        let is_dumb = std::env::var("TERM").is_ok_and(|terminal| terminal == "dumb");
        !self.plain
            && !self.json
            && !is_dumb
            && std::io::stdin().is_terminal()
            && std::io::stdout().is_terminal()
    }

    pub fn require_writable(&self) -> Result<()> {
        if self.read_only {
            Err(usage("this would change the deploy, and --read-only is set"))
        } else {
            Ok(())
        }
    }

    /// The inputs of a new deploy. Only `may_ask_the_machine` can touch the network.
    pub async fn inputs(&self, may_ask_the_machine: bool) -> Inputs {
        self.warn_of_aws_files();
        let profile = self.profile.as_deref();
        let region = match &self.region {
            Some(region) => Some(region.clone()),
            None if self.sandbox => Some(sandbox::REGION.to_owned()),
            None if may_ask_the_machine => mudeck_aws::CLOUD.current_region(profile).await,
            None => mudeck_aws::configured_region(profile).await,
        };
        let (region, region_given) = (region.unwrap_or_default(), self.region.is_some());
        Inputs {
            environment: "dev".into(),
            region,
            region_given,
            profile: self.profile.clone(),
            project: mudeck_google::CLOUD.current_project(self.sandbox).unwrap_or_default(),
            clouds: CATALOGUE.clouds.iter().map(|cloud| cloud.name().to_owned()).collect(),
            ..Inputs::default()
        }
    }

    /// What a later command must repeat to find the same deploy.
    pub fn flags(&self) -> String {
        let quoted = |flag, value: &str| {
            format!(" --{flag} {}", shlex::try_quote(value).unwrap_or_default())
        };
        let typed_home = self.home.as_ref().filter(|home| {
            std::env::var_os("MUDECK_HOME").is_none_or(|set| set != home.as_os_str())
        });
        let home = typed_home.map(|home| quoted("home", &home.to_string_lossy()));
        let profile = self.profile.as_ref().map(|profile| quoted("profile", profile));
        self.sandbox
            .then(|| " --sandbox".to_owned())
            .into_iter()
            .chain(home)
            .chain(self.store.as_ref().map(|store| quoted("store", store)))
            .chain(profile)
            .collect()
    }

    /// Asks now for any code that the profile needs, since the console cannot.
    async fn sign_in(&self) -> Result<()> {
        let (cloud, region) = (&mudeck_aws::CLOUD, self.inputs(false).await.region);
        let region = if region.is_empty() { cloud.fallback_region() } else { &region };
        let (session, site) =
            (self.offline_backend()?.session(), Site::new(cloud.name(), region, None));
        cloud.sign_in(&Context::query(&session, &site)).await?;
        // A team's store may have a profile of its own.
        if session.access.store.remote().is_some() {
            self.offline_backend()?.owner().await?;
        }
        Ok(())
    }

    pub async fn open_console(&self, opening: Opening) -> Result<u8> {
        self.sign_in().await?;
        let options = Options {
            backend: self.backend()?,
            logout_warning: logout_warning(),
            inputs: self.inputs(false).await,
            read_only: self.read_only,
            flags: self.flags(),
        };
        let exit = mudeck_console::open(options, opening).await?;
        super::output::result(exit.report);
        Ok(exit.exit_status)
    }
}
