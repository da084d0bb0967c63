"""One conversation, behind thin adapters for Discord, Slack and the local studio."""
