//! The command line: a file for each command.

mod adopt;
mod apply;
mod check;
mod cleanup;
mod clouds;
mod consents;
mod cost;
mod deploy;
mod doctor;
mod globals;
mod groom;
mod handover;
mod history;
mod init;
mod input;
mod kinds;
mod list;
mod logout;
mod logs;
mod lookup;
mod output;
mod outputs;
mod parameters;
mod policy;
mod power;
mod registry;
mod running;
mod sandbox;
mod schema;
mod secret;
mod show;
mod ssh;
mod status;
mod steer;
mod store;
mod system;
mod team;
mod trial;
mod watch;
mod worker;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use mudeck_app::report::Line;
use mudeck_basket::Report;
use mudeck_console::Opening;
use mudeck_model::DeployId;
use mudeck_model::failure::{DONE, FAILED, USAGE, Usage};

use globals::Globals;

#[derive(Parser)]
#[command(
    name = "mudeck",
    version,
    about = "Deploy a cloud stack from one YAML basket, watch it live, groom it, clean it up",
    after_help = "With no command, mudeck opens the console on all deploys.\nExit status: 0 done; \
                  1 the run failed or something remains; 2 bad usage or a bad basket; 3 \
                  --exit-code found changes or trouble.",
    max_term_width = 110
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Subcommand)]
enum Command {
    /// Find every mistake in a basket, with no network
    Check(check::Check),
    /// Show what `apply` would do, and perhaps save that plan
    Plan(apply::Plan),
    /// Deploy a basket or groom its deploy, or carry out a saved plan
    Apply(apply::Apply),
    /// Plan a new deploy, ask, run it and watch it
    Deploy(deploy::Deploy),
    /// Make the cloud match a deploy's basket again
    Groom(groom::Groom),
    /// Tear a deploy down
    Cleanup(cleanup::Cleanup),
    /// Attach to a run, and exit with its status
    Watch(watch::Watch),
    /// Stop a run between calls, to resume it later
    Pause(steer::Stop),
    /// Stop a run between calls; what it has made stays
    Cancel(steer::Stop),
    /// Go on with a paused or interrupted run, with your present credentials
    Resume(steer::Resume),
    /// Try what failed again
    Retry(steer::Retry),
    /// List the deploys
    List(list::List),
    /// Show one deploy's tree and summary
    Status(status::Show),
    /// Show what a basket or a deploy costs in a month
    Cost(cost::Cost),
    /// Print a deploy's outputs, or one bare value
    Output(outputs::Outputs),
    /// List a deploy's runs: who changed what, and when
    History(history::History),
    /// Print a deploy's stored basket, or how two revisions differ
    Show(show::ShowBasket),
    /// Print a deploy's log events
    Logs(logs::Logs),
    /// Open a shell on a server, or run a command there
    Ssh(ssh::Ssh),
    /// Print an SSH config with an entry for each server
    SshConfig(ssh::SshConfig),
    /// Reach something private through a local port
    Tunnel(ssh::Tunnel),
    /// Stop, start or reboot servers
    Power(power::Switch),
    /// Read and store secrets
    #[command(subcommand)]
    Secret(secret::Secret),
    /// Write a basket from resources that exist
    Adopt(adopt::Adopt),
    /// Write a deploy to an encrypted file, and give it up here
    Export(handover::Export),
    /// Take over a deploy that was exported
    Import(handover::Import),
    /// Share deploys with a team, in an S3 bucket
    #[command(subcommand)]
    Store(store::Store),
    /// Look a Hiera key up in stacks, deploys and YAML files; exit 1 if nothing has it
    Lookup(lookup::Lookup),
    /// Print the IAM policy that a basket's deploy, groom and cleanup need
    Policy(check::Check),
    /// Write a commented starter basket
    Init(init::Init),
    /// Check credentials, region, home folder, store, terminal and tools
    Doctor,
    /// Try each type in your own account, cheapest first, and write a report
    Trial(trial::Trial),
    /// Manage the local emulator
    #[command(subcommand)]
    Sandbox(sandbox::Sandbox),
    /// Print the basket's JSON Schema
    Schema(schema::Schema),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    #[command(name = "internal-manual", hide = true)]
    Manual { folder: std::path::PathBuf },
    #[command(name = "internal-kinds", hide = true)]
    Kinds,
    #[command(name = worker::COMMAND, hide = true)]
    Worker { deploy: String, run: u32 },
}

