"""Which kinds of file are opened, what they are served as, and why the others are refused."""

from framescout.errors import UnreadableVideoError

HEAD_BYTES = 512
SEND_A_VIDEO = "Send a video file, such as an MP4, MOV, MKV or WebM."

# Keyed by FFmpeg's demuxer. None of these follows a name in the file to another file or address.
_MEDIA_TYPES = {
    "mov": "video/mp4",
    "matroska": "video/x-matroska",
    "avi": "video/x-msvideo",
    "mpegts": "video/mp2t",
    "mpeg": "video/mpeg",
    "mpegvideo": "video/mpeg",
    "flv": "video/x-flv",
    "live_flv": "video/x-flv",
    "asf": "video/x-ms-asf",
    "ogg": "video/ogg",
    "mxf": "application/mxf",
    "dv": "video/dv",
    "rm": "application/vnd.rn-realmedia",
    "gif": "image/gif",
    "apng": "image/apng",
    "h264": "video/h264",
    "hevc": "video/h265",
} | dict.fromkeys(
    ["av1", "dhav", "gxf", "ivf", "m4v", "nut", "obu", "vc1", "vvc", "wtv", "yuv4mpegpipe"],
    "application/octet-stream",
)
# Opened only to say that they are sound without a picture.
_AUDIO_DEMUXERS = ["aac", "ac3", "aiff", "amr", "ape", "au", "caf", "eac3", "flac", "mp3", "w64", "wav", "wv"]

ALLOWED_DEMUXERS = [*_MEDIA_TYPES, *_AUDIO_DEMUXERS]
ANIMATED_PICTURES = {"gif", "apng"}
WITHOUT_SHOWING_TIMES = {"avi", "asf", "h264", "hevc", "vc1", "vvc"}
"""These stamp packets in decoding order, or not at all."""
BROADCAST_STREAMS = {"mpegts", "mpeg"}
"""These can be cut and joined at any byte, so their clock may jump."""
SOUGHT_BY_BYTE = BROADCAST_STREAMS | {"h264", "hevc", "m4v", "mpegvideo", "vc1", "vvc"}

STILL_PICTURE = "a still picture"
_OTHER_SIGNATURES = {
    "a playlist, which only names other files": (b"#EXTM3U", b"ffconcat", b"[playlist]"),
    "a PDF document": (b"%PDF",),
    "an archive": (b"PK\x03\x04", b"\x1f\x8b\x08", b"Rar!", b"7z\xbc\xaf"),
}
_PICTURE_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"BM", b"II*\0", b"MM\0*", b"\xff\x0a", b"\0\0\0\x0cJXL")
_PICTURE_BRANDS = {b"avif", b"heic", b"heix", b"mif1", b"WEBP"}


def not_a_video(kind: str) -> UnreadableVideoError:
    return UnreadableVideoError(f"The file is not a video: it is {kind}. {SEND_A_VIDEO}")


def check_head(head: bytes) -> None:
    """Refuse what FFmpeg might take for a video: a HEIC photo opens as MP4, an archive as what it holds."""
    if not head:
        raise UnreadableVideoError("The file is empty. Check that it was copied whole, and send it again.")
    if head[8:12] in _PICTURE_BRANDS:
        raise not_a_video(STILL_PICTURE)
    for kind, signatures in _OTHER_SIGNATURES.items():
        if head.startswith(signatures):
            raise not_a_video(kind)


def explain_unopened(head: bytes) -> UnreadableVideoError:
    """Why no allowed demuxer could open the file that starts with `head`."""
    if head.startswith(_PICTURE_SIGNATURES):
        return not_a_video(STILL_PICTURE)
    if head[4:8] == b"ftyp":
        return UnreadableVideoError(
            "The MP4 or MOV file has no readable index, as when a recording or a copy is cut short. "
            "Send the whole file, or repair it with a tool such as untrunc."
        )
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) or all(byte >= 32 or byte in b"\t\n\r" for byte in head):
        return not_a_video("text")
    return not_a_video("damaged, or in an unknown format")


def media_type(demuxer: str, head: bytes) -> str:
    if demuxer == "matroska" and b"webm" in head[:64]:
        return "video/webm"
    if demuxer == "mov" and head[8:12] == b"qt  ":
        return "video/quicktime"
    return _MEDIA_TYPES[demuxer]
