// What the page does beyond its links and forms, which all work without this: it stays current, sends decisions in
// place, gives times in the reader's zone, and takes keys.
"use strict";

const VISIBLE_POLL_MS = 2000;
const HIDDEN_POLL_MS = 10000;
const ANSWER_MS = 25000;
const OUTCOME_MS = 10000;
const root = document.documentElement;
root.classList.add("js");

/** @type {(selector: string, within?: ParentNode) => any} */
const one = (selector, within = document) => within.querySelector(selector);
/** @type {(selector: string, within?: ParentNode) => any[]} */
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Times

/** @type {Record<string, Intl.DateTimeFormat>} */
const formats = {
  full: new Intl.DateTimeFormat(undefined, { year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", second: "2-digit", timeZoneName: "short" }),
  short: new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" }),
  clock: new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit", second: "2-digit" }),
};
const relative = new Intl.RelativeTimeFormat("en");

/** @param {Date} then @returns {string} */
function ago(then) {
  const seconds = Math.max((Date.now() - then.getTime()) / 1000, 0);
  /** @type {[Intl.RelativeTimeFormatUnit, number][]} */
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const [unit, length] = units.find(([, length]) => seconds >= 2 * length) ?? ["second", 1];
  return relative.format(-Math.floor(seconds / length), unit);
}

/** Rewrites the times in a document. One with no data-format keeps its text, which is an age. @param {ParentNode} within */
function localize(within) {
  for (const element of all("[datetime]", within)) {
    const at = new Date(element.getAttribute("datetime"));
    const { format, after = "" } = element.dataset;
    if (format) element.textContent = (format === "ago" ? ago(at) : formats[format].format(at)) + after;
    if (element.localName === "time") element.title = formats.full.format(at);
  }
}

// Updating in place

/** @param {any} node @returns {string} What tells a node from its siblings. */
function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const names = ["id", "data-key", "name"].map((name) => node.getAttribute(name));
  return [node.nodeName, names.find(Boolean) ?? node.classList[0]].join();
}

/**
 * Makes a node like a fresh one, and keeps the nodes that both have, with what was typed, ticked or unfolded in them.
 * A field with data-pinned says what its person has seen, so only the outcome of its own form changes it.
 * @param {any} node @param {any} fresh @param {HTMLFormElement | null} decided The form whose outcome this is, if any.
 */
function morph(node, fresh, decided) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  if (!decided && node.matches("#outcome, #connection")) return;
  if (node.matches("[data-pinned]:is([type=hidden], :checked)") && !(decided && node.form === decided)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const unused = Map.groupBy(node.childNodes, keyOf);
  const children = [...fresh.childNodes].map((child) => {
    const known = unused.get(keyOf(child))?.shift();
    if (known) morph(known, child, decided);
    return known ?? child;
  });
  for (const child of [...unused.values()].flat()) child.remove();
  children.forEach((child, i) => {
    if (node.childNodes[i] !== child) node.insertBefore(child, node.childNodes[i] ?? null);
  });
}

/** Shows a newer copy of the page. If the row with the focus has gone, the next one gets it.
 * @param {Document} fresh @param {HTMLFormElement | null} decided */
function update(fresh, decided) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const place = rows().indexOf(focused.closest(".row"));
  localize(fresh);
  for (const part of "still" in root.dataset ? [".pulse"] : ["header.top", "main"]) morph(one(part), one(part, fresh), decided);
  if (one("[name=all]:checked")) for (const box of all("[name=id]")) box.checked = !spared.has(box.value);
  const { needed = "", version } = fresh.documentElement.dataset;
  document.title = (needed ? `(${needed}) ` : "") + document.title.slice(root.dataset.needed ? root.dataset.needed.length + 3 : 0);
  Object.assign(root.dataset, { needed, version });
  if (focused.isConnected) focused.focus({ preventScroll: true });
  else if (place >= 0) focusRow(place, true);
  countSelected();
}

/** Says why the page is no longer kept current, or with no text that it is again. @param {string} text */
function warn(text) {
  const banner = one("#connection");
  root.classList.toggle("lost", text !== "");
  banner.hidden = text === "";
  if (banner.textContent !== text) banner.textContent = text;
}

let lastAnswer = new Date();
// Rises with each decision, so that an answer which was asked for before it is dropped.
let decisions = 0;
let deciding = false;

/** Fetches a page. It returns null if that is unchanged, and throws a message for the reader if it fails.
 * @param {string} address @param {RequestInit} options @returns {Promise<Document | null>} */
async function load(address, options) {
  let status, html;
  try {
    const answer = await fetch(address, { ...options, signal: AbortSignal.timeout(ANSWER_MS) });
    [status, html] = [answer.status, await answer.text()];
  } catch {
    throw new Error("The connection to snagwatch is lost.");
  }
  const fresh = new DOMParser().parseFromString(html, "text/html");
  if (status === 401) throw new Error("You are signed out. Load the page again to sign in.");
  if (status !== 200 && status !== 304) throw new Error(one("#problem", fresh)?.textContent ?? `The server answered with status ${status}.`);
  return status === 200 ? fresh : null;
}

let timer = 0;

async function poll() {
  const asked = decisions;
  try {
    const fresh = deciding ? null : await load("still" in root.dataset ? "/header" : location.href, { headers: { "If-None-Match": root.dataset.version ?? "" } });
    if (fresh && asked === decisions) update(fresh, null);
    lastAnswer = new Date();
    warn("");
  } catch (error) {
    warn(`${/** @type {Error} */ (error).message} This is how things stood at ${formats.clock.format(lastAnswer)}.`);
  }
  localize(one("header.top"));
  clearTimeout(timer);
  timer = setTimeout(poll, document.hidden ? HIDDEN_POLL_MS : VISIBLE_POLL_MS);
}

