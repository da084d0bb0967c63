"""Times GIFs, stills and video, in seconds of processor time: python -m benchmarks.encoding"""

import time

from PIL import Image, ImageOps
from skimage import data

from atelier.encoding.animation import FILM_FRAMES, FILM_SIDE, Film
from atelier.encoding.stills import renditions
from atelier.encoding.video import encode_mp4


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
    for count in (FILM_FRAMES // 4, FILM_FRAMES // 2, FILM_FRAMES):
        film = Film()
        for frame in fade(FILM_SIDE, count):
            film.add(frame)
        report(f"GIF, {count} frames at {FILM_SIDE} px", lambda film=film: [film.gif(10 * 2**20)])
    for side in (512, 1024, 4096):
        picture = fade(side, 2)[-1]
        report(f"Renditions at {side} px", lambda picture=picture: [each.data for each in renditions(picture)])
    frames = fade(1024, 30)
    report("MP4, 30 frames at 1024 px", lambda: [encode_mp4(frames)])


if __name__ == "__main__":
    main()
