"""Each client behind one interface, so that a scenario is written once."""

from tests.e2e.scripted_model import tool


class ClaudeCode:
    name, memory_tool = "claude-code", "mcp__metaygn"

    def __init__(self, rig):
        self.rig = rig

    def install(self):
        self.rig.install(self.name)

    def run(self, prompt, turns):
        return self.rig.claude(prompt, turns)

    def shell(self, command):
        return tool("Bash", command=command)

    def read(self, name):
        return tool("Read", file_path=self.path(name))

    def edit(self, name, old_line, new_line):
        return tool("Edit", file_path=self.path(name), old_string=old_line, new_string=new_line)

    def path(self, name):
        return str(self.rig.project / name)


class Codex(ClaudeCode):
    name, memory_tool = "codex", "mcp__metaygn"

    def install(self):
        self.rig.set_up_codex()
        assert "need your approval" in self.rig.install(self.name).stderr
        self.rig.approve_codex_hooks()
        assert "need your approval" not in self.rig.install(self.name).stderr

    def run(self, prompt, turns):
        """Unless the server is required, Codex begins without waiting for it."""
        return self.rig.codex(prompt, turns, args=["-c", "mcp_servers.metaygn.required=true"])

    def shell(self, command):
        return tool("exec_command", cmd=command)

    def read(self, name):
        return self.shell(f"cat {name}")

    def edit(self, name, old_line, new_line):
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old_line}\n+{new_line}\n*** End Patch\n"
        return tool("apply_patch", freeform=patch)


class Gemini(ClaudeCode):
    name, memory_tool = "gemini", "mcp_metaygn_search"

    def install(self):
        self.rig.set_up_gemini()
        assert "will not run" not in self.rig.install(self.name).stderr

    def run(self, prompt, turns):
        """Without a terminal, it hides the tools that it would ask about."""
        return self.rig.gemini(prompt, turns, args=["--allowed-tools", self.memory_tool])

    def shell(self, command):
        return tool("run_shell_command", command=command)

    def read(self, name):
        return tool("read_file", file_path=name)

    def edit(self, name, old_line, new_line):
        return tool("replace", file_path=name, instruction="Edit", old_string=old_line, new_string=new_line)


class Copilot(ClaudeCode):
    name, memory_tool = "copilot", "metaygn-search"

    def run(self, prompt, turns):
        return self.rig.copilot(prompt, turns, args=["--allow-all-paths"])

    def shell(self, command, **more):
        return tool("bash", command=command, description="Run it", **more)

    def read(self, name):
        return tool("view", path=self.path(name))

    def edit(self, name, old_line, new_line):
        return tool("edit", path=self.path(name), old_str=old_line, new_str=new_line)


class OpenCode(ClaudeCode):
    name, memory_tool = "opencode", "metaygn_search"

    def install(self):
        self.rig.set_up_opencode()
        super().install()

    def run(self, prompt, turns):
        return self.rig.opencode(prompt, turns)

    def shell(self, command):
        return tool("bash", command=command)

    def read(self, name):
        return tool("read", filePath=self.path(name))

    def edit(self, name, old_line, new_line):
        return tool("edit", filePath=self.path(name), oldString=old_line, newString=new_line)


DRIVERS = {driver.name: driver for driver in (ClaudeCode, Codex, Gemini, Copilot, OpenCode)}
