"""The table behind nginx with TLS, set up as the docs say, and all on loopback."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager

import httpx
import pytest
from browsing import open_menu
from helpers import EUCHRE, ROOT
from playwright.sync_api import expect
from served import deadline
from test_browser_friends import play_to_the_end, sit

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
NAME = "euchre.example.org"  # the browser is told that this is 127.0.0.1
TEMPORARY = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
SAVE_SETTINGS = """async (settings) => {
    const { revision } = await (await fetch("api/setup")).json();
    const headers = { "Content-Type": "application/json" };
    const put = { method: "PUT", headers, body: JSON.stringify(settings) };
    return (await fetch(`api/settings?revision=${revision}`, put)).status;
}"""

pytestmark = [pytest.mark.release, pytest.mark.skipif(not NGINX, reason="needs nginx")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def recipe():
    return re.search(r"```nginx\n(.*?)```", (ROOT / "docs/table.md").read_text(), re.DOTALL)[1]


@contextmanager
def nginx(folder, server, port, table_port):
    """The server block gets this test's ports and certificate."""
    key, certificate = folder / "privkey.pem", folder / "fullchain.pem"
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={NAME}".split()
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", *request], check=True, capture_output=True)
    server = server.replace(f"/etc/letsencrypt/live/{NAME}", str(folder))
    server = server.replace(":8000;", f":{table_port};")
    server = server.replace("listen 443 ", f"listen 127.0.0.1:{port} ")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in TEMPORARY)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}\n"
        f"http {{ access_log off; {temporary} {server} }}"
    )
    with running(NGINX, "-e", "stderr", "-c", folder / "nginx.conf") as process:
        check_time = deadline()
        while not (folder / "nginx.pid").exists():  # which is written once it listens
            assert process.poll() is None
            check_time()
            time.sleep(0.05)
        yield ssl.create_default_context(cafile=certificate)


@pytest.mark.parametrize("is_bare", [False, True])
def test_a_proxy_that_the_table_was_not_told_of_is_not_the_host(table, tmp_path, is_bare):
    """With no headers set, nginx passes on the table's own name and says nothing of itself."""
    server, port = re.sub(r"proxy_set_header.*", "", recipe()) if is_bare else recipe(), free_port()
    with nginx(tmp_path, server, port, table.port) as trust:
        reply = httpx.get(f"https://127.0.0.1:{port}/api/setup", verify=trust, trust_env=False)
    assert reply.status_code == 401
    assert table.client.get("setup").status_code == 200


@pytest.fixture
def public_table(tmp_path):
    """Gives the address that `euchre serve` prints."""
    port = free_port()
    options = "--port", 0, "--data", tmp_path / "data", "--public-url", f"https://{NAME}:{port}"
    with running(*EUCHRE, "serve", "--seed", 1, *options) as table:
        address = table.stdout.readline().split()[-1]
        table_port = re.search(r"http://127\.0\.0\.1:(\d+)/", table.stdout.readline())[1]
        assert address.startswith(f"https://{NAME}:{port}/?key=")
        with nginx(tmp_path, recipe(), port, table_port):
            yield address


@pytest.fixture
def far_browser(browser):
    """One that can look up no name but the table's."""
    rules = f"--host-resolver-rules=MAP {NAME} 127.0.0.1, MAP * ~NOTFOUND"
    path = shutil.which(os.getenv("CHROMIUM", "chromium"))
    flags = [rules, "--no-proxy-server", "--disable-background-networking", "--disable-gpu"]
    with browser.browser_type.launch(executable_path=path, args=flags) as launched:
        yield launched


def test_a_host_and_a_friend_play_through_the_proxy(public_table, far_browser):
    base = public_table.partition("?")[0]
    host, friend = (
        far_browser.new_page(ignore_https_errors=True, reduced_motion="reduce") for _ in range(2)
    )
    host.goto(public_table)
    host.wait_for_selector("#table[data-version]")
    quick = {"rules": {"target": 1}, "partner": "rules", "opponents": "rules", "pace": "instant"}
    assert host.evaluate(SAVE_SETTINGS, quick) == 200
    open_menu(host, "New game")
    host.get_by_role("button", name="With friends").click()
    link = host.input_value('[data-link="any"]')
    assert link.startswith(f"{base}#") and "key" not in host.url
    host.get_by_text("QR code").first.click()
    host.wait_for_function("() => document.querySelector('.qr').naturalWidth > 100")

    sit(friend, link, "Bob", "E")
    expect(host.locator('[data-seat="E"] .name b')).to_have_text("Bob")
    for page, status in (host, 200), (friend, 401):
        assert page.evaluate("fetch('api/setup').then((reply) => reply.status)") == status
        cookies = page.context.cookies()
        assert cookies and all(each["secure"] and each["httpOnly"] for each in cookies)

    for seat in "NW":
        host.click(f'[data-key="withdraw {seat}"]')
    host.keyboard.press("Escape")
    play_to_the_end({"S": host, "E": friend})
