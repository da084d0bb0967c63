"""Where things are kept: the database and the file store."""
