"""Settings, from ATELIER_* variables or a .env file in the working folder."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from platformdirs import user_cache_path, user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from atelier_core.errors import RefusalError

PREFIX = "ATELIER_"
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Words = Annotated[
    tuple[str, ...],
    NoDecode,
    BeforeValidator(lambda value: re.findall(r"[^\s,]+", value) if isinstance(value, str) else value),
]


class Settings(BaseSettings):
    """What the worker and the command line need. It holds no chat token."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=".env",
        env_file_encoding="utf-8-sig",  # Notepad may save a byte-order mark
        extra="ignore",
        frozen=True,
    )

    data_dir: Folder = user_data_path("atelier", appauthor=False)
    models_dir: Folder = user_cache_path("atelier", appauthor=False) / "models"
    database_url: SecretStr | None = None
    s3_bucket: str | None = None
    s3_endpoint: Annotated[str | None, Field(pattern=r"^https?://")] = None
    s3_region: str | None = None
    s3_access_key: str | None = None
    s3_secret_key: SecretStr | None = None
    log_format: Literal["text", "json"] = "text"
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    faces: bool = True
    generator: str | None = None
    lease_seconds: Annotated[float, Field(ge=1)] = 20
    stall_seconds: Annotated[float, Field(ge=1)] = 600

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, values: dict[str, object]) -> dict[str, object]:
        stripped = {name: value.strip() if isinstance(value, str) else value for name, value in values.items()}
        return {name: value for name, value in stripped.items() if value != ""}

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            problem = error.errors()[0]
            raise RefusalError(f"{PREFIX}{str(problem['loc'][0]).upper()} is not valid: {problem['msg']}.") from None
        except UnicodeDecodeError:
            raise RefusalError("The .env file is not UTF-8 text; save it again as UTF-8.") from None


class BotSettings(Settings):
    longest_wait_minutes: Annotated[float, Field(gt=0)] = 60
    keep_days: Annotated[float, Field(gt=0)] = 30
    storage_gigabytes: Annotated[float, Field(gt=0)] = 20
    monitor_host: str = "127.0.0.1"
    monitor_port: Annotated[int, Field(ge=0, le=65535)] = 7861

    discord_token: SecretStr | None = None
    discord_servers: Words = ()
    discord_direct_messages: bool = False
    discord_development_server: int | None = None

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_workspaces: Words = ()
    slack_moderators: Words = ()
    slack_command_prefix: Annotated[str, Field(pattern=r"^[a-z0-9_-]{0,20}$")] = ""

    studio: bool | None = None
    """By default the studio runs only when no token is set."""
    studio_port: Annotated[int, Field(ge=0, le=65535)] = 7860
    open_browser: bool = True
