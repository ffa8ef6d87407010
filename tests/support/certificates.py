"""Certificates for loopback servers, made by openssl."""

import subprocess


def certificate(folder, name="loopback", usage="serverAuth,clientAuth", group=None):
    """Make a self-signed certificate for 127.0.0.1, which is its own authority. Return its file and its key's."""
    files = folder / f"{name}.crt", folder / f"{name}.key"
    request = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
    request += f"/O={group}" if group else ""
    extensions = ("-addext", "subjectAltName=IP:127.0.0.1", "-addext", f"extendedKeyUsage={usage}")
    subprocess.run(
        [*request.split(), *extensions, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True
    )
    return files
