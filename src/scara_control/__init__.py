"""Model-based motion for SCARA arms.

The public interface is the ``scara`` command, the launch file, the topics and the file formats.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
