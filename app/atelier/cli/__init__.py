"""The `atelier` command. Each part imports what it needs when it runs, so that `--help` is instant."""
