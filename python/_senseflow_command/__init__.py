"""The `senseflow` command. It stands outside the package, whose import of pandas would slow every start."""

import signal
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec


def main() -> int:
    """Runs the command that `sys.argv` names, and returns its exit status."""
    package = find_spec("senseflow")
    spec = package and PathFinder.find_spec("senseflow._native", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        sys.exit("senseflow: its extension module is missing; install the package again")
    native = module_from_spec(spec)
    spec.loader.exec_module(native)
    # The command handles Ctrl-C itself.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return int(native.main(["senseflow", *sys.argv[1:]], (sys.executable, sys.orig_argv[1:])))
