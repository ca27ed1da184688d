//! Starts a deploy: pick a basket, then fill in its parameters.

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_app::queries::{DeployRequest, PlanRequest};
use mudeck_app::report::{Line, Tone};
use mudeck_basket::{Inputs, Parameter, SavedFiles, parse_environment};
use ratatui::layout::Rect;

use super::{Dialog, Preview, Verdict, scroll_by, split_bottom};
use crate::input::Input;
use crate::messages::{Effect, Message, Outbox};
use crate::paint::{Painter, hints, room_in_popup, wrap};

const WIDTH: u16 = 76;

pub struct Launcher {
    inputs: Inputs,
    is_sandbox: bool,
    path: Input,
    found: Vec<String>,
    /// Once a basket is open: its files, and the form's fields.
    form: Option<(SavedFiles, Vec<Field>)>,
    cursor: usize,
    trouble: Option<Line>,
}

struct Field {
    /// The parameter's name; the environment and the region have none.
    name: Option<String>,
    label: String,
    about: String,
    choices: Vec<String>,
    first_value: String,
    input: Input,
}

impl Field {
    fn new(label: &str, about: &str, value: &str) -> Self {
        Self {
            name: None,
            label: label.into(),
            about: about.into(),
            choices: Vec::new(),
            first_value: value.into(),
            input: Input::line(value),
        }
    }

    fn of(parameter: Parameter) -> Self {
        let need = if parameter.required && parameter.value.is_none() { "Required. " } else { "" };
        let choices = if parameter.choices.is_empty() {
            String::new()
        } else {
            format!(" Left and right choose: {}.", parameter.choices.join(", "))
        };
        let field = Self::new(
            &parameter.label,
            &format!("{need}{}{choices}", parameter.description),
            parameter.value.as_deref().unwrap_or_default(),
        );
        Self { name: Some(parameter.name), choices: parameter.choices, ..field }
    }

    fn key(&mut self, key: KeyEvent) {
        let (count, at) = (
            self.choices.len(),
            self.choices.iter().position(|choice| *choice == self.input.text()),
        );
        match key.code {
            KeyCode::Right if count > 0 => {
                self.input = Input::line(&self.choices[at.map_or(0, |at| (at + 1) % count)])
            }
            KeyCode::Left if count > 0 => {
                self.input = Input::line(&self.choices[(at.unwrap_or(0) + count - 1) % count])
            }
            _ => _ = self.input.key(key),
        }
    }
}

impl Launcher {
    pub fn new(inputs: Inputs, is_sandbox: bool, path: &str, outbox: &mut Outbox) -> Self {
        outbox.send(if path.is_empty() {
            Effect::FindBaskets
        } else {
            Effect::OpenBasket(path.to_owned())
        });
        Self {
            inputs,
            is_sandbox,
            path: Input::line(path),
            found: Vec::new(),
            form: None,
            cursor: 0,
            trouble: None,
        }
    }

    fn matching(&self) -> Vec<&String> {
        let typed = self.path.text().to_lowercase();
        self.found.iter().filter(|path| path.to_lowercase().contains(&typed)).collect()
    }

    fn request(&self, files: &SavedFiles, fields: &[Field]) -> Result<PlanRequest, String> {
        let value = |field: &Field| field.input.text().trim().to_owned();
        // A default that was left alone may depend on the environment, so it is not passed.
        let changed = fields
            .iter()
            .filter(|field| value(field) != field.first_value && !value(field).is_empty());
        let inputs = Inputs {
            environment: parse_environment(&value(&fields[0]))?,
            region: value(&fields[1]),
            region_given: self.inputs.region_given || value(&fields[1]) != fields[1].first_value,
            parameters: changed
                .filter_map(|field| Some((field.name.clone()?, value(field))))
                .collect(),
            ..self.inputs.clone()
        };
        Ok(PlanRequest::Deploy(DeployRequest {
            files: files.clone(),
            inputs,
            ..DeployRequest::default()
        }))
    }
}

