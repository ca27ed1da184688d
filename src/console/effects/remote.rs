//! Reaches a deploy's servers and secrets.

use anyhow::Result;
use mudeck_app::Backend;
use mudeck_app::queries::reach::Reach;
use mudeck_app::report::{Line, Tone};
use mudeck_model::DeployId;
use mudeck_provider::remote::{Transcript, show_secret};
use tokio::sync::mpsc::Sender;

use super::answer;
use crate::messages::{Message, Remote};

const MOST_LINES: usize = 2000;

pub async fn execute(
    backend: &Backend,
    id: &DeployId,
    remote: Remote,
    messages: Sender<Message>,
) -> Message {
    let reach = Reach::of(backend, id);
    match remote {
        Remote::Shell(server) => {
            let shell = async { reach.await?.shell(&server, &[]).await };
            Message::ShellReady(answer(shell.await.map(Box::new)))
        }
        Remote::Run(servers, command) => match reach.await {
            Ok(reach) => {
                Message::Shown("Output".into(), by_host(reach.run(&servers, &command).await))
            }
            Err(error) => Message::Said(answer(Err(error))),
        },
        Remote::Tunnel(ticket, request) => {
            let serve = async {
                let mut tunnel = reach.await?.tunnel(&request).await?;
                let way_in = tunnel.command.clone().unwrap_or(tunnel.url.clone());
                messages.send(Message::Tunnelled(ticket, Ok(way_in))).await.ok();
                Err(tunnel.lost().await)
            };
            Message::Tunnelled(ticket, answer(serve.await))
        }
        Remote::Secret(Some(item)) => {
            let secret = show_secret(&backend.stored(id).secrets(), &item, None).await;
            Message::SecretRead(item, answer(secret))
        }
        Remote::Secret(None) => match answer(backend.stored(id).secrets().items().await) {
            Ok(names) => {
                let hint = Line::new(Tone::Muted, ":secret NAME copies one.");
                Message::Shown(
                    "Secrets".into(),
                    names.into_iter().map(Line::plain).chain([hint]).collect(),
                )
            }
            Err(lines) => Message::Said(Err(lines)),
        },
    }
}

fn by_host(answers: Vec<(String, Result<Transcript>)>) -> Vec<Line> {
    let mut lines = Vec::new();
    for (server, said) in answers {
        let heading = Line::new(Tone::Strong, format!("{server}  "));
        match said {
            Ok(Transcript { status, output, errors }) => {
                lines.push(heading.and(
                    if status == 0 { Tone::Good } else { Tone::Bad },
                    format!("exit {status}"),
                ));
                let mut own = output
                    .lines()
                    .map(|line| (Tone::Text, line))
                    .chain(errors.lines().map(|line| (Tone::Warning, line)));
                lines.extend(
                    own.by_ref()
                        .take(MOST_LINES)
                        .map(|(tone, line)| Line::new(tone, format!("  {line}"))),
                );
                lines.extend(
                    Some(own.count())
                        .filter(|more| *more > 0)
                        .map(|more| Line::new(Tone::Muted, format!("  ({more} more lines)"))),
                );
            }
            Err(error) => lines.push(heading.and(Tone::Bad, format!("{error:#}"))),
        }
    }
    lines
}
