"""Made-up subscription logins. With one, a CLI opens menus and reports quotas that it never does with a key."""

import base64
import json
import ssl
import time
from datetime import UTC, datetime

from supervisor.runtimes.scripted_model.exchange import as_json
from tests.support.world import AGENTS

FAR_OFF = 4_000_000_000


def log_in(world, model, runtime):
    world.install(runtime, AGENTS / runtime)
    {"claude": _claude, "codex": _codex}[runtime](world, model)


def _claude(world, model):
    login = {
        "accessToken": "made-up",
        "refreshToken": "made-up",
        "expiresAt": FAR_OFF * 1000,
        "scopes": ["user:inference", "user:profile"],
        "subscriptionType": "pro",
    }
    (world.home / ".claude").mkdir()
    (world.home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    config = {
        "hasCompletedOnboarding": True,
        "projects": {str(world.repo): {"hasTrustDialogAccepted": True}},
        "oauthAccount": {"accountUuid": "account", "organizationUuid": "team", "emailAddress": "user@example.invalid"},
    }
    (world.home / ".claude.json").write_text(json.dumps(config))
    world.env |= {"ANTHROPIC_BASE_URL": model.url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    world.env |= {"DISABLE_AUTOUPDATER": "1"}


def _codex(world, model):
    url = _serve_over_tls(world, model)
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account", "chatgpt_user_id": "user"}
    claims = {"email": "user@example.invalid", "exp": FAR_OFF, "https://api.openai.com/auth": account}
    parts = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in ({"alg": "none"}, claims, "")]
    token = ".".join(part.rstrip("=") for part in parts)
    tokens = {"id_token": token, "access_token": token, "refresh_token": "made-up", "account_id": "account"}
    login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}
    (world.home / ".codex").mkdir()
    (world.home / ".codex/auth.json").write_text(json.dumps(login))
    (world.home / ".codex/config.toml").write_text(
        f'openai_base_url = "{url}/v1"\nchatgpt_base_url = "{url}/backend-api"\nanalytics.enabled = false\n'
        "features.plugins = false\nfeatures.apps = false\nfeatures.enable_request_compression = false\n"
    )


def _serve_over_tls(world, model):
    def certify(name, *more):
        key = world.root / f"{name}.key"
        certificate = world.root / f"{name}.pem"
        made = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key, "-out", certificate)
        world.run("openssl", "req", "-x509", "-subj", f"/CN={name}", *made, *more)
        return certificate, key

    authority, key = certify("authority")
    leaf = ("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certify("model", "-CA", authority, "-CAkey", key, *leaf))
    world.env["CODEX_CA_CERTIFICATE"] = str(authority)
    server = model.another_server()

    class Account(server.RequestHandlerClass):
        def setup(self):
            self.request = context.wrap_socket(self.request, server_side=True)
            super().setup()

        def finish(self):
            super().finish()
            self.request.close()

        def do_GET(self):
            if self.path.endswith("/accounts/check"):
                anywhere = dict.fromkeys(("workspace_backend_origin", "account_routing_override"), "NO_CONSTRAINT")
                self.send(as_json({"accounts": [{"id": "account", **anywhere}]}), {})
                return
            # It tries a WebSocket first, and this status has it go on without one.
            self.send(as_json({}, 426 if self.headers["Upgrade"] else 404), {})

        def do_POST(self):
            if self.path.endswith("/responses"):
                super().do_POST()
            else:
                self.do_GET()

    server.RequestHandlerClass = Account
    return server.url.replace("http:", "https:")


def nearly_used_up(runtime):
    """The headers of a reply that was served."""
    return reading(runtime, 95, int(time.time()) + 3600)


def reading(runtime, percent, resets):
    """The headers of a reply that was served, with so much of the five-hour window used."""
    if runtime == "codex":
        window = {"used-percent": str(percent), "window-minutes": "300", "reset-at": str(resets)}
        return {f"x-codex-primary-{name}": value for name, value in window.items()}
    status = "allowed_warning" if percent > 90 else "allowed"
    window = {"status": status, "reset": str(resets), "5h-utilization": str(percent / 100), "5h-reset": str(resets)}
    return _anthropic_headers(window)


def used_up(runtime, resets):
    """A rule's behaviour, for a limit that ends at that time."""
    if runtime == "codex":
        window = {"used-percent": "100", "window-minutes": "300", "reset-at": str(resets)}
        headers = {f"x-codex-primary-{name}": value for name, value in window.items()}
        error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets}
        return {"status": 429, "say": "The usage limit has been reached", "error": error, "headers": headers}
    window = {"status": "rejected", "reset": str(resets), "5h-utilization": "1.0", "5h-reset": str(resets)}
    return {"status": 429, "say": "This request would exceed your rate limit", "headers": _anthropic_headers(window)}


def _anthropic_headers(window):
    named = {"representative-claim": "five_hour", **window}
    return {f"anthropic-ratelimit-unified-{name}": value for name, value in named.items()}
