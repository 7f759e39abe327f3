"""An example of each call for the OpenAPI document, on the sample library."""

from typing import Any

_VIDEO: dict[str, Any] = {
    "id": "slow-morning",
    "name": "slow-morning.mp4",
    "source": None,
    "status": "ready",
    "progress": 1.0,
    "error": None,
    "duration_s": 20.0,
    "fps": 12.0,
    "frame_count": 240,
    "width": 640,
    "height": 360,
    "metadata": {"year": 2024},
    "subtitles": "file",
    "language": None,
    "transcribing": False,
    "notices": [],
    "file_url": "/videos/slow-morning/file",
    "created_at": "2024-05-12T09:30:00Z",
}
_CITATION = {"video_id": "slow-morning", "name": "slow-morning.mp4", "start_s": 10.0, "end_s": 20.0}
_WORDS, _IMAGE_URL = "Somebody has been waiting for breakfast.", "/videos/slow-morning/frames/156.jpg"
_RESULT = {
    **_CITATION,
    "score": 0.9,
    "thumbnail_url": _IMAGE_URL,
    "subtitle": _WORDS,
    "matched": "picture",
    "metadata": {"year": 2024},
    "moments": [],
}
_KEYFRAME = {
    "time_s": 13.0,
    "frame_index": 156,
    "rank": 1,
    "score": 0.9,
    "visual_score": 1.0,
    "subtitle_score": 0.8,
    "subtitle": _WORDS,
    "image_url": _IMAGE_URL,
}
_KEYFRAME_STATS = {
    "preset": "auto",
    "subtitles": "file",
    "frames_examined": 0,
    "rounds": 0,
    "stop_reason": "covered",
    "elapsed_s": 0.1,
}
_TRAINING = {
    "id": "5f0c2a",
    "status": "queued",
    "stage": "",
    "progress": 0.0,
    "error": None,
    "notices": [],
    "report": {},
    "created_at": "2024-05-12T09:30:00Z",
}
_QUESTION = "Which animal waits for breakfast?"

_PARAMETERS = {
    "video_id": "slow-morning",
    "frame_index": 156,
    "max_side": 320,
    "status": "ready",
    "limit": 100,
    "offset": 0,
    "sha256": "9f" * 32,
    "size_bytes": 181_233,
    "path": "/mnt/videos/slow-morning.mp4",
}
_REQUESTS: dict[str, Any] = {
    "post /videos": {"source": "slow-morning.mp4", "metadata": {"year": 2024}},
    "patch /videos/{video_id}": {"metadata": {"year": 2024}},
    "post /train": {"minutes": 5},
    "post /search": {"query": "a cat looks at the camera", "k": 1},
    "post /keyframes": {"video_id": "slow-morning", "query": _QUESTION, "k": 1},
    "post /ask": {"query": _QUESTION, "choices": ["a dog", "a cat"], "k": 1},
}
_FORMS: dict[str, Any] = {
    "post /videos": {"file": "slow-morning.mp4", "subtitles": "slow-morning.srt"},
    "patch /videos/{video_id}": {"subtitles": "slow-morning.srt"},
    "post /vectors": {"file": "vectors.npz", "model": "google/siglip2-base-patch16-224"},
    "post /train": {"captions": "captions.json"},
    "post /search": {"image": "cat.jpg"},
    "post /keyframes": {"file": "slow-morning.mp4", "query": _QUESTION},
    "post /ask": {"file": "slow-morning.mp4", "query": _QUESTION},
}
_REPLIES: dict[str, Any] = {
    "post /videos": _VIDEO | {"status": "queued", "progress": 0.0},
    "get /videos": {"videos": [_VIDEO], "total": 1, "next_offset": None},
    "get /videos/{video_id}": _VIDEO,
    "patch /videos/{video_id}": _VIDEO,
    "get /lookup": {"videos": [_VIDEO], "source": None},
    "post /vectors": {"added": 1000, "unchanged": 0},
    "post /train": _TRAINING,
    "get /train": _TRAINING,
    "post /search": {"results": [_RESULT], "stats": {"index": "exact", "candidates": 4, "elapsed_s": 0.1}},
    "post /keyframes": {"keyframes": [_KEYFRAME], "video": _VIDEO, "stats": _KEYFRAME_STATS},
    "post /ask": {
        "answer": "a cat",
        "choice": 1,
        "citations": [_CITATION],
        "keyframes": [_KEYFRAME | {"video_id": "slow-morning"}],
        "stats": {
            "model": "HuggingFaceTB/SmolVLM-256M-Instruct",
            "preset": "auto",
            "notices": [],
            "elapsed_s": 4,
        },
    },
    "get /healthz": {"status": "ok"},
    "get /readyz": {"status": "ok"},
    "get /metrics": "framescout_frames_embedded_total 10.0\n",
}


def with_examples(document: dict[str, Any]) -> dict[str, Any]:
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            for parameter in operation.get("parameters", []):
                if parameter["name"] in _PARAMETERS:
                    parameter["example"] = _PARAMETERS[parameter["name"]]
            call = f"{method} {path}"
            success = next(reply for status, reply in operation["responses"].items() if status[0] == "2")
            for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
                body["example"] = (_REQUESTS if media_type == "application/json" else _FORMS)[call]
            if call in _REPLIES:
                next(iter(success["content"].values()))["example"] = _REPLIES[call]
    return document
