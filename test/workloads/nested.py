"""Rests in a known stack, with native frames between two of Python's, or crashes there."""
import ctypes
import sys
import time


class Mesh:
    def refine(self, how: str) -> int:
        if how == "crash":
            ctypes.string_at(8)  # line:crash
        time.sleep(600)  # line:rest
        return 0


def solve(how: str) -> None:
    sorted([how], key=Mesh().refine)  # line:solve


solve(sys.argv[1])  # line:module
