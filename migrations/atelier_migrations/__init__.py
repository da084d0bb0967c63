"""Alembic revisions of the database, run at start-up."""
