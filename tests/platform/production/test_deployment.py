"""The files in deploy/, with only their names, ports and folders changed."""

import re
import shlex
import shutil
import ssl
import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest

from tests.platform.production.support import SEEDS, adapted, answer_to, until
from tests.stores import EVALSUITE
from tests.support import free_port

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")


@contextmanager
def nginx(folder, upstream_port, https_port, http_port):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", "privkey.pem", "-out", "fullchain.pem"]
    subprocess.run([*request.split(), *files], cwd=folder, check=True, capture_output=True)
    changes = {
        "127.0.0.1:8000": f"127.0.0.1:{upstream_port}",
        "listen 443": f"listen 127.0.0.1:{https_port}",
        "listen 80;": f"listen 127.0.0.1:{http_port};",
        "https://eval.example.org": f"https://127.0.0.1:{https_port}",
        "/etc/ssl/evalsuite": folder,
        "/var/log/nginx": folder,
    }
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} "
        f"http {{ access_log {folder}/other.log; {scratch}\n{adapted('nginx.conf', changes)} }}"
    )
    with subprocess.Popen([NGINX, "-c", folder / "nginx.conf", "-e", folder / "main.log"]) as proxy:
        try:
            until(lambda: (folder / "pid").exists() or proxy.poll() is not None)
            assert proxy.poll() is None
            yield ssl.create_default_context(cafile=folder / "fullchain.pem")
        finally:
            proxy.terminate()


@pytest.mark.skipif(not NGINX or not shutil.which("openssl"), reason="nginx or openssl is not installed")
@pytest.mark.only_on("sqlite")
def test_a_study_runs_behind_the_documented_proxy_and_no_log_holds_a_secret(store, tmp_path):
    https_port, http_port = free_port(), free_port()
    url = store.env["EVALSUITE_URL"] = f"https://127.0.0.1:{https_port}"
    [person] = store.call(f"{SEEDS}:study", 3, 1)["annotators"]
    link, secret = person["path"], person["path"].split("/")[-2]
    with (
        nginx(tmp_path, store.port, https_port, http_port) as certificate,
        httpx.Client(base_url=url, verify=certificate, trust_env=False, timeout=120) as browser,
    ):
        assert browser.get(link).status_code == 502
        with store.serving():
            assert browser.get(f"http://127.0.0.1:{http_port}{link}").headers["Location"] == url + link
            entered = browser.get(link)
            assert re.search(r"sessionid=.*HttpOnly.*Secure", entered.headers["Set-Cookie"])
            assert "max-age" in entered.headers["Strict-Transport-Security"]
            assert browser.get(entered.headers["Location"], headers={"Referer": url + link}).status_code == 200
            headers = {"Origin": url, "X-CSRFToken": browser.cookies["csrftoken"]}
            task = browser.post("/api/v1/studies/study/next/", headers=headers).json()
            address = f"/api/v1/assignments/{task['id']}/"
            assert browser.put(address, json=answer_to(task), headers=headers).status_code == 200
            forged = headers | {"Origin": "https://other.example"}
            assert browser.put(address, json=answer_to(task), headers=forged).status_code == 403
            for path in (f"/later-kind/{secret}/", f"/{secret}", f"/studies/x/{secret}/", f"/?next={link}"):
                assert browser.get(path).status_code < 500
    logs = "".join(file.read_text() for file in tmp_path.glob("*.log")) + store.log()
    assert "GET /enter/[hidden] 502" in logs
    assert "POST /api/v1/studies/study/next/ 200" in logs
    assert secret not in logs


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.only_on("sqlite")
def test_the_units_are_valid_and_their_commands_run(store):
    changes = {"/opt/evalsuite/bin/evalsuite": EVALSUITE, "/var/lib/evalsuite": store.home, "8000": store.port}
    units = {name: adapted(name, changes) for name in ("evalsuite.service", "evalsuite-backup.service")}
    for name, text in (units | {"evalsuite-backup.timer": adapted("evalsuite-backup.timer", {})}).items():
        (store.home / name).write_text(text)
    files = [*store.home.glob("*.service"), *store.home.glob("*.timer")]
    verdict = subprocess.run(["systemd-analyze", "verify", *files], capture_output=True, text=True)
    assert (verdict.returncode, "evalsuite" in verdict.stderr) == (0, False), verdict.stderr
    serve, backup = (
        shlex.split(re.search("ExecStart=(.*)", text)[1].replace("$$", "$").replace("%%", "%"))
        for text in units.values()
    )

    def healthy():
        with suppress(httpx.TransportError):
            return store.get("/healthz").status_code == 200

    with subprocess.Popen(serve, env=store.env, stdout=subprocess.DEVNULL) as server:
        try:
            until(healthy)
            subprocess.run(backup, env=store.env, check=True, capture_output=True)
        finally:
            server.terminate()
    assert server.returncode == 0
    assert len(list(store.home.glob("backup-*.gz"))) == 1
