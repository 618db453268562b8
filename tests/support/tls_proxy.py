"""A reverse proxy that ends TLS on loopback, as a tunnel or nginx does in front of the board."""

import shutil
import subprocess
from contextlib import contextmanager

# Like nginx by default, it gives the server its own address as the Host.
SCRIPT = """
const fs = require("fs"), http = require("http"), https = require("https");
const [key, cert, port] = process.argv.slice(1);
const server = https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, (request, response) => {
  const forwarded = { "x-forwarded-proto": "https", "x-forwarded-for": "192.0.2.1" };
  const headers = { ...request.headers, ...forwarded, host: `127.0.0.1:${port}` };
  const target = { host: "127.0.0.1", port, method: request.method, path: request.url, headers, agent: false };
  const onward = http.request(target, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
  onward.on("error", () => response.headersSent ? response.destroy() : response.writeHead(502).end("<h1>Bad Gateway"));
  response.on("close", () => onward.destroy());
  request.pipe(onward);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
"""


@contextmanager
def tls_proxy(world, name, port):
    """Serve a port of loopback over TLS, with a certificate for the name. Yields the proxy's own port."""
    key = world.root / "proxy.key"
    certificate = world.root / "proxy.crt"
    options = ["-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-subj", f"/CN={name}"]
    world.run(shutil.which("openssl"), "req", *options, "-keyout", key, "-out", certificate)
    command = [world.bin / "node", "-e", SCRIPT, key, certificate, str(port)]
    with subprocess.Popen(command, env=world.env, stdout=subprocess.PIPE, text=True) as proxy:
        try:
            yield int(proxy.stdout.readline())
        finally:
            proxy.kill()
