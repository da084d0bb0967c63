"""CUDA graphs. At chat sizes Python takes longer to launch a step's thousand kernels than a GPU takes to run them."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

type Evaluate = Callable[..., Sequence[Tensor]]
"""From tensors to tensors, each of the same shape at every call."""


class Recorder:
    """Every graph shares one stream and one pool of memory, so that a worker's memory does not grow with its jobs."""

    def __init__(self, place: torch.device) -> None:
        self._stream = torch.cuda.Stream(place) if place.type == "cuda" else None
        self._latest: torch.cuda.CUDAGraph | None = None  # keeps the pool alive

    def replaying(self, evaluate: Evaluate) -> Evaluate:
        """The same function, which CUDA records on its second call. Beside its arguments, it must read the same
        tensors each time, and it must neither wait for the device nor copy from the host."""
        replay: Evaluate | None = None
        has_run = False

        def call(*arguments: Tensor) -> Sequence[Tensor]:
            nonlocal replay, has_run
            if not has_run:  # cuDNN and cuBLAS prepare for new shapes, which cannot be recorded
                has_run = True
                return evaluate(*arguments)
            replay = replay or self._record(evaluate, [argument.clone() for argument in arguments])
            return replay(*arguments)

        return call if self._stream else evaluate

    def release(self) -> None:
        self._latest = None

    def _record(self, evaluate: Evaluate, inputs: Sequence[Tensor]) -> Evaluate:
        graph = torch.cuda.CUDAGraph()
        # Not torch.cuda.graph, which waits for the device and empties the allocator's cache each time.
        with torch.cuda.stream(self._stream):
            graph.capture_begin(self._latest.pool() if self._latest else None, capture_error_mode="thread_local")
            try:
                outputs = evaluate(*inputs)
            finally:
                graph.capture_end()
        self._latest = graph

        def replay(*arguments: Tensor) -> Sequence[Tensor]:
            for recorded, argument in zip(inputs, arguments, strict=True):
                recorded.copy_(argument)
            graph.replay()
            return [output.clone() for output in outputs]

        return replay
