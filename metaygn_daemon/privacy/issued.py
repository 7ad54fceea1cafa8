"""Credentials that their issuer gives a shape of their own, so that they are known wherever they stand."""

from metaygn_daemon.privacy.rule import Rule, fake

_START = r"(?:\b|_|\\[nrt]|%[0-9A-F]{2})"  # in JSON and in URLs, a separator may end in a letter
_HEX = "9f3a7c1e5b8d2046"
_UPPER = "Q7RZK2MW5VB4NTJ3"


def _issued(kind: str, shape: str, *samples: str, spares: str, cue: str = "") -> Rule:
    return Rule(kind, f"{_START}({shape})", samples, (spares,), cue=cue)


# Whoever holds one of these can use it, so the guard asks before one is written into source.
LIVE = (
    _issued("AWS access key", r"A[KS]IA[A-Z0-9]{16}\b", "AKIA" + fake(16, _UPPER), spares="ASIA_PACIFIC"),
    _issued(
        "GitHub token",
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}",
        "ghp_" + fake(36),
        "github_pat_" + fake(22) + "_" + fake(59),
        spares="ghp_token",
    ),
    _issued(
        "GitLab token",
        r"gl(?:pat|dt|rt|ptt|cbt|agent|oas|soat|ft|imt|ffct)-[\w.-]{19,}\w",
        "glpat-" + fake(20),
        spares="glpat-",
    ),
    _issued("Anthropic API key", r"sk-ant-[\w-]{24,}", "sk-ant-api03-" + fake(95), spares="sk-ant-..."),
    _issued(
        "OpenAI-style API key",
        r"sk-(?:proj|svcacct|admin|or-v1)-[\w-]{24,}|sk-[A-Za-z0-9]{32,}",
        "sk-proj-" + fake(120),
        "sk-" + fake(48),
        spares="sk-estimator-doc-link-is-fitted-and-more",
    ),
    _issued(
        "Google credential",
        r"AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,}",
        "AIza" + fake(35),
        "GOCSPX-" + fake(28),
        "ya29." + fake(80),
        spares="AIzaSy...",
    ),
    _issued(
        "Slack token",
        r"(?:xox[abeoprs]|xapp)-\d[\w-]{18,}",
        "xoxb-" + "2847193056-9174628350-" + fake(24),
        spares="xoxb-your-token-goes-here",
    ),
    Rule(
        "chat webhook",
        r"(?:hooks\.slack\.com/services/T\w+/B\w+|discord(?:app)?\.com/api/webhooks/\d+)/([\w-]{20,})",
        ("https://hooks.slack.com/services/T04R7/B09K2/" + fake(24),),
        ("https://hooks.slack.com/services/",),
    ),
    _issued(
        "Stripe key",
        r"(?:[sr]k_live|whsec)_[A-Za-z0-9]{20,}",
        "sk_live_" + fake(24),
        spares="pk_live_" + fake(24),
    ),
    _issued("npm token", r"npm_[A-Za-z0-9]{36,}", "npm_" + fake(36), spares="npm_config_cache"),
    _issued("PyPI token", r"pypi-AgE[\w-]{40,}", "pypi-AgE" + fake(90), spares="pypi-publish"),
    _issued("Hugging Face token", r"hf_[A-Za-z0-9]{34,}", "hf_" + fake(34), spares="hf_hub_download"),
    _issued("SendGrid key", r"SG\.[\w-]{22}\.[\w-]{43}", f"SG.{fake(22)}.{fake(43)}", spares="SG.Window"),
    _issued("Docker token", r"dckr_[po]at_[\w-]{24,}", "dckr_pat_" + fake(27), spares="dckr_pat_"),
    _issued("DigitalOcean token", r"do[opr]_v1_[0-9a-f]{64}", "dop_v1_" + fake(64, _HEX), spares="dop_v1_"),
    _issued("Shopify token", r"shp(?:at|ca|pa|ss)_[0-9a-f]{32}", "shpat_" + fake(32, _HEX), spares="shpat_"),
    _issued("Vault token", r"hv[sb]\.[\w-]{24,}", "hvs." + fake(90), spares="hvs.append"),
    _issued("Telegram bot token", r"(?:bot)?\d{8,10}:AA[\w-]{33}", "7391046285:AA" + fake(33), spares="1:AA"),
    _issued("age key", r"AGE-SECRET-KEY-1[A-Z0-9]{58}", "AGE-SECRET-KEY-1" + fake(58, _UPPER), spares="age1"),
    _issued(
        "service API key",
        r"(?:gsk_|xai-|pplx-|r8_|lin_api_|ntn_|sbp_|glsa_|dapi|rubygems_|nvapi-|sntry[su]_|ATATT3|dp\.pt\.)"
        r"[A-Za-z0-9]{32}[\w=-]*",
        "gsk_" + fake(52),
        "dapi" + fake(32, _HEX),
        spares="xai-sdk",
    ),
)

