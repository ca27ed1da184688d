//! Small inputs that would take gigabytes or hours, were any cost left uncounted.

use super::*;

/// Leaves 1 MiB of `a,` in `big`, for about 2 MiB of the limit.
const BIG: &str = "<% big = 'a,' %><% 19.times do %><% big = big + big %><% end %>\n";

fn assert_refused(files: &[(&str, &str)], words: &str) {
    let found = findings(&read_files(files, &Inputs::default()));
    assert!(found.iter().any(|finding| finding.contains(words)), "{words}: {found:?}");
}

#[test]
fn what_a_template_makes_counts_though_it_is_never_printed() {
    for (rest, words) in [
        ("<% copy = big.upcase %>".repeat(2500), "limit of 8 MiB"),
        ("<% list = big.split(',') %>".into(), "limit of 500000 values"),
        (
            format!(
                "<% all = [%w[{}]] %><% 9999.times do %><% all.each do |list| %><% end %><% end %>",
                "abcdefghi ".repeat(2000)
            ),
            "limit of 8 MiB",
        ),
        ("<% 99999.times do %><%= include(big) %><% end %>".into(), "there is no file"),
    ] {
        assert_refused(&[("main.yaml", &format!("{BIG}{rest}"))], words);
    }
}

#[test]
fn included_files_share_one_limit() {
    let main = format!("{BIG}<% 5000.times do %>\n# <%= include('part.yaml') %>\n<% end %>");
    assert_refused(&[("main.yaml", &main), ("part.yaml", "- <%= big %>\n")], "or 32 MiB");
}

#[test]
fn a_file_that_is_included_through_others_counts_once() {
    let files = [
        ("main.yaml", &*format!("{BIG}out: <%= include('outer.yaml') %>")),
        ("outer.yaml", "<%= include('inner.yaml') %>"),
        ("inner.yaml", &"- <%= big %>\n".repeat(17)),
    ];
    let basket = read_files(&files, &Inputs::default());
    assert_eq!(basket.root.unwrap().find("out").unwrap().items().len(), 17);
}

#[test]
fn what_is_never_closed_is_searched_once() {
    for run in ["\"\\", "'\\", "%w[", "%w("] {
        assert_refused(
            &[("main.yaml", &format!("<%= {} %>", run.repeat(100_000)))],
            "never closed",
        );
    }
}

#[test]
fn a_script_counts_for_each_resource_that_names_it() {
    for render in [true, false] {
        let files = [("main.yaml", "{}"), ("boot.sh", &"#".repeat(4_000_000))];
        let mut basket = read_files(&files, &Inputs::default());
        let path = Node::new(Value::Text("boot.sh".into()), Span::START);
        assert_eq!((0..100).filter_map(|_| basket.script(&path, render)).count(), 8);
        assert!(matches!(&findings(&basket)[..], [only] if only.contains("limit of 32 MiB")));
    }
}

#[test]
fn the_key_of_a_list_of_maps_counts_for_each_item() {
    let (key, items) = ("k".repeat(100_000), "a,".repeat(20_000));
    let text =
        format!("parameters: [{{name: n, list_of: {key}, default: '{items}'}}]\nout: <%= n %>");
    assert_refused(&[("main.yaml", &text)], "or 32 MiB");
}
