"""How every group of settings is read."""

from pydantic_settings import BaseSettings, SettingsConfigDict


class Group(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FRAMESCOUT_", env_ignore_empty=True, use_attribute_docstrings=True, frozen=True
    )
