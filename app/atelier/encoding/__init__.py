"""Turns finished pictures and previews into files: stills, GIFs and videos."""
