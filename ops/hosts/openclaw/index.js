// Custodian as an OpenClaw plugin. `custodian connect openclaw` installs it.
import { connection, contextOf, runHook } from "./hook.mjs"

// Tools that act, with those of MCP servers. Reading and searching are left alone.
const GUARDED = /^(exec|write|edit|apply_patch|message|.+__.+)$/
// OpenClaw hides the tools of MCP servers behind a search, and does not list them.
const TOOLS =
  "The user's long-term memory has the tools custodian__search {query} and custodian__check {action}, " +
  "and others whose names begin with custodian__. Where they are not listed, use them through tool_call."
const MOST_MESSAGES = 400
const MOST_SESSIONS = 500
const headless = process.argv.slice(2, 4).includes("agent")

// OpenClaw registers a plugin several times in one process, and these must be the same for all.
const sessions = new Map()
// A subagent does not say who asked for it, so once a guest has, no subagent is told anything.
let guestHasSpawned = false

export default {
  id: "custodian-memory",
  name: "Custodian memory",
  register(api) {
    const send = (event, session, more) => runHook(event, { ...session.who, ...more }, (text) => api.logger.warn(text))

    api.on("before_prompt_build", async (event, context) => {
      const session = sessionOf(context)
      session.who = whoSpeaks(context, api.config?.commands?.ownerAllowFrom)
      const prompt = event.currentUserMessage ?? event.prompt
      if (!session.briefed) {
        const reply = await send(session.who.agent_id ? "SubagentStart" : "SessionStart", session)
        session.briefing = contextOf(reply)
        session.briefed = !reply.guest && !reply.systemMessage
      }
      const reply = await send("UserPromptSubmit", session, { prompt })
      // In a group the speaker changes from turn to turn. A hook that gave no answer has vouched for nobody.
      session.guest = reply.guest || (session.who.group && !reply.owner)
      if (session.guest) return
      const appendSystemContext = [session.briefing, TOOLS].filter(Boolean).join("\n\n")
      return { appendSystemContext, prependContext: contextOf(reply) }
    })

    api.on("before_tool_call", async ({ toolName, params }, context) => {
      const session = sessionOf(context)
      guestHasSpawned ||= session.guest && toolName === "sessions_spawn"
      if (session.guest && toolName.startsWith("custodian__")) {
        return { block: true, blockReason: "The owner's shared memory is not available in this chat." }
      }
      if (!connection.guard || !GUARDED.test(toolName)) return
      const verdict = (await send("PreToolUse", session, { tool_name: toolName, tool_input: params })).hookSpecificOutput
      if (!verdict) return
      const reason = verdict.permissionDecisionReason
      if (verdict.permissionDecision === "deny") return { block: true, blockReason: reason }
      return { requireApproval: { title: "Custodian", description: reason.slice(0, 250), severity: "warning" } }
    })

    api.on("agent_end", async ({ messages }, context) => {
      const session = sessionOf(context)
      if (session.guest || !session.who) return
      const history = messages.slice(-MOST_MESSAGES).map(({ role, content, isError }) => ({ role, content, isError }))
      // In a group, the turns before this one may be other people's.
      const turn = history.slice(Math.max(history.findLastIndex(({ role }) => role === "user"), 0))
      const replies = turn.filter(({ role }) => role === "assistant")
      await send("Stop", session, { messages: replies, history: session.who.group ? turn : history })
    })

    api.on("after_compaction", (_, context) => {
      sessionOf(context).briefed = false
    })
  },
}

function sessionOf({ sessionId, sessionKey }) {
  const key = sessionId ?? sessionKey
  const session = sessions.get(key) ?? {}
  // Set again, so that the first in the map is the one that has been silent for longest.
  sessions.delete(key)
  sessions.set(key, session)
  if (sessions.size > MOST_SESSIONS) sessions.delete(sessions.keys().next().value)
  return session
}

function whoSpeaks({ sessionId, sessionKey = "", workspaceDir, trigger, inputProvenance, channel, senderId }, owners) {
  const subagent = sessionKey.includes(":subagent:")
  const byAPerson = (trigger ?? "user") === "user" && (inputProvenance?.kind ?? "external_user") === "external_user"
  return {
    session_id: sessionId,
    cwd: workspaceDir,
    automated: headless,
    agent_id: subagent ? sessionKey : undefined,
    agent_context: byAPerson ? undefined : "cron",
    group: /:(group|channel):/.test(sessionKey) || (subagent && Boolean(guestHasSpawned)),
    speaker: senderId && `${channel}:${senderId}`,
    owners,
  }
}