/// Returns the exit status.
pub async fn main() -> u8 {
    let Arguments { command, mut globals } = Arguments::parse();
    globals.is_worker = matches!(command, Some(Command::Worker { .. }));
    let ended = Box::pin(dispatch(command, &globals)).await;
    team::close().await;
    ended.unwrap_or_else(|error| {
        match error.downcast_ref::<Report>() {
            Some(report) => output::progress_text(&report.to_string()),
            None => output::progress([Line::plain(format!("error: {error:#}"))]),
        }
        if error.is::<Usage>() || error.is::<Report>() { USAGE } else { FAILED }
    })
}

async fn dispatch(command: Option<Command>, globals: &Globals) -> Result<u8> {
    match command {
        None if globals.has_console() => globals.open_console(Opening::All).await,
        None => list::List::default().run(globals).await,
        Some(Command::List(list)) => list.run(globals).await,
        Some(Command::Adopt(adopt)) => Box::pin(adopt.run(globals)).await,
        Some(Command::Export(export)) => export.run(globals).await,
        Some(Command::Import(import)) => import.run(globals).await,
        Some(Command::Store(store)) => Box::pin(store.run(globals)).await,
        Some(Command::Check(check)) => check.run(globals).await,
        Some(Command::Plan(plan)) => plan.run(globals).await,
        Some(Command::Apply(apply)) => apply.run(globals).await,
        Some(Command::Output(outputs)) => outputs.run(globals).await,
        Some(Command::History(history)) => history.run(globals).await,
        Some(Command::Show(show)) => show.run(globals).await,
        Some(Command::Deploy(deploy)) => deploy.run(globals).await,
        Some(Command::Groom(groom)) => groom.run(globals).await,
        Some(Command::Cleanup(cleanup)) => cleanup.run(globals).await,
        Some(Command::Watch(watch)) => watch.run(globals).await,
        Some(Command::Pause(stop)) => stop.pause(globals).await,
        Some(Command::Cancel(stop)) => stop.cancel(globals).await,
        Some(Command::Resume(resume)) => resume.run(globals).await,
        Some(Command::Retry(retry)) => retry.run(globals).await,
        Some(Command::Status(show)) => show.run(globals).await,
        Some(Command::Cost(cost)) => cost.run(globals).await,
        Some(Command::Logs(logs)) => logs.run(globals).await,
        Some(Command::Ssh(ssh)) => ssh.run(globals).await,
        Some(Command::SshConfig(config)) => config.run(globals).await,
        Some(Command::Tunnel(tunnel)) => tunnel.run(globals).await,
        Some(Command::Power(switch)) => switch.run(globals).await,
        Some(Command::Secret(secret)) => secret.run(globals).await,
        Some(Command::Lookup(lookup)) => lookup.run(globals).await,
        Some(Command::Policy(basket)) => policy::run(basket, globals).await,
        Some(Command::Init(init)) => init.run(),
        Some(Command::Doctor) => doctor::run(globals).await,
        Some(Command::Manual { folder }) => {
            Ok(clap_mangen::generate_to(Arguments::command(), folder).map(|()| DONE)?)
        }
        Some(Command::Kinds) => {
            kinds::print();
            Ok(DONE)
        }
        Some(Command::Trial(trial)) => trial.run(globals).await,
        Some(Command::Sandbox(sandbox)) => sandbox.run(globals),
        Some(Command::Schema(schema)) => schema.run(),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "mudeck", &mut script);
            output::result_text(&String::from_utf8_lossy(&script));
            Ok(DONE)
        }
        Some(Command::Worker { deploy, run }) => {
            worker::detached_main(globals.backend()?, DeployId::from_stored(&deploy), run)
                .await
                .map(|()| DONE)
        }
    }
}
