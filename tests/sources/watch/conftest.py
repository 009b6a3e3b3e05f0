from tests.support.watching import watched  # noqa: F401
