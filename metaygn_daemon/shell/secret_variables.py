"""Variables of the environment whose names leave no doubt that they hold a secret."""

from metaygn_daemon.privacy.names import Secrecy, is_variable, secrecy_of

_TELLING_WORDS = ("KEY", "TOKEN", "PAT", "PASS", "PW")
_NAMES_OF_KEYS = ("SSH_KEY", "GPG_KEY")  # a file's, or an id


def is_secret_variable(name: str) -> bool:
    if not is_variable(name) or name.endswith(_NAMES_OF_KEYS):
        return False
    secrecy = secrecy_of(name)
    if secrecy is Secrecy.POSSIBLE:
        return name.rpartition("_")[2] in _TELLING_WORDS
    return secrecy >= Secrecy.CREDENTIAL
