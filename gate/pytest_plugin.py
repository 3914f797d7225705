"""The pytest plugin: fails a test whose own HTTP traffic breaks the protocol. docs/guide/ci.md shows it in use.

pytest loads this file on every run, so it imports nothing else of wirelint until a test asks to be watched.
"""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .traffic import Traffic

_TRAFFIC = pytest.StashKey["Traffic"]()
_COUNT = "wirelint_exchanges"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("wirelint").addoption(
        "--wirelint", action="store_true", help="Check every test's traffic with an LLM server for conformance."
    )
    parser.addini("wirelint_ignore", "Rules, families or patterns that wirelint leaves out.", type="args")
    parser.addini("wirelint_fail_on", "The lowest level that fails a test: error, warning or note.", default="error")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "wirelint(ignore=(), fail_on='error'): check this test's traffic with wirelint")


@pytest.fixture
def wirelint(request: Any) -> "Traffic":
    """The exchanges that this test makes with an LLM server. The test fails if one of them does not conform."""
    return _traffic_of(request.node)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    is_asked = _TRAFFIC in item.stash or item.get_closest_marker("wirelint") is not None
    if not (is_asked or item.config.option.wirelint):
        return (yield)
    traffic = _traffic_of(item)
    try:
        with traffic.watching():
            yield
    except Exception:
        # A fault on the wire is often why the test's own client has failed.
        item.add_report_section("call", "wirelint", traffic.complaint())
        raise
    finally:
        item.user_properties.append((_COUNT, len(traffic.captures)))
    if complaint := traffic.complaint():
        pytest.fail(complaint, pytrace=False)
    if is_asked and not traffic.captures:
        pytest.fail("wirelint saw no exchange with an LLM server in this test, so it checked nothing", pytrace=False)
    return None


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if config.option.wirelint:
        reports = [*terminalreporter.getreports("passed"), *terminalreporter.getreports("failed")]
        counts = [count for report in reports for name, count in report.user_properties if name == _COUNT]
        terminalreporter.write_line(f"wirelint: exchanges checked: {sum(counts)}")


def _traffic_of(item: pytest.Item) -> "Traffic":
    from .traffic import Traffic

    if _TRAFFIC not in item.stash:
        marker = item.get_closest_marker("wirelint")
        options: dict[str, Any] = {
            "fail_on": item.config.getini("wirelint_fail_on"),
            **(marker.kwargs if marker else {}),
        }
        ignore = options.pop("ignore", ())
        ignored = [*item.config.getini("wirelint_ignore"), *([ignore] if isinstance(ignore, str) else ignore)]
        try:
            item.stash[_TRAFFIC] = Traffic(ignore=ignored, **options)
        except (TypeError, ValueError) as error:
            raise pytest.fail.Exception(f"wirelint: {error}", pytrace=False) from None
    return item.stash[_TRAFFIC]
