from tests.support.installation import backend, blob_names, easel, postgres, s3, settings, storage  # noqa: F401
