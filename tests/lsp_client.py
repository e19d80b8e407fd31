"""A stand-in editor that speaks the protocol to `askdf lsp` over its standard input and output."""

import contextlib
import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import unquote, urlparse

# Only a failing test waits this long.
PATIENCE = 120

CAPABILITIES = {
    "textDocument": {"hover": {"contentFormat": ["markdown"]}},
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
    "workspace": {"applyEdit": True, "inlayHint": {"refreshSupport": True}},
}


def offset(text, position):
    starts = [0] + [end.end() for end in re.finditer(r"\r\n|\r|\n", text)]
    start = starts[position["line"]]
    return start + len(text[start:].encode("utf-16-le")[: 2 * position["character"]].decode("utf-16-le"))


def position(text, index):
    lines = re.split(r"\r\n|\r|\n", text[:index])
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}


class Editor:
    """Holds buffers, applies the server's edits to them, and keeps every message that it gets.

    `replies` maps a method to a function that answers the server's request in place of the default.
    """

    def __init__(self, root, env=None, capabilities=CAPABILITIES, preexec_fn=None, **options):
        self.process = subprocess.Popen(
            [Path(sys.executable).with_name("askdf"), "lsp"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **(env or {})},
            preexec_fn=preexec_fn,
        )
        self.texts, self.versions, self.received = {}, {}, []
        self.replies = {"workspace/applyEdit": self.apply_edit, "window/showDocument": self._show}
        self._responses, self._last_id, self._gone = {}, 0, False
        self._changed = threading.Condition()
        threading.Thread(target=self._listen, daemon=True).start()
        options = {"extensions": True, **options}
        self.request(
            "initialize", capabilities=capabilities, rootUri=root.as_uri(), initializationOptions=options
        )
        self.notify("initialized")

    def close(self):
        """Stops the server as the protocol says, and returns its exit status."""
        if self.process.poll() is None and not self.process.stdin.closed:
            self.send({"id": "last", "method": "shutdown"})
            self.send({"method": "exit"})
        return self.process.wait(PATIENCE)

    # Messages

    def write(self, data):
        with self._changed:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def notify(self, method, **params):
        self.send({"method": method, "params": params})

    def call(self, method, **params):
        """The whole response, which may be an error."""
        with self._changed:
            self._last_id = sent = self._last_id + 1
            self.send({"id": sent, "method": method, "params": params})
        self.wait(lambda: sent in self._responses)
        return self._responses.pop(sent)

    def request(self, method, **params):
        response = self.call(method, **params)
        assert "error" not in response, response
        return response["result"]

    def wait(self, condition):
        with self._changed:
            self._changed.wait_for(lambda: condition() or self._gone, PATIENCE)
            result = condition()
            assert result, f"the last messages were {self.received[-6:]}"
            return result

    def got(self, method):
        return [message.get("params") for message in self.received if message.get("method") == method]

    def message(self, part):
        """Waits for a message to the user that holds `part`."""
        shown = self.wait(lambda: [it for it in self.got("window/showMessage") if part in it["message"]])
        return shown[-1]["message"]

    def diagnostics(self, path, wanted=lambda _: True):
        """Waits until the diagnostics of the file's current version are as wanted."""

        def latest():
            sent = [it for it in self.got("textDocument/publishDiagnostics") if it["uri"] == path.as_uri()]
            current = sent and sent[-1].get("version") == self.versions[path]
            return current and wanted(sent[-1]["diagnostics"]) and sent[-1]

        return self.wait(latest)["diagnostics"]

    # Buffers

    def open(self, path, text=None):
        with self._changed:
            self.texts[path] = path.read_bytes().decode(errors="replace") if text is None else text
            self.versions[path] = 1
            document = {"uri": path.as_uri(), "languageId": "", "version": 1, "text": self.texts[path]}
            self.notify("textDocument/didOpen", textDocument=document)
        return path

    def change(self, path, span, new):
        with self._changed:
            text = self.texts[path]
            self.texts[path] = text[: offset(text, span["start"])] + new + text[offset(text, span["end"]) :]
            self.versions[path] += 1
            document = {"uri": path.as_uri(), "version": self.versions[path]}
            changes = [{"range": span, "text": new}]
            self.notify("textDocument/didChange", textDocument=document, contentChanges=changes)

    def replace(self, path, old, new):
        with self._changed:
            text = self.texts[path]
            start = text.index(old)
            self.change(path, {"start": position(text, start), "end": position(text, start + len(old))}, new)

    def apply_edit(self, params):
        (change,) = params["edit"]["documentChanges"]
        path = self._path(change["textDocument"]["uri"])
        assert path.name.endswith(".ask.py")
        if change["textDocument"]["version"] not in (None, self.versions.get(path)):
            return {"applied": False}
        if path not in self.texts:
            self.open(path)
        (edit,) = change["edits"]
        self.change(path, edit["range"], edit["newText"])
        return {"applied": True}

    # Features

    def place(self, path, before):
        """The parameters for a cursor just after the first `before`."""
        text = self.texts[path]
        at = position(text, text.index(before) + len(before))
        return {"textDocument": {"uri": path.as_uri()}, "position": at}

    def hover(self, path, before):
        hover = self.request("textDocument/hover", **self.place(path, before))
        return hover and hover["contents"]["value"]

    def actions(self, path, before, **context):
        place = self.place(path, before)
        span = dict.fromkeys(["start", "end"], place.pop("position"))
        found = self.request(
            "textDocument/codeAction", **place, range=span, context={"diagnostics": [], **context}
        )
        return {action["title"]: action for action in found}

    def hints(self, path):
        whole = {"start": position("", 0), "end": position(self.texts[path], len(self.texts[path]))}
        hints = self.request("textDocument/inlayHint", textDocument={"uri": path.as_uri()}, range=whole)
        lines = self.texts[path].splitlines()
        return {lines[hint["position"]["line"]].strip(): hint["label"] for hint in hints}

    def start(self, command, path=None, **argument):
        """Sends a command and returns its job, if it starts one."""
        argument = {"uri": path.as_uri(), **argument} if path else argument
        result = self.request(
            "workspace/executeCommand", command=f"askdf.server.{command}", arguments=[argument]
        )
        return result and result["job"]

    def start_action(self, path, before, title):
        command = self.actions(path, before)[title]["command"]
        return self.start(command["command"].rpartition(".")[2], **command["arguments"][0])

    def states(self, job):
        return [state for state in self.got("askdf/job") if state["job"] == job]

    def finish(self, job):
        """Waits for a job's last state."""
        assert job, self.received[-3:]
        (last,) = self.wait(lambda: [state for state in self.states(job) if state["state"] != "running"])
        return last

    def do(self, path, before, title):
        return self.finish(self.start_action(path, before, title))

    def ask(self, path, question):
        return self.finish(self.start("ask", path, question=question))

    def _path(self, uri):
        return Path(unquote(urlparse(uri).path))

    def _show(self, params):
        if self._path(params["uri"]) not in self.texts:
            self.open(self._path(params["uri"]))
        return {"success": True}

    def _listen(self):
        try:
            while header := self.process.stdout.readline():
                self.process.stdout.readline()
                length = int(header.removeprefix(b"Content-Length: "))
                self._receive(json.loads(self.process.stdout.read(length)))
        finally:
            with self._changed:
                self._gone = True
                self._changed.notify_all()

    def _receive(self, message):
        with self._changed:
            if "method" not in message and message["id"] is not None:
                self._responses[message["id"]] = message
            else:
                self.received.append(message)
            if "method" in message and "id" in message and not self.process.stdin.closed:
                result = self.replies.get(message["method"], lambda _: None)(message.get("params"))
                with contextlib.suppress(BrokenPipeError):
                    self.send({"id": message["id"], "result": result})
            self._changed.notify_all()
