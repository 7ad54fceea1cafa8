#!/bin/sh
# The Claude Code plugin's way to an installed MetaYGN: `plugin.sh EVENT` for a hook, `plugin.sh mcp` for the
# MCP server. A plugin's settings are static, so the port and the token are left to the relay.

PATH=$PATH:$HOME/.local/bin  # where pipx and uv put programs; a desktop app may not have it

case ${METAYGN_HOME:-} in
    "") data=${XDG_DATA_HOME:-$HOME/.local/share}/metaygn ;;
    \~/*) data=$HOME/${METAYGN_HOME#??} ;;
    *) data=$METAYGN_HOME ;;
esac

launch() {
    program=$data/bin/$1
    [ -n "${METAYGN_HOME:-}" ] || [ -x "$program" ] || program="$HOME/Library/Application Support/metaygn/bin/$1"
    shift
    "$program" "$@"
}

# It stands down where `metaygn install` has put hooks too, so that no event counts twice.
relay() {
    launch metaygn-hook claude-code "$1" \
        --unless "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
        --unless "${CLAUDE_PROJECT_DIR:-.}/.claude/settings.local.json"
}

if [ "$1" = mcp ]; then
    command -v metaygn >/dev/null && exec metaygn mcp
    launch metaygn mcp
    exit
fi

case $1 in
    UserPromptSubmit) reply=$(relay "$1") && printf %s "$reply" && exit ;;
    *) relay "$1" && exit ;;
esac

# The launcher is missing or stale. `metaygn start` writes a new one.
if command -v metaygn >/dev/null; then
    case $1 in SessionStart | UserPromptSubmit)
        metaygn start </dev/null >/dev/null
        reply=$(relay "$1") ||
            reply='{"systemMessage": "[MetaYGN fault] This session is not supervised. Run `metaygn doctor`."}'
        printf %s "$reply"
    esac
elif [ "$1" = SessionStart ]; then
    root=$(printf %s "${CLAUDE_PLUGIN_ROOT:-.}" | sed 's/[\\"]/\\&/g')
    printf '{"systemMessage": "[MetaYGN fault] %s pipx install \\"%s\\""}\n' \
        "This session is not supervised, as the plugin needs the metaygn program. To install it, run:" "$root"
elif [ "$1" = UserPromptSubmit ]; then
    printf %s "$reply"  # a launcher whose program is gone has said so
fi
