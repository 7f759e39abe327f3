"""The keyframes side by side in one picture."""

import math

from PIL import Image, ImageDraw, ImageOps

from framescout.client.frames import Frames
from framescout.labels import clock

TILE_SIDE, GAP, CAPTION_HEIGHT, FONT_SIZE = 400, 6, 26, 16


def contact_sheet(frames: Frames) -> Image.Image:
    """In time order, each over its time and its rank."""
    tiles = [ImageOps.contain(image, (TILE_SIDE, TILE_SIDE)) for image in frames.images()]
    width, height = tiles[0].width + GAP, tiles[0].height + CAPTION_HEIGHT + GAP
    rows = max(1, round(math.sqrt(len(tiles) / 2)))
    columns = math.ceil(len(tiles) / rows)
    sheet = Image.new("RGB", (columns * width + GAP, rows * height + GAP), "black")
    pen = ImageDraw.Draw(sheet)
    for place, (tile, frame) in enumerate(zip(tiles, frames.reply.keyframes, strict=True)):
        left, top = GAP + place % columns * width, GAP + place // columns * height
        sheet.paste(tile, (left, top))
        caption = f"{clock(frame.time_s)}   rank {frame.rank}"
        pen.text((left, top + tile.height + GAP), caption, "white", font_size=FONT_SIZE)
    return sheet
