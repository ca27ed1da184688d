//! A plan to read and approve. One that deletes anything takes a word, typed by hand.

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_app::queries::{PlanRequest, Proposal};
use mudeck_app::report::{Line, Tone, cost, plan};
use mudeck_model::{Order, Plan};
use ratatui::layout::Rect;

use super::plan_list::PlanList;
use super::{
    Dialog, Notice, Verdict, plan_blocks, plan_switches, plan_words, scroll_by, split_bottom,
};
use crate::flags::Reader;
use crate::input::{Input, is_control};
use crate::messages::{Answer, Effect, Message, Outbox, Ticket};
use crate::paint::{Painter, hint_rows, room_in_popup, wrap, wrap_all};

const WIDTH: u16 = 124;

pub struct Preview {
    request: PlanRequest,
    is_sandbox: bool,
    /// It is a groom of what has drifted.
    pub is_repair: bool,
    /// Set while a plan is being made: the one on show is then out of date, and cannot be
    /// approved.
    awaited: Option<Ticket>,
    /// Set while the prices that the plan did not wait for are being read.
    awaited_prices: Option<Ticket>,
    proposal: Option<Proposal>,
    /// Why there is no plan, and how far that is scrolled.
    error: (Vec<Line>, usize),
    /// Its refusals if it has any, and otherwise its warnings.
    warnings: Vec<Line>,
    list: PlanList,
    /// The most rows that the list has had, so that the dialog does not shrink as it is searched.
    most_rows: usize,
    with_settings: bool,
    /// Set while a search is being typed.
    searching: Option<Input>,
    typed: Input,
    is_mistyped: bool,
}

impl Preview {
    fn new(request: PlanRequest, is_sandbox: bool) -> Self {
        Self {
            request,
            is_sandbox,
            is_repair: false,
            awaited: None,
            awaited_prices: None,
            proposal: None,
            error: Default::default(),
            warnings: Vec::new(),
            list: PlanList::default(),
            most_rows: 0,
            with_settings: false,
            searching: None,
            typed: Input::line(""),
            is_mistyped: false,
        }
    }

    pub fn plan(request: PlanRequest, is_sandbox: bool, outbox: &mut Outbox) -> Self {
        let mut preview = Self::new(request, is_sandbox);
        preview.replan(outbox);
        preview
    }

    pub fn of(
        request: PlanRequest,
        proposal: Proposal,
        is_sandbox: bool,
        outbox: &mut Outbox,
    ) -> Self {
        let mut preview = Self::new(request, is_sandbox);
        preview.show(Ok(proposal));
        preview.ask_for_prices(outbox);
        preview
    }

    fn ask_for_prices(&mut self, outbox: &mut Outbox) {
        let lacking = self.proposal.as_ref().filter(|proposal| proposal.cost.lacks_prices());
        self.awaited_prices = lacking.map(|Proposal { order, cost, .. }| {
            let planned = (order.deploy.clone(), order.approval.accounts.clone(), cost.clone());
            outbox.ask(|ticket| Effect::Price(ticket, Box::new(planned)))
        });
    }

    fn replan(&mut self, outbox: &mut Outbox) {
        let request = Box::new(self.request.clone());
        self.awaited = Some(outbox.ask(|ticket| Effect::Plan(ticket, request)));
    }

    fn show(&mut self, answer: Answer<Proposal>) {
        let in_keys = |lines: Vec<Line>| lines.iter().map(|it| Reader::InPlan.line(it)).collect();
        (self.awaited, self.proposal, self.warnings) = (None, None, Vec::new());
        let proposal = match answer {
            Ok(proposal) => self.proposal.insert(proposal),
            Err(lines) => return self.error = (in_keys(lines), 0),
        };
        let approval = &proposal.order.approval;
        self.warnings = match approval.plan.refusals.is_empty() {
            true => plan_words::warnings(proposal),
            false => in_keys(plan::refusals(&approval.plan)),
        };
        self.list.show(plan_blocks::blocks(approval, self.with_settings));
    }

    fn current_plan(&self) -> Option<&Plan> {
        self.proposal.as_ref().map(|proposal| &proposal.order.approval.plan)
    }

    fn takes_word(&self) -> bool {
        matches!(self.request, PlanRequest::Cleanup(_))
            || self.current_plan().is_some_and(Plan::destroys)
    }

    /// Whether the key changed what is to be planned.
    fn adjust(&mut self, key: KeyEvent, outbox: &mut Outbox) -> bool {
        let proposal = self.proposal.as_ref();
        let on_disk = proposal.and_then(|it| plan_switches::basket_on_disk(&self.request, it));
        if let Some(path) = on_disk.filter(|_| is_control(key, 'f')) {
            self.awaited = Some(outbox.ask(|_| Effect::OpenBasket(path.clone())));
        } else if plan_switches::adjust(&mut self.request, proposal, self.list.selected(), key) {
            self.replan(outbox);
        } else {
            return false;
        }
        // What was typed for one plan is no consent for another.
        self.typed = Input::line("");
        true
    }

