"""Fixtures that open pages in headless Chromium."""

import os
import shutil

import pytest

__all__ = ["browser", "page"]

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


@pytest.fixture(scope="module")
def browser():
    # One a module: while Playwright runs it holds an event loop, which other tests must not meet.
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("Chromium was not found: install it, or set CHROMIUM to its path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A desktop-sized page with the network off."""
    with browser.new_context(viewport={"width": 1100, "height": 800}, offline=True) as context:
        context.set_default_timeout(20_000)
        yield context.new_page()
