import pytest

from goodvibes_memory.diagnosis.scrub import redact_captured
from goodvibes_memory.store.redact import redact
from tests.support import decision

S = "Zq7" + "x9Kd" * 6


@pytest.mark.parametrize(
    "template",
    [
        "curl -H 'Authorization: Basic %s' x",
        "sent bearer %s twice",
        "redis://:%s@cache:6379",
        "export DB_PASSWORD='%s'",
        "PGPASSWORD=%s psql",
        "AWS_SECRET_ACCESS_KEY=%s",
        "STRIPE_KEY=%s",
        '{"client_secret": "%s"}',
        "password: %s",
        "api_key = '%s'",
        "https://x/y?access_token=%s&page=2",
        "login --token %s",
        "curl -u admin:%s x",
        "mysql -u root -p%s shop",
        "Cookie: session=%s",
        'curl -d "{\\"password\\":\\"%s\\"}"',
        'API_KEY=\\"%s\\"',
        "postgres://u:%s@host/db?as=a",
        "the key is API_KEY=%s",
        "I logged in with the token: %s",
    ],
)
def test_a_secret_goes_and_its_surroundings_stay(template):
    assert redact(template % S) == redact(redact(template % S)) == template % "[REDACTED]"


@pytest.mark.parametrize(
    "secret",
    [
        f"ghp_{S}",
        f"sk-ant-{S}",
        "AKIA" + "ABCD2345" * 2,
        f"eyJ{S}.{S}.{S}",
        f"xoxb-{S}",
        f"-----BEGIN PRIVATE KEY-----\n{S}",
        "-----BEGIN PRIVATE KEY-----\nMIIabc\n-----END PRIVATE KEY-----",
        f"-----BEGIN EC PRIVATE KEY-----\\n{S}\\nAb==\\n-----END EC PRIVATE KEY-----",
    ],
)
def test_a_secret_with_a_known_shape_goes(secret):
    assert redact(f"got {secret}, sadly") == "got [REDACTED], sadly"


@pytest.mark.parametrize(
    "text",
    [
        "API_KEY=$API_KEY and TOKEN=${CI_TOKEN} and PASSWORD=<your password>",
        "postgres://app:$PGPASSWORD@db and https://example.com:8080/a@b",
        "Authorization: Bearer <token>",
        "Use Bearer authentication; the token: it expires. The password is kept in the vault.",
        "commit 9f2c41d07be3a6c59f2c41d07be3a6c59f2c41d0, id 7cd39094-1c44-4486-b969-273f1b8800e6",
        "token = lexer.next() and api_key=os.environ['KEY'] and max_tokens=4096",
        "SyntaxError: Unexpected token: 'export1'",
        "max_token=4096, pad_token=eos_token_id, USE_AUTH=0, SORT_KEY=created_at_descending",
        "Hash each password: argon2id, not bcrypt. Fixed the token: 9cf88bb. second-pass: 2026-01-03",
        "Token: 7cd39094-1c44-4486-b969-273f1b8800e6",
        "CACHE_KEY=9f2c41d07be3a6c59f2c41d07be3a6c59f2c41d0",
        '{"credentials": "same-origin"}',
        "docker run mysql -p3306:3306; find mysql -print; http://localhost:3000?user=a@example.com",
        "the sk-learn-compatible-estimator-interface",
        "a key starts with -----BEGIN PRIVATE KEY----- and must not be committed",
    ],
)
def test_what_is_no_secret_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("template", ["postgres://u:%s@host", "PASSWORD=%s", "API_KEY=%s", "password: %s"])
@pytest.mark.parametrize("secret", ["hunter2", "ab/cd123", "p@ss-w0rd", "0123456789abcdef0123456789abcdef"])
def test_a_plain_looking_secret_goes_where_its_place_is_plain(template, secret):
    assert redact(template % secret) == template % "[REDACTED]"


def test_a_value_is_known_by_its_key(project):
    def stored(key, value):
        return project.memory.add("preference", {"key": key, "value": value})["value"]

    assert stored("hash_password", "argon2id") == "argon2id"
    assert stored("db", {"password": S, "host": S}) == {"password": "[REDACTED]", "host": S}


def test_only_new_text_is_redacted_and_check_reports_the_rest(project):
    project.write("decisions", [decision("a", rationale=f"API_KEY={S}")])
    project.memory.update(project.memory.read("decisions")[0]["id"], {"agent": f"TOKEN={S}"})
    assert project.stored("decisions") == [decision("a", rationale=f"API_KEY={S}", agent="TOKEN=[REDACTED]")]
    report = project.gv("check", code=1).stdout
    assert 'decisions.json:5: error: "rationale" seems to hold a secret' in report and S not in report


@pytest.mark.parametrize("rule", [redact, redact_captured])
def test_a_long_secret_goes_whole(rule):
    assert rule(f"API_KEY={S * 40} ./deploy") == "API_KEY=[REDACTED] ./deploy"
