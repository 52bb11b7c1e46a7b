"""A certificate authority for one scenario, and the settings with which programs trust it.

Its key is never written. Nothing is installed: programs learn of it from their environment.
"""

import os
import ssl
from datetime import datetime

import trustme
from cryptography import x509
from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12

from mockrun.engine.run import Run

_BUNDLE_VARIABLES = (
    "SSL_CERT_FILE",  # OpenSSL, and so Python and Ruby; also Go
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",  # also pip and httpie
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "AWS_CA_BUNDLE",
    "CARGO_HTTP_CAINFO",
    "DENO_CERT",
)


class Authority:
    def __init__(self, run: Run) -> None:
        self._folder = run.sandbox.scratch.path
        self._ca = trustme.CA(organization_name="mockrun")
        self._issued: dict[tuple[str, str], str] = {}
        trusted = self._ca.cert_pem.bytes()
        if run.scenario.network == "open":  # the bundle replaces the system's, for real hosts too
            for each in ssl.create_default_context().get_ca_certs(binary_form=True):
                trusted += ssl.DER_cert_to_PEM_cert(each).encode()
        bundle = self._write(trusted, "pem")
        self.variables = dict.fromkeys(_BUNDLE_VARIABLES, bundle)
        self.variables["SYSTEM_WGETRC"] = self._write(os.fsencode(f"ca_certificate={bundle}"), "rc")
        self.java_properties = {
            "javax.net.ssl.trustStore": self._write(_java_store(trusted), "p12"),
        }

    def certificate(self, host: str, kind: str) -> str:
        """The path of a file that holds it, with its key."""
        if (host, kind) not in self._issued:
            issuer = trustme.CA() if kind == "untrusted" else self._ca
            name = "wrong-host.invalid" if kind == "wrong_host" else host
            end = datetime(2020, 1, 1) if kind == "expired" else None
            pem = issuer.issue_cert(name, not_after=end).private_key_and_cert_chain_pem
            self._issued[host, kind] = self._write(pem.bytes(), "pem")
        return self._issued[host, kind]

    def _write(self, data: bytes, suffix: str) -> str:
        """Under a new name, since a program could have put a link at a known one."""
        path = os.path.join(self._folder, f".mockrun-tls-{os.urandom(6).hex()}.{suffix}")
        with open(path, "xb") as file:
            file.write(data)
        return path


def _java_store(bundle: bytes) -> bytes:
    entries = [
        pkcs12.PKCS12Certificate(certificate, b"%d" % number)
        for number, certificate in enumerate(x509.load_pem_x509_certificates(bundle))
    ]
    return pkcs12.serialize_java_truststore(entries, NoEncryption())
