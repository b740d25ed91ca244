"""A small Hugging Face Hub on 127.0.0.1, enough for the real clients to push and to load."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from huggingface_hub import ModelCard
from pathspec import GitIgnoreSpec

TOKEN = "hf_loopback"
_API = re.compile(r"/api/(models|datasets)/([^/]+/[^/]+)(?:/([a-z-]+)/[^/]+(?:/(.*))?)?")
_FILE = re.compile(r"/(datasets/)?([^/]+/[^/]+)/resolve/[^/]+/(.+)")
# Placed on a client's PYTHONPATH as sitecustomize.py: the clients also try hosts other than the Hub's.
LOOPBACK_ONLY = """
import socket

resolve = socket.getaddrinfo

def loopback_only(host, *args, **kwargs):
    if host != "127.0.0.1":
        raise socket.gaierror(f"the tests do not connect to {host}")
    return resolve(host, *args, **kwargs)

socket.getaddrinfo = loopback_only
"""


class LoopbackHub(ThreadingHTTPServer):
    """`repos` maps ("models" or "datasets", id) to files. Commits to "…/full" fail, and "…/private" hides."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.commits = {}, {}, []
        self.received = []  # every file of every commit, as (repository, name, content)
        self.branches = set()  # they share their repository's files
        threading.Thread(target=self.serve_forever, daemon=True).start()


def card_error(card):
    """The Hub's rule for the datasets of a model's results."""
    for model in ModelCard(card).data.to_dict().get("model-index", []):
        for result in model["results"]:
            if not re.fullmatch(r"(?:[\w-]+/)?[\w.-]+", result["dataset"]["type"], re.ASCII):
                return "dataset.type fails to match the required pattern"
    return None


def revision(files):
    return hashlib.sha1(repr(sorted((name, hash(content)) for name, content in files.items())).encode()).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, content=None, status=200, headers=None):
        body = content if isinstance(content, bytes) else json.dumps({} if content is None else content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        api, file = _API.fullmatch(path), _FILE.fullmatch(path)
        key = api.group(1, 2) if api else file and ("datasets" if file[1] else "models", file[2])
        is_hidden = key and key[1].endswith("/private") and self.headers["Authorization"] != f"Bearer {TOKEN}"
        if key not in self.server.repos or is_hidden:
            return self.reply(status=404, headers={"X-Error-Code": "RepoNotFound"})
        files = self.server.repos[key]
        headers = {"X-Repo-Commit": revision(files)}
        if api and api[3] == "tree" and not api[4]:
            return self.reply(self.entries(files, files))
        if api and api[3] != "tree":
            return self.reply(
                {"id": key[1], "tags": [], "sha": revision(files), "siblings": [{"rfilename": name} for name in files]}
            )
        if api or file[3] not in files:
            return self.reply(status=404, headers={**headers, "X-Error-Code": "EntryNotFound"})
        return self.reply(files[file[3]], headers={**headers, "ETag": hashlib.sha1(files[file[3]]).hexdigest()})

    do_HEAD = do_GET

    def entries(self, files, names):
        return [
            {"type": "file", "path": name, "size": len(files[name]), "oid": hashlib.sha1(files[name]).hexdigest()}
            for name in names
        ]

    def do_PUT(self):
        self.server.blobs[self.path.rpartition("/")[2]] = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply()

    def do_POST(self):
        path, body = urlsplit(self.path).path, self.rfile.read(int(self.headers["Content-Length"]))
        api = _API.fullmatch(path)
        if path == "/api/validate-yaml":
            error = card_error(json.loads(body)["content"])
            return self.reply({"errors": [{"message": error}]}, 400) if error else self.reply()
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.reply({"error": "Invalid credentials"}, 401)
        if path == "/api/repos/create":
            request = json.loads(body)
            name, is_dataset = (
                f"{request.get('organization') or 'me'}/{request['name']}",
                request.get("type") == "dataset",
            )
            self.server.repos.setdefault(("datasets" if is_dataset else "models", name), {})
            return self.reply({"url": f"{self.server.url}/{'datasets/' * is_dataset}{name}"})
        if path.endswith("/objects/batch"):
            objects = [
                {**item, "actions": {"upload": {"href": f"{self.server.url}/lfs/{item['oid']}"}}}
                for item in json.loads(body)["objects"]
            ]
            return self.reply({"objects": objects})
        branch = api[1], api[2], path.rpartition("/")[2]
        if api[3] == "branch":
            self.server.branches.add(branch)
            return self.reply()
        if branch[2] != "main" and branch not in self.server.branches:
            return self.reply({"error": "Invalid rev id"}, 404, {"X-Error-Code": "RevisionNotFound"})
        if api[3] == "preupload":
            modes = {
                item["path"]: "lfs" if item["path"].endswith((".parquet", ".safetensors", ".bin")) else "regular"
                for item in json.loads(body)["files"]
            }
            hosted = self.server.repos[api.group(1, 2)].get(".gitignore", b"").decode()
            ignored = GitIgnoreSpec.from_lines(json.loads(body).get("gitIgnore", hosted).splitlines()).match_file
            files = [{"path": name, "uploadMode": mode, "shouldIgnore": ignored(name)} for name, mode in modes.items()]
            return self.reply({"files": files})
        return self.commit(api.group(1, 2), body)

    def commit(self, key, body):
        if key[1].endswith("/full"):
            return self.reply({"error": "Storage limit reached"}, 400)
        files = self.server.repos[key]
        for line in map(json.loads, body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.server.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del files[value["path"]]
            if value.get("path") in files:
                self.server.received.append((key[1], value["path"], files[value["path"]]))
        self.server.commits.append((key[1], set(files)))
        return self.reply(
            {"commitUrl": f"{self.server.url}/{key[1]}/commit/{revision(files)}", "commitOid": revision(files)}
        )
