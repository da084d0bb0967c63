"""Atelier: neural style transfer and face editing from words."""
