"""Stand-in GPUs whose readings a test sets while jobs run.

    cards = Cards(sandbox, library_directory, count=2)
    server = new_server(env=cards.env).start()
    cards.set(0, utilization=80, memory=2 << 30, watts=250)

A card has 16Gi, and until it is set does nothing, at 50 W. nvml_stand_in.c lists what can be set.
"""

import shutil

LIBRARY = "libnvidia-ml.so.1"


def uuid_of(index):
    return f"GPU-00000000-0000-0000-0000-{index:012}"


class Cards:
    def __init__(self, parent, library_directory, count):
        self.directory = parent / "cards"
        self.directory.mkdir()
        self.directory.chmod(0o755)
        shutil.copy(library_directory / LIBRARY, self.directory)
        self.env = {"LD_LIBRARY_PATH": str(self.directory)}
        self.settings = {}
        self.set("all", count=count)

    def set(self, card, **settings):
        """`card` is an index, or "all". `processes` is {pid: (bytes, percent)}."""
        self.settings.setdefault(card, {}).update(settings)
        draft = self.directory / "draft"
        draft.write_text(self.text())
        draft.chmod(0o644)
        draft.replace(self.directory / "readings")
        return self

    def text(self):
        lines = []
        for card, settings in self.settings.items():
            for name, value in settings.items():
                if name == "processes":
                    lines += [f"{card} process {p} {m} {u}\n" for p, (m, u) in value.items()]
                else:
                    lines.append(f"{card} {name} {float(value)}\n")
        return "".join(lines)
