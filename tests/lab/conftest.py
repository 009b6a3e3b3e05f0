from tests.support.every_agent import open_shop  # noqa: F401
