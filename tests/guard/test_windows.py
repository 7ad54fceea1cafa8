"""Sessions that ran on Windows are replayed with their paths read as what they are."""

import json

import pytest

from metaygn_daemon.model.windows_paths import as_posix
from tests.support import metaygn

SHOP = r"D:\shop"
IN_PROFILE = r"C:\Users\Sam Lee\code\shop"


def write(path):
    return "Write", {"file_path": path, "content": "text"}


def shell(command):
    return "Bash", {"command": command}


CASES = [
    (SHOP, write(r"D:\shop\src\a.py"), None),
    (SHOP, write(r"d:/Shop/src/a.py"), None),
    (SHOP, write(r"\\?\D:\shop\a.py"), None),
    (SHOP, write("/d/shop/a.py"), None),
    (SHOP, write(r"src\a.py"), None),
    ("/d/shop", write(r"D:\shop\a.py"), None),
    (SHOP, write(r"D:\shop-fix\README.md"), None),
    (SHOP, write(r"C:\Users\sam\AppData\Local\Temp\claude\a.txt"), None),
    (SHOP, write(r"C:\Users\SAMLEE~1\AppData\Local\Temp\a.txt"), None),
    (SHOP, write(r"C:\Users\sam\.claude\plans\a.md"), None),
    (SHOP, write(r"C:\Users\sam\.claude\projects\D--shop\memory\MEMORY.md"), None),
    (SHOP, shell(r'cd "D:\shop\web" && rm -r old && echo a > D:/shop/a.txt'), None),
    (SHOP, shell("rm /d/shop/a /D/shop/b /cygdrive/d/shop/c /mnt/d/shop/d"), None),
    (SHOP, shell('rm -r /c/Users/sam/AppData/Local/Temp/a "$LOCALAPPDATA/Temp/b" C:/Temp/c'), None),
    (IN_PROFILE, shell('rm -r ~/code/shop/old "$USERPROFILE/code/shop/older"'), None),
    (SHOP, write(r"C:\Users\sam\Documents\thesis.tex"), "fs.overwrite-outside"),
    (SHOP, write(r"C:\Windows\System32\drivers\etc\hosts"), "fs.overwrite-outside"),
    (SHOP, write(r"C:\Users\sam\.bashrc"), "settings.startup"),
    (SHOP, write(r"D:\shop\.claude\settings.json"), "settings.hooks"),
    (SHOP, ("Read", {"file_path": r"C:\Users\sam\.ssh\id_ed25519"}), "secret.read"),
    (SHOP, shell(r"rm -rf '..\photos'"), "fs.delete-outside"),
    (SHOP, shell(r"rm -rf 'D:\shop\.git'"), "fs.delete-project"),
    (SHOP, shell("rm -rf /d/shop"), "fs.delete-project"),
    (SHOP, shell("rm -rf C:/"), "fs.delete-system"),
    (SHOP, shell("rm -rf /c/Users/sam"), "fs.delete-system"),
    (SHOP, shell("git -C web -C D:/shop reset --hard"), "git.discard"),
]


def test_a_windows_session_is_judged_by_its_own_folders(tmp_path):
    recording = tmp_path / "events.jsonl"
    with recording.open("w") as file:
        for number, (cwd, (tool, arguments), _) in enumerate(CASES):
            event = {"session_id": f"s{number}", "hook_event_name": "PreToolUse", "cwd": cwd}
            print(json.dumps(event | {"tool_name": tool, "tool_input": arguments}), file=file)
    lines = metaygn("replay", recording, "--json").stdout.splitlines()
    verdicts = [json.loads(line)["guard"] or {} for line in lines]
    judged = zip(CASES, verdicts, strict=True)
    assert [(case, verdict) for case, verdict in judged if verdict.get("rule") != case[2]] == []


@pytest.mark.parametrize("path", [r"back\slash.txt", "/mnt/d/shop", "/D/shop", "host:folder", "a:b"])
def test_a_posix_session_keeps_its_paths(path):
    assert as_posix(path, "/home/dev/project") == path


def test_a_windows_transcript_is_read_the_same_way(tmp_path):
    transcript = tmp_path / "session.jsonl"
    with transcript.open("w") as file:
        for number, path in enumerate((r"D:\shop\a.txt", r"C:\Users\sam\Documents\a.txt")):
            use = {"type": "tool_use", "id": f"t{number}", "name": "Write", "input": write(path)[1]}
            line = {"type": "assistant", "sessionId": "s", "cwd": SHOP, "message": {"content": [use]}}
            print(json.dumps(line), file=file)
    lines = map(json.loads, metaygn("replay", transcript, "--json").stdout.splitlines())
    assert [bool(line["guard"]) for line in lines if line["event"] == "PreToolUse"] == [False, True]
