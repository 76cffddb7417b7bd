"""The command that replays saved results."""

from motion_view.command_line import view_command

COMMANDS = (view_command("scara"),)
