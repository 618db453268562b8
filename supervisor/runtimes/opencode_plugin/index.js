// Loaded by a seat's own opencode server. It adds the seat's role and rules, calls the guard, and reports events in the
// shape of Claude Code's hooks. Commands run synchronously, so that reports keep their order and none is lost at exit.
import { spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { appendFileSync, existsSync, readFileSync } from "node:fs"
import { isAbsolute, join, relative } from "node:path"

// Past these, the supervisor does the waiting, and can tell the human.
const MOST_ATTEMPTS = 4
const LONGEST_RETRY = 30_000
const ONLY_RIG = { action: "shell", resource: "rig *", effect: "allow" }
// They would take the conversation out of the seat's worktree, to where this plugin's rules no longer fit.
const LEAVING = ["opencode_session_move", "opencode_worktree_create", "opencode_worktree_remove"]

// opencode loads its plugins again when a settings file changes, even in the middle of a turn.
const state = (globalThis[Symbol.for("rig.seat")] ??= {
  started: false,
  turn: null,
  parents: new Map(), // Of the conversations seen so far. Only a sub-agent's has one.
  reminders: new Map(), // What a conversation is told from when it is compacted until its next prompt.
  spokenIn: new Set(),
  windows: new Map(),
  modelNames: new Map(),
  costs: new Map(),
  calls: new Map(),
  dialogs: new Set(),
})

function run(command, given) {
  return spawnSync("/bin/sh", ["-c", command], { input: JSON.stringify(given), encoding: "utf8", timeout: 60_000 })
}

const root = (id) => (state.parents.get(id) ? root(state.parents.get(id)) : id)
const textOf = (content = []) => content.flatMap((part) => part.text ?? []).join("\n")
const isInside = (folder, path) => relative(folder, path).split("/")[0] !== ".."

class Seat {
  constructor(opencode) {
    this.opencode = opencode
    this.settings = JSON.parse(readFileSync(opencode.options.file, "utf8"))
  }

  log(id) {
    return join(this.settings.logs, `${id}.jsonl`)
  }

  // For usage and for the row's record. opencode's own are in a database whose layout is not ours to rely on.
  note(id, entry) {
    appendFileSync(this.log(id === root(id) ? id : `${root(id)}.${id}`), JSON.stringify(entry) + "\n")
  }

  report(name, id, fields = {}, argument = "") {
    const conversation = id && { session_id: id, transcript_path: this.log(id) }
    return run(this.settings.hook + argument, { hook_event_name: name, ...conversation, ...fields }).stdout?.trim()
  }

  // Renewing a login spends its refresh token. So one seat at a time does it, and hands the new one to the user.
  async renewLogin() {
    if (!this.settings.lender || !state.model) return
    const [program, ...words] = this.settings.lender
    const lender = spawn(program, words, { stdio: ["pipe", "pipe", "ignore"] })
    const ended = once(lender, "close").catch(() => {})
    await Promise.race([once(lender.stdout, "data"), ended])
    try {
      const { connection } = this.opencode.integration
      const login = await connection.active(state.model.integrationID)
      if (login) await connection.resolve(login)
    } catch {
      // The request that follows fails with the reason.
    } finally {
      lender.stdin.end()
      await ended
    }
  }

  async chooseModel(id, session) {
    const { model, effort } = this.settings
    const chosen = model ?? session.model
    if (!chosen) return
    const wanted = { providerID: chosen.providerID, id: chosen.id, variant: effort ?? chosen.variant }
    const differs = ["providerID", "id"].some((key) => session.model?.[key] !== wanted[key])
    if (differs || (wanted.variant && wanted.variant !== session.model.variant)) {
      await this.opencode.session.switchModel({ sessionID: id, model: JSON.parse(JSON.stringify(wanted)) })
    }
    await this.learnModel(id, wanted)
  }

  async learnModel(id, { providerID, id: name }) {
    const { data: models } = await this.opencode.model.list()
    const { data: providers } = await this.opencode.provider.list()
    state.windows.set(id, models.find((one) => one.providerID === providerID && one.id === name)?.limit?.context ?? 0)
    state.modelNames.set(id, `${providerID}/${name}`)
    state.model = { integrationID: providers.find((one) => one.id === providerID)?.integrationID ?? providerID }
  }

  async prompted({ sessionID: id, prompt }) {
    const session = await this.opencode.session.get({ sessionID: id })
    state.parents.set(id, session.parentID)
    this.note(id, { prompted: true, at: Date.now() })
    if (session.parentID) return
    await this.chooseModel(id, session)
    await this.renewLogin()
    const news = run(`${this.settings.hook} news`, { prompt: prompt.text }).stdout?.trim()
    const isResumed = !state.spokenIn.has(id) && (await this.opencode.session.context({ sessionID: id })).length > 0
    const source = state.reminders.delete(id) ? "compact" : isResumed && "resume"
    const reminder = source && this.report("SessionStart", id, { source }, " start")
    state.spokenIn.add(id)
    state.turn = { id }
    this.report("UserPromptSubmit", id, { prompt: prompt.text })
    await this.tell(id, [reminder, news].filter(Boolean).join("\n\n"))
  }

  async tell(id, text) {
    if (text) await this.opencode.session.synthetic({ sessionID: id, text, resume: false })
  }

  addRole({ sessionID: id, system }) {
    system.push({ type: "text", text: readFileSync(this.settings.role, "utf8") })
    if (state.reminders.get(id)) system.push({ type: "text", text: state.reminders.get(id) })
  }

  compacting({ sessionID: id }) {
    if (id === root(id)) state.reminders.set(id, this.report("SessionStart", id, { source: "compact" }, " start"))
  }

  beforeTool({ tool, input, id: call, sessionID }) {
    const { guard, hook, questions } = this.settings
    const { command, path, patchText } = input ?? {}
    const isRecorded = Boolean(command || patchText || (path && ["edit", "write"].includes(tool)))
    const record = isRecorded && { at: Date.now(), call, tool, input: { command, path, patchText } }
    state.calls.set(call, { tool, input, record })
    if (record) this.note(sessionID, { ...record, status: "running" })
    const judge = questions.includes(tool) ? `${hook} question` : guard
    if (!judge) return
    const { status, stderr } = run(judge, { tool_name: tool, tool_input: input, cwd: this.opencode.location.directory })
    if (status !== 0) throw new Error(stderr?.trim() || "rig's guard did not answer")
  }

  afterTool({ sessionID, id, content, metadata, error }) {
    const call = state.calls.get(id)
    if (!call) return
    state.calls.delete(id)
    const output = error?.message ?? textOf(content)
    const status = error ? "error" : (metadata?.status ?? "completed")
    if (call.record) this.note(sessionID, { ...call.record, status, exit: metadata?.exit, output })
    if (!state.turn || state.dialogs.size || error?.type === "aborted") return
    const denied = error?.type === "permission.rejected" && !state.turn.wasRefused ? output : undefined
    const told = { tool_name: call.tool, tool_input: call.input, tool_response: output.slice(-4000), denied }
    this.report("PostToolUse", state.turn.id, told)
  }

  // The user's `deny` rules never get this far.
  permit(request) {
    const { asks, confinedTo } = this.settings
    if (!asks && request.effect === "ask") request.effect = "allow"
    const isOutside = (path) => isAbsolute(path) && !confinedTo.some((folder) => isInside(folder, path))
    if (confinedTo && request.action === "edit" && request.resources.some(isOutside)) {
      request.effect = "deny"
      request.message = "This seat edits only its worktree and its writable folders."
    }
  }

  // The last rule that matches decides, so these go after "allow everything" and before all that are more exact.
  addAsking(agents) {
    const rules = [...this.settings.asks.map((action) => ({ action, resource: "*", effect: "ask" })), ONLY_RIG]
    for (const id of new Set([this.settings.agent, ...agents.list().map((agent) => agent.id)])) {
      agents.update(id, ({ permissions }) => {
        const isBroad = (rule) => rule.resource === "*" && rule.effect === "allow"
        permissions.splice(1, 0, ...rules)
        for (const rule of permissions.filter(isBroad)) if (this.settings.asks.includes(rule.action)) rule.effect = "ask"
      })
    }
  }

  limitRetries(retry) {
    const wait = Math.max(retry.decision.delay ?? 0, retry.error.retryAfterMs ?? 0)
    if (retry.attempt > MOST_ATTEMPTS || wait > LONGEST_RETRY) retry.decision = { retry: false }
  }

  count({ sessionID, tokens, cost }, response, fillsContext) {
    if (!tokens) return
    const id = root(sessionID)
    if (!state.costs.has(id)) {
      const totals = existsSync(this.log(id)) ? [...readFileSync(this.log(id), "utf8").matchAll(/^{"spent":([^,]+),/gm)] : []
      state.costs.set(id, Number(totals.at(-1)?.[1]) || 0)
    }
    state.costs.set(id, state.costs.get(id) + (cost || 0))
    const window = fillsContext ? state.windows.get(sessionID) : undefined
    this.note(id, { spent: state.costs.get(id), at: Date.now(), response, usage: tokens, window, model: state.modelNames.get(id) })
    this.report("Spent", id, { cost: state.costs.get(id) })
  }

  endTurn(name, fields) {
    const { id } = state.turn
    state.turn = null
    state.dialogs.clear()
    this.report(name, id, fields)
  }

  follow({ type, data, id: event }) {
    const id = data?.sessionID
    if (type === "session.created") state.parents.set(id, data.parentID)
    if (type === "session.step.ended" || type === "session.step.failed") this.count(data, event, true)
    if (type === "session.usage.recorded") this.count(data, event, false)
    if (type === "session.tool.success" || type === "session.tool.failed") this.afterTool(data)
    // The end of a command in the background starts a turn with no prompt.
    if (type === "session.execution.started" && !state.turn && state.spokenIn.has(id)) {
      state.turn = { id }
      this.report("UserPromptSubmit", id)
    }
    if (!state.turn) return
    if (type === "permission.asked") {
      state.dialogs.add(data.id)
      this.report("PermissionRequest", state.turn.id)
    }
    if (type === "permission.replied" && state.dialogs.delete(data.requestID)) {
      state.turn.wasRefused = data.reply === "reject" // By the human, which is no denial by opencode.
      if (!state.dialogs.size) this.report("Answered", state.turn.id)
    }
    if (id !== state.turn.id) return
    if (type === "session.text.ended") state.turn.answer = data.text
    if (type === "session.execution.succeeded") this.endTurn("Stop", { last_assistant_message: state.turn.answer })
    if (type === "session.execution.interrupted") this.endTurn("Interrupt")
    if (type === "session.execution.failed") {
      const { type: error, status, message, retryAfterMs } = data.error
      const until = retryAfterMs && (Date.now() + retryAfterMs) / 1000
      this.endTurn("StopFailure", { error, until, last_assistant_message: [status, message].filter(Boolean).join(" ") })
    }
  }

  async followEvents(signal) {
    for await (const event of this.opencode.event.subscribe({ signal })) {
      try {
        this.follow(event)
      } catch (error) {
        console.error("rig:", error) // One event of an unexpected shape must not end all reports.
      }
    }
  }
}

async function setup(opencode) {
  const seat = new Seat(opencode)
  const { asks, conversation, mcp, outer } = seat.settings
  await opencode.tool.hook("execute.before", (call) => seat.beforeTool(call))
  await opencode.tool.hook("execute.after", () => seat.renewLogin())
  await opencode.tool.transform((tools) => LEAVING.forEach((name) => tools.remove(name)))
  await opencode.permission.hook("evaluate", (request) => seat.permit(request))
  if (asks) await opencode.agent.transform((agents) => seat.addAsking(agents))
  await opencode.mcp.transform((servers) => Object.entries(mcp).forEach(([name, server]) => servers.set(name, server)))
  await opencode.session.hook("prompt", (prompt) => seat.prompted(prompt))
  await opencode.session.hook("context", (request) => seat.addRole(request))
  await opencode.session.hook("compaction", (request) => seat.compacting(request))
  await opencode.session.hook("retry", (retry) => seat.limitRetries(retry))
  await opencode.session.hook("title", (title) => void (title.result = "rig")) // It would take a request.
  // Our variables are for this process alone: an opencode that the agent starts is not this seat.
  await opencode.shell.hook("create.before", ({ env }) => {
    for (const [name, value] of Object.entries(outer)) env[name] = value ?? undefined
  })
  const stopping = new AbortController()
  seat.followEvents(stopping.signal).catch(() => {})
  // Last, as it tells the supervisor that the guard is in place.
  if (!state.started) seat.report("SessionStart", conversation, { source: conversation ? "resume" : "startup" })
  state.started = true
  return () => stopping.abort()
}

export default { id: "rig.seat", setup }
