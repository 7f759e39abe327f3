"""Moments, texts and trainings."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for name in (
        "visual_model",
        "subtitle_model",
        "training_id",
        "wanted_visual_model",
        "wanted_subtitle_model",
    ):
        op.add_column("library", sa.Column(name, sa.Text()))
    op.add_column("contents", sa.Column("fingerprint", sa.String(64)))
    op.create_table(
        "moments",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("content_id", sa.Text(), sa.ForeignKey("contents.id", ondelete="CASCADE"), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("stretches", sa.LargeBinary(), nullable=False),
        sa.Column("vectors", sa.LargeBinary(), nullable=False),
        sa.UniqueConstraint("content_id", "model", "start_s", name="uq_moments"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "texts",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("content_id", sa.Text(), sa.ForeignKey("contents.id", ondelete="CASCADE"), nullable=False),
        sa.Column("video_id", sa.Text(), sa.ForeignKey("videos.id", ondelete="CASCADE")),
        sa.Column("time_s", sa.Double()),
        sa.Column("text", sa.Text(), nullable=False),
    )
    op.create_index("ix_texts_content_id", "texts", ["content_id"])
    op.create_index("ix_texts_video_id", "texts", ["video_id"])
    op.create_table(
        "text_vectors",
        sa.Column("text_id", sa.Text(), sa.ForeignKey("texts.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("model", sa.Text(), primary_key=True),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "trainings",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("notices", sa.JSON(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
    )
    # Indexing makes the moments, from the frame vectors that are stored already.
    op.execute("UPDATE videos SET status = 'queued', job_id = '0002-' || id WHERE visual_model IS NOT NULL")
