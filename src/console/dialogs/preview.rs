//! A plan to read and approve. One that deletes anything takes the app's name, typed by hand.

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_app::queries::{PlanRequest, Proposal};
use mudeck_app::report::{Line, Tone, cost, plan};
use mudeck_model::{Address, Order, Plan, RefusalCause};
use ratatui::layout::Rect;

use super::teardown::Teardown;
use super::{Dialog, Verdict, scroll_by, split_bottom};
use crate::input::{Input, is_control};
use crate::messages::{Answer, Effect, Message, Outbox, Ticket};
use crate::paint::{Painter, hints, wrap};

pub struct Preview {
    request: PlanRequest,
    is_sandbox: bool,
    /// Set while a plan is being made: the one on show is then out of date, and cannot be
    /// approved.
    awaited: Option<Ticket>,
    /// Set while the prices that the plan did not wait for are being read.
    awaited_prices: Option<Ticket>,
    proposal: Option<Proposal>,
    body: Vec<Line>,
    scroll: usize,
    with_settings: bool,
    teardown: Teardown,
    typed: Input,
    is_mistyped: bool,
}

fn toggle(names: &mut Vec<String>, resource: &Address) {
    let before = names.len();
    names.retain(|name| !resource.matches(name));
    if names.len() == before {
        names.push(resource.to_string());
    }
}

