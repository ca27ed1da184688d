//! A pane of one log from the cloud, or of several merged.

use std::sync::Arc;
use std::time::Duration;

use mudeck_app::queries::logs::{LogEvent, Source, Wanted};
use mudeck_app::report::{Line, Tone, log};
use mudeck_model::Address;
use mudeck_model::clock::{Time, minutes};
use ratatui::layout::Rect;

use super::log_buffer::{Entry, LogBuffer};
use super::log_view::LogView;
use super::vitals::View;
use crate::looks::Action;
use crate::messages::{Answer, Earlier, Effect, LogSet, Outbox, Ticket};
use crate::paint::Painter;

const LONGEST_LINE: usize = 8192;
pub const AT_FIRST: Duration = minutes(10);

pub struct LogPane {
    pub logs: Arc<LogSet>,
    /// None once newer lines have made room for older ones, until it follows again.
    following: Option<Ticket>,
    looking_back: Option<Ticket>,
    /// It has asked for every line from this time on, in milliseconds since the epoch.
    start: i64,
    pub buffer: LogBuffer,
    pub view: LogView,
    notice: Option<Line>,
}

fn when(milliseconds: i64) -> String {
    Entry::at(milliseconds, Line::default()).time("%m-%d %H:%M")
}

impl LogPane {
    pub fn open(logs: LogSet, now: Time, outbox: &mut Outbox) -> Self {
        let (following, looking_back, start, buffer, view, notice) = Default::default();
        let mut pane =
            Self { logs: Arc::new(logs), following, looking_back, start, buffer, view, notice };
        pane.read_from(Wanted::ago(now, AT_FIRST), outbox);
        pane
    }

    pub fn name(&self) -> String {
        match &self.logs.sources[..] {
            [first, rest @ ..] if rest.iter().all(|it| it.resource == first.resource) => {
                first.resource.to_string()
            }
            [first, second] => format!("{} + {}", first.resource.name(), second.resource.name()),
            all => format!("{} logs", all.len()),
        }
    }

    pub fn shows(&self, sources: &[Source]) -> bool {
        let is_same = |(own, other): (&Source, &Source)| own.is_same_log(other);
        self.logs.sources.len() == sources.len()
            && self.logs.sources.iter().zip(sources).all(is_same)
    }

    pub fn read_from(&mut self, start: i64, outbox: &mut Outbox) {
        self.stop(outbox);
        (self.start, self.buffer, self.notice) = (start, LogBuffer::default(), None);
        self.view.stop_at(None);
        self.following =
            Some(outbox.ask(|ticket| Effect::FollowLog(ticket, self.logs.clone(), start)));
    }

    pub fn stop(&mut self, outbox: &mut Outbox) {
        let tickets = [self.following.take(), self.looking_back.take()];
        tickets.into_iter().flatten().for_each(|ticket| outbox.send(Effect::Stop(ticket)));
    }

    /// A pane that has gone back too far to keep the present comes back to it.
    pub fn catch_up(&mut self, now: Time, outbox: &mut Outbox) {
        if self.following.is_none() && self.looking_back.is_none() && self.view.is_following() {
            self.read_from(Wanted::ago(now, AT_FIRST), outbox);
        }
    }

    pub fn look_back(&mut self, outbox: &mut Outbox) {
        if self.looking_back.is_some() {
            return;
        }
        let times = self.buffer.entries.front().zip(self.buffer.entries.back());
        let (mut end, mut length) = (self.start, AT_FIRST.as_millis() as i64);
        if let Some((oldest, newest)) =
            times.map(|(first, last)| (first.position.0, last.position.0))
        {
            // The busier the log, the shorter the time that is worth reading.
            length = length.min((newest - oldest).max(1000));
            if self.buffer.dropped > 0 {
                end = oldest + 1;
                self.stop(outbox);
            }
        }
        let logs = self.logs.clone();
        self.looking_back =
            Some(outbox.ask(|ticket| Effect::LookBack(ticket, logs, end - length..end)));
        self.notice = Some(Line::new(Tone::Busy, format!("Reading before {}...", when(end))));
    }

    pub fn awaits(&self, ticket: Ticket) -> bool {
        [self.following, self.looking_back].contains(&Some(ticket))
    }

    pub fn take(&mut self, answer: Answer<Vec<(Address, LogEvent)>>) {
        if self.looking_back.is_none() {
            self.notice = answer.as_ref().err().and_then(|lines| lines.first().cloned());
        }
        for (resource, event) in answer.unwrap_or_default() {
            entries(&self.logs, &resource, &event).into_iter().for_each(|it| self.buffer.push(it));
        }
    }

    pub fn take_earlier(&mut self, answer: Answer<Earlier>, outbox: &mut Outbox) {
        self.looking_back.take().into_iter().for_each(|ticket| outbox.send(Effect::Stop(ticket)));
        let Earlier { events, covered } = match answer {
            Ok(earlier) => earlier,
            Err(lines) => return self.notice = lines.into_iter().next(),
        };
        if self.following.is_some() && self.buffer.dropped > 0 {
            // Lines were let go meanwhile, which would leave a gap.
            return self.look_back(outbox);
        }
        let nothing = format!("Nothing more as far back as {}.", when(covered.start));
        self.notice = events.is_empty().then(|| Line::new(Tone::Muted, nothing));
        self.start = covered.start;
        let older =
            events.iter().flat_map(|(resource, event)| entries(&self.logs, resource, event));
        if self.buffer.prepend(older, covered.end) {
            self.stop(outbox);
        }
        if !events.is_empty() || self.following.is_none() {
            self.view.stop_at(Some((covered.end, 0)));
        }
    }

    pub fn draw(&mut self, painter: &mut Painter, area: Rect, view: View) {
        let waiting = self.buffer.entries.is_empty().then(|| {
            let key = view.looks.keymap.way_to(Action::Earlier).unwrap_or_default();
            let since = Entry::at(self.start, Line::default()).time("%H:%M:%S");
            Line::new(Tone::Muted, format!("Nothing since {since}. {key} reads further back."))
        });
        let notice = self.notice.as_ref().or(waiting.as_ref());
        let lines = Rect { height: area.height.saturating_sub(notice.is_some().into()), ..area };
        let filled = self.view.draw(painter, lines, &self.buffer, view.now);
        notice.into_iter().for_each(|notice| painter.line(area, filled, notice));
    }
}

/// One for each line of the event.
fn entries(logs: &LogSet, resource: &Address, event: &LogEvent) -> Vec<Entry> {
    let stream = match logs.sources.len() {
        1 => event.stream.clone(),
        _ => format!("{} {}", resource.name(), event.stream),
    };
    let message = event.message.trim_end();
    let (kept, cut) = message.split_at(message.floor_char_boundary(LONGEST_LINE));
    let tone = log::tone(kept);
    let lines = kept.split('\n').map(|text| Line::new(tone, text.trim_end_matches('\r')));
    let rest = (!cut.is_empty()).then(|| {
        Line::new(Tone::Muted, format!("({} more bytes; `mudeck logs` prints it whole)", cut.len()))
    });
    let entry = |(index, line)| Entry {
        origin: stream.as_str().into(),
        is_continued: index > 0,
        ..Entry::at(event.at, line)
    };
    lines.chain(rest).enumerate().map(entry).collect()
}
