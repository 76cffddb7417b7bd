"""``python -m scara_control`` is the ``scara`` command."""

from scara_control.cli import main

main(prog_name="scara")
