"""The released Python names still import and take what they took. Additions pass."""

from importlib import import_module

import pytest

from tests.released.names import losses, narrowings, read_snapshot

SNAPSHOT = read_snapshot()


def test_every_name_imports():
    missing = [
        f"{module}.{name}"
        for module, names in SNAPSHOT["modules"].items()
        for name in names.split()
        if not hasattr(import_module(module), name)
    ]
    assert missing == []


def test_every_class_and_function_keeps_its_members_and_arguments():
    objects = SNAPSHOT["objects"]
    assert [f"{path}: {loss}" for path in objects for loss in losses(path, objects)] == []


@pytest.mark.parametrize(
    ("released", "now", "breaks"),
    [
        ("(a, *, b=...)", "(a, c=..., *, b=..., d=...)", False),
        ("(a, *, b)", "(a=..., b=...)", False),
        ("(a, /)", "(renamed)", False),
        ("(*, a)", "(**options)", False),
        ("(a, b)", "(b, a)", True),
        ("(a)", "(renamed)", True),
        ("(a)", "(*, a)", True),
        ("(a)", "(a, /)", True),
        ("(a=...)", "(a)", True),
        ("(a)", "(a, *, b)", True),
        ("(a, *, b=...)", "(a)", True),
        ("(a, **options)", "(a)", True),
        ("(a)", "async (a)", True),
    ],
)
def test_only_a_narrowed_signature_is_a_break(released, now, breaks):
    assert bool(list(narrowings(released, now))) == breaks


def test_a_lost_member_is_a_break():
    gone = {"fields": "a", "attributes": "b", "methods": {"c": "(self)"}, "bases": "builtins.dict"}
    assert set(losses("webui.App", {"webui.App": gone})) >= {
        "has no field `a`",
        "has no attribute `b`",
        "has no method `c`",
        "is no longer a builtins.dict",
        "`name` is now required",
    }
