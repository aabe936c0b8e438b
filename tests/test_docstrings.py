"""Every public name has an example, and the examples give what they show."""

import doctest
import inspect

import matplotlib.pyplot as plt
import pytest

import bagblend as bb


def public_objects(module):
    for name in module.__all__:
        found = getattr(module, name)
        if inspect.ismodule(found):
            yield from public_objects(found)
        else:
            yield f"{module.__name__}.{name}", found


OBJECTS = dict(public_objects(bb))
# Each docstring once, under the first name that has it.
DOCSTRINGS = {}
for title, found in OBJECTS.items():
    DOCSTRINGS.setdefault(inspect.getdoc(found), title)
    for name in dir(found) if inspect.isclass(found) else ():
        owner = next((base for base in found.__mro__ if name in vars(base)), object)
        if not name.startswith("_") and owner.__module__.startswith("bagblend"):
            DOCSTRINGS.setdefault(inspect.getdoc(getattr(found, name)), f"{title}.{name}")
EXAMPLES = {title: text for text, title in DOCSTRINGS.items() if ">>>" in (text or "")}


def test_every_public_name_has_an_example():
    results = {title for title, found in OBJECTS.items() if hasattr(found, "_fields")}
    assert set(OBJECTS) - results - set(EXAMPLES) == set()


@pytest.mark.parametrize("title", EXAMPLES)
def test_an_example_gives_what_it_shows(title, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    example = doctest.DocTestParser().get_doctest(EXAMPLES[title], {}, title, None, 0)
    try:
        results = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    finally:
        plt.close("all")
    assert results.failed == 0
