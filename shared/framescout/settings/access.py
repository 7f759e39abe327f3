"""Who may call, and how much they may ask for."""

from pydantic import Field, SecretStr

from framescout.settings.group import Group


class AccessSettings(Group):
    host: str = "127.0.0.1"
    """The address to listen on. Anything but loopback needs `api_key`."""
    api_key: SecretStr | None = None
    """When set, every call but the health checks needs `Authorization: Bearer <key>`."""
    max_upload_bytes: int = Field(64 * 2**30, gt=0)
    """The largest upload."""
    one_off_ttl_s: float = Field(3600, gt=0)
    """How long a video sent straight to `/keyframes` is kept, so that its images can be fetched."""
    decode_deadline_s: float = Field(300, gt=0)
    """How long one piece of decoding may take before its process is killed."""
