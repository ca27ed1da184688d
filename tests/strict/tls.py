"""A certificate for 127.0.0.1 from an authority that nobody else trusts."""

import ipaddress
import ssl
import tempfile
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def private_context() -> tuple[ssl.SSLContext, str]:
    """A server's context, and its authority's certificate."""
    authority, own, now = (
        ec.generate_private_key(ec.SECP256R1()),
        ec.generate_private_key(ec.SECP256R1()),
        datetime.now(UTC),
    )

    def signed(name: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType) -> bytes:
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("authority", name))
        day = timedelta(days=1)
        draft = x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        return draft.add_extension(extension, False).sign(authority, hashes.SHA256()).public_bytes(Encoding.PEM)

    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as chain:
        chain.write(
            signed("cloud", own, address) + own.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        )
        chain.flush()
        context.load_cert_chain(chain.name)
    return context, signed("authority", authority, x509.BasicConstraints(True, None)).decode()
