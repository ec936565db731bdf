// Custodian as an OpenCode plugin. `custodian connect opencode` installs it.
import { connection, contextOf, runHook } from "./custodian/hook.mjs"

// These only read or plan, so the guard leaves them alone.
const HARMLESS = /^(read|glob|grep|list|lsp|skill|task|question|todo\w+|webfetch|websearch|codesearch)$/
// Of a tool's output, only an error's cause is wanted.
const OUTPUT_END = 2000
const MOST_MESSAGES = 400
const headless = process.argv.slice(1, 3).includes("run")

export const Custodian = async ({ client, directory }) => {
  const sessions = new Map()
  // One hook at a time, so that turns arrive in order.
  let queue = Promise.resolve()

  const warn = (message) => {
    if (headless) console.error(message)
    else client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {})
  }
  const send = (event, session, more) => {
    const payload = { ...session.who, cwd: directory, automated: headless, ...more }
    return (queue = queue.then(() => runHook(event, payload, warn)))
  }
  const brief = async (session) => {
    session.briefing = contextOf(await send(session.who.agent_id ? "SubagentStart" : "SessionStart", session))
  }
  const open = async (id) => {
    if (!sessions.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID
      const session = { who: parent ? { session_id: parent, agent_id: id } : { session_id: id }, history: [] }
      sessions.set(id, session)
      await brief(session)
    }
    return sessions.get(id)
  }
  const note = (id, ...messages) => {
    const session = sessions.get(id)
    if (session) session.history = [...session.history, ...messages].slice(-MOST_MESSAGES)
  }

  return {
    config: async (config) => {
      const { url, headers, command, args } = connection.server
      const server = url ? { type: "remote", url, headers, oauth: false } : { type: "local", command: [command, ...args] }
      config.mcp = { custodian: server, ...config.mcp }
    },
    // The message that follows holds the command's template, which the user did not type.
    "command.execute.before": async ({ sessionID, command, arguments: words }) => {
      ;(await open(sessionID)).command = `/${command} ${words}`.trim()
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = await open(sessionID)
      const prompt = session.command ?? typed(parts)
      session.command = undefined
      if (!prompt) return
      note(sessionID, { role: "user", content: prompt })
      const text = contextOf(await send("UserPromptSubmit", session, { prompt }))
      const id = `${parts.at(-1).id}m`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text })
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const briefing = sessions.get(sessionID)?.briefing
      if (briefing) system.push(briefing)
    },
    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      // Counted here, because nothing follows a call that fails outright.
      note(sessionID, { role: "assistant", content: [{ type: "tool_use" }] })
      if (!connection.guard || HARMLESS.test(tool)) return
      const reply = await send("PreToolUse", await open(sessionID), { tool_name: tool, tool_input: args })
      if (reply.hookSpecificOutput) throw new Error(reply.hookSpecificOutput.permissionDecisionReason)
    },
    "tool.execute.after": async ({ sessionID }, result) => {
      const failed = Boolean(result?.metadata?.exit)
      const outcome = { type: "tool_result", is_error: failed, content: failed ? result.output.slice(-OUTPUT_END) : "" }
      note(sessionID, { role: "user", content: [outcome] })
    },
    "experimental.text.complete": async ({ sessionID, messageID }, { text }) => {
      const session = sessions.get(sessionID)
      if (!session || session.summary === messageID) return
      note(sessionID, { role: "assistant", content: text })
      send("Stop", session, { last_assistant_message: text })
    },
    event: async ({ event: { type, properties } }) => {
      const session = sessions.get(properties?.sessionID ?? properties?.info?.sessionID)
      if (!session) return
      if (type === "message.updated" && properties.info.summary === true) session.summary = properties.info.id
      if (type === "session.compacted") await brief(session)
      if (type === "session.idle") await send("Stop", session, { history: session.history })
    },
    dispose: () => queue,
  }
}

function typed(parts) {
  const text = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored).map((part) => part.text).join("\n")
  // `opencode run` puts quotation marks around a prompt that has a space in it.
  return headless && /^".*"$/s.test(text) ? text.slice(1, -1).replaceAll('\\"', '"') : text
}
