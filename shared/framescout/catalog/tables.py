"""The schema as it is today. Every change to it needs a migration, and a test checks that they agree."""

import sqlalchemy as sa

schema = sa.MetaData()


def _owner(name: str, target: str, *, primary_key: bool) -> sa.Column[str]:
    key = sa.ForeignKey(target, ondelete="CASCADE")
    return sa.Column(name, sa.Text, key, primary_key=primary_key, nullable=False, index=not primary_key)


# One row. Every write raises the version first, so writers take turns and versions commit in order.
library = sa.Table(
    "library",
    schema,
    sa.Column("version", sa.BigInteger, nullable=False),
    # What search uses, and what it will use once the library is indexed with them. Replicas and workers go by
    # these and not by their own settings, which differ in the middle of an upgrade.
    sa.Column("visual_model", sa.Text),
    sa.Column("subtitle_model", sa.Text),
    sa.Column("training_id", sa.Text),
    sa.Column("wanted_visual_model", sa.Text),
    sa.Column("wanted_subtitle_model", sa.Text),
)

# The version at which each video last changed or went. Search indexes follow this table.
changes = sa.Table(
    "changes",
    schema,
    sa.Column("video_id", sa.Text, primary_key=True),
    sa.Column("version", sa.BigInteger, nullable=False, index=True),
)

# One row for each distinct file, keyed by its SHA-256.
contents = sa.Table(
    "contents",
    schema,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("size_bytes", sa.BigInteger, nullable=False),
    sa.Column("media_type", sa.Text, nullable=False),
    sa.Column("duration_s", sa.Double, nullable=False),
    sa.Column("frame_count", sa.Integer, nullable=False),
    sa.Column("width", sa.Integer, nullable=False),
    sa.Column("height", sa.Integer, nullable=False),
    sa.Column("has_audio", sa.Boolean, nullable=False),
    sa.Column("timeline", sa.LargeBinary, nullable=False),  # empty if only vectors were imported
    sa.Column("fingerprint", sa.String(64)),  # a cheap hash, to notice that a source was replaced
)

tracks = sa.Table(
    "tracks",
    schema,
    sa.Column("id", sa.Text, primary_key=True),
    _owner("content_id", "contents.id", primary_key=False),
    sa.Column("is_transcript", sa.Boolean, nullable=False),
    sa.Column("cues", sa.JSON, nullable=False),  # [[start_s, end_s, text], ...]
)

videos = sa.Table(
    "videos",
    schema,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("content_id", sa.Text, sa.ForeignKey("contents.id"), nullable=False, index=True),
    sa.Column("source", sa.Text),
    sa.Column("upload_key", sa.Text),
    sa.Column("track_id", sa.Text, sa.ForeignKey("tracks.id"), index=True),
    sa.Column("subtitles", sa.Text, nullable=False),
    sa.Column("language", sa.Text),
    sa.Column("metadata", sa.JSON, nullable=False),
    sa.Column("notices", sa.JSON, nullable=False),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("job_id", sa.Text, index=True),  # set while work is owed; only that job may report on it
    sa.Column("visual_model", sa.Text),  # set once the picture is indexed
    sa.Column("subtitle_model", sa.Text),
    sa.Column("created_at", sa.Double, nullable=False, index=True),
    sa.Column("expires_at", sa.Double, index=True),  # set on one-off uploads, which are not in the library
)

# Files that are being written or removed. Clean-up touches no file that is not named here.
loose_uploads = sa.Table(
    "loose_uploads",
    schema,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("remove_after", sa.Double, nullable=False),
)

# Vectors are little-endian float16. A blank frame's is zero.
frame_vectors = sa.Table(
    "frame_vectors",
    schema,
    _owner("content_id", "contents.id", primary_key=True),
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("frame_index", sa.Integer, primary_key=True),
    sa.Column("vector", sa.LargeBinary, nullable=False),
)

# The frames that ingest picked, each with the time that it stands for. Together they tile the video.
stretches = sa.Table(
    "stretches",
    schema,
    _owner("content_id", "contents.id", primary_key=True),
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("start_s", sa.Double, primary_key=True),
    sa.Column("end_s", sa.Double, nullable=False),
    sa.Column("frame_index", sa.Integer, nullable=False),
)

track_vectors = sa.Table(
    "track_vectors",
    schema,
    _owner("track_id", "tracks.id", primary_key=True),
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("context", sa.Integer, primary_key=True),  # cues on each side that were read with each cue
    sa.Column("dimensions", sa.Integer, nullable=False),
    sa.Column("vectors", sa.LargeBinary, nullable=False),
)

# What search reranks, a row at a time. Ids are never used again, so an indexer can name moments by them.
moments = sa.Table(
    "moments",
    schema,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("content_id", sa.Text, sa.ForeignKey("contents.id", ondelete="CASCADE"), nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("start_s", sa.Double, nullable=False),
    sa.Column("stretches", sa.LargeBinary, nullable=False),  # float64 rows of frame index, start and end
    sa.Column("vectors", sa.LargeBinary, nullable=False),
    sa.UniqueConstraint("content_id", "model", "start_s", name="uq_moments"),
    sqlite_autoincrement=True,
)

# Sentences about videos. A caption belongs to an id. A generated query belongs to a time in the file.
texts = sa.Table(
    "texts",
    schema,
    sa.Column("id", sa.Text, primary_key=True),
    _owner("content_id", "contents.id", primary_key=False),
    sa.Column("video_id", sa.Text, sa.ForeignKey("videos.id", ondelete="CASCADE"), index=True),
    sa.Column("time_s", sa.Double),
    sa.Column("text", sa.Text, nullable=False),  # empty where the model was asked and said nothing of use
)

text_vectors = sa.Table(
    "text_vectors",
    schema,
    _owner("text_id", "texts.id", primary_key=True),
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("vector", sa.LargeBinary, nullable=False),
)

trainings = sa.Table(
    "trainings",
    schema,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("options", sa.JSON, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("stage", sa.Text, nullable=False),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("notices", sa.JSON, nullable=False),
    sa.Column("report", sa.JSON, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
)
