"""The tools that refresh the notebooks and check their stored outputs."""
