"""Find secrets in the arguments and the input of programs that are known to take them."""

from typing import Any

from metaygn_daemon.privacy.names import PLAIN_WORDS, is_secret
from metaygn_daemon.privacy.rule import Rule, Span, fake, if_random, unless_stand_in

_ARGUMENT = r"""(?:\\?"([^"\\\n]+)\\?"|'([^'\n]+)'|([^\s"'\\|;&<>-][^\s"']*))"""
_LATER = r" (?:(?:[^\n|;&]|\\\n)*?[ \t\n])??"  # in the same command
_PRINTED = rf"""\b(?:echo(?: -n)?|printf(?: ["']?%s(?:\\n)?["']?)?) +{_ARGUMENT} *\| *"""
_USER_FLAG = r"""\s(?:-[a-zA-Z]*u *|--(?:proxy-)?user[ =]|--auth )[^\s:]*:"""
_READS_SECRET = (
    r"--(?:password-stdin|with-token|passphrase-fd)|sudo +-\w*S|chpasswd|vercel env add"
    r"|(?:gh|wrangler|docker|podman|gcloud) secrets? (?:set|put|create|versions add)"
)


def _after(programs: str, flag: str, hides: str, spares: str) -> Rule:
    """Each flag has a rule of its own, since a search for several at once would not stay linear."""
    pattern = rf"\b(?:{programs}){_LATER}{flag}{_ARGUMENT}"
    samples = (hides.format("swordfish"),), (spares,)
    return Rule("password argument", pattern, *samples, narrow=unless_stand_in, cue=rf"\b(?:{programs})\s")


def _if_named_so(match: Any) -> Span | None:
    return (
        match.span(match.lastindex) if is_secret(match[1].decode(), match[match.lastindex].decode()) else None
    )


