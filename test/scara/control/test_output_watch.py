"""An arm must not go on with a motion whose outputs nobody sets."""

import numpy as np
import pytest

GLUE = """
start: [0.8, -0.3, 0.3, 0]
moves: [{line: {by: {y: 0.5}}, speed: 0.25, set: [{glue: true, after: 0.02}]}]
"""


def awaiting(rig):
    """Do as the controller node does, and run until the arm has braked to wait."""
    rig.start().until(lambda: rig.events)
    rig.controller.output_watch.expect(rig.stamp, 1)
    return rig.run(0.8)


@pytest.mark.parametrize("kind", ["servoed", "torqued"])
def test_the_arm_rests_on_its_path_and_faults_if_an_output_is_not_confirmed(kind, request):
    rig = awaiting(request.getfixturevalue(kind)(GLUE))
    assert rig.state == "moving"
    assert rig.controller.supervision.clock.rate == 0
    assert rig.controller.supervision.clock.path_ns < 0.4e9 * rig.motion.joints.time[-1]
    assert rig.off_path(rig.positions) < 5e-4
    rig.controller.output_watch.confirm(rig.stamp + 1, 1)
    rig.finish()
    assert (rig.state, rig.controller.cause[:21]) == ("stopped", "an output was not set")


def test_a_late_confirmation_lets_the_arm_go_on(servoed):
    rig = awaiting(servoed(GLUE, ideal=True))
    rig.controller.output_watch.confirm(rig.stamp, 1)
    assert rig.finish().state == "ready"
    np.testing.assert_allclose(rig.positions[-1], rig.motion.joints.position[-1], atol=1e-5)
