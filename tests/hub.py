"""A Hugging Face hub on loopback that holds one tiny model, and can misbehave."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from scripted import PATIENCE

MODEL = "tests/tiny"
WEIGHTS = "model.safetensors"
COMMIT = "c" * 40


class Hub:
    """Like the real one, it redirects a large file to another host, which must not be sent the token.

    `faults` is what happens to the next transfers of the weights: "cut" ends one halfway, "hold" waits
    halfway for `release`, "flip" changes a byte, and "whole" ignores the range that was asked for.
    """

    def __init__(self):
        self.files = tiny_model()
        self.token = None
        self.faults = []
        self.requests = []
        self.transfers = []
        self.holding, self.release = threading.Event(), threading.Event()
        self._servers = [ThreadingHTTPServer(("127.0.0.1", 0), handler) for handler in (_Front, _Storage)]
        self.url, self.storage = (f"http://127.0.0.1:{server.server_port}" for server in self._servers)
        for server in self._servers:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.release.set()
        for server in self._servers:
            server.shutdown()
            server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def start(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Length": 0, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


class _Front(_Handler):
    def do_GET(self):
        hub = self.server.hub
        hub.requests.append(self.path)
        name = self.path.rsplit("/", 1)[1]
        if hub.token and self.headers["Authorization"] != f"Bearer {hub.token}":
            return self.start(401, {})
        if not self.path.startswith(f"/{MODEL}/resolve/") or name not in hub.files:
            return self.start(404, {})
        data = hub.files[name]
        if name == WEIGHTS:
            linked = {"X-Linked-Etag": f'"{hashlib.sha256(data).hexdigest()}"', "X-Linked-Size": len(data)}
            return self.start(302, {"X-Repo-Commit": COMMIT, "Location": hub.storage, **linked})
        etag = f'"{hashlib.sha1(data).hexdigest()}"'
        self.start(200, {"X-Repo-Commit": COMMIT, "ETag": etag, "Content-Length": len(data)})
        if self.command == "GET":
            self.wfile.write(data)

    do_HEAD = do_GET


class _Storage(_Handler):
    def do_GET(self):
        hub = self.server.hub
        fault = hub.faults.pop(0) if hub.faults else None
        first = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        hub.transfers.append({"first": first, "token": self.headers["Authorization"]})
        first = 0 if fault == "whole" else first
        data = bytearray(hub.files[WEIGHTS][first:])
        data[-1] ^= fault == "flip"
        self.start(206 if first else 200, {"Content-Length": len(data)})
        half = len(data) // 2
        try:
            self.wfile.write(data[:half])
            if fault == "hold":
                hub.holding.set()
                hub.release.wait(PATIENCE)
            if fault != "cut":
                self.wfile.write(data[half:])
        except ConnectionError:
            pass


def tiny_model(inner=1024):
    """Its output layer is zero, so it picks the first token, which ends the reply."""
    special = ["<|im_end|>", "<|im_start|>"]
    vocabulary = [*special, *map(chr, range(33, 127)), "Ġ", "Ċ"]
    width, layer = 32, "model.layers.0"
    shapes = {
        "model.embed_tokens": (len(vocabulary), width),
        "lm_head": (len(vocabulary), width),
        "model.norm": (width,),
        **{f"{layer}.{name}_layernorm": (width,) for name in ("input", "post_attention")},
        **{f"{layer}.self_attn.{name}_proj": (width, width) for name in "qkvo"},
        **{f"{layer}.mlp.{name}_proj": (inner, width) for name in ("gate", "up")},
        f"{layer}.mlp.down_proj": (width, inner),
    }
    header, body = {}, b""
    for name, shape in shapes.items():
        data = (np.random.default_rng(0).normal(size=shape) * (name != "lm_head")).astype("<f4").tobytes()
        offsets = [len(body), len(body) + len(data)]
        header[f"{name}.weight"] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
        body += data
    header = json.dumps(header).encode()
    splits = [
        {"type": "Digits", "individual_digits": True},
        {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True},
    ]
    described = {
        "config.json": {
            "model_type": "llama",
            "hidden_size": width,
            "intermediate_size": inner,
            "num_hidden_layers": 1,
            "num_attention_heads": 1,
            "vocab_size": len(vocabulary),
            "max_position_embeddings": 16384,
            "rms_norm_eps": 1e-5,
        },
        "tokenizer.json": {
            "added_tokens": [{"id": id, "content": text, "special": True} for id, text in enumerate(special)],
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": splits},
            "model": {"vocab": {text: id for id, text in enumerate(vocabulary)}, "merges": []},
        },
        "tokenizer_config.json": {
            "eos_token": "<|im_end|>",
            "chat_template": "<|im_start|>{{ messages[-1].content }}<|im_end|>",
        },
    }
    files = {name: json.dumps(content).encode() for name, content in described.items()}
    return {**files, WEIGHTS: len(header).to_bytes(8, "little") + header + body}
