glyphs:
  waiting: .
  working: "*"
  ready: +
  failed: "!"
  skipped: "~"
  deleted: "-"
  kept: "="
  folded: ">"
  unfolded: v
  pointer: ">"
  bar: "-"
  critical: "#"
  separator: "|"
  ellipsis: "~"
  frame: ++++-|
