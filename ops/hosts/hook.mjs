// Runs `custodian hook` for a host's plugin. `custodian connect` copies this file, and writes connection.json beside it.
import { execFile } from "node:child_process"
import { readFileSync } from "node:fs"

// The hook ends itself sooner.
const MILLISECONDS = 12_000

export const connection = JSON.parse(readFileSync(new URL("./connection.json", import.meta.url), "utf8"))

// Resolves to the hook's reply. It never fails: `warn` is told what went wrong, and the host goes on.
export function runHook(event, payload, warn) {
  const [program, ...words] = connection.program
  const failure = event === "PreToolUse" ? "the guard could not check this action, and did not stop it" : `${event} failed`
  return new Promise((resolve) => {
    const finish = (error, output, complaint) => {
      let reply = {}
      try {
        if (error) throw error
        reply = JSON.parse(output || "{}")
      } catch (cause) {
        reply.systemMessage = `Custodian: ${failure}. ${cause.message}`
      }
      const message = reply.systemMessage || complaint.trim()
      if (message) warn(message)
      resolve(reply)
    }
    const child = execFile(program, [...words, "hook", event, ...connection.options], { timeout: MILLISECONDS }, finish)
    // A hook that has ended early closes the pipe, and `finish` reports why.
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
}

export const contextOf = (reply) => reply.hookSpecificOutput?.additionalContext
