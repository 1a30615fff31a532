"""Schultz, Dayan and Montague (1997): the TD error behaves as dopamine neurons do."""

import numpy as np
from matplotlib.figure import Figure

import tdkit as td
from tdkit.figures.reproduction import RECALLED, SECOND_HAND, Finding, Reproduction
from tdkit.methods.method import Floats
from tdkit.show.plots.canvas import COLOURS, caption, panels

ALPHA = 0.3


def dopamine(trials: int = 500) -> Reproduction:
    log = td.simulate("conditioning", episodes=1)
    steps = log[["state", "reward", "next_state", "terminated"]].to_numpy(object).tolist()
    agent = td.Agent(td.TD(ALPHA), gamma=1)

    def trial(number: int, rewarded: bool = True) -> list[float]:
        # Nothing predicts the cue, so the moment before it is a state that never comes again.
        deltas = [agent.update(("before the cue", number), None, 0.0, steps[0][0])]
        for state, reward, next_state, terminated in steps:
            deltas.append(agent.update(state, None, reward * rewarded, next_state, terminated))
        return deltas

    errors = np.array([trial(number) for number in range(trials)])
    omitted = np.array(trial(trials, rewarded=False))
    findings = [
        Finding("Unexpected reward: error at the reward", errors[0, -1], "positive", SECOND_HAND),
        Finding("After training: error at the cue", errors[-1, 0], "positive", RECALLED),
        Finding(
            "After training: error at the reward", errors[-1, -1].round(9), "none", SECOND_HAND
        ),
        Finding("Omitted reward: error when it was due", omitted[-1], "negative", SECOND_HAND),
    ]
    note = (
        "Only the signs can be compared. They were not checked against the paper: those at the "
        "reward are from a later review's abstract. The step size and the single cue are tdkit's."
    )
    setup = f"gamma 1, TD(0), alpha {ALPHA}, {trials} trials, a state for each step since the cue"
    return Reproduction(_picture(errors, omitted), setup, findings, [note])


def _picture(errors: Floats, omitted: Floats) -> Figure:
    title = "Conditioning: the TD error as a dopamine signal"
    picture, (*row, history) = panels(title, [(2.1, 2.9)] * 3 + [(3, 2.9)])
    shown = {
        "Unexpected reward": errors[0],
        "Predicted reward": errors[-1],
        "Omitted reward": omitted,
    }
    margin, due = 10, len(omitted) - 1
    for axes, (name, deltas) in zip(row, shown.items(), strict=True):
        axes.plot(np.arange(-margin, due + margin + 1), np.pad(deltas, margin), color=COLOURS[0])
        axes.set(ylim=(-1.1, 1.1), yticks=[-1, 0, 1])
        caption(axes, name)
    row[0].set_ylabel("TD error")
    extent = -margin - 0.5, due + margin + 0.5, len(errors) + 0.5, 0.5
    padded = np.pad(errors, ((0, 0), (margin, margin)))
    # The travelling error is spread thin, and would not show on a scale that reached 1.
    image = history.imshow(
        padded, "Blues", vmax=0.2, aspect="auto", extent=extent, interpolation="nearest"
    )
    picture.colorbar(image, ax=history, extend="max", ticks=[0, 0.1, 0.2], label="TD error")
    history.set_ylabel("Trial")
    history.grid(False)
    caption(history, "It moves back to the cue")
    for axes in *row, history:
        axes.set_xticks([0, due], ["cue", "reward due"])
    return picture
