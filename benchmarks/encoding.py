"""Times GIFs, stills and video, in seconds of processor time: python -m benchmarks.encoding"""

import time

from PIL import Image, ImageOps
from skimage import data

from atelier.encoding.animation import encode_gif
from atelier.encoding.stills import renditions
from atelier.encoding.video import encode_mp4
from atelier.filming import FILM_FRAMES, FILM_SIDE
from atelier.painter import MORPH_FRAMES, MORPH_SIDE


def report(label, work):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        files = work()
        seconds.append(time.process_time() - start)
    print(f"{label:34} {min(seconds) * 1000:6.0f} ms  {', '.join(f'{len(file) // 1000} kB' for file in files)}")


def fade(side, count):
    start, end = (ImageOps.fit(Image.fromarray(photo), (side, side)) for photo in (data.coffee(), data.astronaut()))
    return [Image.blend(start, end, step / (count - 1)) for step in range(count)]


def main():
    film = fade(FILM_SIDE, FILM_FRAMES)
    report(f"GIF, {FILM_FRAMES} frames at {FILM_SIDE} px", lambda: [encode_gif(film)])
    for side in (512, 1024, 4096):
        picture = fade(side, 2)[-1]
        report(f"Renditions at {side} px", lambda picture=picture: [each.data for each in renditions(picture)])
    frames = fade(MORPH_SIDE, MORPH_FRAMES)
    report(f"MP4, {MORPH_FRAMES} frames at {MORPH_SIDE} px", lambda: [encode_mp4(frames, generated=True)])


if __name__ == "__main__":
    main()
