"""Both rules, in both directions, on forms that tools and people really use."""

import pytest

from goodvibes_memory.diagnosis.scrub import redact_captured
from goodvibes_memory.store.redact import redact

WEAK, WORD = "hunter22x", "swordfish"
HEX, MIXED = "4be1" + "07c9d3fa" * 3 + "52e8", "pQ4z" + "L8vn2RtX" * 3
UUID = "7cd39094-1c44-4486-b969-273f1b8800e6"

CAPTURED_SECRETS = [
    *[
        (form, WORD)
        for form in (
            "API_KEY_PROD=%s ./deploy",
            "MYSQL_PASSWORD_ROOT=%s ./up",
            "SMTP_LOGIN=%s make mail",
            "docker run -e DB_PW=%s app",
            "sqlcmd -S db -U sa -P %s",
            "keytool -list -storepass %s",
            "aws configure set aws_secret_access_key %s",
            "mysql -h db \\\n  -p%s shop",
            'dotnet run --conn "Server=db;Uid=sa;Pwd=%s;"',
            "$env:DEPLOY_PASS = '%s'; ./go.ps1",
            "helm install x --set auth.rootPassword=%s",
            "mvn deploy -Dnexus.password=%s",
            "gradle publish -PsigningPassword=%s",
            "terraform apply -var 'db_password=%s'",
            "kubectl create secret generic x --from-literal=password=%s",
            "npm config set //registry.example.com/:_authToken %s",
            "az login -u me -p %s",
            "ldapsearch -D cn=admin -w %s",
            "openssl enc -aes256 -pass pass:%s",
            "openssl pkcs12 -in a.p12 -passin pass:%s",
            "unzip -P %s a.zip",
            "echo %s | docker login --password-stdin",
            "echo '%s' | sudo -S make install",
            "psql -c \"ALTER USER app WITH PASSWORD '%s'\"",
            "mysql -e \"CREATE USER 'a'@'b' IDENTIFIED BY '%s'\"",
            "wget --http-password=%s https://example.com",
            "curl -d 'user=a&pass=%s' https://example.com",
            "curl --proxy-user me:%s https://example.com",
            "http -a me:%s example.com",
            "smbclient //host/share -U me%%%s",
            "sqlplus scott/%s@orcl",
            "mongosh --username a --password %s",
            "gh secret set DEPLOY --body %s",
            "vault kv put secret/app db=%s",
            "Error: cannot connect with {'user': 'a', 'passwd': '%s'}",
            'new Client({ secret: "%s" })',
            'ConvertTo-SecureString "%s" -AsPlainText',
            "dial error: app:%s@tcp(db:3306)/shop",
        )
    ],
    *[
        (form, HEX)
        for form in (
            "curl -H 'X-Auth-Token: %s' x",
            'curl -H "api-key: %s" x',
            "curl -H 'X-Shop:%s' x",
            "git clone https://%s@example.com/a.git",
            "curl 'https://example.com/v1?key=%s'",
            "GET https://example.com/blob?sv=2020&sig=%s failed",
            "AuthError: reset_token: %s has expired",
            "SENTRY_DSN=https://%s@example.com/1 npm start",
            "./upload.sh %s",
            "Invalid API key provided: %s",
        )
    ],
    *[
        (form, MIXED)
        for form in (
            "vault login %s",
            "curl https://example.com/hooks/%s",
            "ngrok config add-authtoken %s",
            "snyk auth %s",
            "Error: bad credentials (%s)",
        )
    ],
    ("HEROKU=%s git push", UUID),
    ("error: token %s is not valid", UUID),
    ("curl -b 'sid=%s' x", WEAK),
    ("redis-cli -h db -a %s ping", WEAK),
    ("PIN=%s ./unlock", "4821"),
    ("API_KEY_PROD=%s ./deploy", "q"),
]

