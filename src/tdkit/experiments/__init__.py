"""Learning from a task: one run, a study of many, or an agent in the user's own loop."""
