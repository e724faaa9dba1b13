"""From a DataFrame and a formula to arrays."""
