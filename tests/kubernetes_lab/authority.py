"""The cluster's certificates."""

import subprocess

NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc")


class Authority:
    def __init__(self, directory):
        self.directory = directory
        directory.mkdir()
        self.certificate, self.key = self.make("authority", "/CN=lab")

    def make(self, name, subject, *options):
        certificate, key = (self.directory / f"{name}.{kind}" for kind in ("crt", "key"))
        command = ["openssl", "req", "-x509", *NEW_KEY, "-subj", subject, "-days", "90", *options]
        subprocess.run(
            [*command, "-out", certificate, "-keyout", key], check=True, capture_output=True
        )
        return certificate, key

    def issue(self, name, group="lab", addresses=()):
        """The paths of a certificate and its key, for a user in a group or for a server."""
        options = ["-CA", self.certificate, "-CAkey", self.key]
        options += ["-addext", "basicConstraints=CA:FALSE"]
        if addresses:
            options += ["-addext", "subjectAltName=" + ",".join(f"IP:{each}" for each in addresses)]
        return self.make(name.replace(":", "-"), f"/O={group}/CN={name}", *options)
