"""A stand-in for Cloud Storage's JSON API on loopback, for the real client libraries to use.

It stores, reads, lists and deletes whole objects. It refuses all else, so nothing can be renamed
(a copy, then a delete) or appended to (a compose).
"""

import http.server
import itertools
import json
import re
import threading
from urllib.parse import parse_qsl, unquote, urlsplit

NAME = "zero-tests"
PRIVATE = "private"  # a bucket that wants credentials


def environment(address, empty_folder):
    """Sends each library to `address`, and keeps it from looking for credentials anywhere."""
    return {
        "STORAGE_EMULATOR_HOST": f"http://{address}",
        "TENSORSTORE_GCS_HTTP_URL": f"http://{address}",
        "TENSORSTORE_GCS_BACKEND": "gcs",
        "GOOGLE_AUTH_TOKEN_FOR_TESTING": "none",  # TensorStore's
        "NO_GCE_CHECK": "true",
        "CLOUDSDK_CONFIG": empty_folder,
    }


class Bucket(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.objects = {}  # name: (generation, contents)
        self.changes = []  # (name, bytes written, or None for a delete), in order
        self.read = set()
        self.refused = []
        self.allows = lambda name: True  # is asked before each write
        self._uploads = {}
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up, and tests kill them."""

    def upload(self, folder, prefix):
        for path in filter(lambda path: path.is_file(), folder.rglob("*")):
            self.put(f"{prefix}/{path.relative_to(folder)}", path.read_bytes())
        return f"gs://{NAME}/{prefix}"

    def download(self, prefix, folder):
        for name in self.names(f"{prefix}/"):
            path = folder / name.removeprefix(f"{prefix}/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.objects[name][1])
        return folder

    def names(self, prefix):
        return sorted(name for name in list(self.objects) if name.startswith(prefix))

    def put(self, name, contents):
        self.objects[name] = next(self._numbers), contents

    def answer(self, method, path, query, headers, body):
        """A status, a body, and perhaps headers."""
        if path == "/batch/storage/v1":
            return self._delete_many(body)
        route = re.fullmatch(r"(/upload|/download)?/storage/v1/b/([^/]+)(/o)?(?:/([^/]+))?", path)
        if route and route[2] == PRIVATE:
            return _error(401, "Anonymous caller does not have storage.objects.list access")
        if route and route[2] != NAME:
            return _error(404, "The specified bucket does not exist.")
        if route and route[1] == "/upload" and method == "POST":
            return self._receive(query, headers, body)
        if route and route[4] and method in ("GET", "DELETE"):
            name = unquote(route[4])
            return self._read(name, query, headers) if method == "GET" else self._delete(name)
        if route and method == "GET":
            return 200, self._list(query) if route[3] else {"name": NAME}
        self.refused.append((method, path))
        return _error(400, "The stand-in doesn't do that")

    def _describe(self, name, generation, contents):
        when = "2020-01-01T00:00:00.000Z"
        sizes = {"size": str(len(contents)), "generation": str(generation), "metageneration": "1"}
        return {"bucket": NAME, "name": name, "timeCreated": when, "updated": when, **sizes}

    def _list(self, query):
        prefix, items, folders = query.get("prefix", ""), [], set()
        for name, stored in sorted(self.objects.copy().items()):
            if name.startswith(prefix):
                head, slash, _ = name.removeprefix(prefix).partition("/")
                if slash and query.get("delimiter"):
                    folders.add(f"{prefix}{head}/")
                else:
                    items.append(self._describe(name, *stored))
        return {"kind": "storage#objects", "items": items, "prefixes": sorted(folders)}

    def _read(self, name, query, headers):
        if not (stored := self.objects.get(name)):
            return _error(404, "No such object")
        generation, contents = stored
        if query.get("ifGenerationNotMatch") == str(generation):
            return 304, b""
        if query.get("alt") != "media":
            return 200, self._describe(name, *stored)
        self.read.add(name)
        about = {"x-goog-generation": generation}
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", headers.get("Range", "")):
            start = int(span[1])
            part = contents[start : int(span[2] or len(contents)) + 1]
            about["Content-Range"] = f"bytes {start}-{start + len(part) - 1}/{len(contents)}"
            return 206, part, about
        return 200, contents, about

    def _receive(self, query, headers, body):
        if "upload_id" in query:
            name, chunks = self._uploads[query["upload_id"]]
            chunks.append(body)
            if headers["Content-Range"].endswith("/*"):
                return 308, b"", {"Range": f"bytes=0-{sum(map(len, chunks)) - 1}"}
            return self._write(name, b"".join(self._uploads.pop(query["upload_id"])[1]), query)
        if query["uploadType"] == "resumable":
            number = str(next(self._numbers))
            self._uploads[number] = query.get("name") or json.loads(body)["name"], []
            url = f"http://{self.address}/upload/storage/v1/b/{NAME}/o?upload_id={number}"
            return 200, b"", {"Location": url}
        if query["uploadType"] == "multipart":
            _, about, data, _ = body.split(body.split(b"\n")[0])
            name = json.loads(about.split(b"\n\n", 1)[1])["name"]
            return self._write(name, data.split(b"\n\n", 1)[1][:-1], query)
        return self._write(query["name"], body, query)

    def _write(self, name, contents, query):
        if not self.allows(name):
            return _error(403, "The test forbids this write")
        with self._lock:
            generation = str(self.objects.get(name, [0])[0])
            if query.get("ifGenerationMatch", generation) != generation:
                return _error(412, "Precondition failed")
            self.put(name, contents)
            self.changes.append((name, len(contents)))
            return 200, self._describe(name, *self.objects[name])

    def _delete(self, name):
        if self.objects.pop(name, None) is None:
            return _error(404, "No such object")
        self.changes.append((name, None))
        return 204, b""

    def _delete_many(self, body):
        names = re.findall(r"DELETE /storage/v1/b/[^/]+/o/([^ ?]+)", body.decode())
        answers = (self._delete(unquote(name)) for name in names)
        parts = "".join(f"--end\nHTTP/1.1 {status}\n\n{text}\n" for status, text in answers)
        parts = parts.replace("'", '"')
        return 200, f"{parts}--end--".encode(), {"Content-Type": "multipart/mixed; boundary=end"}


def _error(status, message):
    return status, {"error": {"code": status, "message": message}}


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        url, length = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:
            return  # An upload that was cut short leaves nothing.
        query = dict(parse_qsl(url.query))
        status, reply, *extra = self.server.answer(
            self.command, url.path, query, self.headers, body
        )
        reply = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in dict(*extra, **{"Content-Length": len(reply)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *arguments):
        pass
