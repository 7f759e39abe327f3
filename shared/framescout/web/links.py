"""URLs of frames and files. With an API key they are signed, so an <img> can load one without the key."""

import hmac
import time
from urllib.parse import urlencode

from framescout.catalog.records import VideoRecord
from framescout.schemas.videos import Video
from framescout.settings import Settings

_DAY_S = 24 * 3600


class Links:
    def __init__(self, settings: Settings) -> None:
        self._key = settings.api_key

    def frame(self, video_id: str, frame_index: int, max_side: int | None = None) -> str:
        return self._url(
            f"/videos/{video_id}/frames/{frame_index}.jpg", {"max_side": max_side} if max_side else {}
        )

    def video(self, record: VideoRecord) -> Video:
        return record.shown(self._url(f"/videos/{record.id}/file", {}))

    def is_signed(self, path: str, expires: str, signature: str) -> bool:
        genuine = hmac.compare_digest(signature.encode(), self._signature(path, expires).encode())
        return genuine and int(expires) > time.time()

    def _url(self, path: str, query: dict[str, object]) -> str:
        if self._key:
            expires = str((int(time.time()) // _DAY_S + 2) * _DAY_S)  # the same link all day
            query = {**query, "expires": expires, "signature": self._signature(path, expires)}
        return f"{path}?{urlencode(query)}" if query else path

    def _signature(self, path: str, expires: str) -> str:
        assert self._key
        return hmac.new(
            self._key.get_secret_value().encode(), f"{expires}:{path}".encode(), "sha256"
        ).hexdigest()
