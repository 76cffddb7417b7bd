"""Launch arguments, as the launch files' own nodes and client read them. This needs no ROS."""

import pytest
import yaml

from experiment_io.errors import InputError
from scara_control.api.inputs import load_experiment
from scara_control.cli.launch_options import LaunchOptions
from scara_control.cli.motion import run

OPTIONS = LaunchOptions("approach")
DEFAULTS = {name: default for name, default, _ in OPTIONS.arguments(program="course")}


def test_the_client_plans_with_the_settings_of_the_nodes(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(yaml.safe_dump(content))
        return str(tmp_path / name)

    values = DEFAULTS | {"robot": "light", "cell": "workcell", "shape": "25", "approach": "true"}
    experiment = OPTIONS.experiment(values)
    assert experiment.settings.planner.cell
    given = run.make_context("run", OPTIONS.command(values, experiment, write)[4:]).params
    # `--attach` refuses these two options.
    assert (given["cell"], given["shape"]) == (None, None)
    assert load_experiment(given).settings == experiment.settings


@pytest.mark.parametrize(
    ("values", "words"),
    [({"approach": "yes"}, "approach must be true or false"), ({"timing": "quick"}, "'quick'")],
)
def test_a_bad_argument_is_named(values, words):
    with pytest.raises(InputError, match=words):
        OPTIONS.experiment(DEFAULTS | values)
