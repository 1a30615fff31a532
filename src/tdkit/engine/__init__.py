"""The compiled learner, built from small parts, and the loops that feed it."""
