"""Keyframes in the forms that multimodal models take."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from framescout.labels import frame_label
from framescout.schemas.keyframes import KeyframeResponse

if TYPE_CHECKING:
    from PIL.Image import Image

Part = dict[str, Any]


@dataclass(frozen=True)
class Frames:
    query: str
    reply: KeyframeResponse
    jpegs: list[bytes] = field(repr=False)
    """One for each of `reply.keyframes`, in time order."""

    @property
    def times_s(self) -> list[float]:
        return [frame.time_s for frame in self.reply.keyframes]

    @property
    def frame_indices(self) -> list[int]:
        return [frame.frame_index for frame in self.reply.keyframes]

    @property
    def fps(self) -> float:
        return self.reply.video.fps

    def openai_parts(self) -> list[Part]:
        """The `content` of a user message for Chat Completions."""
        return self._parts(
            lambda data: {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}}
        )

    def anthropic_parts(self) -> list[Part]:
        """The `content` of a user message for the Messages API."""
        source = {"type": "base64", "media_type": "image/jpeg"}
        return self._parts(lambda data: {"type": "image", "source": {**source, "data": data}})

    def images(self) -> list["Image"]:
        from PIL import Image

        return [Image.open(io.BytesIO(jpeg)).convert("RGB") for jpeg in self.jpegs]

    def qwen_video(self) -> tuple[list["Image"], dict[str, Any]]:
        """A video and its `video_metadata` for Qwen-VL's processor, which then knows each frame's time.

        Each frame comes twice, because the model merges frames in pairs and averages their times.
        """
        video = self.reply.video
        metadata = {"fps": self.fps, "duration": video.duration_s, "total_num_frames": video.frame_count}
        # It takes index / fps for the time, which a true index misses where the frame rate varies.
        indices = [round(time_s * self.fps) for time_s in self.times_s for _ in range(2)]
        return [image for image in self.images() for _ in range(2)], metadata | {"frames_indices": indices}

    def _parts(self, picture: Callable[[str], Part]) -> list[Part]:
        """Each frame after its time and its subtitle, and then the question."""
        parts: list[Part] = []
        for frame, jpeg in zip(self.reply.keyframes, self.jpegs, strict=True):
            label = {"type": "text", "text": f"Frame {frame_label(frame.time_s, frame.subtitle)}"}
            parts += [label, picture(base64.b64encode(jpeg).decode())]
        return [*parts, {"type": "text", "text": self.query}]
