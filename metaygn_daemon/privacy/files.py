"""Files that exist to hold credentials, known by their path alone."""

import posixpath
import re
from functools import lru_cache

# What follows a dot in the name of a file that is meant to be shared.
_SHARED = re.compile(
    r"[._-](?:examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema|j2|stub)(?:\.|$)"
    r"|\.(?:pub|md|rst|py|[cm]?[jt]sx?|go|rs|rb|java|enc|vault)$"
)
_BACKUP = re.compile(r"(?:\.(?:bak|backup|old|orig|save)|~)$")
_NAME = re.compile(
    r"""
      \.env(?:[._-].+)? | .+\.env | \.envrc(?:\.(?:local|private))? | \.dev\.vars
    | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]+)? | ssh_host_\w+_key | secring\.gpg
    | .+\.(?:key|p8|p12|pfx|ppk|jks|keystore|kdbx|keychain|keychain-db|keyring|keytab|kubeconfig)
    | [._]netrc | \.git-credentials | \.pgpass | \.my\.cnf | \.mylogin\.cnf | \.pypirc | \.htpasswd
    | \.vault-token | \.vault[_-]pass(?:word)?(?:\.txt)? | \.s3cfg | \.boto | \.dockercfg | \.terraformrc
    | \.databrickscfg | \.authinfo | kubeconfig(?:\.ya?ml)? | credentials\.tfrc\.json
    | \.?credentials\.json | application_default_credentials\.json | client_secrets?(?:_.+)?\.json
    | service[_-]?account(?:[_-]?key)?\.json | .+-firebase-adminsdk-.{1,255}\.json
    | key[34]\.db | logins\.json | cookies\.sqlite | login\ data | cookies\.binarycookies
    """,
    re.VERBOSE,
)
_PLACE = re.compile(
    r"""/(?:
      \.aws/(?:credentials|(?:sso|cli)/cache/[^/]+)
    | \.azure/(?:accesstokens|msal_token_cache|service_principal)[^/]+
    | gcloud/(?:credentials\.db|access_tokens\.db|legacy_credentials/.+)
    | \.kube/config | rancher/k3s/k3s\.yaml
    | kubernetes/admin\.conf | \.docker/config\.json | containers/auth\.json | helm/registry/config\.json
    | doctl/config\.yaml | rclone/rclone\.conf | \.fly/config\.yml | sops/age/keys\.txt
    | \.cargo/credentials(?:\.toml)? | \.?gem/credentials | \.m2/settings(?:-security)?\.xml
    | \.gradle/gradle\.properties | \.?composer/auth\.json | pypoetry/auth\.toml
    | \.?huggingface/(?:stored_)?tokens?
    | gh/hosts\.ya?ml | glab-cli/config\.yml | \.config/(?:hub|git/credentials) | \.subversion/auth/.+
    | \.codex/auth\.json | \.gemini/(?:mcp-)?oauth[_-](?:creds|tokens)\.json | opencode/auth\.json
    | github-copilot/(?:hosts|apps)\.json | \.?metaygn/(?:hook-)?token
    | \.gnupg/private-keys-v1\.d(?:/.+)? | \.password-store/.+ | library/keychains/.+
    | kwalletd/[^/]+\.kwl
    | (?:default|profile\ \d+)/(?:network/)?(?:cookies|web\ data)
    | etc/g?shadow-? | ssl/private/.+ | run/secrets/.+
    )$""",
    re.VERBOSE | re.DOTALL,
)
# A project's .npmrc holds settings and is committed; the one in a home folder holds the login.
_IN_HOME = re.compile(r"(?:~|\$home|/root|/(?:home|users)/[^/]+)/\.(?:npmrc|yarnrc\.yml)")
_OPEN_SSH_FILE = re.compile(
    r"(?:known_hosts|authorized_keys|allowed_signers|config|environment$|rc$|agent).*|.*\.(?:conf|sock)"
)
_PRIVATE_PEM = re.compile(r"key|priv")
_PUBLIC_PEM = re.compile(r"pub|cert|chain|bundle|crl|csr|dhparam|roots?\b|(?:^|[._-])ca(?:[._-]|$)")
_MIXED = re.compile(
    r"(?:^|/)(?:secrets?\.(?:ya?ml|toml|json|properties|ini)|\.secrets?|[^/]{1,200}\.tfvars|\.npmrc|\.yarnrc\.yml"
    r"|local\.(?:settings\.json|properties)|auth\.json)$"
)
_LONGEST = 1024


def is_credential_file(path: str) -> bool:
    """Whether reading this file would show a secret. Templates, public keys and source code do not."""
    return _is_credential_file(posixpath.normpath(path.replace("\\", "/"))[-_LONGEST:])


def may_hold_credentials(path: str) -> bool:
    """Whether it is one of the files that often have some among their settings, and are often committed."""
    return bool(_MIXED.search(path[-_LONGEST:]))


@lru_cache(maxsize=256)  # an agent comes back to the same few files
def _is_credential_file(path: str) -> bool:
    path = _BACKUP.sub("", path.lower())
    folder, _, name = path.rpartition("/")
    if _SHARED.search(name) or name.startswith(("example.", "sample.", "template.")):
        return False
    if name.endswith(".pem"):
        return not _PUBLIC_PEM.search(name) or bool(_PRIVATE_PEM.search(name) and "pub" not in name)
    if folder.rpartition("/")[2] == ".ssh":
        return not _OPEN_SSH_FILE.fullmatch(name)
    if name.endswith(".key") and "pub" in name:
        return False
    return bool(_NAME.fullmatch(name) or _PLACE.search("/" + path) or _IN_HOME.fullmatch(path))
