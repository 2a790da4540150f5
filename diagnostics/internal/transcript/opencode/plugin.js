// Written by snagwatch hooks install, which replaces this file.
// It tells snagwatch when a turn begins or ends, and when OpenCode waits for you. It changes nothing in a session.
import { execFile } from "node:child_process"

const [program, ...args] = COMMAND

// Events go one at a time, so that the last to be recorded is the last that happened.
let queue = Promise.resolve()

function send(event) {
  const input = JSON.stringify(event)
  const run = (done) => execFile(program, args, { timeout: 5000, windowsHide: true }, done).stdin.on("error", done).end(input)
  queue = queue.then(() => new Promise(run)).catch(() => {})
}

// Each session that is at work has its open requests here, by id.
const working = new Map()

// take is given an event of version 1, with the project's folder as cwd.
function take(event) {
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
  } else if (/^(permission|question)\.(replied|rejected)$/.test(event.type) && requests.delete(requestID)) {
    send(requests.values().next().value ?? event)
  }
}

// asVersion1 words an event of version 2 as version 1 does.
function asVersion1({ type, data }) {
  switch (type) {
    case "session.execution.started":
      return { type: "session.status", properties: { ...data, status: { type: "busy" } } }
    case "session.execution.succeeded":
    case "session.execution.failed":
    case "session.execution.interrupted":
      return { type: "session.status", properties: { ...data, status: { type: "idle" } } }
    case "permission.asked": {
      const command = data.action === "shell" ? data.resources?.join("; ") : undefined
      return { type, properties: { ...data, permission: data.action, patterns: data.resources, metadata: { command } } }
    }
    case "permission.replied":
      return { type, properties: data }
    case "form.created":
      return { type: "question.asked", properties: { ...data.form, questions: [{ question: data.form?.fields?.[0]?.description }] } }
    case "form.replied":
    case "form.cancelled":
      return { type: "question.replied", properties: { sessionID: data.sessionID, requestID: data.id } }
  }
  return {}
}

export default {
  id: "snagwatch",
  // Version 1 calls this.
  server: async ({ directory }) => ({ event: async ({ event }) => take({ ...event, cwd: directory }) }),
  // Version 2 calls this.
  setup(context) {
    const stop = new AbortController()
    const follow = async () => {
      for await (const event of context.event.subscribe({ signal: stop.signal })) {
        take({ ...asVersion1(event), cwd: (event.location ?? context.location).directory })
      }
    }
    follow().catch(() => {})
    return () => stop.abort()
  },
}
