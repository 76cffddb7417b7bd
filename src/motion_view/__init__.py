"""A URDF in motion, in a browser: live during a run, and afterwards with a time slider.

An application describes a `stage.Stage` and hands it to a `viewer.Viewer`. Only the process that
the viewer starts, `server`, imports Viser.
"""

__all__: list[str] = []

DEFAULT_PORT = 8080
