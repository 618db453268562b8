// Loaded into a pi seat. pi has no hooks, so this reports its events in Claude Code's shape and asks the guard.
import { spawnSync } from "node:child_process";
import { readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { fileURLToPath, pathToFileURL } from "node:url";

const seat = JSON.parse(readFileSync(process.env.RIG_PI, "utf8"));
const READERS = ["read", "grep", "find", "ls"];
const ONLY_RIG = /^rig (?:[\w@%+=:,./ -]|'[^']*'|"[^"$`\\]*")*$/;
const CANCELLED = { select: undefined, confirm: false, input: undefined, editor: undefined, custom: undefined };

// Synchronous, so that events are filed in order and none is outstanding when pi exits.
const run = (command, event) =>
  spawnSync("/bin/sh", ["-c", command], { input: JSON.stringify(event), encoding: "utf8", timeout: 30_000 });

const textOf = (content = []) =>
  typeof content === "string" ? content : content.flatMap((part) => part.text ?? []).join("\n");

// The file that pi's tools would open, which is what the guard must judge.
const opened = (path) =>
  path
    .replace(/^@/, "")
    .replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ")
    .replace(/^~(?=\/|$)/, homedir)
    .replace(/^file:\/\/.*/s, (address) => fileURLToPath(address));

function report(ctx, name, fields = {}, argument = "") {
  const session = ctx.sessionManager;
  const event = { hook_event_name: name, session_id: session.getSessionId(), transcript_path: session.getSessionFile() };
  return run(seat.hook + argument, { ...event, ...fields }).stdout?.trim();
}

function reportFigures(ctx) {
  const costs = ctx.sessionManager.getEntries().map((entry) => (entry.message ?? entry).usage?.cost?.total ?? 0);
  report(ctx, "Figures", { cost: costs.reduce((sum, cost) => sum + cost, 0), context: ctx.getContextUsage()?.percent });
}

// pi would note in the user's settings that they have read its release notes, and no flag prevents that.
async function spareSettings() {
  const { SettingsManager } = await import(new URL("index.js", pathToFileURL(realpathSync(process.argv[1]))).href);
  SettingsManager.prototype.setLastChangelogVersion = () => {};
  SettingsManager.prototype.setExtensionChangelogVersion = () => {};
}

// pi would run a value that starts with `!` and expand a `$` in one, so each is given by reference.
function addServers(pi) {
  let count = 0;
  for (const [name, { url, command, env }] of Object.entries(seat.servers)) {
    const references = seat.passed.filter((variable) => process.env[variable]).map((variable) => [variable, variable]);
    for (const [variable, value] of Object.entries(env)) {
      process.env[`RIG_PI_MCP_${++count}`] = value;
      if (value) references.push([variable, `RIG_PI_MCP_${count}`]);
    }
    const variables = Object.fromEntries(references.map(([variable, source]) => [variable, `\${${source}}`]));
    const server = url ? { url } : { command: command[0], args: command.slice(1), env: variables };
    pi.registerMcpServer(name, { ...server, exposure: "direct" });
  }
}

// All extensions share `ctx.ui`. A dialog that one opens by itself would wait for ever, so it is cancelled.
function cancelDialogs(ctx, isUnprompted) {
  for (const [kind, cancelled] of Object.entries(CANCELLED)) {
    const open = ctx.ui[kind];
    ctx.ui[kind] = async (title, ...more) => {
      if (!isUnprompted()) return open(title, ...more);
      const what = typeof title === "string" ? `: ${title}` : "";
      report(ctx, "Denied", { what: `an extension's dialog was cancelled${what}` });
      return cancelled;
    };
  }
}

async function askInPane(ctx, toolName, input) {
  report(ctx, "PermissionRequest");
  const question = `Allow ${toolName}?\n${input.command ?? input.path ?? JSON.stringify(input)}`;
  // No comes first, so that a stray Enter allows nothing.
  const choice = await ctx.ui.select(question.replace(/[^\P{Cc}\n]/gu, "?"), ["No", "Yes"], { signal: ctx.signal });
  report(ctx, "PermissionAnswered");
  if (choice === undefined) ctx.abort();
  return choice === "Yes";
}

// Returns the reason, if the call must not run.
async function objection(ctx, toolName, input) {
  const judge = seat.questions.includes(toolName) ? `${seat.hook} question` : seat.guard;
  if (judge) {
    const judged = typeof input.path === "string" ? { ...input, path: opened(input.path) } : input;
    const verdict = run(judge, { tool_name: toolName, tool_input: judged, cwd: ctx.cwd });
    if (verdict.status !== 0) return verdict.stderr?.trim() || "rig's guard did not answer";
  }
  const isFree = !seat.ask || READERS.includes(toolName) || (toolName === "bash" && ONLY_RIG.test(input.command));
  if (!isFree && !(await askInPane(ctx, toolName, input))) return "The user did not allow this.";
}

export default async function (pi) {
  await spareSettings().catch(() => {});
  addServers(pi);
  const inputs = new Map();
  const allowed = new Set(); // By us, and not run yet.
  let starting = true;
  let last; // The model's latest response in this turn.

  function remind(ctx, source) {
    const content = report(ctx, "SessionStart", { source }, " start");
    if (content) pi.sendMessage({ customType: "rig", content, display: false });
  }

  pi.on("session_start", ({ reason }, ctx) => {
    const resumed = ctx.sessionManager.getEntries().some((entry) => entry.type === "message");
    if (reason !== "reload") remind(ctx, resumed ? "resume" : reason === "startup" ? "startup" : "clear");
    if (resumed) reportFigures(ctx);
    // Left to itself, pi would die with the turn unsaved and its command still running.
    if (!ctx.hasUI) process.once("SIGINT", () => (ctx.isIdle() ? process.exit(130) : ctx.abort()));
    if (ctx.hasUI && !seat.ask) cancelDialogs(ctx, () => starting || !ctx.isIdle());
    // The box has no prompt sign, so the empty last line of a draft looks just like an empty box.
    const label = { render: () => [ctx.ui.getEditorText() ? "rig: draft" : "rig"], invalidate() {} };
    ctx.ui.setWidget("rig", () => label, { placement: "belowEditor" });
  });

  // It follows the last extension's `session_start`.
  pi.on("resources_discover", () => void (starting = false));

  pi.on("session_compact", (_, ctx) => remind(ctx, "compact"));

  // An idle team spends nothing.
  pi.on("cache_warming_decision", (_, ctx) => (ctx.isIdle() ? { action: "stop" } : undefined));

  pi.on("before_agent_start", ({ prompt }) => {
    const content = prompt && run(`${seat.hook} news`, { prompt }).stdout?.trim();
    if (content) return { message: { customType: "rig", content, display: false } };
  });

  // Not `input`, which also fires for text that is only queued, or that pi goes on to refuse.
  pi.on("message_start", ({ message }, ctx) => {
    if (message.role === "user") report(ctx, "UserPromptSubmit", { prompt: textOf(message.content) });
  });

  pi.on("tool_call", async ({ toolCallId, toolName, input }, ctx) => {
    const reason = await objection(ctx, toolName, input);
    if (reason) return { block: true, reason };
    allowed.add(toolCallId);
  });

  pi.on("tool_result", ({ toolCallId }) => void allowed.delete(toolCallId));

  pi.on("tool_execution_start", ({ toolCallId, args }) => void inputs.set(toolCallId, args));

  pi.on("tool_execution_end", ({ toolCallId, toolName, result }, ctx) => {
    const call = { tool_name: toolName, tool_input: inputs.get(toolCallId) };
    inputs.delete(toolCallId);
    const response = textOf(result?.content).slice(-4000);
    const isBlocked = allowed.delete(toolCallId) && !ctx.signal?.aborted; // By another extension.
    report(ctx, "PostToolUse", { ...call, tool_response: response, denied: isBlocked ? response : undefined });
  });

  pi.on("turn_end", (_, ctx) => reportFigures(ctx));

  pi.on("agent_end", ({ messages }) => void (last = messages.findLast((message) => message.role === "assistant")));

  // Unlike `agent_end`, this waits until pi has given up retrying and compacting.
  pi.on("agent_settled", ({ aborted }, ctx) => {
    reportFigures(ctx);
    if (aborted || last?.stopReason === "aborted") report(ctx, "Interrupt");
    else if (last?.stopReason === "error") report(ctx, "StopFailure", { last_assistant_message: last.errorMessage });
    else report(ctx, "Stop", { last_assistant_message: textOf(last?.content) });
    last = undefined;
  });
}
