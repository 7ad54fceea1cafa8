// MetaYGN's plugin for OpenCode, copied here by `metaygn install`. It judges nothing: it hands events to the
// hook commands in ../metaygn.json, and carries out their replies.

import { spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"

export const MetaYGN = async ({ client, directory }) => {
  const settings = JSON.parse(readFileSync(new URL("../metaygn.json", import.meta.url), "utf8"))
  const sessions = new Map()
  const turns = new Set() // that a refused stop has begun

  function sessionOf(id) {
    if (!sessions.has(id)) sessions.set(id, { id, root: id, calls: new Map(), unsaid: [] })
    return sessions.get(id)
  }

  // It blocks, because OpenCode does not wait for a listener of events, and would end the turn meanwhile.
  function send(event, session, fields = {}) {
    const hook = settings.hooks?.[event]?.[0].hooks[0]
    if (!hook) return {}
    const payload = {
      hook_event_name: event,
      session_id: session.root,
      agent_id: session.id === session.root ? undefined : session.id,
      cwd: directory,
      timestamp: Date.now(),
      ...fields,
    }
    const options = { input: JSON.stringify(payload), encoding: "utf8", timeout: hook.timeout * 1000 }
    const reply = parsed(spawnSync("/bin/sh", ["-c", hook.command], options).stdout)
    if (reply.systemMessage) notify(reply.systemMessage)
    if (reply.additionalContext) session.unsaid.push(reply.additionalContext)
    return reply
  }

  function notify(message) {
    if (process.argv.includes("run")) console.error(message) // which has no screen for a toast
    else client.tui.showToast({ body: { message, variant: "warning", duration: 15000 } }).catch(() => {})
  }

  // In the name of the person's last message, or OpenCode would go back to its default agent and model.
  function say(session, text, noReply) {
    const { agent, model, system, tools, format } = session.request ?? {}
    const parts = [{ type: "text", text, synthetic: true }]
    const body = { agent, model, variant: model?.variant, system, tools, format, parts, noReply }
    return client.session.prompt({ path: { id: session.id }, body }).catch(() => {})
  }

  function takeUnsaid(session) {
    return session.unsaid.splice(0).join("\n")
  }

  function callFields(session, tool, callID, args) {
    return { tool_name: tool, tool_use_id: session.calls.get(callID) ?? callID, tool_input: args }
  }

  function onPart(session, part) {
    if (part.type !== "tool") return
    session.calledToolsIn = part.messageID
    if (part.state.status !== "error") return
    const call = callFields(session, part.tool, part.callID, part.state.input)
    send("message.part.updated", session, { ...call, result: part.state })
    if (session.unsaid.length) say(session, takeUnsaid(session), true)
  }

  function onMessage(session, message) {
    if (!message.finish || session.finished === message.id) return
    session.finished = message.id
    const text = session.said?.messageID === message.id ? session.said.text : ""
    const called_tools = session.calledToolsIn === message.id
    const reply = send("message.updated", session, { message, text, called_tools })
    if (reply.decision !== "block") return
    const turn = say(session, reply.reason, false).finally(() => turns.delete(turn))
    turns.add(turn)
  }

  return {
    async config(config) {
      config.mcp = { ...settings.mcp, ...config.mcp }
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const session = sessionOf(sessionID)
      if (parts.every((part) => part.synthetic)) return
      session.request = message
      send("chat.message", session, { parts: parts.filter((part) => part.type === "text") })
      if (!session.unsaid.length) return
      const id = `${parts.at(-1).id}m`
      parts.push({ id, sessionID, messageID: message.id, type: "text", text: takeUnsaid(session), synthetic: true })
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const session = sessionOf(sessionID)
      // Some local models give every call the same id.
      session.calls.set(callID, session.calls.has(callID) ? `${callID}-${Date.now()}` : callID)
      const reply = send("tool.execute.before", session, callFields(session, tool, callID, args))
      if (reply.decision === "deny") throw new Error(reply.reason)
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const session = sessionOf(sessionID)
      const { attachments, ...shown } = result ?? {}
      send("tool.execute.after", session, { ...callFields(session, tool, callID, args), result: shown })
      if (!result || !session.unsaid.length) return
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: takeUnsaid(session) })
      else result.output += `\n\n${takeUnsaid(session)}`
    },

    async "experimental.text.complete"({ sessionID, messageID }, { text }) {
      const session = sessionOf(sessionID)
      const before = session.said?.messageID === messageID ? `${session.said.text}\n` : ""
      session.said = { messageID, text: before + text }
    },

    async event({ event: { type, properties } }) {
      if (!(type in (settings.hooks ?? {})) || !properties.sessionID) return
      const session = sessionOf(properties.sessionID)
      if (type === "message.part.updated") return onPart(session, properties.part)
      if (type === "message.updated") return onMessage(session, properties.info)
      if (properties.info?.parentID) session.root = sessionOf(properties.info.parentID).root
      send(type, session)
    },

    async dispose() {
      while (turns.size) await Promise.all(turns)
      for (const session of sessions.values()) {
        if (session.id === session.root && session.request) send("dispose", session)
      }
    },
  }
}

// No reply, or half of one, is no opinion.
function parsed(text) {
  try {
    return JSON.parse(text) ?? {}
  } catch {
    return {}
  }
}
