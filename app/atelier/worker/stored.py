"""A job's inputs and outputs in the file store."""

import io

import safetensors.torch
from PIL import Image

from atelier.encoding.animation import encode_gif
from atelier.encoding.frames import flattened, shrunk
from atelier.encoding.sheet import side_by_side
from atelier.encoding.stills import encode_jpeg, renditions
from atelier.encoding.video import encode_mp4
from atelier.filming import Film
from atelier.painter import Made
from atelier_core.commands.base import Request
from atelier_core.commands.faces import Edit
from atelier_core.commands.stylize import StyleSave
from atelier_core.pictures import read_picture
from atelier_core.queue.job import Outcome, Role, StoredFile
from atelier_core.storage.files import FileStore
from atelier_engine.run import State

COMPARISON_SIDE = 800
BEFORE_SIDE = 2048
THUMBNAIL_SIDE = 384


class StoredSources:
    def __init__(self, files: FileStore) -> None:
        self._files = files

    def picture(self, reference: str, long_side: int | None) -> Image.Image:
        return read_picture(self._files.get(reference), long_side=long_side)

    def state(self, reference: str) -> State:
        return safetensors.torch.load(self._files.get(reference))

    def recall(self, reference: str, kind: str) -> State | None:
        data = self._files.derived(reference, kind)
        return safetensors.torch.load(data) if data else None


def keep_for_later(files: FileStore, made: Made) -> None:
    for (reference, kind), state in made.worth_keeping.items():
        files.put_derived(reference, kind, _packed(state))


def store_outcome(files: FileStore, request: Request, made: Made, film: Film, device: str) -> Outcome:
    generated = made.is_generated
    is_photograph = isinstance(request, Edit) and not generated

    def weights(picture: Image.Image) -> tuple[StoredFile, ...]:
        made_of = renditions(picture, generated=generated, lossless=not is_photograph)
        return tuple(store(files, each.data, each.extension, (each.width, each.height)) for each in made_of)

    # A saved style's picture is its artist's work, so it must not be marked as a model's.
    stored = {Role.PICTURE: (_jpeg(files, made.picture),) if isinstance(request, StyleSave) else weights(made.picture)}
    stored[Role.THUMBNAIL] = (_jpeg(files, shrunk(made.picture, THUMBNAIL_SIDE)),)
    if made.before:
        stored[Role.BEFORE] = (_jpeg(files, shrunk(made.before, BEFORE_SIDE)),)
    if made.before and isinstance(request, Edit):
        pair = side_by_side(shrunk(made.before, COMPARISON_SIDE), shrunk(made.picture, COMPARISON_SIDE))
        stored[Role.COMPARISON] = (store(files, encode_jpeg(pair, generated=generated), "jpg", pair.size),)
    if made.frames:
        stored[Role.MORPH] = (store_gif(files, encode_gif(made.frames[::-2][::-1], generated=generated)),)
        stored[Role.VIDEO] = (store(files, encode_mp4(made.frames, generated=generated), "mp4", made.picture.size),)
    elif len(film) > 1:
        stored[Role.PROGRESS] = (store_gif(files, encode_gif(film, generated=generated)),)
    state = files.put(_packed(made.state)) if made.state else None
    return Outcome(files=stored, state=state, notes=made.notes, seconds=made.seconds, device=device)


def store(files: FileStore, data: bytes, extension: str, size: tuple[int, int]) -> StoredFile:
    return StoredFile(key=files.put(data), size=len(data), extension=extension, width=size[0], height=size[1])


def store_gif(files: FileStore, data: bytes) -> StoredFile:
    with Image.open(io.BytesIO(data)) as gif:
        return store(files, data, "gif", gif.size)


def _jpeg(files: FileStore, picture: Image.Image) -> StoredFile:
    data = io.BytesIO()
    flattened(picture).save(data, "JPEG", quality=90)
    return store(files, data.getvalue(), "jpg", picture.size)


def _packed(state: State) -> bytes:
    return safetensors.torch.save({name: tensor.contiguous().clone() for name, tensor in state.items()})
