"""What the bot and the worker share: commands, settings, pictures, rules, the queue and the file store."""
