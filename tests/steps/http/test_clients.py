"""Real clients reach a served host as they are, and refuse a bad certificate."""

import io
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from support import steps

pytestmark = pytest.mark.linux

URL = "https://api.example.test/user"
FETCH = f"fetch('{URL}').then(answer => answer.text()).then(console.log)"
JAVA = (
    "class Get { public static void main(String[] words) throws Exception { "
    f'System.out.write(new java.net.URL("{URL}").openStream().readAllBytes()); System.out.flush(); }} }}'
)
CLIENTS = {
    "curl": ["curl", "-sS", URL],
    "wget": ["wget", "-O-", URL],
    "requests": [sys.executable, "-c", f"import requests; print(requests.get('{URL}').text)"],
    "httpx": [sys.executable, "-c", f"import httpx; print(httpx.get('{URL}').text)"],
    "node": ["node", "-e", FETCH],
    "java": ["java", "-XX:-UsePerfData", "Get.java"],
}


def run(command, **fields):
    return f"run: {json.dumps({'command': command, **fields})}"


def follows_a_proxy(node):
    options = subprocess.run([node, "--help"], capture_output=True, text=True, check=True).stdout
    return "--use-env-proxy" in options


@pytest.mark.parametrize("name", CLIENTS)
def test_a_client_trusts_only_the_right_certificate(play, name):
    command = CLIENTS[name]
    if not shutil.which(command[0]) or (name == "node" and not follows_a_proxy("node")):
        pytest.skip(f"needs a current {name}")
    serve = "serve: {host: api.example.test, certificate: %s, routes: {GET /user: {body: {name: Ada}}}}"
    play(
        steps(
            serve % "trusted",
            run(command, stdout={"json": "name", "equals": "Ada"}),
            serve % "wrong_host",
            run(command, exit="nonzero"),
            "expect_request: {route: GET /user, count: 1}",
            isolation="{network: none}",
            timeout="2 minutes",
            files=json.dumps({"Get.java": JAVA}),
        )
    )


@pytest.mark.needs("git")
def test_git_lists_a_served_repository(play):
    refs = json.dumps(f"{'a' * 40}\trefs/heads/main\n")
    routes = f"GET /app.git/info/refs: {refs}, GET /app.git/HEAD: {{status: 404}}"
    listing = run("git ls-remote https://git.example.test/app.git", stdout="refs/heads/main")
    play(steps(f"serve: {{host: git.example.test, routes: {{{routes}}}}}", listing, isolation="{network: none}"))


def test_pip_installs_from_a_served_index(play, inside):
    name = "tiny-1.0-py3-none-any.whl"
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("tiny.py", "")
        archive.writestr("tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n")
        archive.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("tiny-1.0.dist-info/RECORD", "")
    inside.write(name, wheel.getvalue())
    page = {"body": f'<a href="https://files.example.test/{name}">tiny</a>', "headers": {"Content-Type": "text/html"}}
    install = "-m pip install --disable-pip-version-check -t lib -i https://index.example.test/simple tiny"
    play(
        steps(
            f"serve: {json.dumps({'host': 'index.example.test', 'routes': {'GET /simple/tiny/': page}})}",
            f"serve: {{host: files.example.test, routes: {{GET /{name}: {{file: {name}}}}}}}",
            run([sys.executable, *install.split()]),
            "expect_file: lib/tiny.py",
            env="{PIP_CONFIG_FILE: /dev/null}",
            isolation="{network: none}",
            timeout="2 minutes",
        )
    )
