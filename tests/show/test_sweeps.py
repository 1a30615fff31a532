import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tdkit as td

ALPHAS, LAMS = [0.05, 0.2, 0.4, 0.7, 1], [0.4, 0.95]


@pytest.fixture(scope="module")
def study():
    methods = td.grid("td", alpha=ALPHAS, lam=LAMS)
    return td.compare("random-walk-19", methods, runs=20, episodes=10)


def errors(study):
    """By lam and alpha, with no value where a run diverged."""
    sound = study.summary.assign(error=lambda rows: rows["error"].where(rows["diverged"] == 0))
    return sound.pivot(index="lam", columns="alpha", values="error").to_numpy()


def test_a_line_for_each_lambda_on_a_scale_that_blow_ups_do_not_set(study):
    (axes,) = study.plot().axes
    lines = [line for line in axes.lines if len(line.get_xdata()) == len(ALPHAS)]
    assert_allclose([line.get_ydata() for line in lines], errors(study))
    assert np.isnan(errors(study)).any()
    assert errors(study)[0].max() < axes.get_ylim()[1] < 2


def test_a_heat_map_has_each_score_in_its_cell(study):
    cells = study.plot("heatmap").axes[0].images[0].get_array()
    assert_allclose(cells.filled(np.nan), errors(study))


def test_a_figure_that_a_study_cannot_give_is_refused(cliff_study):
    with pytest.raises(td.InputError, match="varies no setting"):
        cliff_study.plot("heatmap")
    with pytest.raises(td.InputError, match="kind must be one of"):
        cliff_study.plot("pie")


def test_a_folder_holds_enough_to_repeat_the_study(study, tmp_path):
    assert set(study.write(tmp_path)) == set(tmp_path.iterdir())
    summary, runs = (pd.read_csv(tmp_path / name) for name in ("summary.csv", "runs.csv"))
    assert_allclose(runs.groupby("method", sort=False)["error"].mean(), summary["error"])
    assert (tmp_path / "report.html").read_text("utf-8").count("data:image/png") == 3
    saved = json.loads((tmp_path / "settings.json").read_text("utf-8"))
    methods = {name: td.TD(**method["settings"]) for name, method in saved["methods"].items()}
    arguments = ["runs", "episodes", "gamma", "limit", "seed", "policy", "behaviour", "initial"]
    again = td.compare(saved["task"], methods, **{name: saved[name] for name in arguments})
    assert_allclose(again.summary["error"], summary["error"])
    assert saved["versions"]["numpy"] == np.__version__


def test_a_folder_that_is_used_again_equals_a_fresh_one(study, cliff_study, tmp_path):
    study.write(tmp_path / "used")
    cliff_study.write(tmp_path / "used")
    fresh = cliff_study.write(tmp_path / "fresh")
    assert {path.name: path.read_bytes() for path in (tmp_path / "used").iterdir()} == {
        path.name: path.read_bytes() for path in fresh
    }
