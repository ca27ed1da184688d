use anyhow::Result;
use clap::Args;
use mudeck_app::queries::{PlanRequest, PowerRequest};
use mudeck_model::Power;

use super::globals::Globals;
use super::running::{Preview, RunMode};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Verb {
    Stop,
    Start,
    Reboot,
}

#[derive(Args)]
pub struct Switch {
    /// A deploy id, or the start of one
    deploy: String,
    power: Verb,
    #[arg(required = true)]
    servers: Vec<String>,
    #[command(flatten)]
    run_mode: RunMode,
}

impl Switch {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let power = match self.power {
            Verb::Stop => Power::Stop,
            Verb::Start => Power::Start,
            Verb::Reboot => Power::Reboot,
        };
        let request =
            PowerRequest { id: globals.find(&self.deploy).await?, resources: self.servers, power };
        self.run_mode
            .plan_and_run(
                globals,
                PlanRequest::Power(request),
                Preview { only: false, exit_code: false },
            )
            .await
    }
}
