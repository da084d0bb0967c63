"""Messages and progress bars, on standard error, which leaves standard output to data."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


def tell(sentence: str) -> None:
    print(sentence, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function of the fraction done. The bar appears at its first call, after any download's own bar."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    with ExitStack() as showing:

        def advance(fraction: float) -> None:
            if not bar.tasks:
                showing.enter_context(bar)
                bar.add_task(title, total=1)
            bar.update(bar.task_ids[0], completed=fraction)

        yield advance
