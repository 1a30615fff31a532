import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.quiver import Quiver

import tdkit as td

PNG = b"\x89PNG"


def arrows(axes):
    (quiver,) = (drawn for drawn in axes.collections if isinstance(drawn, Quiver))
    return quiver


def test_a_figure_shows_in_a_notebook_and_leaves_pyplot_alone():
    before = dict(plt.rcParams.copy()), plt.get_fignums()
    assert td.solve("cliff").plot()._repr_png_().startswith(PNG)
    assert (dict(plt.rcParams.copy()), plt.get_fignums()) == before


def test_curves_are_means_over_runs_on_a_scale_that_parts_them(cliff_study):
    (axes,) = cliff_study.plot().axes
    for line, returns in zip(axes.lines, cliff_study.returns.values(), strict=True):
        np.testing.assert_allclose(line.get_ydata(), returns.reshape(100, -1, 5).mean(axis=(0, 2)))
    last = cliff_study.returns["SARSA"][:, -5:].mean(axis=1)
    x, y = axes.collections[0].get_paths()[0].vertices.T
    assert np.ptp(y[x == 300]) == pytest.approx(2 * 1.984 * last.std(ddof=1) / 10, rel=1e-3)
    assert "5 episodes a point" in axes.get_title("left")
    assert -200 < axes.get_ylim()[0] < -50
    assert "off the scale" in axes.texts[0].get_text()


def test_prediction_is_drawn_as_error():
    study = td.compare("random-walk", td.TD(0.1), runs=5, episodes=20)
    (axes,) = study.plot().axes
    np.testing.assert_allclose(axes.lines[0].get_ydata(), study.errors["TD"].mean(axis=0))


def test_lengths_stand_in_for_returns_that_never_vary():
    curve, _ = td.train("maze", episodes=20).plot().axes
    assert curve.get_ylabel() == "Steps per episode"


def test_a_map_has_the_values_and_an_arrow_wherever_one_acts():
    solution = td.solve(td.MDP.from_grid(["SFH", "#FG"], gamma=0.5))
    axes = solution.plot().axes[0]
    drawn = axes.images[0].get_array().filled(np.nan)
    np.testing.assert_allclose(drawn, [[0.25, 0.5, np.nan], [np.nan, 1, np.nan]])
    assert np.sign([arrows(axes).U, arrows(axes).V]).T.tolist() == [[1, 0], [0, 1], [1, 0]]
    assert [t.get_text() for t in axes.get_legend().get_texts()] == [
        "goal",
        "hole",
        "wall",
        "start",
    ]


def test_a_large_map_has_a_sample_of_arrows_and_no_numbers():
    rows = ["S" + "F" * 99, *["F" * 100] * 98, "F" * 99 + "G"]
    axes = td.solve(td.MDP.from_grid(rows)).plot().axes[0]
    assert 100 < arrows(axes).N < 1100
    assert not axes.texts


def test_labels_are_not_read_as_mathematics(awkward):
    figure = td.train(awkward, episodes=50).plot()
    assert figure._repr_png_().startswith(PNG)  # these labels are not valid mathtext
    assert figure.axes[1].get_xticklabels()[0].get_text() == "$x^$"
    figure = td.compare(awkward, {"_$a^$": td.QLearning(0.5)}, runs=2, episodes=5).plot()
    assert figure._repr_png_().startswith(PNG)
    assert figure.axes[0].get_legend().get_texts()[0].get_text() == "_$a^$"


@pytest.mark.parametrize(
    "result",
    [
        lambda: td.train("cliff", steps=1),
        lambda: td.train("random-walk", td.TD(0.1), episodes=1),
        lambda: td.train("Taxi-v4", episodes=6000),
        lambda: td.train("Blackjack-v1", td.QLearning(), episodes=50),
        lambda: td.compare("cliff", runs=1, episodes=1),
        lambda: td.compare("cliff", runs=2, steps=5),
        lambda: td.compare("maze", [td.TD(0.5), td.QLearning(0.5)], runs=2, steps=5000),
        lambda: td.solve(td.MDP.from_grid("S" + "F" * 200 + "G")),
        lambda: td.solve(td.MDP.from_grid(list("SFFG"))),
        lambda: td.evaluate("windy", "uniform"),
    ],
)
@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_results_of_unusual_shapes_are_shown_in_every_form(result):
    shown = result()
    figure = shown.plot()
    assert figure._repr_png_().startswith(PNG)
    for text in repr(shown), shown._repr_html_(), figure.get_suptitle():
        assert f"gamma {shown.gamma:g}" in text
        assert "nan" not in text


@pytest.mark.filterwarnings("error")
def test_letters_that_the_usual_font_lacks_come_from_another():
    def picture(state):
        mdp = td.MDP.from_function(state, ["go"], lambda *_: [(1, state, 1, True)])
        return td.solve(mdp).plot()._repr_png_()

    # Matplotlib has script capitals in STIX, but not in DejaVu Sans. Boxes would look alike.
    assert picture("\U0001d49c") != picture("\U0001d49e")
    with pytest.warns(UserWarning, match="no installed font") as caught:
        picture("\u0378\u0379")  # Unicode has no such letters
    assert len(caught) == 1
