"""Finds the regions in the generator's own 32 px features, so that their masks follow every change."""

from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from atelier_engine.faces.regions import FINE_SIDE, GROWTH, Part, Region, coordinates, near_eyes, near_mouth


class Parser:
    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        """The weights of the fine probe, which is trained last, are needed only by `masks`."""
        self._weights = weights
        place = weights["weight"].device
        across, down = coordinates(place)

        def within(distance: Tensor, softness: float = 0.012) -> Tensor:
            return torch.sigmoid(-distance / softness)

        # Faces are aligned as in FFHQ: eyes at 0.47 of the height, the nose's tip at 0.62 and the mouth at 0.73.
        anywhere = torch.ones_like(down)
        core = within(torch.hypot(across / 0.23, (down - 0.6) / 0.24) - 1, 0.05)
        windows = {
            Region.HAIR: 1 - core,
            Region.EYES: within((down - 0.465).abs() - 0.115),
            Region.JAW: within(0.65 - 1.2 * across.square() - down),
            Region.MOUTH: within(torch.hypot(across / 0.19, (down - 0.745) / 0.095) - 1, 0.08),
            Region.NOSE: within(torch.hypot(across / 0.13, (down - 0.58) / 0.115) - 1, 0.08),
            Region.CHEEKS: within(torch.hypot((across - 0.17) / 0.085, (down - 0.61) / 0.065) - 1, 0.3),
        }
        self._windows = torch.stack([windows.get(region, anywhere) for region in Region])
        self._near_mouth, self._near_eyes = (mask(*coordinates(place, FINE_SIDE)) for mask in (near_mouth, near_eyes))
        nose = within(torch.hypot(across / 0.09, (down - 0.595) / 0.09) - 1, 0.18)
        self._all_but_nose = F.avg_pool2d(1 - 0.9 * nose[None], 2)
        parts = {
            Region.PICTURE: list(Part),
            Region.BACKGROUND: [Part.BACKGROUND],
            Region.PERSON: [Part.HAIR, Part.FACE, Part.BODY],
            Region.HAIR: [Part.HAIR],
            Region.SKIN: list(Part),
        }
        shares = [[part in parts.get(region, [Part.FACE]) for part in Part] for region in Region]
        self._shares = torch.tensor(shares, dtype=torch.float32, device=place)

    def parts(self, features: Tensor) -> Tensor:
        """[B, C, 32, 32] -> [B, len(Part), 64, 64] probabilities."""
        return _probe(features, self._weights["weight"], self._weights["bias"], 2).softmax(1)

    def masks(self, features: Tensor, regions: Sequence[Region]) -> Tensor:
        """[1, C, 32, 32] -> [1, len(regions), 128, 128], close to each region's edge: for colour."""
        parts = self.parts(features)
        coarse = [_blur(self._cover(parts, region)) * self._window(parts, region) for region in regions]
        masks = F.interpolate(torch.cat(coarse, dim=1), FINE_SIDE, mode="bilinear")
        coats, whole = self._coats(features, parts), torch.ones_like(masks[:, :1])
        return masks * torch.cat([coats.get(region, whole) for region in regions], dim=1)

    def wide_mask(self, before: Tensor, after: Tensor, region: Region) -> Tensor:
        """[B, 1, 32, 32] over the region as it was and as it will be, with room to blend: for shape."""
        cover = F.avg_pool2d(self._cover(before, region), 2)
        if growth := GROWTH.get(region):
            room = F.max_pool2d(cover, 2 * growth + 1, 1, growth)
            grown = torch.maximum(cover, F.avg_pool2d(self._cover(after, region), 2))
            margin = min(growth, 2)
            cover = torch.minimum(F.max_pool2d(grown, 2 * margin + 1, 1, margin), room)
        if region is Region.FACE:  # a frown or a scowl would reshape the nose, and a person is known by it
            return _blur(cover) * self._all_but_nose
        return _blur(cover) * F.avg_pool2d(self._window(before, region), 2)

    def _coats(self, features: Tensor, parts: Tensor) -> dict[Region, Tensor]:
        lips, irises, skin = _probe(features, self._weights["fine.weight"], self._weights["fine.bias"], 4).split(1, 1)
        lips = (1.5 * lips.sigmoid() - 0.4).clamp(0, 1) * self._near_mouth
        irises = (1.6 * irises.sigmoid() - 0.3).clamp(0, 1) * self._near_eyes
        eyes = _blur(F.max_pool2d(irises, (1, 7), 1, (0, 3)))
        around_eyes = _blur(F.max_pool2d(irises, (5, 13), 1, (2, 6)), times=3).roll(-2, 2)
        teeth = torch.minimum(lips.cummax(2).values, lips.flip(2).cummax(2).values.flip(2)) - lips
        # The parser takes some ears for background, so only a sure verdict of skin outweighs its own.
        skin = skin - 2.5 * F.interpolate(parts[:, Part.BACKGROUND, None], FINE_SIDE, mode="bilinear")
        skin = _blur(F.max_pool2d((2 * skin).sigmoid(), 3, 1, 1), times=2) * (1 - eyes) * (1 - teeth)
        lids = around_eyes * (1 - eyes)
        return {Region.SKIN: skin, Region.CHEEKS: skin, Region.LIDS: lids, Region.IRISES: irises, Region.LIPS: lips}

    def _window(self, parts: Tensor, region: Region) -> Tensor:
        window = self._windows[region, None, None]
        if region is Region.HAIR:  # a turned head has hair where a frontal one has its cheek
            return window + (1 - window) * _blur(F.max_pool2d(1 - parts[:, Part.FACE, None], 3, 1, 1))
        return window

    def _cover(self, parts: Tensor, region: Region) -> Tensor:
        return (parts * self._shares[region, :, None, None]).sum(1, keepdim=True)


def _probe(features: Tensor, weight: Tensor, bias: Tensor, scale: int) -> Tensor:
    """Each feature gives the logits of `scale` x `scale` pixels."""
    logits = F.linear(features.detach().permute(0, 2, 3, 1).float(), weight, bias)
    return F.pixel_shuffle(logits.permute(0, 3, 1, 2), scale)


def _blur(masks: Tensor, times: int = 1) -> Tensor:
    for _ in range(times):
        masks = F.avg_pool2d(masks, 3, 1, 1, count_include_pad=False)
    return masks
