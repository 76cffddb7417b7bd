"""``python -m horseshoe_sim`` is the ``horseshoe`` command."""

from horseshoe_sim.cli import main

if __name__ == "__main__":
    main(prog_name="horseshoe")
