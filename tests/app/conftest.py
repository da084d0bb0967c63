from tests.support.installation import easel, settings, storage  # noqa: F401
