styles:
  text: "#ffffff white on #000000 black"
  muted: "#e0e0e0 gray"
  accent: "#00ffff lightcyan bold"
  link: "#00ffff lightcyan bold underline"
  good: "#00ff5f lightgreen bold"
  busy: "#00ffff lightcyan bold"
  warning: "#ffff00 lightyellow bold"
  bad: "#ff8787 lightred bold"
  border: "#ffffff white"
  focus: "#ffff00 lightyellow bold"
  selection: "#000000 black bold on #ffffff white"
  header: "#000000 black bold on #ffffff white"
glyphs:
  frame: ┏┓┛┗━┃