// Decisions

/** Sends a form, and shows its outcome without leaving the page. A refusal keeps what was typed. @param {SubmitEvent} event */
async function decide(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!form.hasAttribute("data-in-place")) return;
  event.preventDefault();
  if (deciding) return;
  const button = event.submitter;
  const body = new URLSearchParams(/** @type {any} */ (new FormData(form, button)));
  if (body.has("all")) for (const id of spared) body.append("except", id);
  deciding = true;
  decisions++;
  try {
    const fresh = await load(button?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", { method: "POST", body });
    if (!fresh) return;
    update(fresh, form);
    if (one("#outcome .critical")) {
      for (const choice of all("[type=radio]", form)) choice.checked = choice.defaultChecked;
    } else if (!button?.hasAttribute("formaction")) {
      for (const field of all("input:not([type=hidden], [type=checkbox], [type=radio])", form)) field.value = "";
      for (const box of all("[type=checkbox], [type=radio]", form)) box.checked = box.defaultChecked;
    }
    countSelected();
    const shown = decisions;
    // Good news that offers nothing would soon be out of date.
    if (one("#outcome .good") && !one("[name=undo]")) setTimeout(() => shown === decisions && one("#outcome").replaceChildren(), OUTCOME_MS);
  } catch (error) {
    const text = `${/** @type {Error} */ (error).message} Your decision may not have been recorded.`;
    one("#outcome").replaceChildren(Object.assign(document.createElement("p"), { className: "banner critical", textContent: text }));
  } finally {
    deciding = false;
  }
}

// Lists and keys

/** @returns {any[]} */
const rows = () => all("main .row").filter((row) => one("a.title", row));

/** @param {number} index @param {boolean} preventScroll */
function focusRow(index, preventScroll = false) {
  const list = rows();
  if (list.length > 0) one("a.title", list[Math.max(Math.min(index, list.length - 1), 0)]).focus({ preventScroll });
}

function countSelected() {
  const page = one("#whole-page");
  if (!page) return;
  const boxes = all("[name=id]");
  const ticked = boxes.filter((box) => box.checked).length;
  page.checked = ticked > 0 && ticked === boxes.length;
  page.indeterminate = ticked > 0 && ticked < boxes.length;
  const matching = one("[name=all]:checked");
  one("#selected").textContent = `${matching ? Math.max(matching.value - spared.size, 0) : ticked} selected`;
}

/** @type {any} The box that was last ticked, from which Shift ticks a range. */
let lastBox = null;
/** @type {Set<string>} The findings that were unticked after "All that match". Their rows may since have left the page. */
const spared = new Set();

/** @param {MouseEvent} event */
function click(event) {
  const target = /** @type {any} */ (event.target);
  // By the second click of a double one, another row's button may be under the pointer.
  if (event.detail > 1 && target.closest("[data-in-place] button")) return event.preventDefault();
  if (target.matches("[data-dismiss]")) one("#outcome").replaceChildren();
  if (target.matches("[data-copy]")) copy(target);
  if (!target.matches("#whole-page, [name=all], [name=id]")) return;
  let boxes = all("[name=id]");
  if (target.name === "id") {
    const ends = [boxes.indexOf(target), boxes.indexOf(event.shiftKey && lastBox?.isConnected ? lastBox : target)];
    boxes = boxes.slice(Math.min(...ends), Math.max(...ends) + 1);
    lastBox = target;
  }
  if (target.name === "all") spared.clear();
  for (const box of boxes) {
    box.checked = target.checked;
    spared[box.checked ? "delete" : "add"](box.value);
  }
  if (!target.checked && target.name !== "id") one("[name=all]").checked = false;
  countSelected();
}

/** Copies the text beside a button. Without a clipboard, as over plain HTTP, it selects it. @param {HTMLElement} button */
async function copy(button) {
  const text = one("pre", /** @type {Element} */ (button.closest("[data-copies]")));
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(text);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

/** Presses the button of one of these decisions: for the selection, or else the row with the focus, or else the page's finding.
 * @param {Element | null} row @param {string[]} actions */
function press(row, ...actions) {
  const within = one("[name=id]:checked") ? one(".bulk") : (row ?? one(".own-actions"));
  if (within) one(actions.map((action) => `button[value=${action}]`).join(), within)?.click();
}

/** @type {Record<string, (row: any) => void>} */
const keys = {
  j: (row) => focusRow(rows().indexOf(row) + 1),
  k: (row) => focusRow(rows().indexOf(row) - 1),
  x: (row) => row && one("[name=id]", row)?.click(),
  a: () => one("#whole-page")?.click(),
  m: (row) => press(row, "mute", "unmute"),
  r: (row) => press(row, "resolve", "reopen"),
  u: () => one("#outcome [name=undo]")?.click(),
  "/": () => one("[type=search]")?.focus(),
};

/** @param {KeyboardEvent} event */
function key(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const typing = target.matches("select, input:not([type=checkbox])");
  if (event.key === "Escape" && typing) target.blur();
  // A key that is held down may move, but must not decide on row after row.
  const held = event.repeat && !"jk".includes(event.key);
  if (typing || held || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key](target.closest(".row"));
}

document.addEventListener("DOMContentLoaded", () => {
  localize(document);
  countSelected();
  if (!root.dataset.version) return;
  timer = setTimeout(poll, VISIBLE_POLL_MS);
  document.addEventListener("visibilitychange", () => document.hidden || poll());
  document.addEventListener("submit", decide);
  document.addEventListener("click", click);
  document.addEventListener("keydown", key);
});
