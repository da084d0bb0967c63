"""MobileStyleGAN (FFHQ, 1024 px) in plain float32 PyTorch: slow, and easy to check against.

The weights are read straight from the wheel that the model's author publishes:

    pip download --no-deps random-face==2021.7.21.1

It holds the two networks as OpenVINO IR: an XML graph and a file of raw float32.
Demodulation and the noise are already folded into those constants.
"""

import math
import zipfile
from collections import defaultdict
from xml.etree import ElementTree

import torch
import torch.nn.functional as F

BLOCKS = 7
# Inverse Haar: rows are the four bands, columns the four pixels of a 2x2 cell.
HAAR = torch.tensor([[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]]) / 2


def read_constants(wheel, network, device):
    """Yield (name, type of the layer that uses it, tensor) for each float constant, in graph order."""
    graph = ElementTree.fromstring(wheel.read(f"random_face/data/{network}.xml"))
    raw = bytearray(wheel.read(f"random_face/data/{network}.bin"))
    layers = {layer.get("id"): layer for layer in graph.find("layers")}
    user = {edge.get("from-layer"): layers[edge.get("to-layer")].get("type") for edge in graph.find("edges")}
    for key, layer in layers.items():
        data = layer.find("data")
        if layer.get("type") == "Const" and data.get("element_type") == "f32":
            shape = [int(n) for n in data.get("shape").split(",") if n]
            values = torch.frombuffer(raw, dtype=torch.float32, offset=int(data.get("offset")), count=math.prod(shape))
            yield layer.get("name"), user[key], values.reshape(shape).to(device, copy=True)


class Generator:
    def __init__(self, wheel_path, device="cpu"):
        with zipfile.ZipFile(wheel_path) as wheel:
            mapping = [t for _, _, t in read_constants(wheel, "MappingNetwork", device) if t.numel() >= 512]
            synthesis = list(read_constants(wheel, "SynthesisNetwork", device))
        self.mapping = list(zip(mapping[::2], mapping[1::2], strict=True))
        self.named = {name.removeprefix("m."): t for name, _, t in synthesis if name.startswith("m.")}
        unnamed = defaultdict(list)
        for name, user, tensor in synthesis:
            if not name.startswith("m."):
                unnamed[user].append(tensor)
        convolutions = ["conv1"] + [f"layers.{i}.conv{j}" for i in range(BLOCKS) for j in (1, 2)]
        self.mix = dict(zip(convolutions, unnamed["Convolution"], strict=True))
        self.noise = dict(zip(convolutions, unnamed["Add"], strict=True))

    def to_w(self, z):
        """[B, 512] standard normal -> [B, 512] latent."""
        x = z * torch.rsqrt(z.square().mean(1, keepdim=True) + 1e-8)
        for weight, bias in self.mapping:
            x = F.leaky_relu(F.linear(x, weight, bias), 0.2) * math.sqrt(2)
        return x

    def __call__(self, w):
        """[B, 512] latent -> [B, 3, 1024, 1024] RGB in about -1..1."""
        x = self.modulate("conv1.conv", self.named["input.input"], w, taps=9)
        x = self.finish("conv1", F.conv2d(x, self.mix["conv1"], padding=1))
        for block in range(BLOCKS):
            x = self.block(block, x, w)
        name = f"layers.{BLOCKS - 1}.to_img"
        x = self.modulate(f"{name}.conv", x, w, taps=1)
        return inverse_haar(F.conv2d(x, self.named[f"{name}.conv.weight"]) + self.named[f"{name}.bias"])

    def block(self, index, x, w):
        x = inverse_haar(self.modulate(f"layers.{index}.up", x, w))
        for name in (f"layers.{index}.conv1", f"layers.{index}.conv2"):
            x = self.modulate(f"{name}.conv", x, w, taps=9)
            x = F.conv2d(x, self.named[f"{name}.conv.weight_dw"][:, 0], padding=1, groups=x.shape[1])
            x = self.finish(name, F.conv2d(x, self.mix[name]))
        return x

    def modulate(self, name, x, w, taps=None):
        style = F.linear(w, self.named[f"{name}.modulation.weight"], self.named[f"{name}.modulation.bias"][0])
        scale = (x.shape[1] * taps) ** -0.5 if taps else 1.0
        return x * (style * scale)[:, :, None, None]

    def finish(self, name, x):
        return F.leaky_relu(x + self.noise[name] + self.named[f"{name}.bias"], 0.2)


def inverse_haar(x):
    """[B, 4C, H, W], C low bands and then three high bands per channel -> [B, C, 2H, 2W]."""
    channels = x.shape[1] // 4
    bands = torch.cat([x[:, :channels, None], x[:, channels:].unflatten(1, (channels, 3))], dim=2)
    return F.pixel_shuffle(torch.einsum("bckhw,kp->bcphw", bands, HAAR.to(x)).flatten(1, 2), 2)
