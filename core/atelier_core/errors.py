class AtelierError(Exception):
    """The base of the errors that Atelier raises on purpose."""


class RefusalError(AtelierError):
    """A request that cannot be met. The message is one sentence that tells a person what to change."""


class TryLaterError(RefusalError):
    """A refusal that ends at a known time. The message is completed by that time, in the reader's own zone."""

    def __init__(self, message: str, retry_at: float) -> None:
        super().__init__(message)
        self.retry_at = retry_at


class UnavailableError(AtelierError):
    """The database or the file store cannot be reached, which may pass. The message is for the operator."""


class DuplicateError(AtelierError):
    """The platform sent this request before."""


class LeaseLostError(AtelierError):
    """The job was cancelled, erased or given to another worker."""
