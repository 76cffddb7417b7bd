"""From the text of a program or a table to its steps, before any robot is known."""
