"""MuJoCo under Runge-Kutta 4, with contacts, limits and sensors switched off."""

import mujoco
import numpy as np
from mujoco import rollout

from offline.task import Array, Simulator, Task
from offline.with_pinocchio import controller
from scara_control.model.dynamics import efforts as model_efforts

VERSION = mujoco.__version__

# MuJoCo wants each moving body to have some inertia about every axis.
_COMPILER = '<mujoco><compiler boundinertia="1e-12"/></mujoco></robot>'


def _model(task: Task) -> mujoco.MjModel:
    model = mujoco.MjModel.from_xml_string(task.plant_urdf.replace("</robot>", _COMPILER))
    model.opt.timestep, model.opt.integrator = task.period, mujoco.mjtIntegrator.mjINT_RK4
    flags = mujoco.mjtDisableBit
    for flag in (flags.mjDSBL_CONSTRAINT, flags.mjDSBL_CONTACT, flags.mjDSBL_SENSOR):
        model.opt.disableflags |= int(flag)
    return model


def with_controller(task: Task, efforts: list[Array] | None = None) -> Simulator:
    """Each tick's effort is added to ``efforts``, if that is given."""
    model, control, step = _model(task), controller(task), mujoco.mj_step
    data = mujoco.MjData(model)
    q, v, applied = data.qpos, data.qvel, data.qfrc_applied

    def run() -> Array:
        log = np.empty_like(task.position)
        mujoco.mj_resetData(model, data)
        q[:] = task.position[0]
        for tick in range(len(log)):
            log[tick] = q
            applied[:] = control(tick, q, v)
            if efforts is not None:
                efforts.append(applied.copy())
            step(model, data)
        return log

    return run


def alone(task: Task) -> Simulator:
    """Replay the closed loop's efforts in one call, so that no Python runs between the steps."""
    recorded: list[Array] = []
    with_controller(task, recorded)()
    efforts, model = np.array(recorded[:-1]), _model(task)
    data, kind = mujoco.MjData(model), int(mujoco.mjtState.mjSTATE_QFRC_APPLIED)
    start = np.concatenate(([0.0], task.position[0], np.zeros(model.nv)))

    def run() -> Array:
        states, _ = rollout.rollout(model, data, start, efforts, control_spec=kind)
        return np.vstack((task.position[0], states[0, :, 1 : 1 + model.nq]))

    return run


def batched(task: Task, runs: int, ticks: int) -> Simulator:
    """Close the loop on many copies at once, each with its own load, on one thread."""
    from mujoco.batch import Batch

    model = _model(task)
    batch, k = Batch(model, runs, nthread=1), task.experiment.robot.dynamics()
    batch.expand("body_mass")[:, -1] += np.linspace(-2.5, 2.5, runs)
    q, v, applied = (batch.bind(name) for name in ("qpos", "qvel", "qfrc_applied"))
    ahead = task.acceleration + task.kd * task.velocity + task.kp * task.position

    def run() -> Array:
        q[:], v[:] = task.position[0], 0.0
        for tick in range(ticks):
            applied[:] = model_efforts(k, q, v, ahead[tick] - task.kd * v - task.kp * q)
            batch.step()
        assert np.abs(q - task.position[ticks]).max() < 0.01, "the peer must follow the path"
        return q

    return run
