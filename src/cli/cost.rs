use anyhow::Result;
use clap::Args;
use mudeck_app::cost::Prices;
use mudeck_app::queries::cost::Unpriced;
use mudeck_app::report::{Line, cost};
use mudeck_model::DeployId;
use mudeck_model::failure::{DONE, usage};

use super::check::Check;
use super::globals::Globals;
use super::output;

#[derive(Args)]
#[command(mut_arg("basket", |it| {
    it.value_name("BASKET_OR_DEPLOY").help("A basket's file, or a deploy id or the start of one")
}))]
pub struct Cost {
    #[command(flatten)]
    subject: Check,
    /// Read every price again, however lately it was read
    #[arg(long)]
    refresh: bool,
}

impl Cost {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let unpriced = match self.deploy(globals).await? {
            Some(id) => Unpriced::of_deploy(&globals.backend()?, &id, None).await?,
            None => {
                let (files, inputs) = self.subject.open_to_deploy(globals).await?;
                let (unpriced, warnings) =
                    Unpriced::of_basket(&globals.backend()?, files, inputs).await?;
                output::progress_text(&warnings.to_string());
                unpriced
            }
        };
        let backend = globals.backend()?;
        let mut prices =
            if self.refresh { Prices::default() } else { Prices::load(&backend).await };
        let bill = unpriced.bill(&backend, &mut prices).await;
        let warning = |cause| Line::plain(format!("warning: some prices were not read: {cause}"));
        output::progress(prices.trouble.map(warning));
        if globals.json {
            output::json(&cost::bill_json(&bill));
        } else {
            output::result(cost::bill(&bill, globals.sandbox));
        }
        Ok(DONE)
    }

    /// None if the word is a file, or could only be one.
    async fn deploy(&self, globals: &Globals) -> Result<Option<DeployId>> {
        let Check { basket: path, parameters, environment, cloud } = &self.subject;
        let word = path.to_string_lossy();
        if path.exists() && !path.is_dir() || word.contains(['.', '/']) {
            return Ok(None);
        }
        let id = globals.find(&word).await?;
        if parameters.are_given() || environment.is_some() || cloud.is_some() {
            return Err(usage(format!(
                "{id} is priced as it stands; parameters, -e and --cloud are for a basket"
            )));
        }
        Ok(Some(id))
    }
}
