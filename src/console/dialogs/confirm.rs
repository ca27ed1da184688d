//! A yes or no before steering a run. Only `y` is yes.

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_app::report::{Line, Tone};
use mudeck_model::DeployId;
use ratatui::layout::Rect;

use super::{Dialog, Verdict};
use crate::messages::{Effect, Outbox, Steering};
use crate::paint::{Painter, hints};

pub struct Confirm {
    pub deploy: DeployId,
    pub steering: Steering,
    pub question: String,
    pub consequence: String,
}

impl Dialog for Confirm {
    fn key(&mut self, key: KeyEvent, outbox: &mut Outbox) -> Verdict {
        if key.code == KeyCode::Char('y') {
            outbox.send(Effect::Steer(self.deploy.clone(), self.steering.clone()));
        }
        Verdict::Close
    }

    fn draw(&mut self, painter: &mut Painter, screen: Rect) {
        let area = painter.popup(screen, 72, 4, &self.deploy);
        let lines = [
            Line::new(Tone::Strong, &self.question),
            Line::plain(&self.consequence),
            Line::default(),
            hints([("y", "yes"), ("any other key", "no")]),
        ];
        painter.scrolled(area, &lines, &mut 0);
    }
}
