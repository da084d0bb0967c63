"""Edits of real photographs: find the face, fit the generator to it, and carry its change back."""
