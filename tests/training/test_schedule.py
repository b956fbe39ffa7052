import contextlib
import types

import pytest

from qanet_tf.config.settings import TrainSettings
from qanet_tf.training import schedule


@pytest.fixture
def clock(monkeypatch):
    clock = types.SimpleNamespace(now=0.0)
    monkeypatch.setattr(schedule, "time", types.SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def spend(budget, clock, until=1):
    """Steps of 1,000 tokens in 0.1 s, but for a first one of 10 s. Returns the progress after each."""
    shares = []
    while budget.progress < until:
        seconds = 0.1 if shares else 10
        clock.now += seconds
        budget.advance(seconds, 1000)
        shares.append(budget.progress)
    return shares


@pytest.mark.parametrize(("budget", "steps"), [({"epochs": 1.5}, 15), ({"max_steps": 7}, 7), ({}, 100)])
def test_a_budget_of_steps(clock, budget, steps):
    assert len(spend(schedule.Budget(TrainSettings(**budget), 10, 0, 0), clock)) == steps


def test_minutes_cover_the_start_and_the_scoring_at_the_end(clock):
    clock.now = 30
    budget = schedule.Budget(TrainSettings(max_minutes=5), 10, started=0, closing_tokens=500_000)
    shares = spend(budget, clock)
    assert budget.seconds_to_read(500_000) == pytest.approx(20)
    assert 265 < clock.now < 280
    assert shares == sorted(shares)
    assert shares[len(shares) // 2] == pytest.approx(0.5, abs=0.01)


def test_a_resumed_run_has_only_the_minutes_that_were_left(clock):
    budget = schedule.Budget(TrainSettings(max_minutes=5), 10, started=0, closing_tokens=0)
    budget.resume(step=2000, progress=0.7, elapsed=200)
    assert min(spend(budget, clock)) == pytest.approx(0.7)
    assert 90 < clock.now < 100


def test_a_budget_that_start_up_used_up_still_learns_how_slow_scoring_is(clock):
    budget = schedule.Budget(TrainSettings(max_minutes=0.1), 10, started=0, closing_tokens=500_000)
    assert spend(budget, clock) == [0, 1]
    assert budget.seconds_to_read(500_000) == pytest.approx(20)


@pytest.mark.parametrize(("minutes", "fine_tune", "enough"), [(0.6, False, False), (0.6, True, True), (1, False, True)])
def test_minutes_must_leave_time_to_learn(clock, minutes, fine_tune, enough):
    budget = schedule.Budget(TrainSettings(max_minutes=minutes, fine_tune=fine_tune, warmup_steps=5), 1000, 0, 0)
    clock.now = 11
    spend(budget, clock)
    with contextlib.nullcontext() if enough else pytest.raises(schedule.TooFewSteps):
        budget.check_long_enough()
