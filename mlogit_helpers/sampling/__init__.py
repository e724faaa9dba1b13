"""The samplers, the choice among them, and the verdict on their draws."""
