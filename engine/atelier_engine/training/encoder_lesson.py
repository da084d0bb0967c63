"""The encoder's training step: name the latent, parts and drift of degraded faces, and redraw them as the fit would."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.photos.mismatch import Mismatch
from atelier_engine.photos.network import DESCRIPTOR_SIDE, INPUT_SIDE, Network
from atelier_engine.photos.perception import Perception
from atelier_engine.photos.space import FitSpace, focus_on
from atelier_engine.style.replay import Recorder
from atelier_engine.training.degrade import Degrader, displace
from atelier_engine.training.encoder_faces import Faces

VIEWS = 6
"""How often a face is shown, each time degraded afresh. That costs far less than drawing a new one."""
REDRAWN_VIEWS = 2
"""How many of those are aligned, and redrawn from the guess. That costs most."""
REMEMBERED = 2048
LEARNING_RATE = 3e-3
WARM_UP_STEPS = 60
LOSSES = ("mismatch", "latent", "descriptors", "parts", "drift")
FIRST_WEIGHTS, LAST_WEIGHTS = (0.3, 2.0, 1.0, 1.0, 0.3), (1.0, 0.3, 1.0, 1.0, 0.3)
"""The true latent teaches fastest, but the best match to a warped and relit face lies elsewhere."""
LARGEST_DESCRIPTOR = 50.0
"""Now and then a patchwork face blows the generator's features up. Others stay under 20."""


class Lesson:
    def __init__(
        self, network: Network, faces: Faces, space: FitSpace, to_coordinates: Tensor, perception: Perception
    ) -> None:
        self._network, self._faces, self._space = network, faces, space
        self._to_coordinates, self._perception = to_coordinates, perception
        self._importance = F.normalize(space.sensitivity.sqrt(), p=1, dim=0)
        ease = (space.sensitivity + 1e-4).rsqrt()
        self._ease = ease / (ease @ space.sensitivity)
        self._redrawn = REDRAWN_VIEWS * faces.batch
        self._degrade = Degrader(faces.place, VIEWS * faces.batch, self._redrawn)
        self._steps = 0
        self._memory: list[Tensor] = []

        # What changes from step to step is kept in tensors, where a recorded step finds it.
        self._drawn = torch.zeros((), dtype=torch.long, device=faces.place)
        self._schedule = torch.tensor([FIRST_WEIGHTS, LAST_WEIGHTS], device=faces.place)
        self._weights = self._schedule[0].clone()
        self.example = torch.zeros(1, 3, INPUT_SIDE, INPUT_SIDE, device=faces.place)
        self._evaluate = self._losses_and_gradient
        if faces.place.type == "cuda":
            self._evaluate = Recorder(faces.place).replaying(self._evaluate)

        named = dict(network.named_parameters())
        matrices = [named.pop(name) for name in list(named) if name.endswith("matrix")]
        self._parameters = [*matrices, *named.values()]
        self._optimisers = (
            torch.optim.Muon(matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(named.values(), betas=(0.9, 0.98)),
        )

    def step(self, spent: float) -> Tensor:
        """`spent` is the share of the whole training that is done. Returns the `LOSSES`."""
        torch.lerp(self._schedule[0], self._schedule[1], min(1, 2 * spent), out=self._weights)
        losses, gradient = self._evaluate()
        pieces = gradient.split([parameter.numel() for parameter in self._parameters])
        for parameter, piece in zip(self._parameters, pieces, strict=True):
            parameter.grad = piece.view_as(parameter)
        self._steps += 1
        rate = LEARNING_RATE * max(0, min(1, 1.25 * (1 - spent), self._steps / WARM_UP_STEPS))
        for optimiser, scale in zip(self._optimisers, (1, 1 / 3), strict=True):
            optimiser.param_groups[0]["lr"] = scale * rate
            optimiser.step()
        return losses

    def _losses_and_gradient(self) -> tuple[Tensor, Tensor]:
        faces, space, device = self._faces, self._space, self._faces.renderer.generator.device
        latents = faces.latents()
        features, parts, pictures = faces.draw_patchwork(latents)
        pictures = F.interpolate(pictures, INPUT_SIDE, mode="area")
        descriptors = space.describe(features).clamp(-LARGEST_DESCRIPTOR, LARGEST_DESCRIPTOR)
        truths = latents.flatten(1) @ self._to_coordinates, descriptors, parts, pictures
        coordinates, descriptors, parts, pictures = self._recall(truths)
        pictures, scenes, drift, places = self._degrade(pictures, parts)
        descriptors, parts = displace(descriptors, places), displace(parts, places)
        self.example.copy_(pictures[:1])
        aligned, drifted = slice(self._redrawn), slice(self._redrawn, None)
        focus = focus_on(parts[aligned], INPUT_SIDE)

        with torch.enable_grad():
            with torch.autocast(device.place.type, device.dtype, device.dtype != torch.float32, cache_enabled=False):
                reading = self._network(pictures)
            seen = reading.descriptors[aligned].detach()
            mismatch = Mismatch(faces.renderer, space, self._perception, scenes[aligned], seen, focus)
            # The same guess, but its gradient favours the coordinates that show less, which descent is slowest to find.
            guess = reading.coordinates[aligned]
            guess = guess.detach().lerp(guess, self._ease)
            misread = 2 * F.huber_loss(reading.descriptors, descriptors, reduction="none", delta=2.0)
            losses = torch.stack(
                [
                    mismatch(guess)[0].mean(),
                    ((reading.coordinates - coordinates).square() @ self._importance).mean(),
                    (misread * focus_on(parts, DESCRIPTOR_SIDE)).mean(),
                    F.cross_entropy(reading.parts, parts),
                    F.mse_loss(reading.drift[drifted], drift[drifted]),
                ]
            )
            gradients = torch.autograd.grad(losses @ self._weights, self._parameters)
        gradient = torch.cat([gradient.flatten() for gradient in gradients]).nan_to_num(0, 0, 0)
        return losses.detach(), gradient * (2 / gradient.norm()).clamp_max(1)

    def _recall(self, truths: Sequence[Tensor]) -> list[Tensor]:
        """Put new faces in place of the oldest, and pick a batch from them all."""
        count, place = self._faces.batch, self._faces.place
        self._memory = self._memory or [t.new_empty(REMEMBERED, *t.shape[1:], dtype=torch.float16) for t in truths]
        slots = (self._drawn + torch.arange(count, device=place)) % REMEMBERED
        for kept, truth in zip(self._memory, truths, strict=True):
            kept.index_copy_(0, slots, truth.half())
        self._drawn += count
        picked = torch.randint(2**30, (VIEWS * count,), device=place) % self._drawn.clamp_max(REMEMBERED)
        return [kept[picked].float() for kept in self._memory]