CAPTURED_HARMLESS = [
    "NODE_ENV=production NODE_OPTIONS=--max-old-space-size=4096 npm run build",
    "LC_ALL=C.UTF-8 PYTHONIOENCODING=utf-8 PYTHONPATH=src python3 -m pytest -p no:cacheprovider",
    "CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build -tags=integration ./...",
    "DJANGO_SETTINGS_MODULE=shop.settings.test ./manage.py test",
    "RUST_LOG=shop=debug,hyper=warn cargo test -p shop-core",
    "CC=clang CXX=clang++ cmake -DCMAKE_BUILD_TYPE=RelWithDebInfo ..",
    "JAVA_HOME=/usr/lib/jvm/java-17 mvn -Pintegration -Dtest=CartTest verify",
    "TZ=Europe/Berlin CI=true vitest run --reporter=verbose",
    "API_KEY=$API_KEY GOOGLE_APPLICATION_CREDENTIALS=./keys/ci.json make e2e",
    "psql -U app -p 5433 -h localhost shop",
    "docker run -u 1000 -p 8080:80 -e DEBUG=1 nginx",
    "git push -u origin main && mkdir -p build",
    "curl -H 'Content-Type: application/json' 'http://localhost:3000/items?page=2&sort=name'",
    "git clone git@example.com:shop/api.git && git checkout 9f2c41d07be3a6c59f2c41d07be3a6c59f2c41d0",
    "ssh-keygen -t ed25519 -f id_test && ssh -p 2222 -i ~/.ssh/id_test host",
    "pytest tests/test_auth.py::test_reset_password_token -k 'token and not slow'",
    "go test -run TestToken -count=1 ./internal/auth/...",
    "bin/rails db:migrate VERSION=20240101120000",
    'Missing secret: "STRIPE_KEY"',
    "KeyError: 'STRIPE_SECRET_KEY'",
    "error: Missing environment variable: AUTH0_CLIENT_SECRET",
    "SyntaxError: Unexpected token: 'export1'",
    "Error: option --api-key is required",
    "--- FAIL: TestOAuth2TokenRefreshWithPKCES256 (0.00s)",
    "bash: get_token: command not found",
    'FATAL: password authentication failed for user "app"',
    "ValidationError: password: Field required",
    "undefined reference to `_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEED1Ev'",
    "ModuleNotFoundError: No module named 'google.auth.oauth2client'",
    "error TS2339: Property 'accessToken' does not exist on type 'Session'.",
    "Access denied for user 'app'@'localhost' (using password: YES)",
    'npm error Missing script: "test:auth"',
    "Error: Cannot find module 'jsonwebtoken' imported from src/auth/base64url.js",
]

TYPED_SECRETS = [
    ("export DB_PASSWORD=%s", WORD),
    ('connect(user="app", password="%s")', WORD),
    ("use mysql://app:%s@db/shop", WORD),
    ("password: %s", WEAK),
    ("run it with --password %s", WEAK),
    ("mysql -u app -p%s", WEAK),
    ("Server=db;Pwd=%s;", WEAK),
    ("API_KEY_PROD=%s", HEX),
    ("send X-Auth-Token: %s", HEX),
    ("git clone https://%s@example.com/a.git", MIXED),
    ("https://example.com/v1?key=%s", MIXED),
    ("the staging token is %s", MIXED),
    ("client_secret: %s", MIXED),
    ("aws configure set aws_secret_access_key %s", MIXED),
    ('{"apiKey": "%s"}', UUID),
]

TYPED_HARMLESS = [
    "Client(api_key=api_key)",
    "Client(token=self._token2, password=settings.DB_PASSWORD)",
    "GOOGLE_APPLICATION_CREDENTIALS=/home/ci/keys/service-account-2024.json",
    "credentials: config/credentials.yml.enc",
    "MYSQL_ALLOW_EMPTY_PASSWORD=yes",
    "POSTGRES_PASSWORD=postgres and postgres://postgres:postgres@localhost/test",
    "PASSWORD_FILE=/run/secrets/db1 and TOKEN_URL=https://example.com/oauth2/token",
    "Set API_KEY=dummy, or STRIPE_KEY=sk_test_xxx, so that the import works",
    "export GITHUB_TOKEN=$(gh auth token)",
    "token: ${{ secrets.NPM_TOKEN }}",
    "password: z.string().min(8)",
    "const secret = process.env.JWT_SECRET ?? readSecret()",
    "auth: oauth2",
    "signing_key: ed25519",
    "Use secret=kwargs['secret'] and key=lambda row: row.id",
    "PASSWORD_HASHERS=argon2id",
    "SECRET_NAME=prod-db-2 and KEY_SIZE=4096",
    "docker login --password-stdin ghcr.io",
    "mysql -u root -p shop_v2 asks for the password",
    "ssh://git@example.com/shop and https://user:password@example.com",
    "Pass --token-file ci.token, never --token",
    "password = getpass()",
    'CACHE_BYPASS=always, or bypass="lint"',
    "TOKEN_TTL=3600s and AUTH_PROVIDER=auth0",
    "Rotate the key: see runbook 12b",
]


@pytest.mark.parametrize(("form", "secret"), CAPTURED_SECRETS)
def test_a_captured_secret_goes(form, secret):
    clean = redact_captured(form % secret)
    assert secret not in clean and clean.startswith(form[:3]) and redact_captured(clean) == clean
    assert redact(clean) == clean  # or `check` would fail on the hook's own entry


@pytest.mark.parametrize("text", CAPTURED_HARMLESS)
def test_a_captured_lesson_stays_readable(text):
    assert redact_captured(text) == text


@pytest.mark.parametrize(("form", "secret"), TYPED_SECRETS)
def test_a_typed_credential_goes(form, secret):
    assert redact(form % secret) == form % "[REDACTED]"


@pytest.mark.parametrize("text", TYPED_HARMLESS)
def test_typed_code_paths_and_settings_stay(text):
    assert redact(text) == text
