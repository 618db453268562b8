// Loaded before any Node program of the check. It listens inside Jest, Vitest and Mocha, and gives them no option,
// since `--reporter` would replace the reporters that the project has configured.
"use strict";

const EventEmitter = require("events");
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { pathToFileURL } = require("url");

const INSIDE = "RIG_IN_RUNNER";
const OPTION = `--require ${JSON.stringify(__filename)}`;
const LONGEST_DETAIL = 4000;
const folder = path.resolve(__dirname, "../..");
const { appendFileSync, realpathSync, unlinkSync } = fs; // The tests may replace these.

class Journal {
  constructor(runner) {
    this.runner = runner;
    this.clone = JSON.parse(fs.readFileSync(path.join(folder, "settings.json"), "utf8")).clone;
    this.file = path.join(folder, "journals", `${process.pid}-${Date.now()}.jsonl`);
    this.slots = 0;
    process.env[INSIDE] = folder;
    leaveOptions();
  }

  note(file, titles, outcome, detail, slot = ++this.slots) {
    const relative = file ? path.relative(this.clone, fs.existsSync(file) ? realpathSync(file) : file) : "";
    const name = [relative, ...titles].filter(Boolean).join("::");
    const line = [slot, this.runner, name, outcome, relative, String(detail || "").slice(0, LONGEST_DETAIL)];
    if (this.file) appendFileSync(this.file, JSON.stringify(line) + "\n");
    return slot;
  }

  // On any error the tests go on, and the journal is dropped: part of one would mislead.
  guard(work) {
    try {
      work();
    } catch (error) {
      quietly(() => unlinkSync(this.file));
      this.file = "";
    }
  }
}

function quietly(work) {
  try {
    return work();
  } catch (error) {
    return undefined;
  }
}

// Gives the tests the NODE_OPTIONS that they would have had.
function leaveOptions() {
  const options = process.env.NODE_OPTIONS || "";
  if (options === OPTION) delete process.env.NODE_OPTIONS;
  else if (options.includes(OPTION)) process.env.NODE_OPTIONS = options.replace(` ${OPTION}`, "");
}

// Jest's scheduler hands each file's result to `addResult`, however Jest was started.
function hearJest() {
  const load = Module._load;
  let journal;
  Module._load = function (request, parent) {
    if (request === "@jest/core" && !journal) journal = quietly(() => new Journal("jest"));
    const loaded = load.apply(this, arguments);
    if (request !== "@jest/test-result" || !journal) return loaded;
    const addResult = (all, file) => {
      journal.guard(() => noteJestFile(journal, file));
      return loaded.addResult(all, file);
    };
    return quietly(() => Object.create(loaded, { addResult: { value: addResult, enumerable: true } })) || loaded;
  };
}

function noteJestFile(journal, file) {
  for (const test of file.testResults) {
    const hasPassed = test.status === "passed" && !test.failing;
    const outcome = test.status === "failed" ? "failed" : hasPassed ? "passed" : "skipped";
    journal.note(file.testFilePath, [...test.ancestorTitles, test.title], outcome, test.failureMessages.join("\n"));
  }
  if (file.testExecError) {
    journal.note(file.testFilePath, [], file.testResults.length ? "failed" : "broken", file.failureMessage);
  }
}

// Vitest shows itself to its sequencer, which is part of its public interface.
async function hearVitest(root) {
  const { BaseSequencer } = await import(pathToFileURL(path.join(root, "dist/node.js")).href);
  const journal = new Journal("vitest");
  const instances = new Set();
  const sort = BaseSequencer.prototype.sort;
  BaseSequencer.prototype.sort = function () {
    instances.add(this.ctx);
    return sort.apply(this, arguments);
  };
  process.on("exit", () =>
    journal.guard(() => {
      for (const vitest of instances) {
        for (const file of vitest.state.getFiles()) noteVitestSuite(journal, file.filepath, file, []);
      }
    }),
  );
}

function noteVitestSuite(journal, file, suite, titles) {
  for (const task of suite.tasks) {
    const names = [...titles, task.name];
    const state = task.result ? task.result.state : task.mode;
    if (task.tasks) noteVitestSuite(journal, file, task, names);
    else if (state === "pass") journal.note(file, names, task.fails ? "skipped" : "passed");
    else if (state === "fail") journal.note(file, names, "failed", errorsOf(task));
    else if (state === "skip" || state === "todo") journal.note(file, names, "skipped");
  }
  if (errorsOf(suite)) {
    journal.note(file, titles, titles.length || suite.tasks.length ? "failed" : "broken", errorsOf(suite));
  }
}

function errorsOf(task) {
  const errors = (task.result && task.result.state === "fail" && task.result.errors) || [];
  return errors.map((error) => error.stack || error.message).join("\n");
}

// Mocha's runner is known by its first event, in every version and in parallel mode too.
function hearMocha() {
  const options = process.env.NODE_OPTIONS || "";
  if (!options.includes(OPTION)) process.env.NODE_OPTIONS = `${options} ${OPTION}`.trim(); // It may start Node again.
  const emit = EventEmitter.prototype.emit;
  let runner;
  EventEmitter.prototype.emit = function (event) {
    if (event === "start" && !runner && this.suite && this.stats) {
      runner = this;
      quietly(() => followMocha(runner, new Journal("mocha")));
    }
    return emit.apply(this, arguments);
  };
}

function followMocha(runner, journal) {
  const slots = new WeakMap(); // A test that has passed can still fail.
  for (const [event, outcome] of Object.entries({ pass: "passed", fail: "failed", pending: "skipped" })) {
    runner.on(event, (test, error) =>
      journal.guard(() => {
        const file = test.file || (test.parent && test.parent.file);
        const detail = error && (error.stack || error.message);
        slots.set(test, journal.note(file, test.titlePath(), outcome, detail, slots.get(test)));
      }),
    );
  }
}

function start() {
  const isInTest = process.env[INSIDE] === folder || process.env.NODE_TEST_CONTEXT;
  if (isInTest || !require("worker_threads").isMainThread) return;
  if (process.execArgv.includes("--test")) {
    process.env[INSIDE] = folder;
    leaveOptions();
    return;
  }
  const program = quietly(() => realpathSync(process.argv[1])) || "";
  if (program.endsWith("/vitest/vitest.mjs")) {
    exports.ready = hearVitest(path.dirname(program)).catch(() => {});
    const runMain = Module.runMain;
    Module.runMain = (...words) => exports.ready.then(() => runMain(...words));
  } else if (/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.js)?$/.test(program)) {
    hearMocha();
  } else {
    hearJest();
  }
}

quietly(start);
