"""Write tables to files, in which every label stays text."""
