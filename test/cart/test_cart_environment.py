"""The cart under Gymnasium."""

import copy
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

from cart_pendulum_sim.control.balance import Regulator
from cart_pendulum_sim.control.controller import Controller
from cart_pendulum_sim.settings import Cart, ControllerSettings
from experiment_io import InputError

gymnasium = pytest.importorskip("gymnasium", reason="it is the extra 'gym'")
NAME = "cart_pendulum_sim:TwoPendulumCart-v0"


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("task", ["balance", "swing-up"])
def test_it_passes_gymnasiums_own_check(task):
    from gymnasium.utils.env_checker import check_env

    check_env(gymnasium.make(NAME, task=task, render_mode="rgb_array").unwrapped)


@pytest.mark.parametrize("imports", ["gymnasium", "cart_pendulum_sim, gymnasium"])
def test_it_is_found_in_either_order_of_imports(imports):
    code = f"import {imports}, cart_pendulum_sim; gymnasium.spec('TwoPendulumCart-v0')"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


def play(env, policy):
    _, info = env.reset(seed=1)
    rewards, ended, out_of_time = [], False, False
    while not (ended or out_of_time):
        force = policy(len(rewards), info["q"], info["v"])
        _, reward, ended, out_of_time, info = env.step([force / 50])
        rewards.append(reward)
    return np.array(rewards), ended


def test_the_lqr_lasts_a_whole_episode_and_doing_nothing_does_not():
    env, gain = gymnasium.make(NAME), Regulator(Cart(), (1,) * 6).gain
    rewards, ended = play(env, lambda _, q, v: -gain @ np.r_[q, v])
    assert (len(rewards), ended) == (1000, False)
    assert 0.9 < rewards.min() <= rewards.max() <= 1
    rewards, ended = play(env, lambda *_: 0)
    assert ended
    assert len(rewards) < 300


def test_the_planned_swing_up_earns_the_reward(remembered_plan):
    plan = remembered_plan(Cart(), ControllerSettings())
    controller = Controller("swing-up", Cart(), ControllerSettings(), plan)
    env = gymnasium.make(NAME, task="swing-up", period=0.002, max_episode_steps=2000)
    rewards, ended = play(env, lambda step, q, v: controller.step(2 * step, tuple(q), tuple(v)))
    assert (rewards[0] < 1e-6, rewards[-1] > 0.95, ended) == (True, True, False)


def test_a_copy_goes_on_by_itself_and_bad_actions_are_refused():
    env = gymnasium.make(NAME, lengths=(0.5, 0.14)).unwrapped
    env.reset(seed=0)
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = env.step([0.1])[0].tolist()
    assert [one.step([0.1])[0].tolist() for one in copies] == [expected] * 2
    with pytest.raises(InputError, match="action: must be one finite number"):
        env.step([np.nan])


def test_the_manuals_python_runs(root, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (root / "docs/cart.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert f"# {capsys.readouterr().out.splitlines()[-1]}" in page
