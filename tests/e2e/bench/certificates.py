"""Certificates for servers on loopback. Needs a set that has openssl."""

import time
from pathlib import Path

from . import run

CERTIFICATES = Path("/etc/test-certificates")


def certificate(name, issuer=None, names="IP:127.0.0.1", days=30):
    """Makes NAME.pem and NAME.key: an authority, unless it has an issuer."""
    CERTIFICATES.mkdir(exist_ok=True)
    request = (f"openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
               f" -keyout {name}.key")
    if issuer is None:
        run(f"{request} -x509 -addext keyUsage=keyCertSign -out {name}.pem", cwd=CERTIFICATES)
    else:
        signing = run(f"{request} -addext subjectAltName={names}", cwd=CERTIFICATES).stdout
        run(f"openssl x509 -req -copy_extensions copy -CA {issuer}.pem -CAkey {issuer}.key"
            f" -days {days} -out {name}.pem", input=signing, cwd=CERTIFICATES)
    if days == 0:
        # It is good for the second in which it was made. OpenSSL 3.5 signs none that ends sooner.
        time.sleep(1.1)
    return CERTIFICATES / f"{name}.pem"
