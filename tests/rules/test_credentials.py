"""Which parts of a team's settings count as credentials."""

import shlex

import pytest

from supervisor.model.settings import RigSettings, SeatSpec, Server
from supervisor.rules import credentials


@pytest.mark.parametrize(
    ("args", "value"),
    [
        ("--api-key swordfish", "swordfish"),
        ("--password 'open sesame now'", "open sesame now"),
        ("--token=plain-words-only", "plain-words-only"),
        ("""-c 'providers.own.bearer_token="abc.def.ghi"'""", "abc.def.ghi"),
        ("""--settings '{"env": {"apiKey": "in-some-json"}}'""", "in-some-json"),
        ("--header 'Authorization: Bearer only-letters-here'", "only-letters-here"),
        ("--db postgresql://app:p@ssword@db.example:5432/shop", "p@ssword"),
        ("https://mcp.example/sse?format=json&key=in-a-query", "in-a-query"),
        ("https://mcp.example/s/Zk3a9Qm2Lx7Vb1/mcp", "Zk3a9Qm2Lx7Vb1"),
        ("curl -u deploy:correct-horse https://example.com", "correct-horse"),
        ("--with sk-test-0123456789abcdefghij", "sk-test-0123456789abcdefghij"),
    ],
)
def test_a_credential_is_found_among_arguments(args, value):
    assert value in credentials.of_seat(SeatSpec(args=tuple(shlex.split(args))))


def test_ordinary_settings_hold_none():
    args = """--model claude-sonnet-4-5-20250929 --max-tokens 100000 -c env_key=OPENAI_API_KEY --key-file ./keys/a.pem
    --add-dir /var/folders/x7k2m9q4z8w1p/T --token $TOKEN --no-auth --verbose --auth-token '{{ vars.token }}'
    @modelcontextprotocol/server-filesystem@2025.8.21 http://localhost:300000 --dangerously-skip-permissions"""
    server = Server(env={"LEVEL": "verbose", "ROOT": "/srv/data/shop", "API": "https://example.com/v1"})
    assert credentials.of_seat(SeatSpec(args=tuple(shlex.split(args)), mcp={"a": server})) == set()
    rules = RigSettings(
        "main", "pytest tests/test_base64_e2e.py", setup="POSTGRES_PASSWORD=postgres ./db", vars={"t": "AB-12"}
    )
    assert credentials.of_rules(rules) == set()
