"""Slow, literal versions of Sutton and Barto's methods, and experience to try them on.

Nothing here imports tdkit. Each method takes a table and one episode, and changes the table. A
table is indexed by `step.cell`: a state for prediction, or a state and an action for control.
"""
