"""Bringing progress and outcomes from the database to a platform."""