    fn approve(&mut self, outbox: &mut Outbox) -> Verdict {
        let Some(proposal) = self.proposal.as_ref().filter(|_| self.awaited.is_none()) else {
            return Verdict::Stay;
        };
        let plan = &proposal.order.approval.plan;
        self.is_mistyped = plan.destroys()
            && !self.typed.text().eq_ignore_ascii_case(&proposal.order.deploy.confirming_word());
        if self.is_mistyped || !plan.refusals.is_empty() {
            return Verdict::Stay;
        }
        outbox.send(Effect::Start(Box::new(proposal.clone())));
        Verdict::Done
    }

    fn search_key(&mut self, mut input: Input, key: KeyEvent) {
        match key.code {
            KeyCode::Esc => self.list.search_for(""),
            KeyCode::Enter => {}
            _ => {
                input.key(key);
                self.list.search_for(&input.text());
                self.searching = Some(input);
            }
        }
    }

    fn hints(&self, width: usize) -> Vec<Line> {
        let Some(proposal) = &self.proposal else { return hint_rows(&[("esc", "close")], width) };
        let plan = &proposal.order.approval.plan;
        if self.searching.is_some() {
            return hint_rows(&[("enter", "keep the search"), ("esc", "clear it")], width);
        }
        let approval = if plan.destroys() { ("enter", "confirm") } else { ("y", "approve") };
        let mut pairs = Vec::from_iter(plan.refusals.is_empty().then_some(approval));
        pairs.push((
            "esc",
            if self.list.search().is_empty() { "cancel" } else { "clear the search" },
        ));
        let switches = plan_switches::hints(&self.request, proposal);
        pairs.extend(switches.iter().map(|(key, what)| (*key, what.as_str())));
        pairs.extend([("/", "search"), ("right", "unfold"), ("< >", "fold all")]);
        pairs.extend(
            (!matches!(self.request, PlanRequest::Cleanup(_))).then_some(("tab", "settings")),
        );
        hint_rows(&pairs, width)
    }

    /// What stands between the list and the key that approves it.
    fn standing(&self, width: usize, most_rows: usize) -> Vec<Line> {
        let Some(proposal) = self.proposal.as_ref().filter(|_| self.awaited.is_none()) else {
            return Vec::from_iter(self.awaited.map(|_| Line::new(Tone::Busy, "Planning...")));
        };
        let (mut lines, mut shown) = (Vec::new(), 0);
        for rows in self.warnings.iter().map(|line| wrap(line, width)) {
            let kept_for_count = usize::from(shown + 1 < self.warnings.len());
            if shown > 0 && lines.len() + rows.len() + kept_for_count > most_rows {
                break;
            }
            lines.extend(rows);
            shown += 1;
        }
        if shown < self.warnings.len() {
            let more =
                Line::new(Tone::Warning, format!("and {} more; ", self.warnings.len() - shown));
            lines.push(more.and(Tone::Accent, "!").and(Tone::Warning, " lists them all"));
        }
        let plan = &proposal.order.approval.plan;
        if plan.refusals.is_empty() {
            lines.extend(wrap_all(&cost::change(&proposal.cost, plan), width));
            lines.extend(wrap(&plan_words::totals(&proposal.order), width));
        }
        lines
    }

    /// What comes before the text that is being typed, if any is.
    fn prompt(&self) -> Option<Line> {
        if self.searching.is_some() {
            return Some(Line::new(Tone::Focus, "/"));
        }
        let order = self.order().filter(|order| order.approval.plan.destroys())?;
        let lead = match self.is_mistyped {
            true => Line::new(Tone::Bad, "Not confirmed. Type "),
            false => Line::plain("Type "),
        };
        Some(lead.and(Tone::Bad, order.deploy.confirming_word()).and(Tone::Text, " to confirm: "))
    }
}

