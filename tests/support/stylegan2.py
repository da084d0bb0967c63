"""Small StyleGAN2 checkpoints in rosinality's layout, with seeded random weights."""

import numpy as np
import torch

CHANNELS = {4: 32, 8: 32, 16: 24, 32: 24, 64: 16, 128: 8, 256: 8, 512: 8, 1024: 8}


def random_weights(size=64, *, channels=CHANNELS, latent_size=512):
    """A `g_ema` state dict. No bias or noise strength is zero, so a mistake in any of them shows."""
    chance = np.random.RandomState(0)  # unlike torch's generator, it is the same in every release
    weights = {}

    def add(name, *shape, mean=0.0, spread=1.0):
        weights[name] = torch.from_numpy(chance.normal(mean, spread, shape)).float()

    def add_modulated(name, inputs, outputs, kernel, spread=1.0):
        add(f"{name}.conv.weight", 1, outputs, inputs, kernel, kernel, spread=spread)
        add(f"{name}.conv.modulation.weight", inputs, latent_size, spread=0.5)
        add(f"{name}.conv.modulation.bias", inputs, mean=1, spread=0.1)

    def add_convolution(name, number, inputs, side):
        add_modulated(name, inputs, channels[side], 3)
        add(f"{name}.noise.weight", 1, spread=0.2)
        add(f"{name}.activate.bias", channels[side], spread=0.2)
        add(f"noises.noise_{number}", 1, 1, side, side)

    def add_to_rgb(name, side):
        add_modulated(name, channels[side], 3, 1, spread=0.15)  # keeps the picture near -1..1
        add(f"{name}.bias", 1, 3, 1, 1, spread=0.05)

    for layer in range(1, 9):
        add(f"style.{layer}.weight", latent_size, latent_size, spread=100)
        add(f"style.{layer}.bias", latent_size, spread=10)
    add("input.input", 1, channels[4], 4, 4)
    add_convolution("conv1", 0, channels[4], 4)
    add_to_rgb("to_rgb1", 4)
    for block in range(size.bit_length() - 3):
        side = 8 * 2**block
        add_convolution(f"convs.{2 * block}", 2 * block + 1, channels[side // 2], side)
        add_convolution(f"convs.{2 * block + 1}", 2 * block + 2, channels[side], side)
        add_to_rgb(f"to_rgbs.{block}", side)
    return weights


def random_checkpoint(path, size=64):
    torch.save({"g_ema": random_weights(size)}, path)
    return path
