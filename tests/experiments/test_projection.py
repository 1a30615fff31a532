"""The TD fixed point and the best fit, against closed forms and dense algebra."""

import numpy as np
import pytest

import tdkit as td


@pytest.mark.parametrize("lam", [0, 0.4, 1])
def test_boyan_is_fitted_exactly(lam):
    found = td.project("boyan", lam=lam)
    for fit in found.fixed_point, found.best:
        assert fit.weights == pytest.approx([-24, -16, -8, 0], abs=1e-8)
    assert found.stable


def test_baird_is_unstable_only_off_policy():
    found = td.project("baird")
    assert not found.stable
    assert "unstable" in repr(found)
    assert found.visits == pytest.approx(np.full(7, 1 / 7))
    # Learning cannot move the weights along the one direction that changes no value.
    still = np.array([1] * 6 + [4, -2])
    assert found.fixed_point.weights == pytest.approx(still * (6 + 40 - 2) / (still @ still))
    assert found.fixed_point.error == pytest.approx(0, abs=1e-8)
    assert td.project("baird", policy="uniform").stable


@pytest.mark.parametrize("lam", [0, 0.7, 1])
@pytest.mark.parametrize("off_policy", [False, True])
def test_it_agrees_with_dense_algebra(lam, off_policy):
    rng, gamma, eye = np.random.default_rng(1), 0.9, np.eye(6)
    P, R, X = rng.dirichlet(np.ones(6), (6, 2)), rng.normal(size=(6, 2)), rng.normal(size=(6, 3))
    policy, other = rng.dirichlet(np.ones(2), (2, 6))
    behaviour = other if off_policy else None
    mdp = td.MDP.from_arrays(P, R, gamma=gamma)
    found = td.project(mdp, X, policy=policy, behaviour=behaviour, lam=lam)

    moves, rewards = np.einsum("sa,sat->st", policy, P), (policy * R).sum(axis=1)
    acting = np.einsum("sa,sat->st", other if off_policy else policy, P)
    K = X.T * np.linalg.matrix_power(acting, 200)[0] @ np.linalg.inv(eye - gamma * lam * moves)
    A, truth = K @ (eye - gamma * moves) @ X, np.linalg.solve(eye - gamma * moves, rewards)
    assert found.fixed_point.weights == pytest.approx(np.linalg.solve(A, K @ rewards))
    assert found.stable == (np.linalg.eigvals(A).real > 0).all()
    assert found.best.weights == pytest.approx(np.linalg.pinv(X) @ truth)
    assert found.best.error == pytest.approx(np.sqrt(np.mean((found.best.v - truth) ** 2)))
    assert found.best.error < found.fixed_point.error


def test_lstd_reaches_the_fixed_point_and_not_the_best_fit():
    found = td.project("random-walk-19", td.Bins(3), lam=0.4)
    run = td.train("random-walk-19", td.LSTD(lam=0.4), features=td.Bins(3), steps=2_000_000)
    assert run.weights == pytest.approx(found.fixed_point.weights, abs=0.02)
    assert found.fixed_point.error > found.best.error + 0.04
    assert f"error {found.fixed_point.error:.4g}" in repr(run)
    assert found.plot().axes[0].lines[2].get_ydata() == pytest.approx(found.fixed_point.v)


@pytest.mark.parametrize(("task", "cause"), [("cliff", "features"), ("cart-pole", "no exact")])
def test_it_needs_features_and_a_model(task, cause):
    with pytest.raises(td.InputError, match=cause):
        td.project(task)
