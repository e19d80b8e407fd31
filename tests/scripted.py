"""An OpenAI-compatible server on loopback that says what a test tells it to."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Only a failing test waits this long.
PATIENCE = 120


class Endpoint:
    """Replies in the order of `script`, and repeats the last reply once the script runs out.

    A reply is text, a function from the request's body to a reply, or a dict of:

    text      what the model says, or the error message when `status` is set
    logprobs  one number for every piece (default -0.01), a list with one for each, or None for none
    delay     seconds before each piece
    hold      a threading.Event that the reply waits for after its first piece
    status    an HTTP error status
    headers   more response headers
    cut       True ends the connection halfway through the text
    finish    the finish reason (default "stop")
    """

    def __init__(self):
        self.requests = []
        self.request_headers = []
        self.abandoned = threading.Event()
        self._replies = [{"status": 400, "text": "The test scripted no reply."}]
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def flags(self):
        """The command-line flags that select this server."""
        return ["--endpoint", self.url, "--model", "scripted"]

    @property
    def env(self):
        """The environment variables that select this server."""
        return {"ASKDF_ENDPOINT": self.url, "ASKDF_MODEL": "scripted"}

    def script(self, *replies):
        with self._changed:
            self._replies = list(replies)

    def wait_for_requests(self, count=1):
        with self._changed:
            assert self._changed.wait_for(lambda: len(self.requests) >= count, PATIENCE), "no request came"

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _reply_to(self, body, headers):
        with self._changed:
            self.requests.append(body)
            self.request_headers.append(headers)
            reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
            self._changed.notify_all()
        if callable(reply):
            reply = reply(body)
        return {"text": reply} if isinstance(reply, str) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.endswith("/models"):
            self._send_json(200, {"object": "list", "data": [{"id": "scripted", "object": "model"}]})
        else:
            self._send_json(404, {"error": {"message": "Not found."}})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/chat/completions"):
            self._send_json(404, {"error": {"message": "Not found."}})
            return
        reply = self.server.endpoint._reply_to(body, self.headers)
        try:
            if reply.get("status", 200) == 200:
                self._stream(reply, body)
            else:
                error = {"error": {"message": reply.get("text", "")}}
                self._send_json(reply["status"], error, reply.get("headers"))
        except ConnectionError:
            self.server.endpoint.abandoned.set()

    def log_message(self, *_):
        pass

    def _stream(self, reply, body):
        closed = self.server.endpoint._closed
        pieces = re.findall(r"\s*\S+|\s+", reply.get("text", ""))
        logprobs = reply.get("logprobs", -0.01)
        if logprobs is True:
            logprobs = -0.01
        if isinstance(logprobs, int | float) and logprobs is not False:
            logprobs = [logprobs] * len(pieces)
        self._start(200, "text/event-stream", reply.get("headers"))
        for index, piece in enumerate(pieces):
            if closed.wait(reply.get("delay", 0)) or (reply.get("cut") and index >= len(pieces) // 2):
                return
            choice = {"index": 0, "delta": {"content": piece}, "finish_reason": None}
            if logprobs:
                logprob = logprobs[min(index, len(logprobs) - 1)]
                choice["logprobs"] = {"content": [{"token": piece, "logprob": logprob}]}
            self._event({"choices": [choice]})
            while "hold" in reply and not reply["hold"].wait(0.05) and not closed.is_set():
                # A write is the only way to notice that the client has gone.
                self.wfile.write(b": waiting\n\n")
        self._event({"choices": [{"index": 0, "delta": {}, "finish_reason": reply.get("finish", "stop")}]})
        usage = {"prompt_tokens": len(json.dumps(body["messages"])) // 4, "completion_tokens": len(pieces)}
        self._event({"choices": [], "usage": usage})
        self.wfile.write(b"data: [DONE]\n\n")

    def _event(self, data):
        self.wfile.write(f"data: {json.dumps({'object': 'chat.completion.chunk', **data})}\n\n".encode())

    def _send_json(self, status, data, headers=None):
        payload = json.dumps(data).encode()
        self._start(status, "application/json", {"Content-Length": len(payload), **(headers or {})})
        self.wfile.write(payload)

    def _start(self, status, content_type, headers):
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
