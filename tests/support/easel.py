"""A worker that a test moves by hand. It uses the real queue and store, and paints flat colours."""

import io

from PIL import Image

from atelier_core.commands.faces import Edit, Morph, Video
from atelier_core.commands.stylize import Stylize
from atelier_core.queue import leases, workers
from atelier_core.queue.job import Outcome, Role, StoredFile


def picture_bytes(colour="teal", size=(96, 64), format="PNG"):
    saved = io.BytesIO()
    Image.new("RGB", size, colour).save(saved, format)
    return saved.getvalue()


class Easel:
    def __init__(self, storage):
        self.storage = storage
        storage.database.write(workers.check_in, workers.Worker("easel", "here", "an easel"), 3600)

    def claim(self, lease_seconds=60):
        return self.storage.database.write(leases.claim, lease_seconds)

    def preview(self, lease, progress=0.5):
        gif = self._store(lease, "gif", shade=round(progress * 255))
        self.storage.database.write(leases.show_preview, lease, gif, progress)

    def fail(self, lease, reason="That picture is damaged."):
        self.storage.database.write(leases.fail, lease, reason)

    def finish(self, lease):
        request = lease.job.request
        side = getattr(request, "size", None) or 96
        files = {Role.PICTURE: (self._store(lease, "png", side), self._store(lease, "jpg", side // 2))}
        files[Role.THUMBNAIL] = (self._store(lease, "jpg", 24),)
        if isinstance(request, Stylize | Edit):
            files[Role.PROGRESS] = (self._store(lease, "gif"),)
            files[Role.BEFORE] = (self._store(lease, "jpg", side, shade=10),)
        if isinstance(request, Edit):
            files[Role.COMPARISON] = (self._store(lease, "jpg", shade=20),)
        if isinstance(request, Morph | Video):
            files[Role.MORPH] = (self._store(lease, "gif"),)
            files[Role.VIDEO] = (self._store(lease, "gif", shade=30).model_copy(update={"extension": "mp4"}),)
        state = self.storage.files.put(f"state of {lease.job.id}".encode()) if request.needs_faces else None
        outcome = Outcome(files=files, state=state, seconds=1.5, device="an easel")
        self.storage.database.write(leases.finish, lease, outcome)
        return lease.job

    def finish_all(self):
        """Finish every waiting job, and return them in the order in which they ran."""
        return [self.finish(lease) for lease in iter(self.claim, None)]

    def _store(self, lease, extension, side=96, shade=200):
        size = (side, side * 2 // 3)
        colour = (lease.job.id * 40 % 256, shade, lease.job.id // 7 % 256)
        data = picture_bytes(colour, size, Image.registered_extensions()[f".{extension}"])
        key = self.storage.files.put(data)
        return StoredFile(key=key, size=len(data), extension=extension, width=size[0], height=size[1])
