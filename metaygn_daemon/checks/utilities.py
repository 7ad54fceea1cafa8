"""Everyday programs that check nothing, whatever their arguments are called and whatever they print."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These print nothing of their own, rarely fail, and give their name when they do.
QUIET = _names("cd pushd popd export unset set source . true : mkdir rm cp mv touch chmod ln sleep wait")
DEPENDABLE = QUIET | _names("echo printf pwd sed cat tee head tail ls")
UTILITIES = DEPENDABLE | _names(
    "[ [[ test false exit read type which where whereis command hash alias man env printenv date xargs "
    "grep egrep fgrep rg ag ack find fd tree stat file du df wc sort uniq cut tr awk gawk jq yq nl od xxd "
    "less more bat column diff cmp comm paste tac strings basename dirname realpath readlink rmdir chown "
    "tar zip unzip gzip gunzip zcat rsync scp ssh curl wget http nc ping ps pgrep pkill kill killall lsof "
    "git gh glab hg svn jj docker podman docker-compose kubectl oc aws gcloud az systemctl journalctl tmux "
    "screen psql mysql sqlite3 mongosh redis-cli createdb dropdb pg_dump pip pip3 apt apt-get brew conda "
    "virtualenv workon code open vi vim nvim nano metaygn claude codex gemini Get-Content Select-String "
    "Select-Object findstr"
)
