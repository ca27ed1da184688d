//! One mistake gives one message, which names its cause at its place.

use super::*;

fn assert_only(text: &str, place: &str, words: &str) -> Basket {
    let basket = read_files(&[("main.yaml", text)], &Inputs::default());
    let found = findings(&basket);
    let is_it = |only: &str| only.starts_with(&format!("{place} ")) && only.contains(words);
    assert!(matches!(&found[..], [only] if is_it(only)), "{text:?}: {found:?}");
    basket
}

#[test]
fn a_slip_is_named_where_it_stands() {
    let parameters = "parameters:\n- name: n\n\tdefault: 1\nout: <%= n.to_i %>\n";
    for (text, place, words) in [
        ("logs:\n\t- name: x\n", "2:1", "a tab"),
        ("logs:\n- name: x\n\n \tregion: y\n", "4:2", "a tab"),
        ("logs:\n- name: x\n\tregion: y\n", "3:1", "a tab"),
        ("text: |\n\tline\n", "2:1", "a tab"),
        (parameters, "3:1", "a tab"),
        ("appname:\u{a0}a\nlogs: []\n", "1:9", "no-break space"),
        ("a: 1\nb:\u{a0}2 # note\n", "2:3", "no-break space"),
        ("logs:\n- name:\u{a0}x\n", "2:8", "no-break space"),
        ("logs:\n- {name:\u{a0}x}\n", "2:9", "no-break space"),
        ("logs:\n-\u{a0}name: x\n", "2:2", "no-break space"),
        ("logs:\n\u{a0}\u{a0}name: x\n", "2:1", "no-break space"),
        ("name: \u{a0}x\n", "1:7", "no-break space"),
        ("// note\n{\"a\": 1,\n\"b\": 2}\n", "1:1", "no comment"),
        ("// one\n// two\n// three\n// four: 4\n{\n\"a\": 1}\n", "1:1", "no comment"),
        ("```yaml\na: 1\n```\n", "1:1", "code fence"),
        ("/* note */\n{\n\"a\": 1}\n", "1:1", "no comment"),
        ("{\"a\": 1,\n // note\n\"b\": 2}\n", "2:2", "no comment"),
        ("{\"a\": \"x\" // note\n}\n", "1:11", "no comment"),
        ("{\n\t\"a\": [\n\t\t{\"b\": 1]\n}\n", "3:3", "bracket"),
    ] {
        assert_only(text, place, words);
    }
}

#[test]
fn what_only_looks_like_a_slip_is_read() {
    let text = "a: Note:\u{a0}x\nb: [/*, //host]\nc: |\n  // x\n  k:\u{a0}v\n  \ttab\nd:\tx\n";
    assert_eq!(findings(&read_files(&[("main.yaml", text)], &Inputs::default())), [""; 0]);
}

#[test]
fn unread_ruby_is_one_mistake_and_the_rest_is_read() {
    for (ruby, place) in [
        ("a: <%= rand(3) %>", "1:4"),
        ("<%= rand(3) %>: 1", "1:1"),
        ("<%= all.to_yaml %>", "1:1"),
        ("<% x = rand(3) %>\na: <%= x.upcase + 1 %>\n<% x.each do %><% end %>", "1:1"),
        ("<% x = 1; y = 2 %>\na: <%= y + x %>", "1:1"),
        ("<% raise 'no' unless ok?(1) %>", "1:1"),
        ("<% if File.exist?('x') %>\na: 1\n<% else %>\na: 2\n<% end %>", "1:1"),
        ("<% if false %>\n<% elsif ok?(1) %>\na: 1\n<% else %>\na: 2\n<% end %>", "2:1"),
        ("<% ENV.keys.sort.each { |a, b, c| %>\n<%= a %>: <%= c.to_i %>\n<% } %>", "1:1"),
        ("<% for a in Dir.glob('*') do %>\nb: <%= a %>\n<% end %>", "1:1"),
        ("<% x = list.map { |a| a } %>", "1:1"),
        ("<% while more? do %>\na: 1\n<% end %>", "1:1"),
        ("<% case x %>\n<% when 1 %>\na: 1\n<% when 2 %>\na: 2\n<% end %>", "1:1"),
        ("<% if true %>\n<% end; x = 1 %>", "2:1"),
        ("<% 2.times do %>\n<% end; if x %>\na: 1\n<% end %>", "2:1"),
        ("<%- if true -%>\na: 1\n<% end %>", "1:1"),
    ] {
        let basket = assert_only(&format!("{ruby}\nlast: read\n"), place, "");
        assert_eq!(basket.root.unwrap().to_json()["last"], "read", "{ruby}");
    }
}

#[test]
fn an_escape_that_spells_half_a_mark_is_text() {
    let inputs = Inputs { environment: "dev".into(), ..Inputs::default() };
    let text = r#"out: "\uf8f0 <%= environment %> \uf8f1""#;
    let root = read_files(&[("main.yaml", text)], &inputs).root.unwrap();
    assert_eq!(root.to_json()["out"], "\u{f8f0} dev \u{f8f1}");
}