impl Dialog for Preview {
    fn key(&mut self, key: KeyEvent, outbox: &mut Outbox) -> Verdict {
        if let Some(input) = self.searching.take() {
            self.search_key(input, key);
            return Verdict::Stay;
        }
        let takes_word = self.takes_word();
        let code = if takes_word { key.code } else { super::with_vi_keys(key.code) };
        match code {
            KeyCode::Esc if !self.list.search().is_empty() => self.list.search_for(""),
            KeyCode::Esc => return Verdict::Close,
            _ if self.proposal.is_none() && scroll_by(code.into(), &mut self.error.1) => {}
            _ if self.list.move_cursor(|index| scroll_by(code.into(), index)) => {}
            _ if self.adjust(key, outbox) => {}
            KeyCode::Char('/') => self.searching = Some(Input::line(self.list.search())),
            KeyCode::Char('!') if !self.warnings.is_empty() => {
                return Verdict::Open(Box::new(Notice::new(
                    "Before you approve",
                    self.warnings.clone(),
                )));
            }
            KeyCode::Char(letter @ ('<' | '>')) => self.list.unfold_all(letter == '>'),
            KeyCode::Left | KeyCode::Right => self.list.unfold(Some(code == KeyCode::Right)),
            KeyCode::Tab => {
                if let Some(proposal) = self.proposal.take_if(|_| self.awaited.is_none()) {
                    self.with_settings ^= true;
                    self.show(Ok(proposal));
                }
            }
            KeyCode::Enter if takes_word => return self.approve(outbox),
            _ if takes_word => self.is_mistyped &= !self.typed.key(key),
            // It does not approve, since it may be the second press of the key that led here.
            KeyCode::Enter => self.list.unfold(None),
            KeyCode::Char(letter @ ('h' | 'l')) => self.list.unfold(Some(letter == 'l')),
            KeyCode::Char('y') => return self.approve(outbox),
            KeyCode::Char('n' | 'q') => return Verdict::Close,
            _ => {}
        }
        Verdict::Stay
    }

    fn hear(&mut self, message: Message, outbox: &mut Outbox) -> Option<Message> {
        match message {
            Message::Planned(ticket, answer) if Some(ticket) == self.awaited => {
                // What was typed before the plan could be read is no consent for it.
                (self.typed, self.is_mistyped) = (Input::line(""), false);
                self.show(answer.map(|proposal| *proposal));
                self.ask_for_prices(outbox);
            }
            Message::BasketOpened(answer) if let PlanRequest::Groom(groom) = &mut self.request => {
                match answer {
                    Ok((files, _)) => {
                        groom.files = Some(files);
                        self.replan(outbox);
                    }
                    Err(lines) => self.show(Err(lines)),
                }
            }
            Message::Priced(ticket, cost) if Some(ticket) == self.awaited_prices => {
                self.proposal.as_mut()?.cost = *cost;
            }
            other => return Some(other),
        }
        None
    }

    fn order(&self) -> Option<&Order> {
        self.proposal.as_ref().map(|proposal| &proposal.order)
    }

    fn draw(&mut self, painter: &mut Painter, screen: Rect) {
        let width = room_in_popup(screen, WIDTH);
        let title = plan_words::title(&self.request, self.is_repair, self.order());
        let place = self.order().map(|order| {
            let (id, place) = (&order.deploy.id, plan::place(order, self.is_sandbox));
            if title.contains(id.as_str()) { place } else { format!("of {id}, {place}") }
        });
        let search = self.list.search();
        let narrowing =
            if search.is_empty() { String::new() } else { format!("  only what has /{search}") };
        let place = place.map(|text| Line::new(Tone::Muted, text).and(Tone::Warning, narrowing));
        let overlong_title = (title.len() + 2 > width).then(|| Line::new(Tone::Focus, &title));
        let head = wrap_all(&Vec::from_iter(overlong_title.into_iter().chain(place)), width);

        let rule = Line::new(Tone::Border, painter.theme.frame().horizontal_top.repeat(width));
        let mut foot = vec![rule];
        foot.extend(self.standing(width, usize::from(screen.height) / 4));
        let (prompt, prompt_row) = (self.prompt(), foot.len());
        foot.extend(prompt.iter().map(|_| Line::default()).chain(self.hints(width)));

        let rows = match self.proposal {
            Some(_) => self.list.lay_out(width, painter.theme),
            None => wrap_all(&self.error.0, width).len(),
        };
        self.most_rows = self.most_rows.max(rows);
        let inside = painter.popup(screen, WIDTH, head.len() + self.most_rows + foot.len(), &title);
        let (above, bottom) = split_bottom(inside, foot.len());
        let (top, body) = split_bottom(above, usize::from(above.height).saturating_sub(head.len()));
        head.iter().enumerate().for_each(|(row, line)| painter.line(top, row, line));
        foot.iter().enumerate().for_each(|(row, line)| painter.line(bottom, row, line));
        match self.proposal {
            Some(_) => self.list.draw(painter, body),
            None => painter.scrolled(body, &self.error.0, &mut self.error.1),
        }
        if let Some(prompt) = prompt {
            let input = self.searching.as_mut().unwrap_or(&mut self.typed);
            input.draw_after(painter, bottom, prompt_row, &prompt, true);
        }
    }
}
