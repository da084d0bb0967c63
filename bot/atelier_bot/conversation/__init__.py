"""The one conversation behind every adapter: it checks, queues and answers."""
