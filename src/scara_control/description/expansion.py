"""Expand xacro in a child process, which bounds the time and memory that its macros can take.

That is no sandbox: xacro evaluates Python, so a xacro file must be trusted like a program.
"""

import os
import re
import resource
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from experiment_io.errors import InputError, suggest
from experiment_io.text import MAX_FILE_BYTES, read_text
from scara_control.description.packages import PATH_VARIABLE, find_package
from scara_control.description.xml_file import parse_xml

MAX_SECONDS, MAX_MEMORY = 10, 1_000_000_000


def parse_arguments(text: str) -> dict[str, str]:
    """Read ``name:=value`` pairs, separated by spaces and quoted as in a shell."""
    try:
        return dict(word.split(":=", 1) for word in shlex.split(text))
    except ValueError:
        raise InputError("--xacro-args", f"'{text}' must be pairs like name:=value") from None


def expand_xacro(path: Path, arguments: Mapping[str, str], search_path: Sequence[Path]) -> str:
    parse_xml(read_text(path), str(path))
    pairs = [f"{name}:={value}" for name, value in arguments.items()]
    command = [sys.executable, "-X", "utf8", "-m", __name__, str(path.absolute()), *pairs]
    folders = ":".join([*map(str, search_path), os.getenv(PATH_VARIABLE, "")])
    result = subprocess.run(
        command,
        capture_output=True,
        stdin=subprocess.DEVNULL,
        env=os.environ | {PATH_VARIABLE: folders},
        check=False,
    )
    if result.returncode < 0 or len(result.stdout) > MAX_FILE_BYTES:
        limits = f"{MAX_SECONDS} s of processor time and {MAX_FILE_BYTES:,} bytes"
        raise InputError(str(path), f"its macros expand beyond the limits of {limits}")
    if result.returncode:
        reason = " ".join(result.stderr.decode(errors="replace").split())[-600:]
        if "package-not-found" in reason:
            reason += f"; name the package's folder in {PATH_VARIABLE} or a YAML's 'package_path'"
        raise InputError(str(path), f"xacro failed: {reason}")
    return result.stdout.decode()


def _main(file: str, *pairs: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    import xacro
    from xacro import substitution_args

    def find(name: str) -> str:
        return str(find_package(name, Path(file)))

    # xacro has no public way to say where packages are.
    substitution_args._eval_find = substitution_args._eval_dict["find"] = find
    arguments = dict(pair.split(":=", 1) for pair in pairs)
    try:
        document = xacro.process_file(file, mappings=dict(arguments))
    except UnicodeDecodeError:
        sys.exit("it reads only UTF-8, so save the file and those that it includes as that")
    except Exception as error:
        place = f" (in {xacro.filestack[-1]})" if xacro.filestack[1:] else ""
        sys.exit(f"{str(error) or type(error).__name__}{place}")
    texts = "".join(Path(name).read_text(errors="replace") for name in (file, *xacro.all_includes))
    known = set(
        re.findall(r"""(?:xacro:arg\s[^>]*?name\s*=\s*|\barg\s*\(?)["']?([\w.-]+)""", texts)
    )
    for name in arguments.keys() - known:
        hint = suggest(name, sorted(known)) if known else "it takes none"
        sys.exit(f"it has no argument '{name}'; {hint}")
    sys.stdout.write(document.toprettyxml(indent=" "))


if __name__ == "__main__":
    _main(*sys.argv[1:])