# Worth hiding, but too often public, expired or harmless to stop anybody for.
OTHER = (
    Rule(
        "clipped token",  # as a test runner or a short quotation shows one; an ellipsis arrives as "?"
        rf"{_START}((?:A[KS]IA|gh[pousr]_|github_pat_|glpat-|sk-(?:ant|proj)-|sk_live_|AIza|xox[bp]-)"
        r"[\w-]{8,}(?:\?|\.\.\.[\w-]*))",
        ("ghp_" + fake(20) + "…", f"sk-ant-{fake(12)}...{fake(12)}"),
        ("ghp_...", "sk-ant-api03-..."),
    ),
    _issued(
        "token with a prefix",
        r"(?:ops_eyJ|pscale_(?:tkn|pw|oauth)_|PMAK-|pul-|pnu_|sq0(?:atp|csp)-|sha256~|glc_|eyJrIjoi|xkeysib-"
        r"|rdme_|sgp_|tfp_|CLOJARS_|api_org_|shippo_(?:live|test)_|NR(?:AK|II)-|p8e-|GR1348941|AKCp|cmVmdGtu"
        r"|dp\.(?:st|sa|ct)\.\w+\.|fo1_|fm[12][ar]?_|tskey-[a-z]+-|sb_secret_|lsv2_[a-z]{2}_|pcsk_|figd_|nfp_"
        r"|tvly-|sk_prod_|AQVN)[\w+/-]*[0-9][\w+/=-]{19,}",
        "pul-" + fake(40, _HEX),
        "sha256~" + fake(43),
        "tskey-auth-" + fake(40),
        spares="pul-request-template-for-new-features",
    ),
    _issued(
        "token with a mark inside",
        r"[\w~.]{3}\dQ~[\w~.-]{31,34}|[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}|[0-9a-f]{32}-us\d{1,2}\b"
        r"|(?:SK|key-)[0-9a-f]{32}\b",
        f"abc8Q~{fake(34)}",
        f"{fake(14)}.atlasv1.{fake(64)}",
        fake(32, _HEX) + "-us14",
        "SK" + fake(32, _HEX),
        spares="key-value-store",
        cue=r"\dQ~|\.atlasv1\.|[0-9a-f]-us\d|(?:SK|key-)[0-9a-f]{8}",
    ),
    _issued(
        "Discord bot token",
        r"[MNO][TDjz][A-Za-z0-9]{22,24}\.[\w-]{6}\.[\w-]{27,}",
        f"MT{fake(24)}.{fake(6)}.{fake(38)}",
        spares="MTLRenderPipelineDescriptor.vertex.name",
        cue=r"\b[MNO][TDjz][A-Za-z0-9]{22}",
    ),
    _issued("Stripe test key", r"[sr]k_test_[A-Za-z0-9]{20,}", "sk_test_" + fake(24), spares="sk_test_key"),
    _issued(
        "JSON web token",
        r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?",
        f"eyJ{fake(17)}.eyJ{fake(40)}.{fake(43)}",
        spares="base64,eyJ" + fake(60),
    ),
)
