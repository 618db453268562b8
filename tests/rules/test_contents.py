import pytest

from supervisor.host.git import fetchable
from supervisor.rules import contents


@pytest.mark.parametrize(
    ("links", "leaves"),
    [
        ({"a": "b"}, False),
        ({"a": "a"}, False),
        ({"a": "d/../b"}, False),
        ({"a": "~/x"}, False),
        ({"a": "/etc"}, True),
        ({"a": "C:\\Users"}, True),
        ({"a": "../shop/b"}, True),
        ({"a": ".GIT/config"}, True),
        ({"a": "b/x", "b": "/etc"}, True),
        ({"a": "d/e/..", "d/e": ".."}, True),
    ],
)
def test_a_link_is_followed_as_the_system_would(links, leaves):
    assert contents.leaves_repository("a", links) == leaves


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (b"<<<<<<< HEAD\na\n", True),
        (b"a\r\n>>>>>>> main\r\n", True),
        (b"Title\n=======\n", False),
        (b"    <<<<<<< HEAD\n", False),
        (b"<<<<<<<<<< banner\n>>> 1\n", False),
        (b"<<<<<<<<<< HEAD\na\n>>>>>>>>>> main\n", True),
        (b"\0\n<<<<<<< HEAD\n", False),
    ],
)
def test_conflict_markers(text, found):
    assert bool(contents.conflict_markers(text)) == found


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("API_KEY=made-up-value # a note", "made-up-value"),
        ('export DB_PASS = "two words 1"\r', "two words 1"),
        ("URL=mysql://me:pa55-word@db/shop", "pa55-word"),
        ("HOOK=https://example.invalid/a1B2c3D4e5F6g7H8i9J0k", "a1B2c3D4e5F6g7H8i9J0k"),
        ("STRIPE=x_a1B2c3D4e5F6g7H8i9J0k", "a1B2c3D4e5F6g7H8i9J0k"),
        ("HOST=localhost", None),
        ("DB_PASSWORD=postgres", None),
        ("URL=postgres://postgres:postgres@localhost/shop", None),
        ("TOKEN_URL=https://example.invalid/token", None),
        ("TOKEN_LIFETIME=86400000", None),
        ("SECRET_KEY=change-me-please", None),
        ("KEY_FILE=certs/server.key", None),
        ("MODEL=some-model-4-5-20250101", None),
        ("NEXT_PUBLIC_KEY=a1B2c3D4e5F6g7H8i9J0k", None),
    ],
)
def test_only_settings_that_look_secret_count(line, secret):
    assert [value for _, value in contents.secret_settings(line + "\n")] == ([secret] if secret else [])


@pytest.mark.parametrize(
    ("remote", "url", "whole"),
    [
        ("https://example.invalid/us/shop.git", "../lib.git", "https://example.invalid/us/lib.git"),
        ("git@example.invalid:us/shop.git", "../../them/lib", "git@example.invalid:them/lib"),
        ("https://example.invalid/us/shop/", "./lib", "https://example.invalid/us/shop/lib"),
    ],
)
def test_a_submodules_relative_address_counts_from_the_remote(mocker, remote, url, whole):
    assert fetchable.resolve(mocker.Mock(configured=lambda key: remote), "origin", url) == whole
