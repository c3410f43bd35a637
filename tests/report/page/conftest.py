import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from falter.report.page import render_page

# What a webview provides, and a note of all that the page's policy refuses and the canvases write.
HOST = """
window.posted = [];
window.refused = [];
window.acquireVsCodeApi = () => ({ postMessage: (message) => posted.push(message) });
addEventListener("securitypolicyviolation", (event) => refused.push(event.violatedDirective));
const { fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
  (this.canvas.written ??= []).push(text);
  fillText.call(this, text, ...place);
};
"""


# Not for the session: Playwright keeps an event loop running, which would stop async tests.
@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Opens a recording's page offline. It must raise no error and ask for nothing."""
    if not (program := shutil.which("chromium")):
        pytest.fail("These tests need `chromium` on PATH. Run scripts/install-tools.", False)

    @contextmanager
    def open_page(recording, in_editor=False, width=1200):
        file = tmp_path_factory.mktemp("page") / "report.html"
        file.write_bytes(render_page(recording, in_editor).encode())
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
        page.set_default_timeout(30_000)
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.add_init_script(HOST)
        page.goto(file.as_uri())
        page.locator(".main .curve").first.scroll_into_view_if_needed()  # or it is not drawn
        page.wait_for_selector(".main .cursor:not([hidden])", state="attached")
        yield page
        assert (requests, errors, page.evaluate("refused")) == ([file.as_uri()], [], [])
        page.close()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield open_page
        browser.close()
