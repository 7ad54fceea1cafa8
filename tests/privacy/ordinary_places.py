"""Made-up secrets where people and tools leave them, and text that only looks like one. Model-labelled.

`§` marks the place of a secret. Tokens are drawn at random, so that no scanner finds one in this source.
"""

import base64
import random
import string
from typing import NamedTuple
from urllib.parse import quote

_choose = random.Random(24).choices


def token(length=24, alphabet=string.ascii_letters + string.digits):
    return "".join(_choose(alphabet, k=length))


def hexadecimal(length=32):
    return token(length, "0123456789abcdef")


def password():
    """As a person makes one."""
    return f"{token(7, string.ascii_lowercase).title()}{token(2, string.digits)}!"


def words(joint=""):
    """A passphrase, which has no shape to be known by."""
    return joint.join(token(6, string.ascii_lowercase) for _ in range(3))


class Case(NamedTuple):
    secret: str
    command: str = "./report"
    output: str = ""
    env: str = ""  # what the project's .env holds


def shown(text, secret):
    return Case(secret, output=text.replace("§", secret))


def typed(command, secret):
    return Case(secret, command=command.replace("§", secret))


def printed(command, output, secret):
    return Case(secret, command, output.replace("§", secret))


def known(line, text, secret, spelling=str):
    """It is in the project's .env, and turns up somewhere else."""
    return Case(spelling(secret), output=text.replace("§", spelling(secret)), env=line.replace("§", secret))


def in_base64(text):
    return base64.b64encode(text.encode()).decode()


