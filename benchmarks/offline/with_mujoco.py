"""MuJoCo under Runge-Kutta 4, with contacts, limits and sensors switched off."""

import mujoco
import numpy as np
from mujoco import rollout

from offline.task import Array, Simulator, Task
from offline.with_pinocchio import controller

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
