"""What ``scara goal`` and ``scara tell`` do."""

import scara_control
from experiment_io.errors import InputError
from experiment_io.text import parse_number
from scara_control.programs.goals import program_to_pose
from scara_control.programs.loading import load_program


def goal(program: str | None, pose: str | None, speed: float, namespace: str) -> None:
    if program is not None and pose is None:
        wanted = load_program(program)
    elif pose is not None and program is None:
        words = pose.replace(",", " ").split()
        if len(words) != 4:
            raise InputError("--pose", f"needs the 4 numbers x,y,z,yaw, but is '{pose}'")
        values = tuple(parse_number(word, "--pose", "each value") for word in words)
        wanted = program_to_pose(values, speed / 100)
    else:
        raise InputError("goal", "give either a PROGRAM or a --pose")
    with scara_control.Client(namespace) as client:
        client.run_text(wanted.to_yaml()).raise_unless_done()
    print("done")


def tell(action: str, percent: float | None, namespace: str) -> None:
    if (action == "speed") != (percent is not None):
        raise InputError(action, "needs a PERCENT" if percent is None else "takes no PERCENT")
    with scara_control.Client(namespace) as client:
        if percent is None:
            getattr(client, action)()
        else:
            client.set_override(percent / 100)
    print("done")
