"""From draws to labelled tables."""
