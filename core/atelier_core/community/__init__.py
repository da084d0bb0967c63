"""What belongs to one community: its rules, styles and challenges."""