impl Dialog for Launcher {
    fn key(&mut self, key: KeyEvent, outbox: &mut Outbox) -> Verdict {
        self.trouble = None;
        let rows =
            self.form.as_ref().map_or(self.matching().len(), |(_, fields)| fields.len()).max(1);
        match (key.code, &self.form) {
            (KeyCode::Esc, _) => return Verdict::Close,
            (KeyCode::Tab, _) => self.cursor = (self.cursor + 1) % rows,
            (KeyCode::BackTab, _) => self.cursor = (self.cursor + rows - 1) % rows,
            _ if scroll_by(key, &mut self.cursor) => self.cursor = self.cursor.min(rows - 1),
            (KeyCode::Enter, None) => outbox.send(Effect::OpenBasket(
                self.matching()
                    .get(self.cursor)
                    .map_or_else(|| self.path.text(), |path| (*path).clone()),
            )),
            (KeyCode::Enter, Some((files, fields))) => match self.request(files, fields) {
                Ok(request) => {
                    return Verdict::Open(Box::new(Preview::plan(
                        request,
                        self.is_sandbox,
                        outbox,
                    )));
                }
                Err(cause) => self.trouble = Some(Line::new(Tone::Bad, cause)),
            },
            (_, None) => self.cursor *= usize::from(!self.path.key(key)),
            (_, Some(_)) => {
                self.form.iter_mut().for_each(|(_, fields)| fields[self.cursor].key(key))
            }
        }
        Verdict::Stay
    }

    fn paste(&mut self, text: &str, _: &mut Outbox) {
        self.form
            .as_mut()
            .map_or(&mut self.path, |(_, fields)| &mut fields[self.cursor].input)
            .paste(text);
    }

    fn hear(&mut self, message: Message, _: &mut Outbox) -> Option<Message> {
        match message {
            Message::BasketsFound(found) => self.found = found,
            Message::BasketOpened(Ok((files, parameters))) => {
                let Inputs { environment, region, .. } = &self.inputs;
                let own = [
                    Field::new("environment", "Part of the deploy id.", environment),
                    Field::new("region", "For resources that name none.", region),
                ];
                (self.form, self.cursor) = (
                    Some((
                        files,
                        own.into_iter().chain(parameters.into_iter().map(Field::of)).collect(),
                    )),
                    0,
                );
            }
            Message::BasketOpened(Err(lines)) => self.trouble = lines.into_iter().next(),
            other => return Some(other),
        }
        None
    }

    fn draw(&mut self, painter: &mut Painter, screen: Rect) {
        let title = self.form.as_ref().map_or_else(
            || "Deploy which basket?".to_owned(),
            |(files, _)| format!("Deploy {}", files.main),
        );
        let rows = self
            .form
            .as_ref()
            .map_or(self.found.len().clamp(1, 12) + 1, |(_, fields)| fields.len());
        let about = self.form.as_ref().map(|(_, fields)| fields[self.cursor].about.trim());
        let remark =
            self.trouble.clone().unwrap_or(Line::new(Tone::Muted, about.unwrap_or_default()));
        let mut foot = wrap(&remark, room_in_popup(screen, WIDTH));
        let enter = if self.form.is_some() { "plan" } else { "open" };
        foot.push(hints([("enter", enter), ("tab", "next"), ("esc", "cancel")]));
        let inside = painter.popup(screen, WIDTH, rows + 1 + foot.len(), &title);
        let (area, bottom) = split_bottom(inside, foot.len());
        let room = usize::from(area.height).saturating_sub(2).max(1);
        let top = self.cursor.saturating_sub(room - 1);
        if let Some((_, fields)) = &mut self.form {
            let width =
                fields.iter().map(|field| field.label.chars().count()).max().unwrap_or(0).min(28)
                    + 2;
            let top = self.cursor.saturating_sub(room);
            for (index, field) in fields.iter_mut().enumerate().skip(top).take(room + 1) {
                let label = Line::new(
                    if index == self.cursor { Tone::Focus } else { Tone::Muted },
                    &field.label,
                )
                .pad_to(width);
                field.input.draw_after(painter, area, index - top, &label, index == self.cursor);
            }
        } else {
            self.path.draw_after(painter, area, 0, &Line::new(Tone::Focus, "Path: "), true);
            for (index, path) in self.matching().into_iter().enumerate().skip(top).take(room) {
                painter.line(area, index - top + 1, &Line::plain(format!("  {path}")));
                if index == self.cursor {
                    painter.fill(area, index - top + 1, Tone::Selection);
                }
            }
        }
        foot.iter().enumerate().for_each(|(row, line)| painter.line(bottom, row, line));
    }
}
