"""Slack, through Bolt and Socket Mode."""