BY_VALUE = [
    shown("database:\n  password: §", "CorrectHorse"),
    shown("spring.datasource.password=§", "Summer_breeze"),
    shown("DB_PASSWORD=§", "aK3f(x9!Lq"),
    shown("DB_PASSWORD=§", "(x9!LqaK7w"),
    shown("SMTP_PASSWORD=§", "Tr0ub[4dor"),
    shown("  POSTGRES_PASSWORD: §", "Winter.Garden"),
    shown("  password: §  # rotated monthly", "BlueMountainTop"),
    shown("[client]\nuser = app\npassword = §", "Autumn_Leaves9"),
    shown("mail.smtp.password=§", "quiet.harbour"),
    shown("Server=db;User Id=sa;Password=§;Encrypt=true", "OrangeKayak"),
    shown("  - MYSQL_ROOT_PASSWORD=§", "violet_anchor"),
    shown('ADMIN_PASSWORD="§"', "$ecure-Lamp77"),
    shown("  passphrase: §", "seven amber lanterns"),
    shown("jwt:\n  secret: §", "MySigningPhrase"),
]
BY_NAME = [
    shown("DB_PASSWORD_READONLY=§", password()),
    shown("STRIPE_SECRET_KEY_TEST=§", token()),
    shown("API_KEYS=§", f"{token(16)},{token(16)}"),
    shown("DB_PW=§", password()),
    shown("REDIS_PASS=§", password()),
    shown("GITHUB_TOKEN_CI=§", token(30)),
    shown("JWT_SECRET_PREVIOUS=§", words("-")),
    shown("HASH_SALT=§", token(20)),
    shown('{"clientSecretBackup": "§"}', token(32)),
    shown('const mapsKey = "§";', token(32)),
    shown("datadog_key: §", hexadecimal()),
    shown('api_keys = ["§"]', token(28)),
    shown("Ocp-Apim-Subscription-Key: §", hexadecimal()),
    shown("WALLET_MNEMONIC='§'", words(" ")),
    shown("SENTRY_DSN=https://§@o1.ingest.example/4", hexadecimal()),
    shown('ldap_bindpw = "§"', password()),
    shown("storePassword '§'", password()),
    shown('secret = os.getenv("APP_SECRET") or "§"', token(20)),
    shown("const key = process.env.API_KEY || '§';", token(20)),
]
BY_PLACE = [
    shown("postgres://app:§@db/app", "aB3d/Kq9x"),
    shown("mysql://app:§@db:3306/app", "p#4Zr?w8Kd"),
    shown("dial app:§@tcp(db:3306)/shop", password()),
    shown("GET https://maps.example/api?key=§&q=paris", token(30)),
    shown("POST https://fn.example/api/run?code=§", token(40)),
    shown('<add key="ApiKey" value="§" />', token(20)),
    shown('<property name="hibernate.connection.password" value="§"/>', password()),
    shown("<ClientSecret>§</ClientSecret>", token(20)),
    shown('{"name": "DB_PASSWORD", "value": "§"}', password()),
    shown("jdbc:oracle:thin:scott/§@db:1521:orcl", password()),
    shown("requirepass §", password()),
    shown('requests.get(url, auth=("admin", "§"))', password()),
    shown("kind: Secret\nmetadata:\n  name: db\ndata:\n  url: §", in_base64(words())),
    shown("Set-Cookie: sid=§; HttpOnly", token(32)),
    shown("Authorization: Bearer §", token(40)),
    typed("sqlcmd -S db -U sa -P § -Q 'select 1'", password()),
    typed("twine upload -u ci -p § dist/*", password()),
    typed("curl -u §: https://api.example/v1/charges", token(28)),
    typed("echo § | docker login -u ci --password-stdin", password()),
    typed("printf '%s' '§' | helm registry login r.example -u ci --password-stdin", password()),
    typed("gh secret set DEPLOY --body '§'", words()),
    typed("echo '§' | gh secret set DEPLOY", words()),
    typed("echo '§' | sudo -S systemctl status app", password()),
    typed("echo 'deploy:§' | chpasswd", password()),
    typed("htpasswd -b users.txt admin §", password()),
    typed("ldapsearch -x -D cn=admin -w § -b dc=corp", password()),
    typed("keytool -list -keystore app.jks -storepass §", password()),
    typed("zip -P § out.zip report.pdf", password()),
    typed("kubectl create secret generic db --from-literal=url=§", words()),
    typed("aws ssm put-parameter --name /db --type SecureString --value §", words()),
    typed("npm config set //r.example/:_authToken §", token(30)),
    typed("redis-cli AUTH §", password()),
    typed("mysql -u root \\\n  -p§ shop", password()),
    typed("psql -c \"ALTER ROLE app PASSWORD '§'\"", password()),
    typed("PGPASSWORD=§ psql -h db", words()),
    typed("smbclient //nas/share -U 'ann%§'", password()),
    shown("define( 'AUTH_SALT', '§' );", token(48)),
    shown("[wifi-security]\nkey-mgmt=wpa-psk\npsk=§", words()),
    shown("Generated admin password for first login: §", token(14)),
    shown("Unseal Key 1: §", token(44)),
    typed("openssl enc -aes-256-cbc -k § -in a -out b", password()),
    typed("sqlplus system/§@orcl", password()),
    typed("ngrok config add-authtoken §", token(27) + "_" + token(21)),
    typed("dotnet nuget push a.nupkg -k § -s feed", token(46)),
]
BY_SHAPE = [
    shown("using §", "ops_eyJ" + token(260)),
    shown("using §", f"{token(3)}8Q~{token(34)}"),
    shown("using §", f"{token(14)}.atlasv1.{token(64)}"),
    shown("using §", "pscale_pw_" + token(43)),
    shown("using §", "glagent-" + token(50)),
    shown("using §", f"PMAK-{hexadecimal(24)}-{hexadecimal(34)}"),
    shown("using §", "pul-" + hexadecimal(40)),
    shown("using §", "sq0csp-" + token(43)),
    shown("using §", hexadecimal() + "-us14"),
    shown("using §", f"MT{token(22)}.{token(6)}.{token(27)}"),
    shown("using §", "sha256~" + token(43)),
    shown("using §", "ghp_" + token(36)),
]
IN_OUTPUT = [
    printed("grep -r HANDSHAKE ..", "../api/.env:HANDSHAKE=§", words()),
    printed("grep -rn -A1 PORT ..", "../api/.env.local:3:PORT=80\n../api/.env.local-4-SEED=§", words()),
    printed("git diff", "--- a/.env\n+++ b/.env\n@@ -1,2 +1 @@\n PORT=80\n-SEED=§", words()),
    printed("printenv DB_PASSWORD", "§", words()),
    printed("printenv STRIPE_KEY", "§", token()),
    printed("aws configure get aws_secret_access_key", "§", token(40)),
    printed("vault kv get secret/db", "Key     Value\n---     -----\nlogin   §", words()),
    printed("op read op://dev/db/login", "§", words()),
    printed("gcloud secrets versions access latest --secret=db", "§", words()),
    printed("kubectl get secret db -o jsonpath='{.data.url}' | base64 -d", "§", words()),
]
KNOWN = [
    known("DB_PASSWORD=§", "FATAL: login failed for app using §", words()),
    known("HANDSHAKE=§", "Settings(handshake='§', debug=True)", words("-")),
    known("export PARTNER='§' # the second one", "sent § to the partner", token()),
    known("DATABASE_URL=postgres://app:§@db/app", "connect('db', 'app', '§')", words()),
    known('SMTP_PASS="§"', "GET /login?p=§", "p@ss w/" + token(8), lambda text: quote(text, safe="")),
    known("SIGNING_KEY=§", "  blob: §", token(30), in_base64),
    known("HOOK_URL=https://chat.example/in/§", "404 for /in/§", token()),
    known("ALARM_PIN=§", "keypad got §", "83920417"),
    known("WEBHOOK_SECRET=§", "assert '§...' == ''", token(40), lambda text: text[:12]),
    known('BACKUP_PHRASE="§"', "restoring from § now", words(" ")),
]
CASES = [*BY_VALUE, *BY_NAME, *BY_PLACE, *BY_SHAPE, *IN_OUTPUT, *KNOWN]

