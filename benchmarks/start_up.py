"""How long the commands take as whole processes, once files and caches are warm."""

import statistics

from offline.timing import whole_process

ROUNDS = 5
MODULES = {
    "scara": "scara_control",
    "cart-pendulum": "cart_pendulum_sim",
    "horseshoe": "horseshoe_sim",
}
COMMANDS = (
    "scara --help",
    "cart-pendulum --help",
    "horseshoe --help",
    "scara plan course",
    "scara sim course",
    "cart-pendulum sim balance",
    "horseshoe sim",
)


def main() -> None:
    print(f"| Median of {ROUNDS} | Wall time | CPU time | Memory |\n|---|---|---|---|")
    for command in COMMANDS:
        name, *arguments = command.split()
        _, *warm = (whole_process(MODULES[name], *arguments) for _ in range(ROUNDS + 1))
        wall, cpu, memory = map(statistics.median, zip(*warm, strict=True))
        print(f"| `{command}` | {wall:.2f} s | {cpu:.2f} s | {memory:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
