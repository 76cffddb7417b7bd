"""From a URDF, a xacro file or a robot YAML to a `Robot`, with a note on every doubt."""
