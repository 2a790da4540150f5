// Loaded before tape's tests, this writes their results in the form of Jest's report. Tape's own output names
// assertions, shows no nesting, and says nothing of a test that throws.
const { Test } = require(require.resolve("tape", { paths: [process.cwd()] }));

const results = new Map();
const parents = new Map();
let running;

const chain = (test) => (test ? [...chain(parents.get(test)), results.get(test)] : []);

function record(test, failure) {
  for (const result of chain(test)) {
    result.asserted = true;
    if (failure) result.failureMessages.push(failure);
  }
}

const run = Test.prototype.run;
Test.prototype.run = function (...args) {
  const ancestorTitles = chain(parents.get(this)).map((result) => result.title);
  const result = { title: this.name, ancestorTitles, failureMessages: [] };
  results.set(this, result);
  running = this;
  this.on("test", (child) => parents.set(child, this));
  this.on("end", () => (result.ended = true));
  this.on("result", (r) => {
    if (typeof r !== "object" || r.skip || r.todo) return;
    record(this, !r.ok && `${r.name}\n${require("util").inspect({ expected: r.expected, actual: r.actual })}\n${r.error?.stack ?? ""}`);
  });
  return run.apply(this, args);
};

process.on("uncaughtExceptionMonitor", (error) => record(running, String(error?.stack ?? error)));

process.on("exit", () => {
  const assertionResults = [...results.values()].map((result) => {
    const failed = !result.ended || result.failureMessages.length > 0;
    return { ...result, status: failed ? "failed" : result.asserted ? "passed" : "pending" };
  });
  require("fs").writeFileSync(process.env.TAPE_REPORT, JSON.stringify({ testResults: [{ name: "tape", assertionResults }] }));
});