ARGUMENTS = (
    _after(r"mysql\w*|mariadb|7za?|unrar", "-p", "mysql -u root \\\n  -p{} app", "mysql -u root -p app"),
    _after(
        r"(?:docker|podman|az|oc|cf|registry|skopeo|oras) login|mongo(?:sh|dump|restore|import|export)?|twine"
        r"|poetry publish|security (?:unlock|create)-keychain",
        "-p +",
        "twine upload -u ci -p {} dist/*",
        "docker run -p 3306:3306 mysql",
    ),
    _after(
        "sqlcmd|bcp|osql|zip|unzip|mosquitto_[ps]ub|ipmitool",
        "-P *",
        "sqlcmd -S db -U sa -P {}",
        "sqlcmd -S db -E | grep -P x",
    ),
    _after(
        r"ldap(?:search|add|modify|delete|whoami)|security add-\w+-password",
        "-w +",
        "ldapsearch -D cn=admin -w {}",
        "ldapsearch -W -b dc=corp",
    ),
    _after("openssl enc|nuget push", "-k +", "openssl enc -aes-256-cbc -k {}", "openssl enc -kfile key.txt"),
    _after("sqlplus|expdp|impdp", r"\w+/", "sqlplus system/{}@orcl", "sqlplus / as sysdba"),
    _after("redis-cli|valkey-cli", "(?:-a|AUTH|auth) +", "redis-cli -h cache -a {}", "redis-cli ping"),
    _after(
        r"gh secret set|az keyvault secret set|ssm put-parameter|secretsmanager",
        "(?:-b[ =]?|(?:--body|--value|--secret-string)[ =])",
        "gh secret set DEPLOY --body '{}'",
        'gh secret set DEPLOY --body "$DEPLOY"',
    ),
    _after(
        "create secret|vault kv put|(?:fly|flyctl|supabase) secrets set",
        r"(?:--from-literal[ =])?[\w.]+=",
        "kubectl create secret generic db --from-literal=url={}",
        "kubectl create secret generic db --from-file=url.txt",
    ),
    _after(
        "smbclient|rpcclient", r"""-U *["']?[\w\\/.-]+%""", "smbclient //nas/a -U ann%{}", "smbclient -U ann"
    ),
    Rule(
        "user and password",
        rf"""\b(?:curl|https?|xh){_LATER}(?:-[a-zA-Z]*u *|--(?:proxy-)?user[ =]|--auth )["']?"""
        r"""[^\s:"']*:([^\s"'/][^\s"']*)""",
        hides=("curl -s -u admin:" + "swordfish http://localhost",),
        spares=("docker run -u 1000:1000 app", 'curl -u "$USER:$PASSWORD" http://localhost'),
        narrow=unless_stand_in,
        cue=_USER_FLAG,
    ),
    Rule(
        "key as a user",
        rf"""\bcurl{_LATER}(?:-[a-zA-Z]*u *|--user[ =])["']?([\w-]{{12,}}):""",
        hides=(f"curl -u {fake(28)}: http://localhost",),
        spares=("curl -u administrator: http://localhost",),
        narrow=if_random,
        cue=_USER_FLAG,
    ),
    Rule(
        "password after fixed words",
        r"(?:\bsshpass +-p *|-pass(?:in|out|word)? +pass:|\b(?:requirepass|masterauth) +"
        r"|\bhtpasswd +-\w*b\w* +(?:\S+ +){1,2}|\bmachine +\S+\s+login +\S+\s+password +"
        rf"|\brabbitmqctl +(?:add_user|change_password) +\S+ +"
        rf"|\bConvertTo-SecureString +(?:-String +)?){_ARGUMENT}",
        hides=(
            "sshpass -p 'sword fish' ssh host",
            "requirepass " + "swordfish",
            "htpasswd -b users.txt admin " + "swordfish",
            "machine git.example login me password " + "swordfish",
        ),
        spares=("mkdir -p build", "requirepass ${REDIS_PASSWORD}"),
        narrow=unless_stand_in,
    ),
    Rule(
        "password in SQL",
        r"(?i)(?:identified(?: with \w+)? by|(?:with|encrypted|login|(?:role|user) \S+) password)"
        r" +'([^'\n]+)'",
        hides=("CREATE USER app WITH PASSWORD '" + "swordfish';", "ALTER ROLE app PASSWORD '" + "swordfish'"),
        spares=("CREATE USER app WITH PASSWORD '%s'",),
        narrow=unless_stand_in,
        cue=r"(?i) (?:by|password) +'",
    ),
    Rule(
        "setting",
        rf"\b(?:config(?:ure)? set|(?:git|composer) config|setx|set -[gxU]+|user-secrets set) +(?:--\w+ +)?"
        rf"\"?([\w/.:-]*(?i:{PLAIN_WORDS}|token|key))\"? +{_ARGUMENT}",
        hides=(
            "aws configure set aws_secret_access_key " + fake(40),
            "npm config set _authToken " + fake(30),
        ),
        spares=("git config user.name Ann", "git config credential.helper store"),
        narrow=_if_named_so,
        cue=r"config(?:ure)? set |(?:git|composer) config |setx |set -[gxU]|user-secrets set",
    ),
    Rule(
        "piped password",
        rf"{_PRINTED}[^\n|;&]*(?:{_READS_SECRET})",
        hides=("echo swordfish | docker login --password-stdin", "printf %s 'swordfish' | gh secret set KEY"),
        spares=("echo $TOKEN | docker login --password-stdin", "echo hello | sudo tee file"),
        narrow=unless_stand_in,
        cue=_READS_SECRET,
    ),
    Rule(
        "password in a here-string",
        rf"(?:{_READS_SECRET})[^\n|;&<]*<<< *{_ARGUMENT}",
        hides=("docker login --password-stdin <<< 'swordfish'", "gh secret set KEY <<<swordfish"),
        spares=('docker login --password-stdin <<< "$TOKEN"', "gh secret set KEY < key.txt"),
        narrow=unless_stand_in,
        cue="<<<",
    ),
)
