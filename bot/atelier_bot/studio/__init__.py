"""A local channel in the browser, with one member."""
