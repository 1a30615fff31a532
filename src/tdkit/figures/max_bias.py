"""Sutton and Barto's Figure 6.5: maximisation bias, and Double Q-learning's cure."""

import tdkit as td
from tdkit.figures.drawing import PANEL, draw_curves
from tdkit.figures.reproduction import Finding, Reproduction
from tdkit.show.plots.canvas import MUTED, panels

# The percentage of runs that go left, by episode. The first of each is the curve's peak.
PUBLISHED: dict[str, dict[int, float]] = {
    "Q-learning": {20: 94, 100: 47, 300: 12},
    "Double Q-learning": {1: 50, 100: 9.5, 300: 6.5},
}
EPSILON = 0.1


def maximisation_bias(runs: int = 10_000) -> Reproduction:
    methods = {
        "Q-learning": td.QLearning(0.1, EPSILON),
        "Double Q-learning": td.DoubleQLearning(0.1, EPSILON),
    }
    study = td.compare("max-bias", methods, runs=runs, episodes=300)
    # Only an episode that goes left has a second step.
    left = {name: 100.0 * (lengths == 2) for name, lengths in study.lengths.items()}

    picture, (axes,) = panels("Figure 6.5: maximisation bias", [PANEL])
    draw_curves(axes, study.positions, left, ylabel="% going left, the worse way", ylim=(0, 100))
    floor = 100 * EPSILON / 2
    axes.axhline(floor, color=MUTED, linestyle="--", linewidth=0.8)
    axes.text(3, floor - 3.8, "the least that exploring allows", color=MUTED, fontsize=8)
    findings = [
        Finding.mean(f"{name}: % left in episode {episode}", left[name][:, episode - 1], share)
        for name, published in PUBLISHED.items()
        for episode, share in published.items()
    ]
    note = "The book does not say how many actions state B has. Ten fit its curves."
    return Reproduction(
        picture, f"gamma 1, alpha 0.1, epsilon 0.1, {runs:,} runs", findings, [note]
    )
