"""Credentials that are known only by where they stand."""

import pytest

from supervisor.rules import masking
from tests.support.builder import noise


@pytest.mark.parametrize(
    "line",
    [
        "origin https://me:%s@example.com/shop.git (fetch)",
        "redis://:%s@localhost",
        "curl -H 'Authorization: Bearer %s' localhost",
        "curl -H 'X-Api-Key: %s' localhost",
        "export API_TOKEN=%s && make",
        "deploy --password %s --now",
        "curl 'http://localhost/?page=1&access_token=%s&all=1'",
        '{"user":"me","accessToken":"%s"}',
        "//registry.example.com/:_authToken=%s",
        "  client_secret: %s",
        "aws_secret_access_key = %s",
    ],
)
def test_a_credential_is_hidden_and_the_rest_is_kept(line):
    assert masking.by_position(line % f"a1{noise(14)}") == line % "*"


def test_a_web_token_is_hidden():
    assert masking.by_position(f"got eyJ{noise(20, 1)}.eyJ{noise(40, 2)}.{noise(43, 3)} back") == "got * back"


@pytest.mark.parametrize(
    "line",
    [
        "token = sha256(data)",
        "password = self.password",
        "API_TOKEN=$TOKEN_V2_OLD make",
        "tests/test_token.py::test_utf8 PASSED",
        "tests/test_token.py:12: in test_utf8",
        "key_id: 1234abcd5678",
        "max_tokens=100000000",
        "PWD=/home/me/shop2",
        "http://localhost:8000/people/@me",
    ],
)
def test_code_and_results_stay_readable(line):
    assert masking.by_position(line) == line