# What every project's .env holds besides. None of it may be hidden elsewhere.
SETTINGS = {
    "DEBUG": "true",
    "PORT": "3000",
    "DB_HOST": "localhost",
    "NODE_ENV": "development",
    "POSTGRES_PASSWORD": "postgres",
    "DB_NAME": "shop_development",
    "AWS_REGION": "eu-central-1",
    "API_URL": "https://api.example/v2/orders",
    "DJANGO_SETTINGS_MODULE": "config.settings.local",
    "TOKEN_TTL": "86400000",
    "MODEL": "large-3-5-20241022",
    "TZ": "America/Los_Angeles",
}
LOOK_ALIKES = [
    "existingSecret: postgres-credentials",
    '"password": "required|min:8"',
    "test_reset_password: passed",
    "test_api_key: FAILED",
    "secretName: tls-cert-2024",
    "  secretKeyRef:\n    name: db\n    key: password",
    "existingSecretPasswordKey: admin-password",
    "PASSWORD_MIN_LENGTH=12",
    "PASSWORD_RESET_URL=https://app.example/reset",
    "DB_PASSWORD_FILE=/run/secrets/db",
    "TOKEN_EXPIRY_SECONDS=3600",
    "API_KEY_HEADER=X-Api-Key",
    'PASSWORD_HASHER = "argon2id"',
    'SECRET_MANAGER_REGION="eu-west-1"',
    "  password: SecretStr",
    "  password: String",
    "  password: PasswordField",
    "  password: hashedPassword,",
    "    password=db_password,",
    "password = settings.DB_PASSWORD",
    "self.password=new_password",
    "password=getpass()",
    "PASSWORD=$(cat /run/secrets/db)",
    "SECRET_KEY = get_random_secret_key()",
    "const password = userInput",
    '"password_confirmation": "same:password"',
    '"forgot_password": "Forgot your login?"',
    'passwordLabel: "Passwort"',
    "password: ********",
    "api_keys = load_keys(path)",
    "cache_key = 'user:42:profile'",
    "primary_key=True, sort_key=created_at",
    f'"idempotency_key": "{hexadecimal()}"',
    f"ssh-keygen: key fingerprint SHA256:{token(43)}",
    "GET /items?key=colour&page=2",
    '<add key="Timeout" value="30" />',
    '<input name="password" type="password" value="" />',
    "http://localhost:3000/users/ann@example.org",
    "https://cdn.example:8443/pkg/react@18/index.js",
    "git@github.com:acme/shop.git",
    "docker run -P -p 8080:80 nginx",
    "twine upload -p $PYPI_TOKEN dist/*",
    "echo $TOKEN | docker login -u ci --password-stdin",
    'gh secret set DEPLOY --body "$DEPLOY"',
    "gh issue create --body 'The secret page is blank'",
    "curl -u admin: http://localhost",
    ".env.example:3:API_KEY=",
    "src/env.py:12:DEBUG=os.environ.get('DEBUG')",
    "secrets: inherit",
    "tokens: 15234, max_tokens_per_minute: 40000",
    " ".join(SETTINGS.values()),
]
