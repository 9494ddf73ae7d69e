"""An episode's GIFs: one of the whole team, and one of what each drone knew."""

from collections.abc import Generator, Iterable
from contextlib import closing
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.colors import to_rgba_array
from PIL import GifImagePlugin, Image

from core_sim.arrays import Bytes
from core_sim.files import replacing
from core_sim.settings import PictureSettings
from viz import style
from viz.canvas import Canvas, frame_at
from viz.playback import Playback
from viz.traces import Trace

CLEAR = 255  # the palette entry of a pixel that has not changed


def gif_paths(trace: Trace, out: Path, stem: str) -> dict[int | None, Path]:
    """`out/global/stem.gif` and, if the trace has its links, `out/robot_<id>/stem.gif`."""
    viewers = [None, *range(len(trace.drones) if trace.links else 0)]
    return {v: out / ("global" if v is None else f"robot_{v}") / f"{stem}.gif" for v in viewers}


def draw_gifs(
    trace: Trace, settings: PictureSettings, out: Path, stem: str, mp4: bool = False
) -> list[Path]:
    """Write the files of `gif_paths`, and with `mp4` a video beside each."""
    playback, paths = Playback(trace), []
    times = [*np.arange(0, trace.duration, settings.FRAME_GAP), trace.duration]
    for viewer, path in gif_paths(trace, out, stem).items():
        title = trace.policy if viewer is None else f"what drone {viewer} knows"
        canvas = Canvas(playback, title, settings.PLOT_DPI)
        frames = (canvas.draw(frame_at(playback, viewer, time)) for time in times)
        paths += [path, path.with_suffix(".mp4")] if mp4 else [path]
        with closing(_filmed(frames, paths[-1], settings.GIF_DURATION) if mp4 else frames) as shown:
            write_gif(shown, path, settings.GIF_DURATION)
    return paths


def _filmed(frames: Iterable[Bytes], path: Path, seconds: float) -> Generator[Bytes, None, None]:
    """The same RGBA frames, each written to an H.264 file as it passes."""
    import av

    with replacing(path) as scratch, av.open(str(scratch), "w", "mp4") as file:
        stream = file.add_stream("libx264", rate=1 / Fraction(seconds).limit_denominator(1000))
        for number, frame in enumerate(frames):
            height, width = frame.shape[:2]
            even = np.pad(frame, [(0, height % 2), (0, width % 2), (0, 0)], "edge")  # for yuv420p
            if number == 0:
                stream.height, stream.width = even.shape[:2]
            file.mux(stream.encode(av.VideoFrame.from_ndarray(even, "rgba")))
            yield frame
        file.mux(stream.encode())


def write_gif(frames: Iterable[Bytes], path: Path, seconds: float) -> None:
    """Stream RGBA frames to a file. imageio and `Image.save` would hold them all in memory."""
    palette, entry_of = _palette()
    with replacing(path) as scratch, scratch.open("wb") as file:
        previous = None
        for frame in frames:
            colours = frame.view(np.uint32)[..., 0]
            changed = np.ones(colours.shape, bool) if previous is None else colours != previous
            changed[0, 0] |= not changed.any()  # a frame cannot be empty
            rows, columns = np.flatnonzero(changed.any(1)), np.flatnonzero(changed.any(0))
            box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            channels = colours[box][changed[box]].view(np.uint8).reshape(-1, 4)
            red, green, blue, _ = channels.T >> 2
            entries = np.full(changed[box].shape, CLEAR, np.uint8)
            entries[changed[box]] = entry_of[red, green, blue]
            image = Image.fromarray(entries)
            image.putpalette(palette.tobytes())
            if previous is None:
                file.writelines(
                    GifImagePlugin.getheader(image, info={"loop": 0, "optimize": False})[0]
                )
            options = {"duration": round(1000 * seconds), "disposal": 1, "transparency": CLEAR}
            chunks = GifImagePlugin.getdata(image, (int(columns[0]), int(rows[0])), **options)
            file.writelines(chunks)
            chunks.clear()  # some versions of Pillow keep the list alive
            previous = colours.copy()
        file.write(b";")


@cache
def _palette() -> tuple[Bytes, Bytes]:
    """The colours that frames blend, and the nearest of them to each colour of 6 bits a channel."""
    from scipy.spatial import KDTree

    drones = to_rgba_array(style.DRONES)[:, None, :3]
    free, unknown, wall = to_rgba_array([style.FREE, style.UNKNOWN, style.WALL])[:, :3]
    blends = [
        (drones, free, np.arange(8) / 8),
        (drones, unknown, [0.25, 0.5, 0.75, 0.875]),
        (drones, wall, [0.25, 0.5, 0.75]),
        (drones[:6], 0.25 * drones[:6, 0] + 0.75 * free, [0.75]),  # one wedge over another
        (free, unknown, np.arange(6) / 6),
        (unknown, wall, np.arange(25) / 24),
    ]
    mixed = [(a + (b - a) * np.array(shares)[:, None]).reshape(-1, 3) for a, b, shares in blends]
    colours = np.rint(255 * np.concatenate(mixed)).astype(np.uint8)
    cube = np.indices((64, 64, 64)).reshape(3, -1).T * 4 + 1.5
    nearest = KDTree(colours).query(cube)[1].astype(np.uint8).reshape(64, 64, 64)
    return np.resize(colours, (256, 3)), nearest
