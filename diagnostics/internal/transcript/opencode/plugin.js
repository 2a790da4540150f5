// Written by snagwatch hooks install, which replaces this file.
// It tells snagwatch when a turn begins or ends, and when OpenCode waits for you. It changes nothing in a session.
import { execFile } from "node:child_process"

const [program, ...args] = COMMAND

export const Snagwatch = async ({ directory }) => {
  // Events go one at a time, so that the last to be recorded is the last that happened.
  let queue = Promise.resolve()
  const send = (event) => {
    const input = JSON.stringify({ ...event, cwd: directory })
    const run = (done) => execFile(program, args, { timeout: 5000, windowsHide: true }, done).stdin.on("error", done).end(input)
    queue = queue.then(() => new Promise(run)).catch(() => {})
  }
  // Each session that is at work has its open requests here, by id.
  const working = new Map()

  return {
    event: async ({ event }) => {
      const { sessionID, status, id, requestID } = event.properties ?? {}
      const requests = working.get(sessionID) ?? new Map()
      if (event.type === "session.status" && status?.type === "idle") {
        if (working.delete(sessionID)) send(event)
      } else if (event.type === "session.status") {
        if (!working.has(sessionID)) send(event)
        working.set(sessionID, requests)
      } else if (/^(permission|question)\.asked$/.test(event.type)) {
        if (requests.size === 0) send(event)
        working.set(sessionID, requests.set(id, event))
      } else if (/^(permission|question)\.(replied|rejected)$/.test(event.type)) {
        requests.delete(requestID)
        send(requests.values().next().value ?? event)
      }
    },
  }
}
