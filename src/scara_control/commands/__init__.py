"""What each command of `scara_control.cli` does."""
