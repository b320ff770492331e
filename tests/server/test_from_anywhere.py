"""Who is the host, and the table on a home network and behind a proxy."""

import io
import os
import re
import socket
import stat
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace
from urllib.request import url2pathname

import psutil
import pytest
import segno
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from fastapi.testclient import TestClient
from helpers import EUCHRE, not_on_windows
from served import Browser, deadline

from euchre_env import EuchreError
from euchre_env.table.api import addresses as adapters
from euchre_env.table.api.addresses import Site, friends_address, greet, listen, public_origin
from euchre_env.table.api.friends import qr_code
from euchre_env.table.api.visitors import Guard

PUBLIC = "https://euchre.example.org"
ALONE = Site("127.0.0.1", "127.0.0.1", 8000)
AT_HOME = Site("0.0.0.0", "0.0.0.0", 8000)
PROXIED = Site("127.0.0.1", "127.0.0.1", 8000, PUBLIC)


def guarded(site, url="http://127.0.0.1:8000"):
    """The guard is called in this process, so nothing listens or connects."""
    app = FastAPI()
    app.add_middleware(Guard, site=site)
    app.add_exception_handler(EuchreError, lambda _, error: JSONResponse(str(error), 400))
    app.get("/qr")(qr_code)

    @app.get("/facts")
    def facts(request: Request):
        return {"origin": request.state.origin, "address": friends_address(request)}

    return TestClient(app, url, follow_redirects=False)


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Give the machine these adapters, and default routes with these metrics."""

    def fit(addresses, unplugged=(), routes=None):
        entries = {
            name: [
                SimpleNamespace(
                    address=each, family=socket.AF_INET6 if ":" in each else socket.AF_INET
                )
            ]
            for name, each in ({"lo": "127.0.0.1"} | addresses).items()
        }
        states = {name: SimpleNamespace(isup=name not in unplugged) for name in entries}
        monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
        monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
        monkeypatch.setattr(adapters, "_ROUTES", tmp_path / "route")
        if routes:
            rows = [
                f"{name} 00000000 0101A8C0 0003 0 0 {metric} 00000000 0 0 0"
                for name, metric in routes.items()
            ]
            (tmp_path / "route").write_text("\n".join(["Iface Destination", *rows]))

    return fit


def is_host(browser):
    return browser.client.get("setup").is_success


def test_on_loopback_too_only_the_key_makes_a_host(table):
    stranger = Browser(table.url)
    for key in "", "guess", "é", table.key[:-1]:
        assert "set-cookie" not in stranger.client.get(table.url, params={"key": key}).headers
    for method, path in ("GET", "me"), ("GET", "setup"), ("GET", "records"), ("POST", "games"):
        assert stranger.client.request(method, path, json={}).status_code == 401
    (name,) = table.client.cookies
    for value in table.key, f"host.{table.key}", "host.":
        assert stranger.client.get("me", headers={"Cookie": f"{name}={value}"}).status_code == 401

    welcome = stranger.client.get(table.hosts_url)
    cookie = welcome.headers["set-cookie"]
    assert is_host(stranger) and welcome.headers["location"] == "/"
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and table.key not in cookie


def test_a_friends_cookie_cannot_be_made_a_hosts(table):
    route = f"games/{table.new_game(with_friends=True)['id']}"
    friend = table.friend(table.ask("GET", f"{route}/links")["any"], "Bob", "E")
    ((name, value),) = friend.client.cookies.items()
    marked = {"Cookie": f"{name}=host.{value}"}
    assert Browser(table.url).client.get("me", headers=marked).status_code == 401


def test_the_hosts_other_device_gets_no_key_and_a_new_key_signs_out_only_the_hosts(table):
    route = f"games/{table.new_game(with_friends=True)['id']}"
    friend = table.friend(table.ask("GET", f"{route}/links")["any"], "Bob", "E")
    phone = table.friend(table.ask("POST", f"{route}/seats/S/device")["token"], "")
    assert is_host(phone) and table.key not in str(dict(phone.client.cookies))
    unused, old_url = phone.ask("POST", f"{route}/seats/S/device")["token"], table.hosts_url

    table.kill()
    table.start("--new-key")
    (late := Browser(table.url)).client.get(old_url)
    late.client.post(f"links/{unused}", json={})
    assert [is_host(each) for each in (table, phone, late)] == [True, False, False]
    assert friend.ask("GET", route)["seat"] == "E"


@pytest.mark.release
@not_on_windows("needs a pseudo-terminal")
def test_the_browser_is_opened_through_a_file_that_only_its_owner_can_read(tmp_path, page):
    given, check_time = tmp_path / "arguments", deadline()
    opener = tmp_path / "browser"
    opener.write_text(f'#!/bin/sh\necho "$@" > "{given}.part" && mv "{given}.part" "{given}"\n')
    opener.chmod(0o700)
    screen, terminal = os.openpty()
    command = [*EUCHRE, "serve", "--port", "0", "--data", tmp_path / "my data"]
    desktop = os.environ | {"BROWSER": str(opener), "DISPLAY": ":99"}
    with subprocess.Popen(command, stdout=terminal, env=desktop) as server:
        try:
            while not given.exists():
                check_time()
                time.sleep(0.1)
            (address,) = given.read_text().split()
            file = Path(url2pathname(address.removeprefix("file://")))
            assert stat.S_IMODE(file.stat().st_mode) == 0o600
            page.goto(address, wait_until="commit")
            page.wait_for_selector("body:not(.friend) #table[data-version]")
            assert "key" not in page.url + address.replace(str(tmp_path), "")
        finally:
            server.terminate()
            os.close(screen)
            os.close(terminal)
    assert not file.exists()


@pytest.mark.parametrize(
    ("opened", "origin"),
    [(PUBLIC, PUBLIC), ("https://127.0.0.1:8000", PUBLIC), ("http://127.0.0.1:8000",) * 2],
)
def test_a_table_with_a_public_address_can_be_opened_at_its_own_too(opened, origin):
    """The origin decides whether cookies are secure."""
    assert guarded(PROXIED, opened).get("/facts").json()["origin"] == origin


@pytest.mark.parametrize(
    ("site", "host", "origin", "status"),
    [
        (PROXIED, "euchre.example.org", PUBLIC, 200),
        (PROXIED, "127.0.0.1:8000", PUBLIC, 200),
        (PROXIED, "127.0.0.1:8000", "http://127.0.0.1:8000", 200),
        (PROXIED, "euchre.example.org", "http://euchre.example.org", 403),
        (PROXIED, "euchre.example.org", f"{PUBLIC}:8443", 403),
        (PROXIED, "elsewhere.test", PUBLIC, 400),
        (ALONE, "euchre.example.org", PUBLIC, 400),
        (ALONE, "127.0.0.1:8000", PUBLIC, 403),
    ],
)
def test_only_the_tables_own_names_and_pages_are_answered(site, host, origin, status):
    reply = guarded(site).get("/facts", headers={"Host": host, "Origin": origin})
    assert reply.status_code == status
    assert reply.is_success or "--public-url" in reply.json()["error"]


@pytest.mark.parametrize(
    ("typed", "origin"),
    [
        ("HTTPS://Euchre.Example.org:443/", PUBLIC),
        ("https://käse.example:8443", "https://xn--kse-qla.example:8443"),
        ("http://[::1]:9000", "http://[::1]:9000"),
    ],
)
def test_a_public_url_is_written_as_browsers_write_it(typed, origin):
    assert public_origin(typed) == origin


@pytest.mark.parametrize(
    "url",
    [
        f"{PUBLIC}/euchre/",
        f"{PUBLIC}/?key=1",
        "https://ann:secret@euchre.example.org",
        "euchre.example.org",
        "ftp://euchre.example.org",
        f"{PUBLIC}:99999",
        "",
    ],
)
def test_a_public_url_that_cannot_work_is_refused(refused, url):
    assert "no user name or path" in refused("serve", "--public-url", url, "--data", "data")


@pytest.mark.parametrize(
    ("site", "opened", "address"),
    [
        (ALONE, "http://localhost:8000", None),
        (PROXIED, "http://localhost:8000", f"{PUBLIC}/"),
        (AT_HOME, "http://10.0.0.5:8000", "http://10.0.0.5:8000/"),
        (AT_HOME, "http://localhost:8000", "http://192.168.1.20:8000/"),
        (AT_HOME, "http://0.0.0.0:8000", "http://192.168.1.20:8000/"),
        (Site("::", "::", 8000), "http://localhost:8000", "http://192.168.1.20:8000/"),
        (Site("fd00::5", "fd00::5", 8000), "http://localhost:8000", "http://[fd00::5]:8000/"),
        (Site("den", "127.0.1.1", 8000), "http://127.0.1.1:8000", None),
    ],
)
def test_links_name_an_address_that_friends_can_reach(machine, site, opened, address):
    machine({"wlan0": "192.168.1.20"})
    assert guarded(site, opened).get("/facts").json()["address"] == address


@pytest.mark.parametrize(
    ("others", "unplugged", "routes"),
    [
        ({"eth0": "10.0.0.5"}, ["eth0"], {"eth0": 100, "wlan0": 600}),
        ({"eth0": "10.0.0.5"}, [], {"wlan0": 600}),
        ({"wwan0": "10.0.0.5"}, [], {"wwan0": 700, "wlan0": 600}),
        ({"tun0": "10.8.0.2"}, [], {"tun0": 50, "wlan0": 600}),
        ({"docker0": "172.17.0.1", "vEthernet (WSL)": "172.20.0.1"}, [], None),
        ({"en0": "169.254.3.4", "en1": "fd00::5"}, [], None),
    ],
)
def test_the_guess_passes_over_unplugged_and_virtual_adapters(machine, others, unplugged, routes):
    machine(others | {"wlan0": "192.168.1.20"}, unplugged, routes)
    assert adapters.best_own_address(with_ipv6=True) == "192.168.1.20"


def test_an_ipv6_address_is_given_only_by_a_table_that_listens_on_it(machine, capsys):
    machine({"eth0": "fd00::5"})
    greet(Site("::", "::", 8000), "secret")
    assert capsys.readouterr().out == "The table is at http://[fd00::5]:8000/?key=secret\n"
    greet(AT_HOME, "secret")
    said, warned = capsys.readouterr()
    assert said == "The table is at http://127.0.0.1:8000/?key=secret\n"
    assert "on no network" in warned


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="needs IPv6")
def test_listening_on_every_ipv6_address_takes_ipv4_too():
    with listen("::", 0) as listener:
        socket.create_connection(("127.0.0.1", listener.getsockname()[1])).close()


def test_a_terminal_gets_the_hosts_address_as_a_qr_code(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    greet(PROXIED, "secret")
    link = f"{PUBLIC}/?key=secret"
    segno.make_qr(link).terminal(blocks := io.StringIO(), compact=True)
    said = re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)
    assert said.startswith(f"The table is at {link}\n") and said.endswith(blocks.getvalue())


def test_only_links_to_this_table_are_drawn():
    client = guarded(PROXIED)
    for link in f"{PUBLIC}/#join/a-b_c", "http://127.0.0.1:8000/#join/a-b_c":
        reply = client.get("/qr", params={"link": link})
        assert reply.headers["content-type"] == "image/svg+xml" and "<svg" in reply.text
    for text in "hello", f"{PUBLIC}.test/", f"{PUBLIC}/ https://elsewhere.test", f"{PUBLIC}/\n":
        assert client.get("/qr", params={"link": text}).status_code == 400
