//! A yes or no before steering a run. Only `y` is yes.

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_app::report::{Line, Tone};
use mudeck_model::DeployId;
use ratatui::layout::Rect;

use super::{Dialog, Verdict};
use crate::messages::{Effect, Outbox, Steering};
use crate::paint::{Painter, hints, room_in_popup, wrap_all};

const WIDTH: u16 = 60;

pub struct Confirm {
    pub deploy: DeployId,
    pub steering: Steering,
    pub question: String,
    pub consequence: String,
}

impl Dialog for Confirm {
    fn key(&mut self, key: KeyEvent, outbox: &mut Outbox) -> Verdict {
        match key.code {
            KeyCode::Char('y') => {
                outbox.send(Effect::Steer(self.deploy.clone(), self.steering.clone()))
            }
            KeyCode::Char('n' | 'q') | KeyCode::Esc | KeyCode::Enter => {}
            _ => return Verdict::Stay,
        }
        Verdict::Close
    }

    fn draw(&mut self, painter: &mut Painter, screen: Rect) {
        let lines = [
            Line::new(Tone::Strong, &self.deploy),
            Line::plain(&self.consequence),
            Line::default(),
            hints([("y", "yes"), ("n", "no")]),
        ];
        let lines = wrap_all(&lines, room_in_popup(screen, WIDTH));
        let area = painter.popup(screen, WIDTH, lines.len(), &self.question);
        painter.rows(area, &lines, &mut 0);
    }
}
