"""Models from transition tables."""

import pandas as pd
import polars as pl
import pytest

from tdkit import MDP, InputError

HEADER = "state,action,next_state,probability,reward"
FLAGGED = HEADER + ",terminated"


@pytest.fixture
def model(tmp_path):
    def read(*lines, **settings):
        (tmp_path / "moves.csv").write_text("\n".join(lines), encoding="utf-8")
        return MDP.from_table(tmp_path / "moves.csv", **settings)

    return read


def test_labels_stay_as_typed(model):
    mdp = model(HEADER, "010,go,10,1,1", "10,go,NA,1,2", "NA,null,end,1,3", start="NA", gamma=1)
    assert (mdp.state_labels, mdp.action_labels) == (("010", "10", "NA", "end"), ("go", "null"))
    assert mdp.next_state.tolist() == [1, 2, 3]
    assert mdp.terminated.tolist() == [False, False, True]
    assert (mdp.start.argmax(), mdp.gamma) == (2, 1)


@pytest.mark.parametrize(("start", "index"), [(None, 1), (10, 2), ("10", 2), ({10: 1}, 2)])
def test_whole_numbers_are_numbered_in_rising_order(model, start, index):
    mdp = model(HEADER, "10,1,9,1,5", "9,0,0,1,6", start=start)
    assert (mdp.state_labels, mdp.action_labels) == ((0, 9, 10), (0, 1))
    assert mdp.reward.tolist() == [6, 5]
    assert mdp.start.argmax() == index


def test_probabilities_may_be_fractions_and_ends_need_no_next_state(model):
    mdp = model(FLAGGED + ",noise", "a,go,a,1/4,1,no,0", "a,go,,75%,2,TRUE,3")
    assert mdp.probability.tolist() == [0.25, 0.75]
    assert (mdp.terminated.tolist(), mdp.noise.tolist()) == ([False, True], [0, 3])


def test_an_accent_is_the_same_however_it_is_encoded(model):
    assert model(HEADER, "caf\u00e9,go,cafe\u0301,1,0").n_states == 1


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEADER], "no rows"),
        ([HEADER, "a,go,a,1,0", "a,go,a,1,0"], "state 'a', action 'go': probabilities sum to 2"),
        ([HEADER, "a,go,a,1,0", "b,go,a,1,"], "row 2: reward is missing"),
        ([HEADER, "a,go,a,1,$5"], r"row 1: reward is '\$5'"),
        ([HEADER, "a,go,a,1,nan"], "row 1: reward is 'nan'"),
        ([HEADER, "a,go,a,1/0,0"], "row 1: probability is '1/0'"),
        ([HEADER, "nan,go,a,1,0", ",go,a,1,0"], "row 2: state is missing"),
        ([HEADER, "a,go,,1,0"], "row 1: next_state is missing"),
        ([FLAGGED, "a,go,a,1,0,maybe"], "row 1: terminated is 'maybe'"),
        ([FLAGGED, "a,go,b,1,0,false"], "state 'b', which has no legal action"),
        ([HEADER + ",Done", "a,go,a,1,0,1"], "rename it 'terminated'"),
        ([HEADER, "home,go,Home,1,0"], "'Home' has no rows, but 'home' has"),
        ([HEADER, "1,go,1.0,1,0"], "'1.0' has no rows, but '1' has"),
    ],
)
def test_a_bad_table_is_refused_with_the_place(model, lines, message):
    with pytest.raises(InputError, match=f"moves.csv.*{message}"):
        model(*lines)


@pytest.mark.parametrize(
    ("state", "next_state", "labels"),
    [
        ([0, 1], [1.0, 2.0], (0, 1, 2)),
        ([0, 1], [1, "end"], ("0", "1", "end")),
        ([(0, 0), (0, 1)], [(0, 1), (1, 1)], ((0, 0), (0, 1), (1, 1))),
        (pd.Categorical(["b", "a"]), pd.Categorical(["a", "c"]), ("b", "a", "c")),
        ([0.5, 1.5], [1.5, 2.5], (0.5, 1.5, 2.5)),
    ],
)
def test_a_frames_two_state_columns_are_matched_across_types(state, next_state, labels):
    columns = {"state": state, "next_state": next_state, "action": 0, "probability": 1, "reward": 0}
    mdp = MDP.from_table(pd.DataFrame(columns))
    assert mdp.state_labels == labels
    assert mdp.next_state.tolist() == [1, 2]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_missing_number_in_a_frame_is_refused(frame):
    columns = {name: [1.0, 1.0] for name in HEADER.split(",")} | {"state": [1.0, float("nan")]}
    with pytest.raises(InputError, match="row 2: state is"):
        MDP.from_table(frame(columns))


@pytest.mark.parametrize("name", ["done", "Game over", "ENDED"])
def test_ends_under_another_name_are_not_ignored(tmp_path, name):
    path = tmp_path / "bet.csv"
    path.write_text(f"state,action,next_state,probability,reward,{name}\na,go,a,1,1,true\n")
    with pytest.raises(InputError, match="rename it 'terminated'"):
        MDP.from_table(path)
