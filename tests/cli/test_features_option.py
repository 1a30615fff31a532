"""Features and continuous tasks, from the command line."""

import json
from pathlib import Path

import numpy as np
import pytest

import tdkit as td

CAR = "mountain-car --features tiles:8:8"


def test_continuous_control_is_scored_and_resumed(tdkit):
    first = tdkit(f"train {CAR} --limit 500 --episodes 60 --save car.td")
    assert "8 tilings of 8 x 8 tiles" in first.out
    assert "greedily over 100 fresh episodes" in first.out
    record = tdkit("train --resume car.td --episodes 40 --json").record
    assert record == tdkit(f"train {CAR} --limit 500 --episodes 100 --json").record
    assert -300 < record["score"]["low"] < record["score"]["high"] < -80
    assert np.shape(record["weights"]) == (record["features"]["size"], 3)
    assert record["v"] is record["policy"] is record["gap"] is None

    run = td.load("car.td")
    mesh = run.plot().axes[1].collections[0]
    centre = mesh.get_coordinates()[30:32, 70:72].mean(axis=(0, 1))
    assert mesh.get_array()[30, 70] == pytest.approx(run.value(np.asarray(centre)))


def test_a_study_records_its_features(tdkit):
    method = "--trace replacing --alpha 1 --epsilon 0"
    assert (
        tdkit(f"compare {CAR} {method} --high 0.6,0.07 --runs 2 --episodes 3 --out study").status
        == 0
    )
    features = json.loads(Path("study/settings.json").read_text())["features"]
    assert (features["kind"], features["high"]) == ("TileCoding", [0.6, 0.07])
    assert "8 tilings" in Path("study/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("features", ["line.csv", "line.npy", "straight:features"])
def test_features_of_your_own(tdkit, features):
    np.savetxt("line.csv", np.arange(13), delimiter=",")
    np.save("line.npy", np.arange(13)[:, None])
    Path("straight.py").write_text("def features(state):\n    return [state]\n")
    record = tdkit(f"train boyan lstd --ridge 0.1 --features {features} --steps 1e4 --json").record
    assert record["weights"] == pytest.approx([-2], abs=0.05)
    assert record["fixed_point"]["weights"] == pytest.approx([-2])


def test_divergence_names_the_cure(tdkit):
    outcome = tdkit("train baird td --alpha 0.01")
    assert outcome.status == 3
    assert "gradient-td" in outcome.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train CartPole-v1", "--low=-4.8,?,-0.419,? --high=4.8,?,0.419,?"),
        ("train cart-pole --export values.csv", "continuous"),
        ("solve cart-pole", "no exact model"),
        ("train cart-pole --features tile", "tiles"),
        ("train cart-pole --features fourier:3:3", "fourier:ORDER"),
        ("train cart-pole --low 1,2", "4 dimensions"),
        ("train boyan --features absent.csv", "cannot read absent.csv"),
        ("train boyan --features math:cos --low 0", "--low and --high go with"),
        ("train --resume car.td --features bins", "cannot go with --resume"),
    ],
)
def test_refusals(tdkit, line, cause):
    outcome = tdkit(line)
    assert outcome.status == 2
    assert cause in outcome.err
