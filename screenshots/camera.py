"""Draws a terminal's cells as a picture."""

from typing import Any

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT, MARGIN = 9, 18, 10
FONTS = {False: ImageFont.truetype("DejaVuSansMono.ttf", 15), True: ImageFont.truetype("DejaVuSansMono-Bold.ttf", 15)}
#: What a terminal might give the colours that a theme leaves to it.
INK, PAPER = "#d8dee9", "#16181d"
NAMED = {
    "black": "#000000", "red": "#f4645f", "green": "#5fd068", "brown": "#e5c07b", "blue": "#3b78d8",
    "magenta": "#c678dd", "cyan": "#56c7d6", "white": "#d8dee9", "brightblack": "#7f8796", "brightwhite": "#ffffff",
}  # fmt: skip
#: Terminals draw these themselves, to fit the cell. Each is a rectangle within it.
SHAPES = {level: (0, HEIGHT - 2 * eighths, WIDTH - 1, HEIGHT - 1) for eighths, level in enumerate("▁▂▃▄▅▆▇█", 1)} | {
    "━": (0, 7, WIDTH - 1, 10),
    "┃": (3, 0, 5, HEIGHT - 1),
}


def colour(name: str, default: str) -> str:
    return default if name == "default" else NAMED.get(name) or NAMED.get(name.removeprefix("bright")) or f"#{name}"


def picture(screen: Any) -> Image.Image:
    paper = colour(screen.buffer[screen.lines - 1][screen.columns - 1].bg, PAPER)
    image = Image.new("RGB", (screen.columns * WIDTH + 2 * MARGIN, screen.lines * HEIGHT + 2 * MARGIN), paper)
    pen = ImageDraw.Draw(image)
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell, x, y = screen.buffer[row][column], MARGIN + column * WIDTH, MARGIN + row * HEIGHT
            front, back = colour(cell.fg, INK), colour(cell.bg, PAPER)
            front, back = (back, front) if cell.reverse else (front, back)
            pen.rectangle((x, y, x + WIDTH - 1, y + HEIGHT - 1), back)
            if shape := SHAPES.get(cell.data):
                pen.rectangle((x + shape[0], y + shape[1], x + shape[2], y + shape[3]), front)
            else:
                pen.text((x, y), cell.data, front, FONTS[cell.bold])
            if cell.underscore:
                pen.line((x, y + HEIGHT - 2, x + WIDTH, y + HEIGHT - 2), front)
    return image
