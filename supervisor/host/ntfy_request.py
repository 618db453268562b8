"""The child that `ntfy.py` starts. It reads an address or makes one request, with JSON in and out."""

import base64
import http.client
import json
import logging
import os
import ssl
import sys
import urllib.error
import urllib.request

SECONDS = 20
MOST_BYTES = 1 << 20
PRIORITIES = {"min": 1, "low": 2, "default": 3, "high": 4, "max": 5}


def read_address(address: str) -> dict[str, object]:
    # Late, as these are large and only this needs them.
    import apprise
    import certifi
    from apprise.plugins.ntfy import NotifyNtfy

    logging.getLogger("apprise").disabled = True  # It would print the address.
    service = apprise.Apprise.instantiate(address)
    if not isinstance(service, NotifyNtfy) or not service.topics:
        sys.exit("apprise does not understand the address")
    url = service.cloud_notify_url
    if service.mode != "cloud":
        port = f":{service.port}" if service.port else ""
        url = f"{'https' if service.secure else 'http'}://{service.host}{port}"
    authorization = ""
    if service.auth == "token":
        authorization = f"Bearer {service.token}"
    elif service.user:
        login = f"{service.user}:{service.password or ''}"
        authorization = f"Basic {base64.b64encode(login.encode()).decode()}"
    # The same that apprise trusts.
    authorities = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or certifi.where()
    return {
        "url": url,
        "topics": service.topics,
        "authorization": authorization,
        "authorities": authorities if service.verify_certificate else None,
        "priority": PRIORITIES[str(service.priority)],
    }


def make_request(url: str, body: str | None, authorization: str, authorities: str | None) -> dict[str, object]:
    request = urllib.request.Request(url, None if body is None else body.encode(), {"User-Agent": "rig"})
    if authorization:
        request.add_unredirected_header("Authorization", authorization)
    try:
        trust = _trust(authorities) if url.startswith("https:") else None
        with urllib.request.urlopen(request, timeout=SECONDS, context=trust) as reply:
            # A redirection turns a POST into a GET, which publishes nothing.
            status = 301 if body is not None and reply.url != url else reply.status
            return {"status": status, "text": reply.read(MOST_BYTES).decode(errors="replace")}
    except urllib.error.HTTPError as error:
        return {"status": error.code, "text": ""}
    except (OSError, http.client.HTTPException) as error:
        sys.exit(f"ntfy cannot be reached: {getattr(error, 'reason', error)}")


def _trust(authorities: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if not authorities:  # The address says `verify=no`.
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif os.path.isdir(authorities):
        context.load_verify_locations(capath=authorities)
    else:
        context.load_verify_locations(authorities)
    return context


if __name__ == "__main__":
    given = json.load(sys.stdin)
    json.dump(read_address(**given) if "address" in given else make_request(**given), sys.stdout)
