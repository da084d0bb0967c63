"""CUDA graphs. At chat sizes Python takes longer to launch a step's thousand kernels than a GPU takes to run them."""

from collections.abc import Callable

import torch
from torch import Tensor

type Evaluate = Callable[[], tuple[Tensor, Tensor]]

MOST_PIXELS = 1_100_000
"""Above this the GPU is the slower of the two, and a graph would only double the memory."""


class Recorder:
    """Every graph shares one stream and one pool of memory, so that a worker's memory does not grow with its jobs."""

    def __init__(self, place: torch.device) -> None:
        self._stream = torch.cuda.Stream(place)
        self._latest: torch.cuda.CUDAGraph | None = None  # keeps the pool alive

    def replaying(self, evaluate: Evaluate) -> Evaluate:
        """The same function, recorded on its second call. It must read the same tensors each time."""
        replay: Evaluate | None = None
        has_run = False

        def call() -> tuple[Tensor, Tensor]:
            nonlocal replay, has_run
            if not has_run:  # cuDNN and cuBLAS prepare for new shapes, which cannot be recorded
                has_run = True
                return evaluate()
            replay = replay or self._record(evaluate)
            return replay()

        return call

    def release(self) -> None:
        self._latest = None

    def _record(self, evaluate: Evaluate) -> Evaluate:
        graph = torch.cuda.CUDAGraph()
        # Not torch.cuda.graph, which waits for the device and empties the allocator's cache each time.
        with torch.cuda.stream(self._stream):
            graph.capture_begin(self._latest.pool() if self._latest else None, capture_error_mode="thread_local")
            try:
                losses, gradient = evaluate()
            finally:
                graph.capture_end()
        self._latest = graph

        def replay() -> tuple[Tensor, Tensor]:
            graph.replay()
            return losses.clone(), gradient.clone()

        return replay
