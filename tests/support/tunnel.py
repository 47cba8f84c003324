"""A proxy on loopback that answers for the makers' own hosts, and passes all to one fake."""

import asyncio
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

AZURE = "https://sample.openai.azure.com/v1"
RELAY = "https://relay.example"


def certify(folder, *hosts):
    """A server's context, and the file that makes a client trust it for these hosts."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = f"subjectAltName={','.join(f'DNS:{host}' for host in hosts)}"
    options = ["-addext", names, "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, str(certificate)


@contextmanager
def tunnel_to(fake, folder):
    """Gives the settings with which a server takes the fake for the makers, Azure and a relay."""
    others = urlsplit(AZURE).hostname, urlsplit(RELAY).hostname
    tls, certificate = certify(folder, "api.openai.com", "api.anthropic.com", *others)

    async def connect(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await writer.start_tls(tls)
        from_fake, to_fake = await asyncio.open_connection("127.0.0.1", urlsplit(fake.url).port)
        await asyncio.gather(_copy(reader, to_fake), _copy(from_fake, writer))

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    starting = asyncio.start_server(connect, "127.0.0.1", 0)
    server = asyncio.run_coroutine_threadsafe(starting, loop).result()
    yield fake.settings | {
        "SPENDGATE_OPENAI_URL": "https://api.openai.com/v1",
        "SPENDGATE_ANTHROPIC_URL": "https://api.anthropic.com",
        "SPENDGATE_PROXY": f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}",
        "SSL_CERT_FILE": certificate,
    }
    loop.call_soon_threadsafe(server.close)


async def _copy(reader, writer):
    with suppress(OSError):
        while part := await reader.read(65536):
            writer.write(part)
    writer.close()
