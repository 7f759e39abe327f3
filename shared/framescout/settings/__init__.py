"""Every setting, read from FRAMESCOUT_* environment variables."""

from framescout.settings.access import AccessSettings
from framescout.settings.backends import BackendSettings
from framescout.settings.models import ModelSettings


class Settings(ModelSettings, AccessSettings, BackendSettings):
    pass
