"""The process behind `hannan` and `python -m hannan`."""

import gc


def run() -> int:
    # Imports and compiling make millions of objects that live to the end. Searching them for garbage again
    # and again, and once more at exit, would take over a quarter of a small job's time.
    gc.set_threshold(500_000)
    from hannan.cli import main

    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(run())
