"""Forces the core's fast paths, so that tests reach each of them with small inputs."""

from contextlib import contextmanager

from bagblend import _core


@contextmanager
def forcing(*names):
    """Run the block with just these strategies, and require that each was used. None is plain."""
    _core.force_strategies(names)
    try:
        yield
    finally:
        used = _core.force_strategies(None)
    assert sorted(used) == sorted(names)
