"""The server of genai-prices' updates, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def listing(model, prices, **fields):
    """A price list with one OpenAI model."""
    models = [{"id": model, "match": {"equals": model}, "prices": prices, **fields}]
    return [{"id": "openai", "name": "OpenAI", "api_pattern": "https://openai", "models": models}]


class PriceFeed(ThreadingHTTPServer):
    """It answers with `status` and `content`, which is sent as JSON unless it is bytes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1/prices"
        self.status, self.content, self.downloads = 200, [], 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.downloads += 1
        content = self.server.content
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())

    def log_message(self, *_):
        pass
