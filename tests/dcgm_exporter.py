"""A stand-in for NVIDIA's dcgm-exporter on loopback, whose page a test sets."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from gpu_cards import uuid_of


def page_of(cards):
    """`cards` is {index: {field: value}}. A field in lower case, such as `pod`, is a label."""
    lines = []
    for field in dict.fromkeys(name for card in cards.values() for name in card if name.isupper()):
        name = f"DCGM_FI_{field}"
        lines += [f"# HELP {name} A field of DCGM's.", f"# TYPE {name} gauge"]
        for index, card in cards.items():
            labels = {
                "gpu": index,
                "UUID": uuid_of(index),
                "pci_bus_id": f"00000000:{index:02X}:00.0",
                "device": f"nvidia{index}",
                "modelName": "NVIDIA A100-SXM4-40GB",
                "Hostname": "node",
                "DCGM_FI_DRIVER_VERSION": "550.90.07",
                **{label: value for label, value in card.items() if label.islower()},
            }
            text = ",".join(f'{label}="{value}"' for label, value in labels.items())
            lines += [f"{name}{{{text}}} {card[field]}"] if field in card else []
    return "".join(f"{line}\n" for line in lines)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        exporter = self.server
        exporter.paths.append(self.path)
        if exporter.page is None:
            self.rfile.read(1)  # Until the caller gives up.
            return
        body = exporter.page.encode()
        self.send_response(exporter.status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Exporter(ThreadingHTTPServer):
    """With a `page` of None it never answers. It serves within a `with`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status, self.page, self.paths = 200, "", []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """The server hangs up on a page that is too large."""

    def show(self, cards):
        self.status, self.page = 200, page_of(cards)
