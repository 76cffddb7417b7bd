"""The settings that were in force, as far as they are not the shipped ones."""

from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any

from scara_control.execution.experiment import Experiment
from scara_control.settings import Settings, load_settings
from scara_control.settings.driver import TRAJECTORY


def summarise_settings(experiment: Experiment, without: Collection[str] = ()) -> dict[str, Any]:
    """Return the settings files, and values as ``section.name``.

    Those that are ``changed`` differ from the shipped ones, and ``overrides`` from the files.
    """
    # No option sets the CLIK's limits. Where they differ, they follow from the driver.
    settings, shipped = experiment.settings, load_settings()
    files_alone = replace(experiment.file_settings, clik=settings.clik)
    if settings.driver.driver == TRAJECTORY:
        # No control law of ours runs.
        settings, files_alone = (
            replace(each, controller=shipped.controller) for each in (settings, files_alone)
        )
    changed, overrides = (_differences(settings, base, without) for base in (shipped, files_alone))
    files = {"robot": experiment.files, "plant_robot": experiment.plant_files}
    return {
        "files": list(experiment.settings_files),
        "changed": changed,
        "overrides": overrides,
        **{name: source.robot for name, source in files.items() if source and source.robot},
    }


def _differences(settings: Settings, base: Settings, without: Collection[str]) -> dict[str, Any]:
    found = {}
    for section, group in vars(settings).items():
        for name in (field.name for field in fields(group) if field.metadata):
            value = getattr(group, name)
            if value != getattr(getattr(base, section), name) and name not in without:
                found[f"{section}.{name}"] = list(value) if isinstance(value, tuple) else value
    return found


def describe_settings(summary: dict[str, Any] | None) -> dict[str, str]:
    """``summary`` is None for nodes that were already running, with settings of their own."""
    if summary is None:
        return {"Settings": "those of the running nodes"}
    changes = ", ".join(f"{name} {_short(value)}" for name, value in summary["overrides"].items())
    text = ", with ".join(filter(None, (", ".join(summary["files"]), changes))) or "the defaults"
    plant = {"Simulated arm": summary["plant_robot"]} if "plant_robot" in summary else {}
    return {"Settings": text, **plant}


def _short(value: object) -> str:
    if isinstance(value, list):
        return f"[{' '.join(map(_short, value))}]"
    return f"{value:g}" if isinstance(value, float) else str(value)
