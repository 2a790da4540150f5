"""Crashes in the way that its argument names."""
import ctypes
import faulthandler
import json
import logging
import sys
import threading


def decode(text: str) -> object:
    return json.loads(text)


def compute_tax() -> int:
    return {"net": 1}[sys.argv[2]]


def job() -> None:
    try:
        decode(sys.argv[2] + "{")
    except ValueError as error:
        raise RuntimeError("job\nfailed") from error


def nested_group() -> None:
    try:
        compute_tax()
    except KeyError as error:
        member = error
    raise ExceptionGroup("outer", [ExceptionGroup("inner", [member, OSError("disk")]), ValueError("late")])


def descend(depth: int) -> int:
    return descend(depth + 1)


def peek() -> None:
    faulthandler.enable()
    ctypes.string_at(0)


def logged() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        compute_tax()
    except KeyError:
        logging.exception("invoice was not sent")


{
    "key": compute_tax, "chain": job, "group": nested_group, "recursion": lambda: descend(0), "signal": peek,
    "logged": logged, "thread": threading.Thread(target=compute_tax).start,
}[sys.argv[1]]()
