use anyhow::Result;
use clap::Args;

use super::globals::Globals;
use super::running::{RunMode, Preview};
use mudeck_model::Power;
use mudeck_app::queries::{PowerRequest, Request};

#[derive(Args)]
pub struct Switch {
    /// A deploy id, or the start of one
    deploy: String,
    power: Power,
    #[arg(required = true)]
    servers: Vec<String>,
    #[command(flatten)]
    run_mode: RunMode,
}

impl Switch {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let request = PowerRequest {
            id: globals.find(&self.deploy)?.id,
            servers: self.servers,
            power: self.power,
        };
        self.run_mode
            .plan_and_run(
                globals,
                Request::Power(request),
                Preview { only: false, exit_code: false },
            )
            .await
    }
}
