"""The published models that the engine runs on, and the folder that holds them."""
