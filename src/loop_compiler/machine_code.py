"""From LLVM's text to a function that Python can call. The machine code is kept on the disk."""

import ctypes
import functools
import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from loop_compiler.vector_code import VectorCode

# Takes the addresses of the inputs, the outputs and the ways. Returns 0 if it has given up.
Native = Callable[[int, int, int], int]

_HEAD = "define i32 @run(i64* noalias %inputs, i64* noalias %outputs, i8* noalias %ways) {"
_CHECKSUM_BYTES, _MOST_FILES = 32, 200
# LLVM is not safe for several threads, though the code that it makes is.
_lock = threading.Lock()


def machine_code(code: VectorCode) -> tuple[Any, Native]:
    """Return the engine that owns the code, and its entry, which releases the GIL."""
    body = ["entry:", *filter(None, code.lines), "ret i32 1", "give_up:", "ret i32 0"]
    with _lock:
        return _load("\n".join([*sorted(code.declarations), _HEAD, *body, "}"]), code.width)


@functools.lru_cache(maxsize=16)
def _load(text: str, width: int) -> tuple[Any, Native]:
    from llvmlite import binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_default_triple().create_target_machine(cpu, features, jit=True)
    digest = hashlib.sha256(f"{llvm.llvm_version_info} {cpu} {features} {text}".encode())
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    file = Path(home, "scara_control", f"{digest.hexdigest()[:32]}.code")
    compiled = _read(file)
    if compiled is None:
        module = llvm.parse_assembly(text)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        # A single run gains from doing its joints two at a time. Several fill the registers anyway.
        tuning = llvm.create_pipeline_tuning_options(2 if width == 1 else 1)
        tuning.slp_vectorization, tuning.loop_unrolling = width == 1, False
        passes = llvm.create_pass_builder(machine, tuning)
        passes.getModulePassManager().run(module, passes)
        compiled = machine.emit_object(module)
        _write(file, compiled)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(compiled))
    engine.finalize_object()
    entry = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 3)
    return engine, entry(engine.get_function_address("run"))


def _read(file: Path) -> bytes | None:
    """A file begins with its checksum, since another process may be writing it."""
    with suppress(OSError):
        data = file.read_bytes()
        if hashlib.sha256(data[_CHECKSUM_BYTES:]).digest() == data[:_CHECKSUM_BYTES]:
            return data[_CHECKSUM_BYTES:]
    return None


def _write(file: Path, compiled: bytes) -> None:
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(hashlib.sha256(compiled).digest() + compiled)
        by_age = sorted(file.parent.glob("*.code"), key=lambda each: each.stat().st_mtime)
        for old in by_age[:-_MOST_FILES]:
            old.unlink()
