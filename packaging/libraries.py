"""The shared libraries that a package must carry, and their licences.

    libraries.py notices PROGRAM...        prints the licence of everything linked or compiled in
    libraries.py bundle FOLDER PROGRAM...  copies the libraries into FOLDER, and points each PROGRAM there

It runs in the conda environment that the programs were built in.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

PREFIX = Path(sys.prefix).resolve()
HEADER_ONLY = ("cereal", "cli11", "eigen", "libboost-headers", "nlohmann_json")
# A process must have only one unwinder, and every system's is new enough.
UNWINDER = "libgcc_s.so.1"
# The system's C++ runtime may be too old, and a process may have loaded it before us. So ours has
# another name.
CXX_RUNTIME, OWN_CXX_RUNTIME = "libstdc++.so.6", "libstdc++-wattbridge.so.6"
# Conda writes its prefix into libraries, where it means nothing on another machine.
SYSTEM_PATHS = {
    f"{PREFIX}/share/terminfo": "/etc/terminfo:/lib/terminfo:/usr/share/terminfo",
    str(PREFIX): "/usr",
}
# Conda's ncurses looks for 78/xterm where systems have x/xterm. These formats are equally long.
CONDA_TERMINAL, SYSTEM_TERMINAL = b"%02x/%s\0", b"%-1c/%s\0"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def shared_libraries(programs: list[str]) -> dict[str, Path]:
    """By the names that they are loaded under."""
    listing = output_of("ldd", *programs)
    if "not found" in listing:
        sys.exit(f"error: a library is missing:\n{listing}")
    found = re.findall(r"^\s+(\S+) => (/\S+)", listing, re.MULTILINE)
    paths = {name: Path(path).resolve() for name, path in found if name != UNWINDER}
    return {name: path for name, path in paths.items() if path.is_relative_to(PREFIX)}


def notices(programs: list[str]) -> str:
    libraries = {str(path.relative_to(PREFIX)) for path in shared_libraries(programs).values()}
    sections = [
        "These packages of conda-forge are used, with the paths in them changed to the system's. Each one's feedstock names its source."
    ]
    for record in sorted(PREFIX.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if package["name"] not in HEADER_ONLY and libraries.isdisjoint(package["files"]):
            continue
        sections.append(f"==== {package['name']} {package['version']}: {package['license']} ====")
        terms = Path(package["link"]["source"], "info", "licenses").rglob("*")
        sections += [path.read_text(errors="replace") for path in sorted(terms) if path.is_file()]
    return "\n\n".join(sections)


def with_system_paths(library: bytes) -> bytes:
    """Each C string that holds the prefix is rewritten in place, into the zeros that follow it."""

    def rewritten(match: re.Match[bytes]) -> bytes:
        text = match[0].rstrip(b"\0")
        for ours, theirs in SYSTEM_PATHS.items():
            text = text.replace(ours.encode(), theirs.encode())
        if len(text) >= len(match[0]):
            sys.exit(f"error: a library has no room for the path {text.decode()}")
        return text.ljust(len(match[0]), b"\0")

    return re.sub(re.escape(bytes(PREFIX)) + rb"[^\0]*\0+", rewritten, library)


def link_to(folder: Path, binary: Path) -> None:
    output_of("patchelf", "--replace-needed", CXX_RUNTIME, OWN_CXX_RUNTIME, binary)
    path = f"$ORIGIN/{os.path.relpath(folder, binary.parent)}"
    output_of("patchelf", "--set-rpath", path, binary)


def bundle(folder: Path, programs: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in shared_libraries(programs).items():
        copy = folder / (OWN_CXX_RUNTIME if name == CXX_RUNTIME else name)
        library = with_system_paths(path.read_bytes())
        if name.startswith("libtinfo"):
            library = library.replace(CONDA_TERMINAL, SYSTEM_TERMINAL)
        copy.write_bytes(library)
        output_of(os.environ["STRIP"], "--strip-unneeded", copy)
        output_of("patchelf", "--set-soname", copy.name, copy)
        link_to(folder, copy)
    for program in map(Path, programs):
        link_to(folder, program)
        # Two runtimes that each keep their own locales crash. So a library takes all that it can from
        # the runtime of the process that loads it, and only what is newer from ours.
        if ".so" in program.suffixes:
            output_of("patchelf", "--add-needed", CXX_RUNTIME, program)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["notices", *files] if files:
            print(notices(files))
        case ["bundle", destination, *files] if files:
            bundle(Path(destination), files)
        case _:
            sys.exit(__doc__)
