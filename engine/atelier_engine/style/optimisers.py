"""L-BFGS and Adam for one picture. Neither reads a value back, so a GPU never waits inside a step."""

import torch
from torch import Tensor

from atelier_engine.style.resample import blur

TINY = 1e-30
HISTORY = 12
HISTORY_BYTES = 450e6
LONGEST_STEP = 8
"""As a multiple of the first."""
BROAD_GAIN = 2
"""How much more readily broad changes are made than changes of single pixels."""
COLOUR_EASE = 0.5
"""How readily hue changes, compared with lightness. At 1, strokes get rainbow fringes."""
ENERGY_MEMORY = 0.5
ENERGY_FLOOR = 0.05


def root_mean_square(x: Tensor) -> Tensor:
    return torch.dot(x.flatten(), x.flatten()).div_(x.numel()).sqrt_().add_(TINY)


class Lbfgs:
    """L-BFGS without a line search, in matrix form, so that a longer history launches no more kernels.

    It departs from the usual one in its first guess at the inverse Hessian. That guess favours broad changes, which
    keeps speckle out, and quiet regions, so that a sky is painted as soon as a busy street is.
    """

    def __init__(self, picture: Tensor, first_step: float, steps: int) -> None:
        """`first_step` is the root mean square change of a pixel."""
        self._first_step = first_step
        length = max(1, min(HISTORY, steps - 1, int(HISTORY_BYTES / (2 * picture.nbytes))))
        # Rings of the latest moves s and the changes y that they made to the gradient, and every s·y.
        self._moves = picture.new_empty(length, picture.numel())
        self._changes = torch.empty_like(self._moves)
        self._products = picture.new_zeros(length, length)
        self._taken = 0
        self._energy = torch.zeros_like(picture[:1])
        self._last_gradient = picture.new_empty(0)

    def step(self, picture: Tensor, gradient: Tensor) -> None:
        """Move the [3, H, W] picture in place."""
        self._energy.lerp_(blur(gradient.square().mean(0, keepdim=True)), 1 - ENERGY_MEMORY)
        ease = (self._energy / (self._energy.mean() + TINY)).add_(ENERGY_FLOOR).rsqrt_()
        if self._taken:
            direction = self._direction(gradient, ease)
            direction *= (LONGEST_STEP * self._first_step / root_mean_square(direction)).clamp_max(1)
        else:
            direction = _precondition(gradient, ease)
            direction *= self._first_step / root_mean_square(direction)
        picture -= direction
        torch.neg(direction.flatten(), out=self._moves[self._taken % len(self._moves)])
        self._last_gradient = gradient
        self._taken += 1

    def _direction(self, gradient: Tensor, ease: Tensor) -> Tensor:
        count, newest = min(self._taken, len(self._moves)), (self._taken - 1) % len(self._moves)
        moves, changes = self._moves[:count], self._changes[:count]
        move, change = moves[newest], changes[newest]
        torch.sub(gradient.flatten(), self._last_gradient.flatten(), out=change)
        self._last_gradient = gradient
        move_length, change_length = torch.linalg.vector_norm(move), torch.linalg.vector_norm(change)
        products = self._products[:count, :count]
        products[:, newest] = moves @ change
        # Where the loss curves the wrong way, a small positive curvature keeps the direction downhill.
        products[newest, newest].clamp_(min=0.02 * move_length * change_length + TINY)
        scale = move_length * change_length / (change @ _precondition(change.view_as(gradient), ease).flatten() + TINY)

        # The two loops of the recursion are two triangular systems, with the pairs oldest first.
        shift = newest + 1
        ordered = products.roll((-shift, -shift), (0, 1)).triu()
        first = torch.linalg.solve_triangular(ordered, (moves @ gradient.flatten()).roll(-shift)[:, None], upper=True)
        rest = torch.addmv(gradient.flatten(), changes.T, first[:, 0].roll(shift), alpha=-1)
        direction = _precondition(rest.view_as(gradient), ease).mul_(scale).flatten()
        excess = ordered.diagonal()[:, None] * first - (changes @ direction).roll(-shift)[:, None]
        second = torch.linalg.solve_triangular(ordered.T, excess, upper=False)
        return direction.addmv_(moves.T, second[:, 0].roll(shift)).view_as(gradient)


def _precondition(gradient: Tensor, ease: Tensor) -> Tensor:
    eased = gradient * ease
    eased.lerp_(eased.mean(0, keepdim=True), 1 - COLOUR_EASE)
    for channel in eased.split(1 if eased.is_cpu else 3):  # one at a time needs a third of the memory
        channel.add_(blur(channel), alpha=BROAD_GAIN)
    return eased.mul_(ease)


class Adam:
    """Adam, with a rate that falls to nothing over the second half, so that the last steps leave no jitter."""

    def __init__(self, picture: Tensor, first_step: float, steps: int) -> None:
        self._rate, self._steps, self._taken = first_step, steps, 0
        self._mean, self._square = torch.zeros_like(picture), torch.zeros_like(picture)

    def step(self, picture: Tensor, gradient: Tensor) -> None:
        rate = self._rate * min(1, 2 * (1 - self._taken / self._steps))
        self._taken += 1
        self._mean.lerp_(gradient, 0.1)
        self._square.lerp_(gradient.square(), 0.01)
        spread = (self._square / (1 - 0.99**self._taken)).sqrt_().add_(1e-8)
        picture.addcdiv_(self._mean, spread, value=-rate / (1 - 0.9**self._taken))
