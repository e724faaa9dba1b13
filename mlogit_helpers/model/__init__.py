"""The likelihood, the prior and the posterior's mode. Arrays only: nothing here knows a label."""
