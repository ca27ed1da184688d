# Every other theme, and your own, patches this one. docs/themes.md explains the words.
styles:
  text: ""
  muted: "#8a93a5 darkgray"
  strong: bold
  accent: "#6cb6ff cyan"
  link: "#6cb6ff cyan underline"
  good: "#7ccf8a green"
  busy: "#56d4dd cyan"
  warning: "#e5c07b yellow"
  bad: "#ff7b72 lightred"
  border: "#4b5263 darkgray"
  focus: "#6cb6ff cyan bold"
  selection: "#ffffff white on #2f4468 blue"
  match: "#000000 black on #e5c07b yellow"
  header: "#d7dce5 white on #2a2f3a darkgray"
  production: "#ffffff white bold on #b3261e red"
  sandbox: "#000000 black bold on #e5c07b yellow"
  banner: "#000000 black bold on #ffa657 lightyellow"
glyphs:
  waiting: ○
  working: ◐
  ready: ✓
  failed: ✗
  skipped: ↷
  deleted: "−"
  kept: ◆
  degraded: ▲
  drifted: ≠
  unknown: "?"
  folded: ▸
  unfolded: ▾
  pointer: ›
  bar: ░
  critical: █
  # The progress bar and the scroll bar. A theme that gives only `critical` uses it for these too.
  progress: ━
  thumb: ┃
  separator: ·
  ellipsis: …
  # Corners from the top left clockwise, then the horizontal and the vertical line.
  frame: ╭╮╯╰─│
  # For charts: a cell from one eighth full to full, an alarm's threshold, and the time of a run.
  levels: ▁▂▃▄▅▆▇█
  threshold: ╌
  run: ▴