impl Preview {
    fn new(request: PlanRequest, is_sandbox: bool) -> Self {
        let (awaited, proposal, body, scroll, with_settings, teardown, is_mistyped) =
            Default::default();
        Self {
            request,
            is_sandbox,
            awaited,
            awaited_prices: None,
            proposal,
            body,
            scroll,
            with_settings,
            teardown,
            typed: Input::line(""),
            is_mistyped,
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

    fn cost(&self) -> Vec<Line> {
        let of = |it: &Proposal| cost::change(&it.cost, &it.order.approval.plan);
        self.proposal.as_ref().map(of).unwrap_or_default()
    }

    fn replan(&mut self, outbox: &mut Outbox) {
        self.awaited =
            Some(outbox.ask(|ticket| Effect::Plan(ticket, Box::new(self.request.clone()))));
    }

    fn show(&mut self, answer: Answer<Proposal>) {
        (self.awaited, self.proposal) = (None, None);
        let proposal = match answer {
            Ok(proposal) => self.proposal.insert(proposal),
            Err(lines) => return self.body = lines,
        };
        let warnings = proposal.warnings.findings.iter().map(|finding| {
            Line::new(Tone::Warning, format!("warning: line {}: {}", finding.line, finding.message))
        });
        self.body =
            warnings.chain(plan::body(&proposal.order.approval.plan, self.with_settings)).collect();
        self.teardown.show(&proposal.order.approval.plan);
    }

    fn current_plan(&self) -> Option<&Plan> {
        self.proposal.as_ref().map(|proposal| &proposal.order.approval.plan)
    }

    /// Whether the key changed what is to be planned.
    fn adjust(&mut self, key: KeyEvent) -> bool {
        match (&mut self.request, self.teardown.selected()) {
            (PlanRequest::Cleanup(cleanup), Some(resource)) if key.code == KeyCode::Char(' ') => {
                toggle(&mut cleanup.scope.keep, resource)
            }
            (PlanRequest::Cleanup(cleanup), Some(resource)) if is_control(key, 'p') => {
                toggle(&mut cleanup.scope.unprotect, resource)
            }
            (PlanRequest::Cleanup(cleanup), _) if is_control(key, 't') => {
                cleanup.consent.skip_snapshots ^= true
            }
            (PlanRequest::Cleanup(cleanup), _) if is_control(key, 'e') => {
                cleanup.consent.delete_contents ^= true
            }
            (PlanRequest::Cleanup(cleanup), _) if is_control(key, 'o') => {
                cleanup.ignore_owner ^= true
            }
            (PlanRequest::Groom(groom), _) if is_control(key, 'e') => {
                groom.consent.delete_contents ^= true
            }
            (PlanRequest::Groom(groom), _) if is_control(key, 'p') => groom.scope.prune ^= true,
            (PlanRequest::Groom(groom), _) if is_control(key, 'r') => {
                groom.scope.allow_replace ^= true
            }
            _ => return false,
        }
        true
    }

    fn approve(&mut self, outbox: &mut Outbox) -> Verdict {
        let Some(proposal) = self.proposal.as_ref().filter(|_| self.awaited.is_none()) else {
            return Verdict::Stay;
        };
        let plan = &proposal.order.approval.plan;
        self.is_mistyped = plan.destroys()
            && !self.typed.text().eq_ignore_ascii_case(&proposal.order.deploy.appname);
        if self.is_mistyped || !plan.refusals.is_empty() {
            return Verdict::Stay;
        }
        outbox.send(Effect::Start(Box::new(proposal.clone())));
        Verdict::Done
    }

    fn hints(&self) -> Line {
        let switch = |is_on, on, off| if is_on { on } else { off };
        let approval = if self.current_plan().is_some_and(Plan::destroys) {
            ("enter", "confirm")
        } else {
            ("y", "approve")
        };
        let guarded = self.proposal.as_ref().and_then(|proposal| proposal.guarded_noun);
        let emptying = format!("empty {}s", guarded.unwrap_or_default());
        let own = match &self.request {
            _ if self.proposal.is_none() => return hints([("esc", "close")]),
            PlanRequest::Deploy(_) | PlanRequest::Saved(_) => vec![("tab", "settings")],
            PlanRequest::Power(_) => Vec::new(),
            PlanRequest::Cleanup(_)
                if self.current_plan().is_some_and(|plan| {
                    plan.refusals.iter().any(|refusal| refusal.cause == RefusalCause::OtherOwner)
                }) =>
            {
                vec![("^o", "ignore the owner")]
            }
            PlanRequest::Groom(groom) => vec![
                ("^p", switch(groom.scope.prune, "no prune", "prune")),
                ("^r", switch(groom.scope.allow_replace, "no replace", "allow replace")),
                match guarded {
                    Some(_) => {
                        ("^e", switch(groom.consent.delete_contents, "spare objects", &emptying))
                    }
                    None => ("tab", "settings"),
                },
            ],
            PlanRequest::Cleanup(cleanup) if guarded.is_some() => {
                vec![
                    ("space", "keep"),
                    ("^e", switch(cleanup.consent.delete_contents, "spare objects", &emptying)),
                    ("^t", "snapshots"),
                    ("^p", "unprotect"),
                ]
            }
            PlanRequest::Cleanup(cleanup) => vec![
                ("space", "keep"),
                ("^t", switch(cleanup.consent.skip_snapshots, "snapshots", "no snapshots")),
                ("^p", "unprotect"),
            ],
        };
        hints([approval, ("esc", "cancel")].into_iter().chain(own))
    }

    fn standing(&self) -> Vec<Line> {
        match self.current_plan() {
            _ if self.awaited.is_some() => vec![Line::new(Tone::Busy, "Planning...")],
            Some(plan) if plan.refusals.is_empty() => {
                let notices = plan.notes().take(2).map(|notice| Line::new(Tone::Warning, notice));
                notices
                    .chain(self.cost())
                    .chain([Line::new(Tone::Strong, format!("{}.", plan::summary(plan)))])
                    .collect()
            }
            Some(plan) => plan::refusals(plan).into_iter().take(3).collect(),
            None => Vec::new(),
        }
    }
}

impl Dialog for Preview {
    fn key(&mut self, key: KeyEvent, outbox: &mut Outbox) -> Verdict {
        let takes_name = matches!(self.request, PlanRequest::Cleanup(_))
            || self.current_plan().is_some_and(Plan::destroys);
        let scroll = if matches!(self.request, PlanRequest::Cleanup(_)) {
            &mut self.teardown.cursor
        } else {
            &mut self.scroll
        };
        match key.code {
            KeyCode::Esc => return Verdict::Close,
            _ if scroll_by(key, scroll) => {}
            _ if self.adjust(key) => self.replan(outbox),
            KeyCode::Enter => return self.approve(outbox),
            KeyCode::Tab => {
                if let Some(proposal) = self.proposal.take_if(|_| self.awaited.is_none()) {
                    self.with_settings ^= true;
                    self.show(Ok(proposal));
                }
            }
            _ if takes_name => self.is_mistyped &= !self.typed.key(key),
            KeyCode::Char('y') => return self.approve(outbox),
            KeyCode::Char('n' | 'q') => return Verdict::Close,
            KeyCode::Char('j') => self.scroll += 1,
            KeyCode::Char('k') => self.scroll = self.scroll.saturating_sub(1),
            _ => {}
        }
        Verdict::Stay
    }

    fn hear(&mut self, message: Message, outbox: &mut Outbox) -> Option<Message> {
        match message {
            Message::Planned(ticket, answer) if Some(ticket) == self.awaited => {
                self.show(answer.map(|proposal| *proposal));
                self.ask_for_prices(outbox);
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
        let width = screen.width.min(104);
        let is_teardown =
            matches!(self.request, PlanRequest::Cleanup(_)) && self.proposal.is_some();
        let name = self
            .proposal
            .as_ref()
            .filter(|proposal| proposal.order.approval.plan.destroys())
            .map(|proposal| proposal.order.deploy.appname.clone());
        let mut foot: Vec<_> = self
            .standing()
            .iter()
            .flat_map(|line| wrap(line, width.saturating_sub(4).into()))
            .collect();
        let prompt_row = foot.len() + 1;
        foot.insert(0, Line::default());
        foot.extend(name.iter().map(|_| Line::default()).chain([self.hints()]));
        let title = self.proposal.as_ref().map_or_else(
            || "Plan".to_owned(),
            |proposal| plan::heading(&proposal.order, self.is_sandbox).to_string(),
        );
        let height = if is_teardown {
            self.teardown.height()
        } else {
            self.body.iter().map(|line| 1 + line.width() / usize::from(width.max(9) - 8)).sum()
        };
        let (body, bottom) =
            split_bottom(painter.popup(screen, width, height + foot.len(), &title), foot.len());
        if is_teardown {
            self.teardown.draw(painter, body)
        } else {
            painter.scrolled(body, &self.body, &mut self.scroll)
        }
        foot.iter().enumerate().for_each(|(row, line)| painter.line(bottom, row, line));
        if let Some(name) = name {
            let lead = if self.is_mistyped {
                Line::new(Tone::Bad, "Not confirmed. Type ")
            } else {
                Line::plain("Type ")
            };
            self.typed.draw_after(
                painter,
                bottom,
                prompt_row,
                &lead.and(Tone::Bad, name).and(Tone::Text, " to confirm: "),
                true,
            );
        }
    }
}
