"""As much of Hugging Face as its client needs to list a repository and download from it."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

COMMIT = "c" * 40


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.downloads = []

    def publish(self, repository, files, licence=None):
        self.repositories[repository] = files, licence


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_GET(self):
        path = urlsplit(self.path).path
        owner, name, *rest = path.removeprefix("/api/models").strip("/").split("/")
        files, licence = self.server.repositories.get(f"{owner}/{name}", (None, None))
        if files is None:
            return self.answer(404, b"", {"X-Error-Code": "RepoNotFound"})
        if not rest:
            listed = [{"rfilename": file} for file in files]
            info = {"id": name, "sha": COMMIT, "siblings": listed, "cardData": {"license": licence}}
            return self.answer(200, json.dumps(info).encode(), {})
        _, revision, file = rest
        if file not in files:
            return self.answer(404, b"", {"X-Error-Code": "EntryNotFound"})
        if self.command == "GET":
            self.server.downloads.append((file, revision))
        commit, tag = COMMIT if revision == "main" else revision, hashlib.sha256(files[file])
        return self.answer(200, files[file], {"X-Repo-Commit": commit, "ETag": tag.hexdigest()})

    do_HEAD = do_GET
