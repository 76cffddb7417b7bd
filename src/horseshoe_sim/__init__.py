"""A horseshoe, thrown at its stake.

The public interface is the ``horseshoe`` command, the launch file, the topics and the file formats.
"""

__all__: list[str] = []
