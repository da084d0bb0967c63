"""What every process would spend seconds on. Each is forked from one that has imported this."""

import gc

import boto3

import atelier_core.storage.postgres
import atelier_core.storage.s3  # noqa: F401
import tests.chaos.stand_in  # noqa: F401
from atelier_core.community.words import offensive_word

offensive_word("compiles the filter")
boto3.client("s3", "us-east-1", endpoint_url="http://127.0.0.1", aws_access_key_id="no", aws_secret_access_key="no")
gc.freeze()  # a collection would walk all of torch, and copy its pages
