//! Breaks a long line into rows.

use unicode_width::UnicodeWidthChar;

use super::line::{Line, Tone};

/// Where a URL, an id or a path reads well when broken.
const JOINTS: [char; 6] = ['/', '.', '-', ':', '&', ','];

/// Breaks after a space where one is near, else after a joint. What follows is indented as the line
/// itself is.
pub fn wrap(line: &Line, width: usize) -> Vec<Line> {
    if line.width() <= width || width < 4 {
        return vec![line.clone()];
    }
    let spans = line.spans().iter();
    let letters: Vec<_> =
        spans.flat_map(|(tone, text)| text.chars().map(|letter| (*tone, letter))).collect();
    let indent =
        (letters.iter().take_while(|(_, letter)| *letter == ' ').count() + 2).min(width / 3);
    let (mut rows, mut rest) = (Vec::new(), &letters[..]);
    while !rest.is_empty() {
        let lead = if rows.is_empty() { 0 } else { indent };
        let (row, after) = rest.split_at(length_of_row(rest, width - lead));
        let spans = row.chunk_by(|left, right| left.0 == right.0);
        rows.push(spans.fold(Line::plain(" ".repeat(lead)), |line, span| {
            line.and(span[0].0, span.iter().map(|(_, letter)| letter).collect::<String>())
        }));
        rest = after;
    }
    rows
}

fn length_of_row(letters: &[(Tone, char)], room: usize) -> usize {
    let mut used = 0;
    let fits = |(_, letter): &&(Tone, char)| {
        used += letter.width().unwrap_or(0);
        used <= room
    };
    let most = letters.iter().take_while(fits).count().max(1);
    if most == letters.len() {
        return most;
    }
    let after_last = |breaks: &[char]| {
        let found = letters[..most].iter().rposition(|(_, letter)| breaks.contains(letter));
        found.filter(|index| *index >= most / 2).map(|index| index + 1)
    };
    after_last(&[' ']).or_else(|| after_last(&JOINTS)).unwrap_or(most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_breaks_at_its_joints_and_loses_nothing() {
        let rows = wrap(&Line::plain("https://front.example.com/orders/open"), 22);
        let rows: Vec<_> = rows.iter().map(Line::to_string).collect();
        assert_eq!(rows, ["https://front.example.", "  com/orders/open"]);
    }
}
