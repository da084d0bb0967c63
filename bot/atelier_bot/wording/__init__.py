"""What Atelier says. Pure functions, from records to messages."""
